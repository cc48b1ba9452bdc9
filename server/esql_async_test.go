package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const keptSuffix = `,"keep_on_completion":true,"wait_for_completion_timeout":"1m"}`

func TestAnAsyncQueryIsKeptForAnyNode(t *testing.T) {
	t.Parallel()
	nodes := nodetest.StartCluster(t, 2)
	here, there := nodes[0], nodes[1]
	const query = `{"query":"ROW a = 1, b = 1 / 0, ip = \"::ffff:ff80:1\"::ip | LIMIT 1"`
	unkept := here.Do("POST", "/_query/async", query+`,"wait_for_completion_timeout":"1m"}`).
		Expect(200, "id", "", "is_running", "false", "values.0", `[1,null,"255.128.0.1"]`)
	if got := unkept.Header.Get("X-Elasticsearch-Async-Is-Running"); got != "?0" {
		t.Error(got)
	}

	id := here.Must("POST", "/_query/async?format=csv", query+keptSuffix).Header.Get("X-Elasticsearch-Async-Id")
	got := there.Do("GET", "/_query/async/"+id+"?drop_null_columns&keep_alive=10d", "").
		Expect(200, "id", id, "is_partial", "false", "columns.*.name", "a,ip", "all_columns.*.name", "a,b,ip")
	if !strings.Contains(got.Header.Get("Warning"), "evaluation of [1 / 0] failed") {
		t.Error(got.Header)
	}
	if text := there.Must("GET", "/_query/async/"+id+"?format=tsv", "").Body; text != "a\tb\tip\n1\t\t255.128.0.1\n" {
		t.Errorf("%q", text)
	}
	there.Do("POST", "/_query/async/"+id+"/stop", "").Expect(200, "is_partial", "false", "values.0.0", "1")
	there.Do("GET", "/_async_search/"+id, "").Expect(404)
	there.Do("DELETE", "/_query/async/"+id, "").Expect(200, "acknowledged", "true")
	here.Do("GET", "/_query/async/"+id, "").ExpectError(404, "resource_not_found_exception", id)

	here.Do("POST", "/_query/async", `{"query":"ROW a = b"`+keptSuffix).ExpectError(400, "verification_exception", "Unknown column [b]")
	here.Do("POST", "/_query/async", query+`,"keep_alive":"1ms"}`).Expect(400)
	there.Do("GET", "/_xpack/usage", "").Expect(200, "esql.available", "true", "esql.queries._all.total", "3", "esql.queries._all.failed",
		"1")

	here.Must("PUT", "/_cluster/settings", `{"persistent":{"search.max_async_search_response_size":"10b"}}`)
	here.Do("POST", "/_query/async", query+keptSuffix).ExpectError(400, "illegal_argument_exception", "larger than [10] bytes")
}

func TestAStoppedQueryGivesTheShardsThatItHasRead(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	indexLines(n.Client, "endless", `{"a":[`+strings.Repeat("1,", 9999)+`1]}`)
	const endless = `{"wait_for_completion_timeout":"0s","query":"FROM endless | EVAL b = a, c = a, d = a ` +
		`| MV_EXPAND a | MV_EXPAND b | MV_EXPAND c | MV_EXPAND d | STATS n = COUNT(*)"}`
	id := n.Do("POST", "/_query/async", endless).Expect(200, "is_running", "true", "columns", "[]", "values", "[]").Get("id")
	running := n.Must("GET", "/_query/async/"+id+"?format=csv&wait_for_completion_timeout=1ms", "")
	if running.Body != "" || running.Header.Get("X-Elasticsearch-Async-Is-Running") != "?1" {
		t.Error(running)
	}
	stopped := n.Do("POST", "/_query/async/"+id+"/stop", "").Expect(200, "is_running", "false", "is_partial", "true", "values.0.0", "0")
	if !strings.Contains(stopped.Header.Get("Warning"), "the query was stopped") {
		t.Error(stopped.Header)
	}
	n.Do("GET", "/_query/async/"+id, "").Expect(200, "is_partial", "true")

	n.Must("DELETE", "/_query/async/"+n.Must("POST", "/_query/async", endless).Get("id"), "")
	n.Await("/_tasks?actions=*esql*&group_by=none", "tasks", "[]")
}

func TestAnAsyncQueryBelongsToItsUser(t *testing.T) {
	t.Parallel()
	n := secured(t)
	n.Must("PUT", "/mine", "")
	for _, name := range []string{"owner", "other"} {
		addUser(n, name, onIndices(`"mine"`, `"read"`))
	}
	owner, other := n.As("owner", nodetest.Password), n.As("other", nodetest.Password)
	path := "/_query/async/" + owner.Must("POST", "/_query/async", `{"query":"FROM mine"`+keptSuffix).Get("id")
	other.Do("GET", path, "").Expect(404)
	other.Do("POST", path+"/stop", "").Expect(404)
	other.Do("DELETE", path, "").Expect(404)
	n.Do("GET", path, "").Expect(404)
	owner.Do("GET", path, "").Expect(200)
	n.Do("DELETE", path, "").Expect(200)
}

func TestAProfileIsJSON(t *testing.T) {
	t.Parallel()
	nodetest.Start(t).Do("POST", "/_query/async", `{"query":"ROW a = 1","profile":true`+keptSuffix).
		Expect(200, "profile.drivers.0.description", "final")
}
