package settings

import "time"

// Settings of the cluster that govern requests.
var (
	AutoCreateIndex = Define(Cluster, "action.auto_create_index", "true", List, Dynamic,
		"Whether a write creates its index: true, false, or patterns such as +logs-*,-*.")
	DestructiveRequiresName = Define(Cluster, "action.destructive_requires_name", "true", Bool, Dynamic,
		"Whether deleting indices by wildcard or _all is refused.")
	ClusterMetadata = Define(Cluster, "cluster.metadata.*", "", String, Dynamic,
		"Notes of your own, kept with the cluster.")
	DefaultAllowPartialResults = Define(Cluster, "search.default_allow_partial_results", "true", Bool, Dynamic,
		"Whether a search answers though some shards failed or timed out.")
	DefaultSearchTimeout = Define(Cluster, "search.default_search_timeout", "-1", Duration, Dynamic,
		"The timeout of a search that names none, and of ES|QL and SQL. Counts and scrolls are left to finish.")
	DefaultTableRows = Define(Cluster, "esql.query.result_truncation_default_size", "1000", Between(1, 10_000), Dynamic,
		"How many rows an ES|QL query gives if it has no LIMIT.")
	MaxTableRows = Define(Cluster, "esql.query.result_truncation_max_size", "10000", Between(1, 1_000_000), Dynamic,
		"The most rows that an ES|QL query gives.")
	TablesAllowPartial = Define(Cluster, "esql.query.allow_partial_results", "true", Bool, Dynamic,
		"Whether an ES|QL query answers, marked as partial, if some shards cannot be read.")
	DefaultKeepAlive = Define(Cluster, "search.default_keep_alive", "5m", DurationAtLeast(time.Second), Dynamic,
		"How long a shard waits for the next phase of a search.")
	MaxKeepAlive = Define(Cluster, "search.max_keep_alive", "24h", DurationAtLeast(time.Second), Dynamic,
		"The longest that a scroll may ask to be kept between pages.")
	MaxOpenScrollContexts = Define(Cluster, "search.max_open_scroll_context", "500", AtLeast(0), Dynamic,
		"The most scroll contexts, one per scroll and shard, that a node holds.")
	AllowExpensiveQueries = Define(Cluster, "search.allow_expensive_queries", "true", Bool, Dynamic,
		"Whether patterns, fuzzy terms, joins, scripts and percolation may run.")
	IDFieldData = Define(Cluster, "indices.id_field_data.enabled", "false", Bool, Dynamic,
		"Whether sorts, scripts and aggregations may read `_id`, which takes a few bytes of memory for each document.")
	MaxAsyncResponse = Define(Cluster, "search.max_async_search_response_size", "10mb", Bytes, Dynamic,
		"The largest response that is kept for an async search.")
	MaxBuckets = Define(Cluster, "search.max_buckets", "65536", AtLeast(0), Dynamic,
		"The most aggregation buckets in one response.")
)
