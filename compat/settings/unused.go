package settings

import (
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
)

// Some settings only tune Lucene, Netty or the JVM. They are accepted, so that a
// configuration or an index's definition can be brought over as it is, and change nothing.
//
// Their names and values are checked when a request brings them, by CheckUnused. Validate takes
// any, because the first release did, and its indices and templates must stay usable.

// checker refuses a text that is not a value of the named setting.
type checker func(name, text string) error

func check[T any](parse Parser[T]) checker {
	return func(name, text string) error {
		_, err := parse(name, text)
		return err
	}
}

// members checks the settings of a group by the last part of their names. It accepts those that it does not list.
func members(byLastPart map[string]checker) checker {
	return func(name, text string) error {
		if checkMember := byLastPart[name[strings.LastIndexByte(name, '.')+1:]]; checkMember != nil {
			return checkMember(name, text)
		}
		return nil
	}
}

// onlyMembers checks the settings of a group by what follows its prefix, and refuses those that it does not list.
func onlyMembers(prefix string, known map[string]checker) checker {
	return func(name, text string) error {
		checkMember := known[strings.TrimPrefix(name, prefix)]
		if checkMember == nil {
			return unknownSetting(name)
		}
		return checkMember(name, text)
	}
}

// threadPools returns the settings of Elasticsearch's pools. One of a fixed size has other settings than one that scales.
func threadPools() map[string]checker {
	const (
		fixed = `analyze auto_complete cluster_coordination force_merge get search search_coordination search_throttled
			system_critical_read system_critical_write system_read system_write system_write_coordination write write_coordination`
		scaling = `fetch_shard_started fetch_shard_store flush generic management merge refresh snapshot snapshot_meta warmer`
	)
	isInterval := check(DurationAtLeast(0))
	known := map[string]checker{
		"estimated_time_interval": isInterval, "estimated_time_interval.warn_threshold": isInterval,
		"scheduler.warn_threshold": isInterval, "write.ewma_alpha": check(numberBetween(0, 1)),
	}
	for pool := range strings.FieldsSeq(fixed) {
		known[pool+".size"] = isPositive
		known[pool+".queue_size"] = check(AtLeast(-1))
	}
	for pool := range strings.FieldsSeq(scaling) {
		known[pool+".core"] = check(AtLeast(0))
		known[pool+".max"] = isPositive
		known[pool+".keep_alive"] = isDuration
	}
	return known
}

func defineUnused(t *Table, name string, mode Mode, help string, checkNew checker) *Definition {
	row := Define(t, name, "", String, mode, help).Definition
	row.checkNew = checkNew
	return row
}

// onceUnused is for a setting that the first release stored unchecked. Such a value counts as the default if it does not parse.
func (s *Setting[T]) onceUnused() *Setting[T] {
	s.check, s.checkNew = check(String), s.check
	return s
}

// CheckUnused refuses unknown names and invalid values among the settings that change nothing here. It is
// for values that are newly given, and not for those that were stored.
func (t *Table) CheckUnused(values Values) error {
	for _, name := range values.Names() {
		row, value := t.Lookup(name), values[name]
		if row == nil || row.checkNew == nil || value.Null {
			continue
		}
		if err := row.checkNew(name, value.String()); err != nil {
			return err
		}
	}
	return nil
}

var (
	isBool     = check(Bool)
	isDuration = check(Duration)
	isSize     = check(compat.ParseBytes) // or -1
	isPositive = check(AtLeast(1))
)

func isShare(name, text string) error {
	if strings.HasSuffix(text, "%") {
		return check(heapShare)(name, text)
	}
	return isSize(name, text)
}

// isRate accepts a count for each period, such as 150/5m.
func isRate(name, text string) error {
	if text == "unlimited" || text == "use-context" {
		return nil
	}
	count, period, _ := strings.Cut(text, "/")
	if check(AtLeast(0))(name, count) != nil || isDuration(name, period) != nil {
		return Invalid(name, text, "must be a rate such as [150/5m]")
	}
	return nil
}

// isCompoundFormat accepts true, false, a ratio or a size.
func isCompoundFormat(name, text string) error {
	if isBool(name, text) != nil && check(numberBetween(0, 1))(name, text) != nil && isSize(name, text) != nil {
		return Invalid(name, text, "must be a boolean, a ratio from 0 to 1, or a size")
	}
	return nil
}

var (
	unusedNodeSettings = map[string]checker{
		"bootstrap.memory_lock": isBool,
		"http.netty.*": members(map[string]checker{
			"worker_count": check(AtLeast(0)), "receive_predictor_size": isSize,
		}),
		"indices.fielddata.cache.*":           members(map[string]checker{"size": isShare, "expire": isDuration}),
		"indices.queries.cache.*":             members(map[string]checker{"count": isPositive, "all_segments": isBool}),
		"indices.query.bool.max_clause_count": isPositive,
		"monitor.jvm.*":                       members(map[string]checker{"enabled": isBool, "refresh_interval": isDuration}),
		"script.cache.*":                      members(map[string]checker{"max_size": check(AtLeast(0)), "expire": isDuration}),
		"thread_pool.*":                       onlyMembers("thread_pool.", threadPools()),
		"transport.netty.*": members(map[string]checker{
			"worker_count": isPositive, "boss_count": isPositive, "receive_predictor_size": isSize,
		}),
	}
	unusedClusterSettings = map[string]checker{"script.max_compilations_rate": isRate}
	unusedIndexSettings   = map[string]checker{
		"index.compound_format":                   isCompoundFormat,
		"index.fielddata.cache":                   check(OneOf("node", "none")),
		"index.load_fixed_bitset_filters_eagerly": isBool,
		"index.max_refresh_listeners":             check(AtLeast(0)),
		"index.merge.policy.*": onlyMembers("index.merge.policy.", map[string]checker{
			"deletes_pct_allowed": check(numberBetween(5, 50)), "expunge_deletes_allowed": check(numberBetween(0, 100)),
			"floor_segment": isSize, "max_merged_segment": isSize, "segments_per_tier": check(numberBetween(2, math.MaxFloat64)),
			"max_merge_at_once": check(AtLeast(2)), "max_merge_at_once_explicit": check(AtLeast(2)), "merge_factor": check(AtLeast(2)),
			"type": check(OneOf("unset", "tiered", "time_based")),
		}),
		"index.merge.scheduler.*": onlyMembers("index.merge.scheduler.", map[string]checker{
			"auto_throttle": isBool, "max_merge_count": isPositive, "max_thread_count": isPositive,
		}),
		"index.search.idle.after":                  check(DurationAtLeast(0)),
		"index.shard.check_on_startup":             check(OneOf("false", "true", "checksum")),
		"index.soft_deletes.retention.*":           members(map[string]checker{"operations": check(numberBetween(0, math.MaxInt64))}),
		"index.soft_deletes.retention_lease.*":     members(map[string]checker{"period": isDuration}),
		"index.store.preload":                      check(List),
		"index.store.type":                         check(OneOf("", "fs", "hybridfs", "mmapfs", "niofs", "simplefs")),
		"index.translog.flush_threshold_age":       isDuration,
		"index.translog.generation_threshold_size": isSize,
		"index.translog.retention.*":               members(map[string]checker{"age": isDuration, "size": isSize}),
		"index.warmer.enabled":                     isBool,
	}
)

// These rows are added last, so that a group does not hide a member that has a row of its own.
func init() {
	const help = "Accepted, and has no meaning here."
	for name, checkNew := range unusedNodeSettings {
		defineUnused(Node, name, Static, help, checkNew)
	}
	for name, checkNew := range unusedClusterSettings {
		defineUnused(Cluster, name, Dynamic, help, checkNew)
	}
	for name, checkNew := range unusedIndexSettings {
		defineUnused(Index, name, Dynamic, help, checkNew)
	}
}
