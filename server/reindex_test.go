package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func fillNumbered(n *nodetest.Node, index string, count int) {
	n.Must("PUT", "/"+index, `{"settings":{"number_of_shards":2,"number_of_replicas":0}}`)
	var body strings.Builder
	for i := range count {
		fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n{\"n\":%d}\n", i, i)
	}
	n.Must("POST", "/"+index+"/_bulk?refresh=true", body.String())
}

func TestWritesByQuery(t *testing.T) {
	n := nodetest.StartCluster(t, 2)[0]
	fillNumbered(n, "from", 100)
	n.Must("POST", "/_reindex?refresh=true&slices=3", `{"source":{"index":"from","size":7,"query":{"range":{"n":{"lt":50}}}},"dest":{"index":"to"},
		"script":"if (ctx._source.n % 10 == 0) ctx.op = 'noop'"}`).Expect(http.StatusOK, "created", "45", "noops", "5")
	const again = `"source":{"index":"from"},"dest":{"index":"to","op_type":"create"}}`
	n.Must("POST", "/_reindex?refresh=true", `{"conflicts":"proceed",`+again).Expect(http.StatusOK, "created", "55", "version_conflicts", "45")
	n.Do("POST", "/_reindex", `{`+again).Expect(http.StatusConflict, "failures.0.cause.type", "version_conflict_engine_exception")
	n.Must("POST", "/to/_update_by_query?refresh=true&slices=auto", `{"script":"ctx._source.n *= 2"}`).Expect(http.StatusOK, "updated", "100")
	n.Must("POST", "/to/_delete_by_query?refresh=true&scroll_size=4", `{"max_docs":10,"query":{"range":{"n":{"gte":100}}}}`).Expect(http.StatusOK, "deleted", "10")
	n.Must("GET", "/to/_count?q=n:>=100", "").Expect(http.StatusOK, "count", "40")
}

func TestTasksAreReachedFromAnyNode(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	fillNumbered(nodes[0], "i", 20)
	start := func() string { // its second batch is hours away
		return nodes[0].Must("POST", "/i/_update_by_query?wait_for_completion=false&scroll_size=10&requests_per_second=0.001&conflicts=proceed&refresh=true", "").Get("task")
	}
	task := start()
	nodes[1].Must("GET", "/_tasks?actions=*byquery&group_by=none", "").Expect(http.StatusOK, "tasks.*.action", "indices:data/write/update/byquery")
	nodes[1].Must("POST", "/_update_by_query/"+task+"/_rethrottle?requests_per_second=-1", "")
	nodes[1].Must("GET", "/_tasks/"+task+"?wait_for_completion=true", "").Expect(http.StatusOK, "completed", "true", "response.updated", "20")
	task = start()
	nodes[1].Must("POST", "/_tasks/"+task+"/_cancel", "")
	nodes[1].Must("GET", "/_tasks/"+task+"?wait_for_completion=true", "").Expect(http.StatusOK, "response.canceled", "by user request")
}

func TestReindexFromRemote(t *testing.T) {
	remote := nodetest.Start(t)
	fillNumbered(remote, "from", 30)
	body := `{"source":{"index":"from","size":8,"remote":{"host":"` + remote.URL + `"}},"dest":{"index":"to"}}`
	nodetest.Start(t).Do("POST", "/_reindex", body).ExpectError(http.StatusBadRequest, "illegal_argument_exception", "not whitelisted")
	n := nodetest.Start(t, "reindex.remote.whitelist="+strings.TrimPrefix(remote.URL, "http://"))
	n.Must("POST", "/_reindex", body).Expect(http.StatusOK, "created", "30")
	n.Must("GET", "/to/_doc/29", "").Expect(http.StatusOK, "_source.n", "29")
}
