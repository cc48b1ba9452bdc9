package server_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
	"github.com/taut-search/taut/server/node"
	"github.com/taut-search/taut/server/nodetest"
)

// logLines collects a log in JSON.
type logLines struct {
	sync.Mutex
	lines []map[string]any
}

func (l *logLines) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.lines = append(l.lines, nil)
	return len(line), json.Unmarshal(line, &l.lines[len(l.lines)-1])
}

// expect takes the lines so far, and compares what matters of them.
func (l *logLines) expect(t *testing.T, want ...string) {
	t.Helper()
	l.Lock()
	defer l.Unlock()
	var got []string
	for _, line := range l.lines {
		got = append(got, fmt.Sprintf("%v %v %v %v %v", line["log.level"], line["log.logger"], line["elasticsearch.index.name"],
			line["elasticsearch.slowlog.id"], line["elasticsearch.slowlog.source"]))
	}
	l.lines = nil
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestSlowLogs(t *testing.T) {
	var log logLines
	config := nodetest.Configure(t, "logger.format=json", "logger.level=error")
	config.Logger = node.NewLogger(&log, config.Settings)
	n := nodetest.StartWith(t, config)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":2}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"a":"x"}`)
	n.Must("GET", "/a/_search", "")
	log.expect(t)

	n.Must("PUT", "/a/_settings", `{"index.indexing.slowlog":{"source":8,"threshold.index":{"warn":"1h","info":"0ms","debug":"0ms"}},
		"index.search.slowlog.threshold":{"query.warn":"0ms","fetch.trace":"0ms"}}`)
	n.Must("POST", "/a/_bulk", ndjson(`{"index":{"_id":"2"}}`, `{ "a": "déjà vu" }`, `{"delete":{"_id":"3"}}`))
	log.expect(t, `INFO index.indexing.slowlog.index a 2 {"a":"dé`)

	n.Must("POST", "/a/_search", "{\n\"size\": 1}", "X-Opaque-Id", "job")
	query, fetch := `WARN index.search.slowlog.query a job {"size":1}`, `TRACE index.search.slowlog.fetch a job {"size":1}`
	log.expect(t, query, query, fetch)
	n.Must("POST", "/a/_search?routing=1", `{"size":1}`, "X-Opaque-Id", "job")
	log.expect(t, query, fetch)

	n.Must("PUT", "/a/_settings", `{"index.search.slowlog.*":null}`)
	n.Must("GET", "/a/_search", "")
	log.expect(t)
}

func TestPrometheusMetrics(t *testing.T) {
	n := nodetest.Start(t, `node.name=a "b" \c`)
	n.Must("POST", "/a/_bulk?refresh", strings.Repeat(ndjson(`{"index":{}}`, `{}`), 3))
	n.Must("GET", "/a/_search", "")
	n.Do("GET", "/b/_search", "").Expect(404)
	r := n.Must("GET", "/_prometheus/metrics?pretty", "", "Accept",
		"application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.3,*/*;q=0.2")
	if got := r.Header.Get("Content-Type"); !strings.HasPrefix(got, "text/plain; version=0.0.4") {
		t.Errorf("Content-Type is %s", got)
	}
	for _, want := range []string{
		`node="a \"b\" \\c"`, `taut_index_documents{index="a"} 3`, `taut_index_queries_total{index="a"} 1`,
		`taut_cluster_status{color="yellow"} 1`,
		`taut_node_is_master 1`, `taut_http_responses_total{code="404"} 1`,
		`taut_http_request_duration_seconds_bucket{endpoint="search",le="+Inf"} 2`,
		`# TYPE taut_pool_rejected_total counter`,
	} {
		if !strings.Contains(r.Body, want) {
			t.Errorf("%s is missing", want)
		}
	}
	grammar := regexp.MustCompile(`^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="(\\.|[^"\\])*"(,\w+="(\\.|[^"\\])*")*\})? -?[0-9.]+)\n$`)
	for line := range strings.Lines(r.Body) {
		if !grammar.MatchString(line) {
			t.Errorf("malformed: %s", line)
		}
	}
}

func TestProfiles(t *testing.T) {
	n := nodetest.Start(t)
	for path, mention := range map[string]string{"cpu?seconds=1": "nanoseconds", "heap": "inuse_space"} {
		inflater, err := gzip.NewReader(strings.NewReader(n.Must("GET", "/_pprof/"+path, "").Body))
		if err != nil {
			t.Fatal(err)
		}
		if profile, err := io.ReadAll(inflater); !bytes.Contains(profile, []byte(mention)) {
			t.Errorf("%s gave %.100q, %v", path, profile, err)
		}
	}
	if r := n.Must("GET", "/_pprof/goroutine?debug=2", ""); !strings.Contains(r.Body, "pprofProfile") {
		t.Error(r)
	}
	n.Do("GET", "/_pprof/disk", "").ExpectError(400, illegal, "[disk]")
	n.Do("GET", "/_pprof/heap?seconds=5", "").ExpectError(400, illegal, "[seconds]")
}

func TestCheckFindsDamage(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{"a":"in a segment"}`)
	n.Must("POST", "/a/_flush", "")
	n.Must("PUT", "/a/_doc/2", `{"a":"in the translog"}`)
	dir := t.TempDir() // as a crash would leave it
	running := settings.PathData.Get(n.Config.Settings)
	if err := os.CopyFS(dir, os.DirFS(running)); err != nil {
		t.Fatal(err)
	}
	if err := cluster.Check(vfs.OS, running, nil); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("a running node gave %v", err)
	}
	damaged := func() (found string) {
		err := cluster.Check(vfs.OS, dir, func(part string, damage error) {
			if damage != nil {
				found += fmt.Sprintln(part, damage)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	for pattern, mark := range map[string]string{
		"node.id": "NodeID", "state/log.db": "Mapping", "indices/*/commit-*": "History", "indices/*/segment-*": "segment",
		"indices/*/translog-*": "translog",
	} {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		path := filepath.Join(dir, names[len(names)-1])
		sound, _ := os.ReadFile(path)
		_ = os.WriteFile(path, bytes.ReplaceAll(sound, []byte(mark), bytes.ToUpper([]byte(mark))), 0o600)
		if found := damaged(); !strings.Contains(found, path) {
			t.Errorf("damage to %s gave %q", path, found)
		}
		_ = os.WriteFile(path, sound, 0o600)
	}
	if found := damaged(); found != "" {
		t.Errorf("a sound folder gave %s", found)
	}
	_ = os.RemoveAll(filepath.Join(dir, "indices"))
	if found := damaged(); !strings.Contains(found, "shard [a][0]") {
		t.Errorf("a missing shard gave %q", found)
	}
}
