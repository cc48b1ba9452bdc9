package shapes

import "strings"

const (
	objects   = "/.kibana_8.19.0"
	timeRange = `{"range":{"@timestamp":{"format":"strict_date_optional_time",` +
		`"gte":"2026-03-01T10:00:00.000Z","lte":"2026-03-01T11:00:00.000Z"}}}`
	warmTiers = `{"bool":{"must_not":[{"terms":{"_tier":["data_cold","data_frozen"]}}]}}`
)

// checkForData is what decides whether a page asks the user to add data first.
func (k *kibana) checkForData(want string) {
	const options = "?allow_no_indices=true&ignore_unavailable=true"
	k.user.ok("GET", "/_resolve/cluster/*,-.*,-logs-enterprise_search.api-default"+options, "", "(local).matching_indices", want)
	if remote := k.user.ok("GET", "/_resolve/cluster/*:*,*:-.*,*:-logs-enterprise_search.api-default"+options, ""); remote.Body != "{}" {
		k.t.Error(remote)
	}
}

func (k *kibana) makeDataView() {
	k.checkForData("false")
	addLogs(k.node)
	k.checkForData("true")

	k.user.ok("GET", "/_resolve/index/*?expand_wildcards=open", "", "data_streams.*.name", "logs-app-default", "indices", "[]")
	k.user.ok("GET", "/_resolve/index/*:*?expand_wildcards=open", "", "data_streams", "[]")
	k.user.ok("POST", "/logs-*,*:logs-*/_field_caps?fields=*&ignore_unavailable=true&allow_no_indices=false&include_unmapped=false&"+
		"expand_wildcards=open", `{"index_filter":`+warmTiers+`}`,
		"fields.@timestamp.date.aggregatable", "true", "fields._tier.keyword.metadata_field", "true")
	k.user.do("POST", "/none-*/_field_caps?fields=*&ignore_unavailable=true&allow_no_indices=false", "").
		Expect(404, "error.type", "index_not_found_exception")

	k.authorize("saved_object:type1/create")
	k.server.ok("POST", "/_mget", `{"docs":[{"_id":"index-pattern:logs","_index":".kibana_8.19.0","_source":["type","namespaces"]}]}`,
		"docs.0.found", "false")
	k.server.do("PUT", objects+"/_create/index-pattern:logs?refresh=true&require_alias=true", `{"type":"index-pattern",
		"namespaces":["default"],"typeMigrationVersion":"8.0.0","index-pattern":{"title":"logs-*","name":"All logs","fields":"[]"}}`).Expect(201)
}

// search runs a request as Discover and Lens do, and checks the response.
func (k *kibana) search(body string, pairs ...string) {
	id := k.user.ok("POST", "/logs-*/_async_search?batched_reduce_size=64&ccs_minimize_roundtrips=true&"+
		"wait_for_completion_timeout=200ms&keep_on_completion=true&keep_alive=60000ms&ignore_unavailable=true&preference=1772359200000",
		body).Get("id")
	k.user.ok("GET", "/_async_search/"+id+"?wait_for_completion_timeout=1m", "", append(pairs, "is_running", "false")...)
	k.user.ok("GET", "/_async_search/status/"+id+"?keep_alive=60000ms", "", "completion_status", "200")
	k.user.ok("DELETE", "/_async_search/"+id, "")
}

// findObjects searches saved objects as the list of dashboards or of data views does.
func (k *kibana) findObjects(objectType, condition string, wantIDs string) {
	k.authorize("saved_object:type1/find")
	k.server.ok("POST", objects+"/_search?rest_total_hits_as_int=true", `{"size":1000,"from":0,"seq_no_primary_term":true,
		"sort":[{"updated_at":{"order":"desc","unmapped_type":"date"}}],"query":{"bool":{"must":[`+condition+`],"filter":[{"bool":{
		"minimum_should_match":1,"should":[{"bool":{"must":[{"term":{"type":"`+objectType+`"}},{"terms":{"namespaces":["default","*"]}}],
		"must_not":[{"exists":{"field":"namespace"}}]}}]}}]}}}`, "hits.hits.*._id", wantIDs)
}

func (k *kibana) discover() {
	k.findObjects("index-pattern", `{"simple_query_string":{"query":"log*","fields":["index-pattern.name^3","index-pattern.title"]}}`,
		"index-pattern:logs")
	k.user.ok("POST", "/logs-*/_field_caps?fields=*&ignore_unavailable=true&allow_no_indices=true&include_empty_fields=false&"+
		"filters=-metadata", `{"index_filter":`+timeRange+`}`, "fields.level.keyword.searchable", "true")
	k.user.ok("POST", "/logs-*/_terms_enum", `{"field":"level","string":"e","index_filter":`+warmTiers+`}`, "terms.*", "error")
	k.search(`{"track_total_hits":true,"size":500,"version":true,"_source":false,"script_fields":{},"stored_fields":["*"],"timeout":"30000ms",
		"sort":[{"@timestamp":{"order":"desc","format":"strict_date_optional_time","unmapped_type":"boolean"}},
			{"_doc":{"order":"desc","unmapped_type":"boolean"}}],
		"fields":[{"field":"*","include_unmapped":"true"},{"field":"@timestamp","format":"strict_date_optional_time"}],
		"runtime_mappings":{"bits":{"type":"long","script":{"source":"emit(doc['bytes'].value * 8)"}}},
		"aggs":{"0":{"date_histogram":{"field":"@timestamp","fixed_interval":"3m","time_zone":"Europe/Paris","min_doc_count":1}}},
		"query":{"bool":{"must":[],"should":[],"must_not":[],
			"filter":[{"multi_match":{"type":"best_fields","query":"error","lenient":true}},`+timeRange+`]}},
		"highlight":{"pre_tags":["@kibana-highlighted-field@"],"post_tags":["@/kibana-highlighted-field@"],"fields":{"*":{}},
			"fragment_size":2147483647}}`,
		"response.hits.hits.*.fields.bits.0", "40,24,8", "response.aggregations.0.buckets.*.doc_count", "1,2",
		"response.hits.hits.0.highlight.message.0", "request @kibana-highlighted-field@error@/kibana-highlighted-field@")
	k.discoverInESQL()
}

// query runs ES|QL as Discover does, and checks the response.
func (k *kibana) query(text, params string, pairs ...string) {
	id := k.user.ok("POST", "/_query/async?drop_null_columns", `{"query":"`+text+`","locale":"en","include_ccs_metadata":true,
		"filter":{"bool":{"must":[],"filter":[`+timeRange+`],"should":[],"must_not":[]}},"params":[`+params+`],
		"wait_for_completion_timeout":"200ms","keep_on_completion":true,"keep_alive":"60000ms"}`).Get("id")
	k.user.ok("GET", "/_query/async/"+id+"?wait_for_completion_timeout=1m&keep_alive=60000ms&drop_null_columns", "",
		append(pairs, "is_running", "false", "is_partial", "false")...)
	k.user.ok("DELETE", "/_query/async/"+id, "")
}

func (k *kibana) discoverInESQL() {
	k.query("FROM logs-* | KEEP level, bytes | LIMIT 0", "", "all_columns.*.type", "keyword,long", "values", "[]")
	k.query("FROM logs-* | WHERE @timestamp >= ?_tstart AND @timestamp <= ?_tend | SORT @timestamp DESC | KEEP bytes | LIMIT 10",
		`{"_tstart":"2026-03-01T10:01:00.000Z"},{"_tend":"2026-03-01T10:03:00.000Z"}`, "values.*.0", "3,2,1")
	k.query("FROM logs-* | EVAL timestamp=DATE_TRUNC(240 second, @timestamp) | STATS results = COUNT(*) BY timestamp | SORT timestamp", "",
		"values.*.0", "4,2", "columns.*.name", "results,timestamp")
}

func (k *kibana) dashboard() {
	k.authorize("saved_object:type2/create")
	k.server.do("PUT", objects+"/_doc/dashboard:errors?refresh=wait_for&require_alias=true", `{"type":"dashboard","namespaces":["default"],
		"typeMigrationVersion":"10.2.0","updated_at":"2026-03-01T12:00:00Z","dashboard":{"title":"Errors","panelsJSON":"[]"},
		"references":[{"type":"index-pattern","id":"logs","name":"panel_0"}]}`).Expect(201)
	k.findObjects("dashboard", `{"nested":{"path":"references","query":{"bool":{"must":[{"term":{"references.id":"logs"}}]}}}}`,
		"dashboard:errors")

	const panel = `"size":0,"_source":{"excludes":[]},"track_total_hits":false,"query":{"bool":{"filter":[` + timeRange + `]}}`
	k.search(`{`+panel+`,"aggs":{"0":{"terms":{"field":"level","order":{"1":"desc"},"size":5,"shard_size":25},"aggs":{
		"1":{"sum":{"field":"bytes"}},"2":{"percentiles":{"field":"bytes","percents":[50]}},
		"3-bucket":{"filter":{"exists":{"field":"bytes"}},"aggs":{"3-metric":{"top_metrics":{"metrics":{"field":"bytes"},"size":1,
			"sort":{"@timestamp":"desc"}}}}}}}}}`,
		"response.aggregations.0.buckets.*.key", "error,info", "response.aggregations.0.buckets.*.1.value", "9.0,6.0",
		"response.aggregations.0.buckets.*.3-bucket.3-metric.top.0.metrics.bytes", "5,4")
	k.search(`{`+panel+`,"aggs":{"series":{"date_histogram":{"field":"@timestamp","fixed_interval":"4m","min_doc_count":0},"aggs":{
		"n":{"bucket_script":{"buckets_path":{"count":"_count"},"gap_policy":"skip","script":{"source":"count * 1","lang":"expression"}}}},
		"meta":{"timeField":"@timestamp"}}}}`, "response.aggregations.series.buckets.*.n.value", "4.0,2.0")
}

func (k *kibana) manageIndices() {
	const stream = "logs-app-default"
	k.user.ok("PUT", "/books", `{"settings":{"index":{"mode":"standard"}}}`)
	listed := k.user.ok("GET", "/*?expand_wildcards=hidden,all&features=aliases,settings&filter_path=*.aliases,*.data_stream,"+
		"*.settings.index.number_of_shards,*.settings.index.hidden,*.settings.index.mode", "", "books.aliases", "{}")
	k.expectBody(listed, `"data_stream":"`+stream+`"`)
	if strings.Contains(listed.Body, objectIndex("8.19.0")) == k.secured {
		k.t.Error("with security on, only a role that allows it shows a system index: ", listed)
	}
	k.user.ok("GET", "/*/_stats/docs,store?expand_wildcards=hidden,all&forbid_closed_indices=false", "",
		"indices.books.status", "open", "indices.books.health", "yellow", "indices.books.primaries.docs.count", "0")
	k.user.ok("GET", "/*,.*/_ilm/explain?only_managed=true", "")
	k.user.ok("GET", "/books/_settings?expand_wildcards=none&flat_settings=false&local=false&include_defaults=true", "")
	k.user.ok("PUT", "/books/_settings?ignore_unavailable=true&allow_no_indices=false&expand_wildcards=none",
		`{"index.number_of_replicas":"0"}`)
	for _, action := range []string{"_refresh", "_flush", "_cache/clear", "_forcemerge", "_close", "_open"} {
		k.user.ok("POST", "/books/"+action+"?expand_wildcards=none&format=json", "")
	}
	k.user.ok("DELETE", "/books?expand_wildcards=none&format=json", "")

	k.expectBody(k.user.ok("GET", "/_data_stream/*?expand_wildcards=all", ""), `"name":"`+stream+`"`)
	k.expectBody(k.user.ok("GET", "/_data_stream/*/_stats?expand_wildcards=all&human=true", ""), `"store_size":"`)
	if k.secured {
		k.user.ok("POST", "/_security/user/_has_privileges",
			`{"index":[{"names":["`+stream+`"],"privileges":["delete_index","manage_data_stream_lifecycle","read_failure_store"]}]}`,
			"index."+stream, `{"delete_index":true,"manage_data_stream_lifecycle":true,"read_failure_store":false}`)
	}
	k.server.ok("GET", "/_cluster/settings?include_defaults=true", "")
	k.user.ok("GET", "/_data_stream/"+stream+"/_lifecycle", "", "data_streams.0.name", stream)
	k.user.ok("GET", "/_data_stream/"+stream+"/_options", "", "data_streams.0.options.failure_store.enabled", "false")
	k.user.ok("GET", "/_data_stream/"+stream+"/_settings", "", "data_streams.0.settings", "{}")
	k.user.ok("PUT", "/_data_stream/"+stream+"/_lifecycle", `{"data_retention":"36500d"}`)
	for _, path := range []string{"/_template", "/_index_template", "/_component_template", "/_ilm/policy"} {
		k.user.ok("GET", path, "")
	}
}
