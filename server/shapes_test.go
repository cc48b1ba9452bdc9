package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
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

func TestGeoGridQueriesFindWhatTheirCellsCount(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"point":{"type":"geo_point"},"shape":{"type":"geo_shape"}}}}`)
	random, bulk := rand.New(rand.NewPCG(1, 2)), ""
	for range 200 {
		// Half of the coordinates lie on the edges of cells, and some at the poles.
		lon, lat := 22.5*float64(random.IntN(31)-16)/2, 22.5*float64(random.IntN(17)-8)/2
		bulk += fmt.Sprintf(`{"index":{}}`+"\n"+`{"point":[%v,%v],"shape":"LINESTRING(%[1]v %[2]v,%v %v)"}`+"\n", lon, lat, lon+10, lat/1.2)
	}
	n.Must("POST", "/a/_bulk?refresh", bulk).Expect(200, "errors", "false")
	for _, field := range []string{"point", "shape"} {
		for _, grid := range []struct {
			kind      string
			precision int
		}{{"geohash", 1}, {"geohash", 2}, {"geotile", 0}, {"geotile", 3}} {
			cells := n.Must("POST", "/a/_search?size=0",
				fmt.Sprintf(`{"aggs":{"g":{"%s_grid":{"field":%q,"precision":%d}}}}`, grid.kind, field, grid.precision))
			counts := strings.Split(cells.Get("aggregations.g.buckets.*.doc_count"), ",")
			for i, cell := range strings.Split(cells.Get("aggregations.g.buckets.*.key"), ",") {
				n.Must("POST", "/a/_count", fmt.Sprintf(`{"query":{"geo_grid":{%q:{%q:%q}}}}`, field, grid.kind, cell)).
					Expect(200, "count", counts[i])
			}
		}
	}
}
