package shapes

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const (
	event        = `{"@timestamp":"2026-03-01T10:00:00.123Z","message":"Disk full","host":{"name":"web-1","ip":"10.0.0.7"}}` + "\n"
	badEvent     = `{"@timestamp":"yesterday"}` + "\n"
	ndjson       = "application/x-ndjson"
	onlyFailures = "filter_path=errors,items.*.error,items.*.status"
)

func packed[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var out bytes.Buffer
	w := newWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func create(index string) string { return `{"create":{"_index":"` + index + `"}}` + "\n" }

func expectCount(n *nodetest.Node, index, query, want string) {
	n.Must("POST", "/"+index+"/_refresh", "")
	n.Do("GET", "/"+index+"/_count?q="+query, "").Expect(200, "count", want)
}

func TestFilebeat(t *testing.T) {
	const name = "filebeat-8.19.0"
	n := nodetest.Start(t)
	n.Do("GET", "/", "").Expect(200, "version.number", "8.19.0", "version.build_flavor", "default")
	n.Do("GET", "/_license?human=false", "").Expect(200, "license.status", "active")
	n.Do("GET", "/_xpack", "").Expect(200, "features.ilm.available", "true", "features.ilm.enabled", "true")
	n.Do("GET", "/_ilm/policy/filebeat", "").Expect(404)
	n.Must("PUT", "/_ilm/policy/filebeat",
		`{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_age":"30d","max_primary_shard_size":"50gb"}}}}}}`)
	n.Do("HEAD", "/_index_template/"+name, "").Expect(404)
	var modules strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&modules, `"field%d":{"type":"keyword","ignore_above":1024},`, i)
	}
	n.Must("PUT", "/_index_template/"+name, `{"index_patterns":["`+name+`"],"data_stream":{},"priority":150,"template":{
		"settings":{"index":{"lifecycle":{"name":"filebeat"},"mapping":{"total_fields":{"limit":12500}},"max_docvalue_fields_search":200,
			"number_of_shards":1,"refresh_interval":"5s","query":{"default_field":["message","host.name","fields.*"]}}},
		"mappings":{"_meta":{"beat":"filebeat","version":"8.19.0"},"date_detection":false,"dynamic_templates":[
			{"labels":{"path_match":"labels.*","match_mapping_type":"string","mapping":{"type":"keyword"}}},
			{"strings_as_keyword":{"match_mapping_type":"string","mapping":{"type":"keyword","ignore_above":1024}}}],
		"properties":{`+modules.String()+`"@timestamp":{"type":"date"},"message":{"type":"match_only_text"},"labels":{"type":"object"},
			"agent":{"properties":{"hostname":{"type":"alias","path":"host.name"}}},"data_stream":{"properties":{"type":{"type":"constant_keyword"}}},
			"url":{"properties":{"full":{"type":"wildcard","fields":{"text":{"type":"match_only_text"}}}}},"exports":{"type":"flattened"},
			"original":{"type":"keyword","index":false,"doc_values":false,"ignore_above":1024},"note":{"type":"text","norms":false},
			"sections":{"type":"nested"},"location":{"type":"geo_point"},
			"host":{"properties":{"name":{"type":"keyword"},"ip":{"type":"ip"},"cpu":{"type":"scaled_float","scaling_factor":1000}}}}}}}`)
	n.Do("GET", "/_data_stream/"+name, "").Expect(404)
	n.Must("PUT", "/_data_stream/"+name, "")
	n.Do("POST", "/_bulk?"+onlyFailures, packed(gzip.NewWriter, create(name)+event+create(name)+badEvent),
		"Content-Type", "application/json; charset=UTF-8", "Content-Encoding", "gzip").
		Expect(200, "errors", "true", "items.0", `{"create":{"status":201}}`, "items.1.create.status", "400")
	expectCount(n, name, "disk+AND+agent.hostname:web-1", "1")
	n.Do("GET", "/_data_stream/"+name, "").Expect(200, "data_streams.0.ilm_policy", "filebeat")
}

func TestLogstash(t *testing.T) {
	n := nodetest.Start(t)
	if info := n.Must("GET", "/", ""); info.Header.Get("X-Elastic-Product") != "Elasticsearch" || len(info.Get("cluster_uuid")) != 22 {
		t.Error(info)
	}
	n.Do("GET", "/_nodes/http", "").Expect(200, "nodes."+n.Cluster.Self.ID+".http.publish_address", n.Address)
	n.Do("POST", "/_bulk?"+onlyFailures, packed(gzip.NewWriter,
		`{"create":{"_id":null,"_index":"logs-generic-default","routing":null}}`+"\n"+event),
		"Content-Encoding", "gzip").Expect(200, "errors", "false")
	expectCount(n, "logs-generic-default", "host.ip:%2210.0.0.0/8%22", "1")

	// Without data streams, it writes to a rollover alias.
	n.Must("PUT", "/_ilm/policy/logstash-policy",
		`{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_size":"50gb","max_age":"30d"}}}}}}`)
	n.Must("PUT", "/_index_template/ecs-logstash", `{"index_patterns":"ecs-logstash-*","priority":200,"_meta":{"ecs_version":"8.0.0"},
		"template":{"settings":{"index.lifecycle.name":"logstash-policy","index.lifecycle.rollover_alias":"ecs-logstash","index":{"codec":"best_compression"}}}}`)
	n.Do("HEAD", "/ecs-logstash", "").Expect(404)
	n.Must("PUT", "/%3Cecs-logstash-%7Bnow%2Fd%7D-000001%3E", `{"aliases":{"ecs-logstash":{"is_write_index":true}}}`)
	n.Do("POST", "/_bulk", `{"index":{"_id":null,"_index":"ecs-logstash","routing":null}}`+"\n"+event).Expect(200, "errors", "false")
	n.Do("POST", "/ecs-logstash/_rollover", "").Expect(200, "rolled_over", "true")
	expectCount(n, "ecs-logstash", "disk", "1")
}

func TestFluentBit(t *testing.T) {
	n := nodetest.Start(t)
	chunk := `{"create":{"_index":"logstash-2026.03.01","_id":"hash"}}` + "\n" + event
	// It looks for bytes in an answer that outgrows its buffer.
	if reply := n.Must("POST", "/_bulk", chunk, "Content-Type", ndjson); !strings.Contains(reply.Body, `"errors":false,"items":[`) {
		t.Error(reply)
	}
	n.Do("POST", "/_bulk", chunk, "Content-Type", ndjson).Expect(200, "errors", "true", "items.0.create.status", "409")
	expectCount(n, "logstash-*", "disk", "1")
}

func TestVector(t *testing.T) {
	n := nodetest.Start(t)
	n.Do("GET", "/_cluster/health", "").Expect(200, "status", "green")
	index := `{"index":{"_index":"vector-2026.03.01"}}` + "\n"
	reply := n.Must("POST", "/_bulk?timeout=60s", packed(zlib.NewWriter, index+event+index+badEvent), "Content-Type",
		ndjson, "Content-Encoding", "deflate")
	if !strings.Contains(reply.Body, `"errors":true`) {
		t.Error(reply)
	}
	expectCount(n, "vector-*", "disk", "1")
}

func TestOpenTelemetryExporter(t *testing.T) {
	const bulk = "/_bulk?require_data_stream=true&include_source_on_error=false&filter_path=" +
		"items.*._index,items.*.status,items.*.failure_store,items.*.error.type,items.*.error.reason"
	const logs = "logs-generic.otel-default"
	record := `{"@timestamp":"1772359200123.456789","observed_timestamp":"1772359200124.0","severity_text":"WARN","severity_number":13,` +
		`"data_stream":{"type":"logs","dataset":"generic.otel","namespace":"default"},"attributes":{"http.route":"/a"},` +
		`"resource":{"attributes":{"service.name":"shop"}},"scope":{},"body":{"text":"Disk full"}}` + "\n"
	n := nodetest.Start(t)
	n.Do("POST", bulk, packed(gzip.NewWriter, create(logs)+record+create(logs)+badEvent+create("plain")+event), "Content-Encoding", "gzip").
		Expect(200, "items.*.create.status", "201,400,404", "items.1.create.error.type", "document_parsing_exception")
	expectCount(n, logs, "resource.attributes.service.name:shop", "1")
}
