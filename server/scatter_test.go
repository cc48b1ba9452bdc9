package server_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const phaseFailed = "search_phase_execution_exception"

// loadNumbers fills an index with documents whose id and n run from 0.
func loadNumbers(n *nodetest.Node, index string, shards, replicas, count int) {
	n.Must("PUT", "/"+index+"?wait_for_active_shards=all",
		fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":%d}}`, shards, replicas))
	var body strings.Builder
	for i := range count {
		fmt.Fprintf(&body, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%d,"text":"all%s"}`+"\n", i, i, strings.Repeat(" some", i%4))
	}
	n.Must("POST", "/"+index+"/_bulk?refresh", body.String()).Expect(200, "errors", "false")
}

func nextPage(n *nodetest.Node, id string) nodetest.Reply {
	return n.Do("POST", "/_search/scroll", `{"scroll":"1m","scroll_id":"`+id+`"}`)
}

func TestShardsAnswerAsOne(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadNumbers(n, "one", 1, 0, 60)
		loadNumbers(n, "many", 4, 0, 60)
		const body = `{"query":{"match":{"text":"some"}},"sort":["_score","n"],"from":12,"size":7,"aggs":{"s":{"stats":{"field":"n"}}}}`
		want := n.Do("POST", "/one/_search", body).Expect(200, "hits.total.value", "45", "hits.hits.*._id", "51,55,59,2,6,10,14")
		n.Do("POST", "/many/_search?search_type=dfs_query_then_fetch", body).Expect(200, "_shards.successful", "4",
			"hits.hits.*.sort", want.Get("hits.hits.*.sort"), "hits.hits.*._source", want.Get("hits.hits.*._source"),
			"aggregations", want.Get("aggregations"))
		n.Do("POST", "/one/_msearch?typed_keys", ndjson("{}", body, `{"index":"no"}`, "{}", `{"index":["one","many"]}`, `{"size":0}`)).
			Expect(200,
				"responses.*.status", "200,404,200", "responses.0.aggregations.stats#s.count", "45", "responses.2.hits.total.value", "120")
		n.Do("POST", "/_msearch", ndjson(`{"search_type":"x"}`, "{}")).ExpectError(400, illegal, "[search_type]")
	})
}

func TestFailedShardsAreReported(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadNumbers(n, "numbers", 2, 0, 4)
		n.Must("PUT", "/words/_doc/1?refresh", `{"n":"x"}`)
		const body = `{"query":{"term":{"n":"x"}}}`
		n.Do("POST", "/_search", body).Expect(200, "hits.total.value", "1", "_shards.failed", "2", "_shards.failures.*.index", "numbers")
		n.Do("POST", "/_search?allow_partial_search_results=false", body).ExpectError(400, phaseFailed, "Partial shards failure")
		n.Do("POST", "/numbers/_search", body).ExpectError(400, phaseFailed, "all shards failed")
		n.Do("GET", "/words/_search?size=10001", "").Expect(400, "error.root_cause.0.type", illegal)
	})
}

func TestScrollIsASnapshot(t *testing.T) {
	for _, shards := range []int{1, 3} {
		fromAnyNode(t, func(t *testing.T, n *nodetest.Node) {
			loadNumbers(n, "a", shards, 0, 25)
			page := n.Must("POST", "/a/_search?scroll=1m", `{"size":4,"sort":"n","query":{"match":{"text":"all"}}}`)
			id, seen := page.Get("_scroll_id"), ""
			n.Must("DELETE", "/a/_doc/20", "")
			n.Must("PUT", "/a/_doc/new?refresh", `{"n":9,"text":"all of this overwrites the buffers that held the first request's body"}`)
			n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
			for ; page.Get("hits.hits.0") != ""; page = nextPage(n, id).
				Expect(200, "hits.total.value", "25", "_shards.total", strconv.Itoa(shards)) {
				seen += page.Get("hits.hits.*._id") + ","
			}
			if seen != "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24," {
				t.Errorf("saw %s", seen)
			}
			n.Do("DELETE", "/_search/scroll/"+id, "").Expect(200, "num_freed", strconv.Itoa(shards))
			n.Do("DELETE", "/_search/scroll", `{"scroll_id":["`+id+`"]}`).Expect(404, "succeeded", "true")
			nextPage(n, id).ExpectError(404, phaseFailed, "search_context_missing_exception")
		})
	}
}

func TestDeletingAnIndexEndsItsScrolls(t *testing.T) {
	n := nodetest.Start(t, "search.max_open_scroll_context=1")
	loadNumbers(n, "a", 1, 0, 3)
	loadNumbers(n, "b", 1, 0, 3)
	scroll, pit := n.Must("GET", "/a/_search?scroll=1h&size=1", "").Get("_scroll_id"), n.Must("POST", "/a/_pit?keep_alive=1h", "").Get("id")
	n.Must("DELETE", "/a", "")
	nextPage(n, scroll).ExpectError(404, phaseFailed, "search_context_missing_exception")
	n.Do("POST", "/_search", `{"pit":{"id":"`+pit+`"}}`).Expect(404)
	n.Await("/b/_search?scroll=1h", "hits.total.value", "3") // which needs the other's place
}

func TestScrollOverNoIndices(t *testing.T) {
	n := nodetest.Start(t)
	first := n.Must("GET", "/absent-*/_search?scroll=1m", "").Expect(200, "hits.total.value", "0")
	id := first.Get("_scroll_id")
	nextPage(n, id).Expect(200, "_scroll_id", id, "hits.total.value", "0", "hits.hits", "[]")
	n.Do("DELETE", "/_search/scroll/"+id, "").Expect(404, "succeeded", "true", "num_freed", "0")
}

func TestScrollLimits(t *testing.T) {
	n := nodetest.Start(t, "search.max_open_scroll_context=1")
	loadNumbers(n, "a", 1, 0, 3)
	nextPage(n, "nonsense").ExpectError(400, illegal, "Cannot parse scroll id")
	n.Do("GET", "/a/_search?scroll=25h", "").ExpectError(400, illegal, "too large")
	n.Must("GET", "/a/_search?scroll=1h", "")
	n.Do("GET", "/a/_search?scroll=1h", "").ExpectError(429, phaseFailed, "too many scroll contexts")
	n.Do("DELETE", "/_search/scroll/_all", "").Expect(200, "num_freed", "1")
	expiring := n.Must("GET", "/a/_search?scroll=1ms", "").Get("_scroll_id")
	for n.Do("GET", "/a/_search?scroll=1h", "").Status == http.StatusTooManyRequests {
		continue // until the first has expired
	}
	nextPage(n, expiring).Expect(404)
}

func TestPreference(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	loadNumbers(nodes[0], "a", 1, 1, 3)
	nodes[0].Must("GET", "/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards", "")
	// A failure names the node that was asked.
	servedBy := func(n *nodetest.Node, preference string) string {
		return n.Do("GET", "/a/_search?size=10001&preference="+preference, "").Get("error.failed_shards.0.node")
	}
	holders := nodes[0].Must("GET", "/_cat/shards?h=id&format=json", "").Get("*.id")
	if first, second := servedBy(nodes[0], ""), servedBy(nodes[0], ""); first == second {
		t.Errorf("two reads in a row went to %q", first)
	}
	for _, n := range nodes {
		for _, word := range []string{"alpha", "bravo", "charlie"} {
			if got, want := servedBy(n, word), servedBy(nodes[0], word); got != want {
				t.Errorf("%s went to %s and %s", word, got, want)
			}
		}
		self := n.Cluster.Self
		for _, preference := range []string{"_local", "_prefer_nodes:" + self.Name, "_only_local", "_shards:0%7C_only_nodes:" + self.Name} {
			if got := servedBy(n, preference); strings.Contains(holders, self.ID) != (got == self.ID) {
				t.Errorf("%s on %s went to %q", preference, self.ID, got)
			}
		}
	}
	nodes[0].Do("GET", "/a/_doc/1?preference=_only_nodes:nobody", "").ExpectError(400, illegal, "no data nodes")
	nodes[0].Do("GET", "/a/_search?preference=_primary", "").ExpectError(400, illegal, "[_primary]")
}

func TestLosingANode(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	n := nodes[0]
	loadNumbers(n, "safe", 3, 1, 30)
	loadNumbers(n, "bare", 3, 0, 30)
	n.Must("GET", "/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards", "")
	nodes[2].Kill()
	for i := range 6 {
		n.Do("GET", "/safe/_count", "").Expect(200, "count", "30", "_shards.failed", "0")
		n.Do("GET", "/safe/_doc/"+strconv.Itoa(i), "").Expect(200)
	}
	n.Do("GET", "/bare/_search", "").Expect(200, "_shards.failed", "1", "_shards.failures.0.index", "bare")
	n.Do("POST", "/safe/_bulk?refresh", strings.Repeat(ndjson(`{"create":{}}`, "{}"), 30)).Expect(200, "errors", "false")
	n.Do("GET", "/safe/_count", "").Expect(200, "count", "60")
	n.Do("GET", "/_cluster/health?wait_for_nodes=2", "").Expect(200, "status", "red")
	n.Do("POST", "/bare/_bulk?timeout=10ms", strings.Repeat(ndjson(`{"create":{}}`, "{}"), 90)).Expect(200, "errors", "true")
	n.Do("POST", "/bare/_refresh", "").Expect(503, "_shards.failed", "1")
}
