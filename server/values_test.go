package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// startWithRuntimeCopy has the same values in the field k and in the runtime field computed.
func startWithRuntimeCopy(t *testing.T) *nodetest.Node {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"k":{"type":"keyword"},"n":{"type":"long"}},
		"runtime":{"computed":{"type":"keyword","script":"for (def v : doc['k']) emit(v)"}}}}`)
	n.Must("POST", "/a/_bulk?refresh", `{"index":{"_id":"1"}}
{"k":["z","b"],"n":1}
{"index":{"_id":"2"}}
{"k":["c","y"],"n":7}
{"index":{"_id":"3"}}
{"k":["a"],"n":3}
`)
	return n
}

func TestRandomScoreHashesARuntimeFieldAsAStoredOne(t *testing.T) {
	n := startWithRuntimeCopy(t)
	search := func(field string) string {
		return `{"query":{"function_score":{"random_score":{"seed":1,"field":"` + field + `"}}}}`
	}
	const path = "/a/_search?filter_path=hits.hits._id,hits.hits._score"
	got := n.Must("POST", path, search("computed")).Body
	want := n.Must("POST", path, search("k")).Body
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTopHitsSortByTheLeastOrGreatestComputedTerm(t *testing.T) {
	startWithRuntimeCopy(t).Do("POST", "/a/_search", `{"size":0,"aggs":{
		"first":{"top_hits":{"sort":{"computed":"asc"}}},"last":{"top_hits":{"sort":{"computed":"desc"}}}}}`).
		Expect(200, "aggregations.first.hits.hits.1.sort.0", "b", "aggregations.last.hits.hits.1.sort.0", "y")
}

func TestAScriptThatSortsTopHitsSeesTheirScores(t *testing.T) {
	startWithRuntimeCopy(t).Do("POST", "/a/_search", `{"size":0,"query":{"function_score":{"field_value_factor":{"field":"n"}}},
		"aggs":{"best":{"top_hits":{"sort":{"_script":{"type":"number","script":"_score + 0.5","order":"desc"}}}}}}`).
		Expect(200, "aggregations.best.hits.hits.0._id", "2", "aggregations.best.hits.hits.0.sort.0", "7.5")
}
