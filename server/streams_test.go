package server_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const stamped = `{"@timestamp":"2024-01-01T00:00:00Z","n":1}`

func backingIndices(n *nodetest.Node, stream string) []string {
	return strings.Split(n.Must("GET", "/_data_stream/"+stream, "").Get("data_streams.0.indices.*.index_name"), ",")
}

func TestDataStream(t *testing.T) {
	n := nodetest.Start(t)
	n.Do("PUT", "/_data_stream/events", "").ExpectError(400, illegal, "no matching index template")
	n.Must("PUT", "/_index_template/events",
		`{"index_patterns":"events*","data_stream":{},"template":{"aliases":{"ones":{"filter":{"term":{"n":1}}}}}}`)
	n.Do("PUT", "/events", "").ExpectError(400, illegal, "data streams only")
	n.Do("PUT", "/events/_doc/1", stamped).ExpectError(400, illegal, "op_type of create")
	first := n.Must("PUT", "/events/_create/1?refresh", stamped).Get("_index")
	n.Do("POST", "/events/_doc", `{"n":2}`).ExpectError(400, "document_parsing_exception", "[@timestamp] is missing")
	n.Do("POST", "/events/_doc", `{"@timestamp":[1,2]}`).ExpectError(400, "document_parsing_exception", "multiple values")
	n.Do("POST", "/events/_doc?routing=r", stamped).ExpectError(400, illegal, "allow_custom_routing")
	n.Do("POST", "/"+first+"/_doc", stamped).ExpectError(400, illegal, "backing indices")
	n.Do("DELETE", "/"+first, "").ExpectError(400, illegal, "write index")
	n.Do("DELETE", "/events", "").Expect(404)
	n.Do("DELETE", "/_index_template/events", "").ExpectError(400, illegal, "in use")

	n.Do("POST", "/events/_rollover?lazy", "").Expect(200, "rolled_over", "false", "lazy", "true")
	n.Do("POST", "/ones/_doc", stamped).ExpectError(400, illegal, "no write index")
	n.Must("PUT", "/events/_alias/ones", `{"is_write_index":true,"filter":{"term":{"n":1}}}`)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { n.Do("POST", "/ones/_doc?refresh", `{"@timestamp":"2025-01-01","n":2}`).Expect(201) })
	}
	writers.Wait()
	n.Stop()
	n = nodetest.StartWith(t, n.Config)
	n.Do("GET", "/_data_stream/ev*", "").Expect(200, "data_streams.0.generation", "2", "data_streams.0.rollover_on_write", "false",
		"data_streams.0.template", "events")
	n.Must("GET", "/_cluster/health?wait_for_status=yellow", "")
	for name, count := range map[string]string{"events": "5", "*": "5", "ones": "1", "*,-events,-ones": "0", first: "1"} {
		n.Do("GET", "/"+name+"/_count", "").Expect(200, "count", count)
	}
	n.Do("GET", "/_data_stream/_stats", "").Expect(200, "backing_indices", "2", "data_streams.0.maximum_timestamp", "1735689600000")
	n.Do("GET", "/_alias/ones", "").Expect(200, "events.aliases.ones.is_write_index", "true")
	n.Do("GET", "/_resolve/index/*", "").Expect(200, "indices", "[]", "aliases.0.indices", `["events"]`,
		"data_streams.0.backing_indices.0", first)
	n.Do("GET", "/_resolve/index/.ds-*1", "").Expect(200, "indices.0.attributes", `["hidden","open"]`, "indices.0.data_stream", "events")

	n.Do("POST", "/events/_update_by_query?refresh", `{"script":"ctx._source.n++"}`).Expect(200, "updated", "5")
	n.Do("POST", "/_reindex?refresh", `{"source":{"index":"events"},"dest":{"index":"events-copy","op_type":"create"}}`).
		Expect(200, "created", "5")
	n.Do("POST", "/events/_delete_by_query?q=n:3&refresh", "").Expect(200, "deleted", "4")

	n.Must("POST", "/_data_stream/_modify", `{"actions":[{"remove_backing_index":{"data_stream":"events","index":"`+first+`"}}]}`)
	n.Must("DELETE", "/_data_stream/events*", "")
	n.Do("GET", "/_resolve/index/*?expand_wildcards=all", "").Expect(200, "indices.*.name", first, "aliases", "[]", "data_streams", "[]")
}

func TestRolloverOfAnAlias(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/%3Cold-%7Bnow%7By%7D%7D-9%3E", `{"aliases":{"old":{"is_write_index":true}}}`)
	first := n.Must("POST", "/old/_doc?refresh", stamped).Get("_index")
	conditions := `{"conditions":{"max_docs":1,"max_age":"7d","min_primary_shard_size":"1gb"}}`
	n.Do("POST", "/old/_rollover", conditions).Expect(200, "rolled_over", "false", "conditions",
		`{"[max_age: 7d]":false,"[max_docs: 1]":true,"[min_primary_shard_size: 1gb]":false}`)
	n.Do("POST", "/old/_rollover", `{"conditions":{"min_docs":1}}`).ExpectError(400, "action_request_validation_exception", "max_*")
	n.Do("POST", "/old/_rollover?dry_run", "").Expect(200, "rolled_over", "false", "old_index", first)
	second := n.Do("POST", "/old/_rollover", `{"conditions":{"max_size":"1b"},"settings":{"number_of_shards":2}}`).
		Expect(200, "rolled_over", "true").Get("new_index")
	n.Do("GET", "/"+second+"/_settings", "").Expect(200, second+".settings.index.provided_name", "<old-{now{y}}-000010>")
	n.Do("POST", "/old/_doc?refresh", stamped).Expect(201, "_index", second)

	n.Must("PUT", "/_index_template/old", `{"index_patterns":"old","data_stream":{}}`)
	n.Must("POST", "/_data_stream/_migrate/old", "")
	n.Do("GET", "/_data_stream/old", "").Expect(200, "data_streams.0.indices.*.index_name", first+","+second)
	n.Do("POST", "/old/_doc", `{}`).ExpectError(400, "document_parsing_exception", "missing")
	n.Do("GET", "/old/_count", "").Expect(200, "count", "2", "_shards.total", "3")

	n.Must("PUT", "/moving-1", `{"aliases":{"moving":{}}}`)
	n.Must("POST", "/moving/_rollover/elsewhere", "")
	n.Do("GET", "/_alias/moving", "").Expect(200, "moving-1", "", "elsewhere.aliases.moving", "{}")
	n.Do("POST", "/moving/_rollover", "").ExpectError(400, illegal, "does not match pattern")
}
