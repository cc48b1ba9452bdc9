// Package differential sends seeded random mappings, documents and requests to
// taut and to a peer, and compares the answers. A family of requests is one file
// and one row of the families table.
//
// Without -peer the other server is a second taut, which checks that answers are
// repeatable and that no request is a server error. TestRecordedAnswers then replays
// the answers that OpenSearch gave to a compact set of the requests.
package differential

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

var (
	peerURL  = flag.String("peer", "", "URL of an OpenSearch or Elasticsearch, whose indices with the prefix are replaced")
	prefix   = flag.String("prefix", "differential", "how the names of indices start")
	requests = flag.Int("requests", 150, "requests of each family")
	seed     = flag.Uint64("seed", 1, "seed of the first index")
	shards   = flag.Int("shards", 1, "shards of each index")
	shown    = flag.Int("show", 5, "differences to print for each family")
	keep     = flag.String("keep", "", "folder to save each index that gave a difference in, as a data-driven test")
)

// family is a kind of request, and the index that it is asked of.
type family struct {
	name    string
	index   func(g *generator) index
	request func(g *generator) request
}

var families = []family{
	{"queries", catalog, queryRequest},
	{"results", collapsible, resultsRequest},
	{"marks", catalog, markedRequest},
	{"fragments", prose, fragmentsRequest},
	{"aggregations", ledger, aggregationsRequest},
	{"uncommon-queries", catalog, uncommonQueryRequest},
	{"combined-fields", flatCatalog, combinedFieldsRequest},
	{"percolate", storedQueries, percolateRequest},
	{"uncommon-aggregations", flatCatalog, uncommonAggregationRequest},
	{"shapes", atlas, shapesRequest},
	{"painless", noIndex, painlessRequest},
}

// index is what both servers are given. Documents get the ids 1, 2, 3...
type index struct {
	Settings  []string      `json:"settings"` // members of the settings object
	Mapping   string        `json:"mapping"`
	Documents []string      `json:"documents"`
	Routing   string        `json:"routing"` // of every document
	Deleted   []int         `json:"deleted"`
	Replaced  []replacement `json:"replaced,omitempty"`
	Updated   []int         `json:"updated,omitempty"`
	// RefreshEvery, if not 0, makes a segment of each so many documents.
	RefreshEvery int `json:"refresh_every"`
}

// request is sent by POST to a path under the index, unless it is about scripts.
type request struct {
	Path string `json:"path"`
	Body string `json:"body"`
}

func (q request) target(index string) string {
	if strings.HasPrefix(q.Path, "/_scripts") {
		return q.Path
	}
	return index + q.Path
}

const requestsPerIndex = 250

func TestDifferential(t *testing.T) {
	ours, theirs := nodetest.Start(t).Client, nodetest.NewClient(t, strings.TrimPrefix(*peerURL, "http://"))
	if *peerURL == "" {
		theirs = nodetest.Start(t).Client
	}
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			r := &run{T: t, family: f, servers: [2]nodetest.Client{ours, theirs}, explained: map[string]int{}}
			r.recorder.seen = map[string]int{}
			for round := uint64(0); r.asked < *requests; round++ {
				r.round(*seed + round)
			}
			if *record && *peerURL != "" {
				if err := r.recorder.write(f); err != nil {
					t.Fatal(err)
				}
			}
			slices.SortFunc(r.differences, func(a, b finding) int { return len(a.request.Body) - len(b.request.Body) })
			for i, d := range r.differences[:min(*shown, len(r.differences))] { // the shortest are the easiest to understand
				t.Errorf("seed %d: %s\n%s %s", d.seed, d.text, d.request.Path, d.request.Body)
				r.save(i, d)
			}
			t.Logf("%d requests, %d also in looser forms: %d differ, %d refused by both",
				r.asked, r.loosened, len(r.differences), r.refused)
			for _, reason := range slices.Sorted(maps.Keys(r.explained)) {
				t.Logf("%d explained: %s", r.explained[reason], reason)
			}
		})
	}
}

type run struct {
	*testing.T
	family
	servers        [2]nodetest.Client
	asked, refused int
	loosened       int // of those asked, again in other forms
	differences    []finding
	explained      map[string]int
	recorder       recorder
}

type finding struct {
	seed    uint64
	index   index
	request request
	text    string
}

func (r *run) round(seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	variations := &generator{Rand: rand.New(rand.NewPCG(seed, 1))} // apart, so that they do not change a seed's requests
	ix, name := variations.withHistory(r.index(g)), fmt.Sprintf("/%s-%s-%d", *prefix, r.name, os.Getpid())
	for _, server := range r.servers {
		defer server.Do("DELETE", name, "")
	}
	ix = r.loadBoth(ix, name)
	r.recorder.begin(name, ix)
	for range min(requestsPerIndex, *requests-r.asked) {
		q := r.request(g)
		ours, theirs := r.servers[0].Do("POST", q.target(name), q.Body), r.servers[1].Do("POST", q.target(name), q.Body)
		r.asked++
		if ours.Status >= http.StatusBadRequest && theirs.Status >= http.StatusBadRequest {
			r.refused++
		}
		found := difference(ours, theirs)
		if found == "" {
			r.recorder.offer(q, theirs)
			if variations.IntN(3) > 0 {
				continue
			}
			r.loosened++
			if loose, found := r.looseDifference(variations, name, q, [2]nodetest.Reply{ours, theirs}); found != "" {
				r.differences = append(r.differences, finding{seed: seed, index: ix, request: loose, text: found})
			}
			continue
		}
		reason, smallest := dispute{servers: r.servers, index: ix, name: name, request: q, ours: ours, theirs: theirs}.settle()
		if reason == "" {
			r.differences = append(r.differences, finding{seed: seed, index: ix, request: smallest.request, text: smallest.difference()})
		} else {
			r.explained[reason]++
		}
	}
}

// load fails the test if the server refuses a document.
func (ix index) load(server nodetest.Client, name string) {
	ix.loadWith(server, name, func(bulk nodetest.Reply) { bulk.Expect(http.StatusOK, "errors", "false") })
}

func (ix index) loadWith(server nodetest.Client, name string, check func(bulk nodetest.Reply)) {
	settings := append([]string{fmt.Sprintf(`"number_of_shards":%d,"number_of_replicas":0`, *shards)}, ix.Settings...)
	if strings.Contains(server.Must("GET", "/", "").Body, `"distribution"`) {
		// by default, 75 in five minutes
		for _, context := range []string{"painless_test", "score", "filter", "field", "number_sort", "aggs"} {
			server.Must("PUT", "/_cluster/settings", `{"transient":{"script.context.`+context+`.max_compilations_rate":"unlimited"}}`)
		}
		// OpenSearch 3 dropped a constant factor from its scores, and by default gives keywords none.
		settings = append(settings, `"similarity.default.type":"LegacyBM25"`)
		settings = append(settings, `"search.concurrent_segment_search.mode":"none"`) // or it cuts terms to shard_size in each slice
		// Its usual merges change the order of documents, which decides ties.
		settings = append(settings, `"merge.policy":"log_byte_size","merge_on_flush.enabled":false,"refresh_interval":-1`)
		ix.Mapping = strings.ReplaceAll(ix.Mapping, `"type":"keyword"`, `"type":"keyword","use_similarity":true`)
	} else { // and it marks each word of a phrase alone, and those of clauses that fail
		settings = append(settings, `"highlight.weight_matches_mode.enabled":false`)
	}
	server.Must("PUT", name, `{"settings":`+object(settings...)+`,"mappings":`+ix.Mapping+`}`)
	target := name + "/_bulk?refresh=true&filter_path=errors,items.*.error,items.*._id"
	if ix.Routing != "" {
		target += "&routing=" + ix.Routing
	}
	var bulk strings.Builder
	for i := range ix.Documents {
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", i+1, ix.firstVersion(i+1))
		if i+1 == len(ix.Documents) || ix.RefreshEvery > 0 && (i+1)%ix.RefreshEvery == 0 {
			check(server.Must("POST", target, bulk.String()))
			bulk.Reset()
		}
	}
	ix.rewrite(server, target, check)
	for _, id := range ix.Deleted {
		server.Do("DELETE", fmt.Sprintf("%s/_doc/%d?routing=%s", name, id, ix.Routing), "")
	}
	server.Must("POST", name+"/_refresh", "")
}

// save writes the form that the tests in dsl/phases/testdata take.
func (r *run) save(number int, d finding) {
	ix, q := d.index, d.request
	if *keep == "" {
		return
	}
	text := fmt.Sprintf("# settings: %s\n# deleted: %v\n# replaced: %v\n# updated: %v\nindex shards=%d\n%s\n%s\n----\n\nhits\n%s\n----\n",
		object(ix.Settings...), ix.Deleted, ix.Replaced, ix.Updated, *shards, ix.Mapping, strings.Join(ix.Documents, "\n"), q.Body)
	if err := os.WriteFile(filepath.Join(*keep, fmt.Sprintf("%s-%d-%d", r.name, d.seed, number)), []byte(text), 0o600); err != nil {
		r.Error(err)
	}
}
