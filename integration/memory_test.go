package integration

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var measurePeaks = flag.Bool("peaks", false, "run TestPeakMemory, which takes minutes")

const (
	peakLimit   = 256 << 20
	allowedPeak = peakLimit * 3 / 2
	// The large documents together take more than the limit.
	largeDocs, largeDocRepeats = 600, 42_000
)

// largeRequest is a request that would take more than peakLimit if it were held whole.
type largeRequest struct {
	name, path, body string
	refused          bool // It cannot be divided, so 429 is the right answer.
}

func repeatNumbered(count int, separator, text string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(text, "#", strconv.Itoa(i))
	}
	return strings.Join(parts, separator)
}

// simulation is a request whose processors multiply a text.
func simulation(name, processors, text string) largeRequest {
	return largeRequest{
		name: "simulation of " + name, path: "/_ingest/pipeline/_simulate", refused: true,
		body: `{"pipeline":{"processors":[` + processors + `]},"docs":[{"_source":{"a":"` + text + `"}}]}`,
	}
}

func largeRequests(remote string) []largeRequest {
	ids, text := repeatNumbered(largeDocs, ",", `"#"`), strings.Repeat("lorem ipsum ", largeDocRepeats)
	innerHits := `{"size":600,"_source":false,"query":{"nested":{"path":"in","query":{"match_all":{}},"inner_hits":{}}}}`
	return []largeRequest{
		{name: "search", path: "/files/_search", body: `{"size":600}`},
		{name: "sorted search", path: "/files/_search", body: `{"size":600,"sort":{"n":"desc"}}`},
		{name: "scroll", path: "/files/_search?scroll=1s", body: `{"size":600}`},
		{name: "inner hits", path: "/files/_search", body: innerHits},
		{name: "mget", path: "/files/_mget", body: `{"ids":[` + ids + `]}`},
		{name: "msearch", path: "/files/_msearch", body: strings.Repeat("{}\n{\"size\":50}\n", 20)},
		{name: "mtermvectors", path: "/files/_mtermvectors?fields=text", body: `{"ids":[` + repeatNumbered(60, ",", `"#"`) + `]}`},
		{name: "filtered search", path: "/files/_search?filter_path=hits", body: `{"size":600}`, refused: true},
		{name: "top hits", path: "/files/_search", refused: true,
			body: `{"size":0,"aggs":{"n":{"terms":{"field":"n","size":600},"aggs":{"top":{"top_hits":{}}}}}}`},
		{name: "collapse", path: "/files/_search", refused: true,
			body: `{"size":600,"_source":false,"collapse":{"field":"n","inner_hits":{"name":"all"}}}`},
		{name: "bulk of updates", path: "/files/_bulk",
			body: repeatNumbered(largeDocs, "", `{"update":{"_id":"#"}}`+"\n"+`{"doc":{"seen":true},"detect_noop":false}`+"\n")},
		{name: "bulk of tiny documents", path: "/copy/_bulk", body: strings.Repeat(`{"index":{}}`+"\n"+`{"n":1}`+"\n", 600_000)},
		{name: "bulk of 100 MB", path: "/copy/_bulk", body: strings.Repeat(`{"index":{}}`+"\n"+`{"text":"`+text+`"}`+"\n", 200)},
		{name: "document of 20 MB", path: "/copy/_doc", body: `{"text":[` + repeatNumbered(40, ",", `"`+text+`"`) + `]}`},
		{name: "document of many terms", path: "/copy/_doc", refused: true, body: `{"text":"` + repeatNumbered(3_000_000, " ", "#") + `"}`},
		{name: "document of many objects", path: "/copy/_doc?pipeline=enlarge", refused: true,
			body: `{"x":[` + repeatNumbered(2_000_000, ",", `{"a":1}`) + `]}`},
		{name: "query of many values", path: "/files/_search", refused: true,
			body: `{"query":{"terms":{"n":[` + repeatNumbered(5_000_000, ",", "1") + `]}}}`},
		{name: "pipeline", path: "/copy/_bulk?pipeline=enlarge", body: strings.Repeat(`{"index":{}}`+"\n{}\n", 6000)},
		simulation("kv", `{"kv":{"field":"a","field_split":" ","value_split":"="}}`, repeatNumbered(1_000_000, " ", "k#=v")),
		simulation("split", `{"split":{"field":"a","separator":","}}`, strings.Repeat("a,", 6_000_000)),
		simulation("gsub", `{"gsub":{"field":"a","pattern":"b","replacement":"`+strings.Repeat("x", 1000)+`"}}`, strings.Repeat("b", 120_000)),
		simulation("grok", `{"grok":{"field":"a","patterns":["(?<b>(?:ab|c)*)"]}}`, strings.Repeat("ab", 5_000_000)),
		simulation("html_strip", `{"html_strip":{"field":"a"}}`, strings.Repeat("<b>&lt;", 1_700_000)),
		simulation("set", repeatNumbered(100, ",", `{"set":{"field":"b#","copy_from":"a"}}`), strings.Repeat(`\u0001`, 400_000)),
		{name: "update by query", path: "/files/_update_by_query?conflicts=proceed"},
		{name: "reindex", path: "/_reindex", body: `{"source":{"index":"files"},"dest":{"index":"copy"}}`},
		{name: "sliced reindex", path: "/_reindex?slices=8", body: `{"source":{"index":"files"},"dest":{"index":"copy"}}`},
		{name: "remote reindex", path: "/_reindex",
			body: `{"source":{"index":"files","remote":{"host":"` + remote + `"}},"dest":{"index":"copy"}}`},
	}
}

// TestPeakMemory sends large requests, one at a time and then all at once, to a lone node, and to
// a node that coordinates for two others. No node may take more than half as much again as its limit.
func TestPeakMemory(t *testing.T) {
	if !*measurePeaks {
		t.Skip("run by: make peaks")
	}
	limits := []string{fmt.Sprintf("-Enode.memory_limit=%db", peakLimit), "-Ereindex.remote.whitelist=127.0.0.1:*"}
	t.Run("lone node", func(t *testing.T) { measureRequests(t, startCluster(t, 1, limits...), 1, 0) })
	t.Run("cluster", func(t *testing.T) {
		nodes := startCluster(t, 3, limits...)
		nodes[0].Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.routing.allocation.exclude._name":"n1"}}`)
		measureRequests(t, nodes, 2, 1)
	})
}

func measureRequests(t *testing.T, nodes []*process, shards, replicas int) {
	front := nodes[0]
	settings := fmt.Sprintf(`"settings":{"number_of_shards":%d,"number_of_replicas":%d}`, shards, replicas)
	front.Must("PUT", "/files", `{`+settings+`,"mappings":{"dynamic":false,"properties":{"n":{"type":"long"},"in":{"type":"nested"},
		"text":{"type":"text"}}}}`)
	front.Must("PUT", "/copy", `{`+settings+`,"mappings":{"dynamic":false,"properties":{"text":{"type":"text"}}}}`)
	front.Must("PUT", "/_ingest/pipeline/enlarge", `{"processors":[{"set":{"field":"x","value":"`+strings.Repeat("x", 60_000)+`"}}]}`)
	awaitGreen(nodes)
	text := strings.Repeat("lorem ipsum ", largeDocRepeats)
	for i := range largeDocs {
		field := `"in":{"text":"` + text + `"}`
		if i < 60 { // for the term vectors
			field = `"text":"` + text + `"`
		}
		front.Must("PUT", fmt.Sprint("/files/_doc/", i), fmt.Sprintf(`{"n":%d,%s}`, i, field))
	}
	front.Must("POST", "/files/_refresh", "")
	requests := largeRequests(front.URL)
	for _, r := range requests {
		t.Run(r.name, func(t *testing.T) {
			measurePeak(t, nodes, func() {
				if status := r.send(t, front); (status == http.StatusTooManyRequests) != r.refused {
					t.Errorf("the status is %d", status)
				}
			})
		})
	}
	t.Run("all at once", func(t *testing.T) {
		measurePeak(t, nodes, func() {
			var clients sync.WaitGroup
			for _, r := range requests {
				clients.Go(func() { t.Log(r.name, r.send(t, front)) })
			}
			clients.Wait()
		})
	})
	t.Run("delete by query", func(t *testing.T) {
		measurePeak(t, nodes, func() { largeRequest{path: "/files,copy/_delete_by_query?q=*&conflicts=proceed"}.send(t, front) })
	})
}

// send reads the whole response, which must be a success or a 429. A bulk with errors counts as a 429.
func (r largeRequest) send(t *testing.T, to *process) (status int) {
	response, err := http.Post(to.URL+r.path, "application/json", strings.NewReader(r.body))
	if err != nil {
		t.Log(r.name, err) // A node that refuses a long body may close before it has been sent.
		return http.StatusTooManyRequests
	}
	defer response.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
	_, err = io.Copy(io.Discard, response.Body)
	status = response.StatusCode
	switch {
	case err != nil || status >= http.StatusMultipleChoices && status != http.StatusTooManyRequests:
		t.Errorf("%s gave %d, %v: %s", r.name, status, err, start)
	case bytes.Contains(start, []byte(`"errors":true`)):
		return http.StatusTooManyRequests
	}
	return status
}

// measurePeak samples each node's anonymous memory during some work. The nodes are not
// restarted, so a peak includes what earlier requests have left for the collector.
func measurePeak(t *testing.T, nodes []*process, work func()) {
	var done atomic.Bool
	var sampler sync.WaitGroup
	peaks := make([]int64, len(nodes))
	sampler.Go(func() {
		for ; !done.Load(); time.Sleep(5 * time.Millisecond) {
			for i, p := range nodes {
				peaks[i] = max(peaks[i], p.anonymousMemory()>>20)
			}
		}
	})
	work()
	done.Store(true)
	sampler.Wait()
	t.Logf("peak of each node: %v MB", peaks)
	if slices.Max(peaks) > allowedPeak>>20 {
		t.Errorf("more than %d MB", allowedPeak>>20)
	}
}
