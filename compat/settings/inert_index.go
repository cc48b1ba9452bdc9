package settings

// Index settings that only tune Lucene or the JVM. They are accepted so that an
// index's definition can be brought over as it is.
func init() {
	for _, name := range []string{
		"index.compound_format", "index.fielddata.cache", "index.load_fixed_bitset_filters_eagerly", "index.max_refresh_listeners",
		"index.merge.policy.*", "index.merge.scheduler.*", "index.queries.cache.enabled", "index.search.idle.after",
		"index.shard.check_on_startup", "index.soft_deletes.retention.*", "index.soft_deletes.retention_lease.*",
		"index.store.preload", "index.store.type",
		"index.translog.flush_threshold_age", "index.translog.generation_threshold_size", "index.translog.retention.*",
		"index.warmer.enabled",
	} {
		Define(Index, name, "", String, Dynamic, "Accepted, and has no meaning here.")
	}
}

// Index settings of which taut has only the default.
var (
	_ = Define(Index, "index.soft_deletes.enabled", "", OneOf("true"), Final, "Only true, as in Elasticsearch 8.")
	_ = Define(Index, "index.mode", "", OneOf("standard"), Final, "Only standard: there are no time_series or logsdb indices.")
	_ = Define(Index, "index.routing_partition_size", "", Between(1, 1), Final, "Only 1: a routing value leads to one shard.")
	_ = Define(Index, "index.mapping.source.mode", "", OneOf("stored"), Final, "Only stored: there is no synthetic source.")
)
