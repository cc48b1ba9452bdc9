package settings

// Node and cluster settings that only tune Lucene, Netty or the JVM. They are
// accepted so that a configuration can be brought over as it is.
func init() {
	const help = "Accepted, and has no meaning here."
	for _, name := range []string{
		"bootstrap.memory_lock", "http.netty.*", "indices.breaker.total.use_real_memory", "indices.fielddata.cache.*",
		"indices.queries.cache.*",
		"indices.query.bool.max_clause_count", "monitor.jvm.*", "script.cache.*", "thread_pool.*", "transport.netty.*",
	} {
		Define(Node, name, "", String, Static, help)
	}
	for _, name := range []string{
		"indices.breaker.fielddata.*", "indices.breaker.request.overhead", "indices.breaker.total.limit", "script.max_compilations_rate",
	} {
		Define(Cluster, name, "", String, Dynamic, help)
	}
	for _, name := range []string{
		"ingest.geoip.downloader.enabled", "xpack.graph.enabled", "xpack.ml.enabled", "xpack.profiling.enabled", "xpack.watcher.enabled",
	} {
		Define(Node, name, "", OneOf("false"), Static, "Only false: taut lacks the feature.")
	}
	Define(Node, "xpack.license.self_generated.type", "", OneOf("basic"), Static, "Only basic: taut has no paid features.")
}
