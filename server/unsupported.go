package server

// missingEndpoints are the endpoints of Elasticsearch that taut lacks, by the feature that they belong to. A path
// also stands for all below it. A route in the table wins over an entry here.
var missingEndpoints = []struct{ feature, paths string }{
	{"autoscaling and planned shutdowns", "/_autoscaling /_nodes/shutdown /_nodes/{id}/shutdown"},
	{"managing a licence", "/_license"},
	{"connectors", "/_connector"},
	{"cross-cluster replication", "/_ccr /{index}/_ccr /_data_stream/_promote"},
	{"cross-cluster search", "/_security/cross_cluster"},
	{"data tiers", "/_ilm/migrate_to_data_tiers /{index}/_unfreeze"},
	{"downsampling", "/{index}/_downsample /_rollup /{index}/_rollup /{index}/_rollup_search"},
	{"EQL", "/_eql /{index}/_eql"},
	{"finding the structure of text", "/_text_structure"},
	{"Fleet", "/_fleet /{index}/_fleet"},
	{"graph exploration", "/{index}/_graph"},
	{"downloading databases of addresses", "/_ingest/geoip /_ingest/ip_location"},
	{"machine learning", "/_ml /_cat/ml /_inference"},
	{"managing Logstash", "/_logstash"},
	{"migration between releases", "/_migration /_migration/system_features /{index}/_migration /_create_from"},
	{"changing the settings of a data stream", "/_data_stream/{name}/_settings /_streams"},
	{"query rules", "/_query_rules"},
	{"search applications", "/_application"},
	{"searchable snapshots", "/_searchable_snapshots /{index}/_searchable_snapshots /_snapshot/{repository}/{snapshot}/_mount"},
	{"asynchronous SQL, or its statistics", "/_sql/async /_sql/stats"},
	{"system features", "/_features /_capabilities"},
	{"testing or metering a repository", "/_snapshot/{repository}/_analyze /_snapshot/{repository}/_verify_integrity " +
		"/_nodes/{id}/_repositories_metering"},
	{"further statistics", "/_info /_lifecycle/stats /{index}/_field_usage_stats"},
	{"further security", "/_security /_ssl /_nodes/reload_secure_settings /_nodes/{id}/reload_secure_settings"},
	{"transforms", "/_transform /_cat/transforms"},
	{"universal profiling", "/_profiling"},
	{"voting exclusions", "/_cluster/voting_config_exclusions"},
	{"Watcher", "/_watcher"},
}
