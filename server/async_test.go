package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const (
	submit = "/a/_async_search?wait_for_completion_timeout=1m"
	// endless runs until it is cancelled: it has two billion steps to take.
	endless = `{"query":{"script":{"script":"long n = 0; for (int i = 0; i < 50000; i++) { n += doc['n'].value } return n < 0"}}}`
)

func TestAsyncSearchFromAnyNode(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	n, other := nodes[0], nodes[1]
	n.Must("POST", "/a/_bulk?refresh", strings.Repeat(ndjson(`{"index":{}}`, `{"n":1}`), 40000))
	n.Do("POST", submit, "").Expect(200, "id", "", "is_running", "false", "is_partial", "false", "response.hits.total.value", "10000")
	n.Do("POST", submit, `{"quarry":{}}`).Expect(400)
	n.Do("POST", "/b/_async_search?wait_for_completion_timeout=1m", "").
		Expect(404, "error.type", "index_not_found_exception", "is_partial", "true")

	id := n.Must("POST", submit+"&keep_on_completion&typed_keys", `{"aggs":{"s":{"sum":{"field":"n"}}}}`).Get("id")
	other.Do("GET", "/_async_search/"+id+"?typed_keys", "").Expect(200, "id", id, "response.aggregations.sum#s.value", "40000.0")
	other.Do("GET", "/_async_search/"+id, "").ExpectError(400, "illegal_argument_exception", "typed_keys")
	other.Do("GET", "/_async_search/status/"+id, "").Expect(200, "completion_status", "200", "_shards.successful", "1", "response", "")
	other.Do("DELETE", "/_async_search/"+id, "").Expect(200, "acknowledged", "true")
	n.Do("GET", "/_async_search/"+id, "").ExpectError(404, "resource_not_found_exception", id)
	n.Do("GET", "/_async_search/x", "").ExpectError(400, "illegal_argument_exception", "invalid id")

	id = n.Do("POST", "/a/_async_search?wait_for_completion_timeout=0ms", endless).Expect(200, "is_running", "true", "is_partial", "true").
		Get("id")
	other.Do("GET", "/_async_search/status/"+id, "").Expect(200, "is_running", "true", "completion_status", "")
	other.Must("POST", "/_tasks/_cancel?actions=*search", "")
	other.Do("GET", "/_async_search/"+id+"?wait_for_completion_timeout=1m", "").
		Expect(400, "error.type", "task_cancelled_exception", "is_running", "false")

	id = n.Must("POST", "/a/_async_search?wait_for_completion_timeout=0ms", endless).Get("id")
	other.Must("DELETE", "/_async_search/"+id, "")
	n.Do("GET", "/_tasks?actions=*search&wait_for_completion", "").Expect(200, "node_failures", "")
}

func TestAsyncResultsOutliveTheirNode(t *testing.T) {
	t.Parallel()
	config := nodetest.Configure(t)
	n := nodetest.StartWith(t, config)
	n.Must("POST", "/a/_bulk?refresh", strings.Repeat(ndjson(`{"index":{}}`, `{"n":1}`), 40000))
	const kept = submit + "&keep_on_completion&typed_keys"
	search := n.Must("POST", kept, `{"aggs":{"s":{"sum":{"field":"n"}}}}`).Get("id")
	expires := n.Must("GET", "/_async_search/status/"+search+"?keep_alive=20d", "").Get("expiration_time_in_millis")
	deleted := n.Must("POST", kept, "").Get("id")
	n.Must("DELETE", "/_async_search/"+deleted, "")
	query := n.Must("POST", "/_query/async", `{"query":"FROM a | STATS SUM(n)"`+keptSuffix).Get("id")
	running := n.Must("POST", "/a/_async_search?wait_for_completion_timeout=0ms", endless).Get("id")
	n.Kill()

	n = nodetest.StartWith(t, config)
	n.Must("GET", "/_cluster/health", "")
	n.Do("GET", "/_async_search/"+search+"?typed_keys", "").
		Expect(200, "response.aggregations.sum#s.value", "40000.0", "is_partial", "false", "expiration_time_in_millis", expires)
	n.Do("GET", "/_query/async/"+query, "").Expect(200, "values", "[[40000]]")
	n.Do("GET", "/_async_search/"+deleted, "").Expect(404)
	n.Do("GET", "/_async_search/status/"+running, "").Expect(200, "is_running", "false", "is_partial", "true")
	n.Do("DELETE", "/_query/async/"+query, "").Expect(200)
}

func TestAsyncSearchesAreBounded(t *testing.T) {
	n := nodetest.Start(t, "node.memory_limit=20mb", "search.max_async_search_response_size=700kb")
	for _, id := range []string{"1", "2"} {
		n.Must("PUT", "/a/_doc/"+id+"?refresh", blankDoc(600<<10))
	}
	n.Do("POST", submit+"&keep_on_completion", "").ExpectError(400, "illegal_argument_exception", "search.max_async_search_response_size")
	id := n.Must("POST", submit+"&keep_on_completion&size=1", "").Get("id")
	n.Do("POST", submit+"&keep_on_completion&size=1", "").ExpectError(429, "es_rejected_execution_exception", "keep_alive")
	n.Must("POST", submit, "")
	n.Must("DELETE", "/_async_search/"+id, "")
	n.Must("POST", submit+"&keep_on_completion&size=1", "")
}
