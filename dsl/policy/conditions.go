// Package policy reads what decides how indices age: the conditions of a
// rollover, lifecycle policies, and the retention of data streams.
package policy

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// IndexStats are the statistics of an index's primary shards that conditions test.
type IndexStats struct {
	Age                   time.Duration
	Docs, Bytes           int64
	ShardDocs, ShardBytes int64 // the most in one shard
}

// Condition holds once a statistic has reached a limit.
type Condition struct {
	Name, Text string // as written, such as max_age and 7d
	limit      int64
	statistic  func(*IndexStats) int64
}

// Conditions are met when all that are named min_ hold, and one of those named max_.
type Conditions []Condition

// statistics maps a condition's name, without min_ or max_, to the statistic that it tests.
var statistics = map[string]struct {
	parse func(name, text string) (int64, error)
	of    func(*IndexStats) int64
}{
	"age":                {parseAge, func(f *IndexStats) int64 { return int64(f.Age) }},
	"docs":               {parseCount, func(f *IndexStats) int64 { return f.Docs }},
	"size":               {settings.Bytes, func(f *IndexStats) int64 { return f.Bytes }},
	"primary_shard_docs": {parseCount, func(f *IndexStats) int64 { return f.ShardDocs }},
	"primary_shard_size": {settings.Bytes, func(f *IndexStats) int64 { return f.ShardBytes }},
}

func parseAge(name, text string) (int64, error) {
	age, err := settings.DurationAtLeast(0)(name, text)
	return int64(age), err
}

func parseCount(name, text string) (int64, error) {
	count, err := parse.ToInt64(text)
	if err != nil || count < 0 {
		return 0, settings.Invalid(name, text, "must be a whole number >= 0")
	}
	return count, nil
}

func newCondition(name, text string) (Condition, error) {
	_, kind, _ := strings.Cut(name, "_")
	statistic := statistics[kind]
	limit, err := statistic.parse(name, text)
	if strings.HasSuffix(kind, "docs") {
		text = strconv.FormatInt(limit, 10)
	}
	return Condition{Name: name, Text: text, limit: limit, statistic: statistic.of}, err
}

func (c Condition) isMax() bool { return strings.HasPrefix(c.Name, "max_") }

// Holds reports whether the statistic has reached the limit.
func (c Condition) Holds(f *IndexStats) bool { return c.statistic(f) >= c.limit }

func (c Condition) String() string { return "[" + c.Name + ": " + c.Text + "]" }

// Read reads an object of conditions.
func (cs *Conditions) Read(r *parse.Reader) error {
	table := parse.Options{parse.Others(func(name string) error {
		if r.Null() { // the first release stored policies with these
			return nil
		}
		return compat.IllegalArgument("unknown rollover condition [%s]", name)
	})}
	for kind := range statistics {
		table = append(table, cs.option(r, "min_"+kind), cs.option(r, "max_"+kind))
	}
	err := r.Options("conditions", table)
	if err == nil && len(*cs) > 0 && !slices.ContainsFunc(*cs, Condition.isMax) {
		return compat.ValidationFailed("at least one max_* rollover condition must be set when using min_* conditions")
	}
	return err
}

func (cs *Conditions) option(r *parse.Reader, name string) parse.Option {
	return r.StringFunc(name, func(text string) error {
		c, err := newCondition(name, text)
		*cs = append(*cs, c)
		return err
	}).NullIsAbsent()
}

// Met reports whether the index should roll over. It is true if there are no conditions.
func (cs Conditions) Met(f *IndexStats) bool {
	met := len(cs) == 0
	for _, c := range cs {
		if !c.isMax() && !c.Holds(f) {
			return false
		}
		met = met || c.isMax() && c.Holds(f)
	}
	return met
}

func (cs Conditions) has(name string) bool {
	return slices.ContainsFunc(cs, func(c Condition) bool { return c.Name == name })
}

// with adds a condition that is known to be valid.
func (cs Conditions) with(name, text string) Conditions {
	c, _ := newCondition(name, text)
	return append(slices.Clip(cs), c)
}

// mostShardDocs is the number of documents in a shard at which every policy rolls over, as in Elasticsearch.
const mostShardDocs = "200000000"

// InPolicy adds the conditions that every policy implies.
func (cs Conditions) InPolicy(needsDocuments bool) Conditions {
	if needsDocuments && !cs.has("min_docs") && !cs.has("min_primary_shard_docs") {
		cs = cs.with("min_docs", "1")
	}
	return cs.with("max_primary_shard_docs", mostShardDocs)
}

// MarshalJSON writes the conditions as they are read.
func (cs Conditions) MarshalJSON() ([]byte, error) {
	members := make([]string, len(cs))
	for i, c := range cs {
		value := strconv.Quote(c.Text)
		if strings.HasSuffix(c.Name, "_docs") {
			value = strconv.FormatInt(c.limit, 10)
		}
		members[i] = strconv.Quote(c.Name) + ":" + value
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
