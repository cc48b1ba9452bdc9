package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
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
	n.Must("POST", "/_reindex?refresh=true&slices=3",
		`{"source":{"index":"from","size":7,"query":{"range":{"n":{"lt":50}}}},"dest":{"index":"to"},
		"script":"if (ctx._source.n % 10 == 0) ctx.op = 'noop'"}`).Expect(http.StatusOK, "created", "45", "noops", "5")
	const again = `"source":{"index":"from"},"dest":{"index":"to","op_type":"create"}}`
	n.Must("POST", "/_reindex?refresh=true", `{"conflicts":"proceed",`+again).
		Expect(http.StatusOK, "created", "55", "version_conflicts", "45")
	n.Do("POST", "/_reindex", `{`+again).Expect(http.StatusConflict, "failures.0.cause.type", "version_conflict_engine_exception")
	n.Must("POST", "/to/_update_by_query?refresh=true&slices=auto", `{"script":"ctx._source.n *= 2"}`).
		Expect(http.StatusOK, "updated", "100")
	n.Must("POST", "/to/_delete_by_query?refresh=true&scroll_size=4", `{"max_docs":10,"query":{"range":{"n":{"gte":100}}}}`).
		Expect(http.StatusOK, "deleted", "10")
	n.Must("GET", "/to/_count?q=n:>=100", "").Expect(http.StatusOK, "count", "40")
}

func TestTasksAreReachedFromAnyNode(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	fillNumbered(nodes[0], "i", 20)
	start := func() string { // its second batch is hours away
		return nodes[0].Must("POST",
			"/i/_update_by_query?wait_for_completion=false&scroll_size=10&requests_per_second=0.001&conflicts=proceed&refresh=true", "").
			Get("task")
	}
	task := start()
	nodes[1].Must("GET", "/_tasks?actions=*byquery&group_by=none", "").
		Expect(http.StatusOK, "tasks.*.action", "indices:data/write/update/byquery")
	nodes[1].Must("POST", "/_update_by_query/"+task+"/_rethrottle?requests_per_second=-1", "")
	nodes[1].Must("GET", "/_tasks/"+task+"?wait_for_completion=true", "").
		Expect(http.StatusOK, "completed", "true", "response.updated", "20")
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

func TestWritesByQueryFollowTheURL(t *testing.T) {
	n := nodetest.Start(t)
	fillNumbered(n, "a", 20)
	const all, mark = `{"query":{"match_all":{}}}`, `{"script":"ctx._source.marked = true"}`
	n.Must("POST", "/a/_delete_by_query?refresh&sort=n:desc&max_docs=3&scroll_size=2", all).Expect(http.StatusOK, "deleted", "3")
	n.Must("GET", "/a/_search?sort=n:desc&size=1", "").Expect(http.StatusOK, "hits.hits.0._id", "16")
	n.Must("POST", "/a/_update_by_query?refresh&sort=n:desc&max_docs=2&q=n:<10", mark)
	n.Must("GET", "/a/_search?sort=n&q=marked:true", "").Expect(http.StatusOK, "hits.hits.*._id", "8,9")
	n.Must("POST", "/a/_update_by_query?refresh&q=seven+OR+3&df=n&lenient", "").Expect(http.StatusOK, "updated", "1")
	for _, narrowing := range []string{"routing=x", "preference=_shards:1", "terminate_after=2"} {
		want := n.Must("GET", "/a/_search?"+narrowing, "").Get("hits.total.value")
		n.Must("POST", "/a/_update_by_query?refresh&scroll_size=1&"+narrowing, "").Expect(http.StatusOK, "updated", want)
	}
	n.Do("POST", "/a/_update_by_query?version_type=false", "").
		ExpectError(http.StatusBadRequest, "illegal_argument_exception", "version_type")
}

func reindexFrom(url string) string {
	return `{"source":{"index":"from","remote":{"host":"` + url + `"}},"dest":{"index":"to"}}`
}

func TestReindexFailsOnAnIncompleteSource(t *testing.T) {
	const hit, whole = `{"_index":"from","_id":"1","_source":{}}`, `"_scroll_id":"a","_shards":{"total":2,"successful":2}`
	const first, last = `{` + whole + `,"hits":{"total":2,"hits":[` + hit + `]}}`, `{` + whole + `,"hits":{"total":2,"hits":[]}}`
	n := nodetest.Start(t, "reindex.remote.whitelist=127.0.0.1:*")
	for mention, pages := range map[string][2]string{
		"only [1] of its [2] shards": {strings.Replace(first, `"successful":2`, `"successful":1`, 1), last},
		"only [0] of its [2] shards": {first, strings.Replace(last, `"successful":2`, `"successful":0`, 1)},
		"broken": {
			first, strings.Replace(last, `"successful":2`, `"successful":1,"failures":[{"reason":"broken"}]`, 1),
		},
		`"timed_out":true`:           {first, `{"timed_out":true,` + last[1:]},
		"after [1] of [2] documents": {first, last},
		"after [1] of [3] documents": {`{"hits":{"total":{"value":3},"hits":[` + hit + `]}}`, ""},
		"not an Elasticsearch":       {`{}`, ""},
	} {
		source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/_search/scroll" {
				fmt.Fprint(w, pages[1])
			} else {
				fmt.Fprint(w, pages[0])
			}
		}))
		reply := n.Do("POST", "/_reindex", reindexFrom(source.URL))
		source.Close()
		if reply.Status < http.StatusBadRequest || !strings.Contains(reply.Body, mention) {
			t.Errorf("want a failure about %s: %v", mention, reply)
		}
	}
}

func TestReindexFromASourceWithItsOwnAuthority(t *testing.T) {
	source := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"hits":{"total":1,"hits":[{"_id":"1","_source":{"shown":%d}}]}}`, len(r.TLS.PeerCertificates))
	}))
	source.TLS, source.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
	source.StartTLS()
	defer source.Close()
	folder := t.TempDir()
	key, _ := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	for name, block := range map[string]*pem.Block{
		"source.crt": {Type: "CERTIFICATE", Bytes: source.Certificate().Raw}, "source.key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		if err := os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const trusts, chainOnly = "reindex.ssl.certificate_authorities=source.crt", "reindex.ssl.verification_mode=certificate"
	otherName := strings.Replace(source.URL, "127.0.0.1", "localhost", 1) // which the certificate lacks
	for _, c := range []struct{ settings, url, shown string }{
		{settings: "", url: source.URL},
		{settings: trusts, url: source.URL, shown: "0"},
		{settings: trusts, url: otherName},
		{settings: trusts + " " + chainOnly, url: otherName, shown: "0"},
		{settings: chainOnly, url: otherName},
		{settings: "reindex.ssl.verification_mode=none reindex.ssl.certificate=source.crt reindex.ssl.key=source.key",
			url: otherName, shown: "1"},
	} {
		const whitelist = "reindex.remote.whitelist=127.0.0.1:*,localhost:*"
		n := nodetest.Start(t, append(strings.Fields(c.settings), "path.conf="+folder, whitelist)...)
		reply := n.Do("POST", "/_reindex", reindexFrom(c.url))
		if c.shown == "" {
			reply.ExpectError(http.StatusInternalServerError, "connect_exception", "x509")
		} else {
			n.Do("GET", "/to/_doc/1", "").Expect(http.StatusOK, "_source.shown", c.shown)
		}
	}
}
