package migrate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

// through returns a client of a node. A request for which intercept returns true goes no further.
func through(t *testing.T, n *nodetest.Node, intercept func(http.ResponseWriter, *http.Request) bool) *client.Client {
	address, _ := url.Parse(n.URL)
	proxy := httputil.NewSingleHostReverseProxy(address)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	c, _ := client.New(server.URL, client.Access{})
	return c
}

func readOnly(t *testing.T, n *nodetest.Node) *client.Client {
	return through(t, n, func(_ http.ResponseWriter, r *http.Request) bool {
		reads := func(endpoint string) bool { return strings.Contains(r.URL.Path, endpoint) }
		if r.Method != http.MethodGet && !slices.ContainsFunc([]string{"/_search", "/_count", "/_mget", "/_refresh"}, reads) {
			t.Errorf("the source got %s %s", r.Method, r.URL)
		}
		return false
	})
}

func run(t *testing.T, source, target *client.Client, options Options, wantFailure bool, mentions ...string) {
	t.Helper()
	var out strings.Builder
	options.PageSize, options.Window = 20, 40
	err := Run(t.Context(), source, target, options, &out)
	said := fmt.Sprint(&out, err)
	if (err != nil) != wantFailure {
		t.Fatal(said)
	}
	for _, mention := range mentions {
		if !strings.Contains(said, mention) {
			t.Errorf("no %q in %s", mention, said)
		}
	}
}

func fill(n *nodetest.Node, index string, documents int) {
	var body strings.Builder
	for i := range documents {
		fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\",\"routing\":\"r%d\"}}\n{\"n\": %d, \"big\":12345678901234567890.10,"+
			"\"s\":\"<\\u00e9>\"}\n", i, i%7, i)
	}
	n.Must("POST", "/"+index+"/_bulk?refresh", body.String()).Expect(200, "errors", "false")
}

func TestEverythingArrivesDespiteAnInterruption(t *testing.T) {
	from, to := nodetest.Start(t), nodetest.Start(t)
	from.Must("PUT", "/_ingest/pipeline/bump", `{"processors":[{"script":{"source":"ctx.n += 1"}}]}`)
	from.Must("PUT", "/_scripts/double", `{"script":{"lang":"painless","source":"2 * params.n"}}`)
	from.Must("PUT", "/_synonyms/pets", `{"synonyms_set":[{"id":"a","synonyms":"dog, hound"}]}`)
	from.Must("PUT", "/_ilm/policy/month", `{"policy":{"phases":{"delete":{"min_age":"30d","actions":{"delete":{}}}}}}`)
	from.Must("PUT", "/_component_template/part", `{"template":{"settings":{"number_of_replicas":0}}}`)
	from.Must("PUT", "/_index_template/events", `{"index_patterns":["events"],"composed_of":["part"],"data_stream":{}}`)
	from.Must("PUT", "/_template/old", `{"index_patterns":["old-*"],"settings":{"number_of_shards":2}}`)
	from.Must("PUT", "/orders", `{"settings":{"number_of_shards":3,"final_pipeline":"bump"},"mappings":{"_routing":{"required":true}},
		"aliases":{"small":{"filter":{"range":{"n":{"lte":5}}}}}}`)
	fill(from, "orders", 600)
	from.Must("PUT", "/orders/_settings", `{"blocks.write":true}`)
	from.Must("PUT", "/plain/_doc/a%2Fb?refresh&version=9&version_type=external", "{\n \"a\": 1\n}")
	from.Must("POST", "/events/_doc?refresh", `{"@timestamp":"2024-01-01"}`)
	from.Must("POST", "/events/_rollover", "")
	from.Must("POST", "/events/_doc?refresh", `{"@timestamp":"2024-01-02"}`)

	var bulks atomic.Int64
	failing := through(t, to, func(w http.ResponseWriter, r *http.Request) bool {
		fails := r.URL.Path == "/orders/_bulk" && bulks.Add(1) > 15
		if fails {
			w.WriteHeader(http.StatusBadGateway)
		}
		return fails
	})
	source, options := readOnly(t, from), Options{State: filepath.Join(t.TempDir(), "state.json")}
	run(t, source, failing, options, true, "again to resume")
	run(t, source, through(t, to, nil), options, false, "orders: resuming after", "603 documents in 4 indices")
	run(t, source, through(t, to, nil), options, false, "an earlier run verified it", "603 documents in 4 indices, all verified")

	for _, path := range []string{
		"/orders/_doc/13?routing=r6&filter_path=_source,_routing", "/orders/_mapping", "/orders/_alias", "/small/_count",
		"/orders/_settings/index.final_pipeline,index.blocks.*", "/plain/_doc/a%2Fb?filter_path=_version", "/_ingest/pipeline/bump",
		"/_scripts/double", "/_synonyms/pets", "/_ilm/policy/month?filter_path=*.policy", "/_index_template/events", "/_template/old",
		"/events/_count", "/_data_stream/events?filter_path=**.index_name",
	} {
		if want, got := from.Must("GET", path, "").Body, to.Do("GET", path, "").Body; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	to.Must("POST", "/events/_rollover", "")
	to.Must("POST", "/events/_doc", `{"@timestamp":"2024-01-03"}`)
}

func TestVerifyingFindsAChangedDocument(t *testing.T) {
	from, to := nodetest.Start(t), nodetest.Start(t)
	fill(from, "orders", 10)
	tampering := through(t, to, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/orders/_mget" {
			to.Do("PUT", "/orders/_doc/3?routing=r3&version=1&version_type=external_gte", `{"n":-1}`)
		}
		return false
	})
	options := Options{State: filepath.Join(t.TempDir(), "state.json")}
	run(t, readOnly(t, from), tampering, options, true, "document 3 is missing or differs")
	run(t, readOnly(t, from), through(t, to, nil), options, false, "10 documents copied and verified")

	options.State += "2"
	run(t, readOnly(t, from), through(t, to, nil), options, true, "taut has an index of that name")
}

func TestDryRunListsEveryRefusal(t *testing.T) {
	from, scratch := nodetest.Start(t), nodetest.Start(t)
	fill(from, "orders", 10)
	from.Must("PUT", "/vectors", "")
	from.Must("PUT", "/sourceless", `{"mappings":{"_source":{"enabled":false}}}`)
	source := through(t, from, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/vectors" {
			fmt.Fprint(w, `{"vectors":{"settings":{"index.number_of_shards":"1","index.uuid":"u","index.knn":"true"},
				"mappings":{"properties":{"a":{"type":"knn_vector"},"b":{"type":"shape"},"c":{"type":"long"}}}}}`)
		}
		return r.URL.Path == "/vectors"
	})
	run(t, source, through(t, scratch, nil), Options{DryRun: true}, true, "index.knn", "vectors: field [a]",
		"vectors: field [b]", "_source is disabled", "orders: 10 documents to copy")
	scratch.Do("GET", "/orders/_count", "").Expect(200, "count", "0")
}

func TestHiddenDataStreamsArrive(t *testing.T) {
	from, to := nodetest.Start(t), nodetest.Start(t)
	from.Must("PUT", "/_index_template/hidden", `{"index_patterns":["audit"],"data_stream":{"hidden":true}}`)
	from.Must("PUT", "/_index_template/plain", `{"index_patterns":["events"],"data_stream":{}}`)
	for _, name := range []string{"audit", "events"} {
		from.Must("POST", "/"+name+"/_doc?refresh", `{"@timestamp":"2024-01-01"}`)
	}
	target, options := through(t, to, nil), Options{State: filepath.Join(t.TempDir(), "state.json")}
	withoutTheParameter := through(t, from, func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.URL.Path == "/_data_stream" && r.URL.RawQuery != ""
		if refused {
			w.WriteHeader(http.StatusBadRequest)
		}
		return refused
	})
	run(t, withoutTheParameter, target, options, false, "data stream events: assembled")
	run(t, readOnly(t, from), target, options, false, "data stream audit: assembled")
	to.Do("GET", "/audit/_count", "").Expect(200, "count", "1")
}
