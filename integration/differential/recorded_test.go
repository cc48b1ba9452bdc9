package differential

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/server/nodetest"
)

var record = flag.Bool("record", false, "with -peer, replace the recorded answers in testdata")

// recording is an index, and what the peer answered to some requests on it.
type recording struct {
	Path      string     `json:"path"` // of the index, whose name is in the answers
	Index     index      `json:"index"`
	Exchanges []exchange `json:"exchanges"`
}

type exchange struct {
	Request request         `json:"request"`
	Answer  json.RawMessage `json:"answer"`
}

// recorder keeps a compact set of a family's exchanges: the first few, and then those that bring something new.
type recorder struct {
	recordings []*recording
	seen       map[string]int // how many of the kept requests have each feature
	kept       int
}

const (
	alwaysKept     = 80
	keptPerFeature = 4
	maxAnswerBytes = 16 << 10
)

func (r *recorder) begin(path string, ix index) {
	r.recordings = append(r.recordings, &recording{Path: path, Index: ix})
}

// offer takes an answer on which both servers agree.
func (r *recorder) offer(q request, answer nodetest.Reply) {
	if answer.Status != http.StatusOK || len(answer.Body) > maxAnswerBytes || answer.Get("hits.total.value") == "0" {
		return
	}
	features := featuresOf(q.Body)
	if r.kept >= alwaysKept && !slices.ContainsFunc(features, func(f string) bool { return r.seen[f] < keptPerFeature }) {
		return
	}
	for _, f := range features {
		r.seen[f]++
	}
	r.kept++
	last := r.recordings[len(r.recordings)-1]
	last.Exchanges = append(last.Exchanges, exchange{Request: q, Answer: json.RawMessage(answer.Body)})
}

// featuresOf returns each key of a request as "parent>key". It adds "key=value" for the keys that choose a kind of something.
func featuresOf(body string) []string {
	features := map[string]bool{}
	var walk func(parent string, value any)
	walk = func(parent string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				features[parent+">"+key] = true
				walk(key, inner)
			}
		case []any:
			for _, inner := range value {
				walk(parent, inner)
			}
		case string:
			if parent == "type" || parent == "modifier" || strings.HasSuffix(parent, "_mode") {
				features[parent+"="+value] = true
			}
		}
	}
	var decoded any
	_ = json.Unmarshal([]byte(body), &decoded) // a server has accepted it
	walk("", decoded)
	return slices.Collect(maps.Keys(features))
}

func recordingPath(f family) string { return filepath.Join("testdata", f.name+".json.gz") }

func (r *recorder) write(f family) error {
	file, err := os.Create(recordingPath(f))
	if err != nil {
		return err
	}
	defer file.Close()
	compressed := gzip.NewWriter(file)
	used := slices.DeleteFunc(r.recordings, func(r *recording) bool { return len(r.Exchanges) == 0 })
	if err := json.NewEncoder(compressed).Encode(used); err != nil {
		return err
	}
	return compressed.Close()
}

func readRecordings(t *testing.T, f family) (recordings []recording) {
	file, err := os.Open(recordingPath(f))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(plain).Decode(&recordings)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recordings
}

// TestRecordedAnswers holds taut to what OpenSearch 3.5 answered, without a peer.
func TestRecordedAnswers(t *testing.T) {
	if *shards != 1 {
		t.Skip("the answers were recorded on one shard")
	}
	n := nodetest.Start(t)
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			replayed := 0
			for _, r := range readRecordings(t, f) {
				name := r.Path
				r.Index.load(n.Client, name)
				for _, e := range r.Exchanges {
					ours := n.Do("POST", e.Request.target(name), e.Request.Body)
					if found := difference(ours, nodetest.Reply{Status: http.StatusOK, Body: string(e.Answer)}); found != "" {
						t.Errorf("%s\n%s %s", found, e.Request.target(name), e.Request.Body)
					}
					replayed++
				}
				n.Must("DELETE", name, "")
			}
			t.Logf("%d requests", replayed)
		})
	}
}

// peerLacks are the queries and aggregations that OpenSearch does not have. Their expected answers are in dsl/phases/testdata.
var peerLacks = strings.Fields(`knn kql pinned span_field_masking sparse_vector weighted_tokens
	categorize_text geo_line t_test time_series
	boxplot counted_terms cumulative_cardinality geo_grid ip_prefix moving_percentiles normalize random_sampler rate string_stats top_metrics`)

func TestEveryKindHasAnExpectedAnswer(t *testing.T) {
	var recorded []string
	for _, f := range families {
		for _, r := range readRecordings(t, f) {
			for _, e := range r.Exchanges {
				recorded = append(recorded, featuresOf(e.Request.Body)...)
			}
		}
	}
	written := writtenCases(t)
	for _, kind := range slices.Concat(query.Kinds(), aggs.Kinds()) {
		if slices.Contains(peerLacks, kind) {
			if !strings.Contains(written, `{"`+kind+`":`) {
				t.Errorf("no data-driven test has [%s]", kind)
			}
		} else if !slices.ContainsFunc(recorded, func(f string) bool { return strings.HasSuffix(f, ">"+kind) }) {
			t.Errorf("no recorded request has [%s]", kind)
		}
	}
	for _, highlighter := range []string{"unified", "plain", "fvh"} {
		if !slices.Contains(recorded, "type="+highlighter) {
			t.Errorf("no recorded request has the highlighter [%s]", highlighter)
		}
	}
}

func writtenCases(t *testing.T) string {
	var all strings.Builder
	paths, _ := filepath.Glob("../../dsl/phases/testdata/*") // the pattern is well formed
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(data)
	}
	return all.String()
}
