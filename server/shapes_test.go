package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestIndexedShape(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/shapes/_doc/west", `{"shape":"BBOX (-9, 0, 9, 0)","other":{"area":{"type":"Point","coordinates":[5,5]}}}`)
	n.Must("PUT", "/i", `{"settings":{"number_of_shards":2},"mappings":{"properties":{"s":{"type":"geo_shape"}}}}`)
	n.Must("PUT", "/i/_doc/1", `{"s":"LINESTRING (-5 1, -4 2)"}`)
	n.Must("PUT", "/i/_doc/2?refresh", `{"s":"POLYGON ((1 1, 9 1, 5 9, 1 1))"}`)
	n.Must("POST", "/i/_refresh", "")
	search := func(lookup string) nodetest.Reply {
		return n.Do("GET", "/i/_search", `{"query":{"geo_shape":{"s":{"indexed_shape":`+lookup+`}}}}`)
	}
	search(`{"id":"west"}`).Expect(200, "hits.total.value", "1", "hits.hits.0._id", "1")
	search(`{"index":"shapes","id":"west","path":"other.area"}`).Expect(200, "hits.total.value", "1", "hits.hits.0._id", "2")
	search(`{"id":"east"}`).ExpectError(400, "search_phase_execution_exception", "Shape with ID [east] not found")
	n.Do("GET", "/i/_search?allow_partial_search_results=false", `{"aggs":{"a":{"geotile_grid":{"field":"s","precision":29}},`+
		`"b":{"value_count":{"field":"s"}}},"query":{"ids":{"values":["2"]}}}`).
		Expect(429, "error.root_cause.0.type", "circuit_breaking_exception")
	n.Do("PUT", "/i/_doc/3", `{"s":"POLYGON ((0 0, 1 0, 1 1, 0 1))"}`).ExpectError(400, "document_parsing_exception", "must close itself")
	n.Do("PUT", "/i/_doc/3", `{"s":"CIRCLE (0 0 100)"}`).ExpectError(400, "document_parsing_exception", "CIRCLE geometry is not supported")
}
