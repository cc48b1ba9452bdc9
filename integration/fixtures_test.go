package integration

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/taut-search/taut/server/nodetest"
)

var newFixture = flag.Bool("new-fixture", false, "add a fixture that this version writes to testdata/fixtures")

// A fixture is a numbered folder that an earlier version wrote; see docs/formats.md.
const (
	fixtures    = "testdata/fixtures"
	archiveFile = "files.tar.zst"
	answersFile = "answers.txt"
)

func TestFixtures(t *testing.T) {
	if *newFixture {
		writeFixture(t)
	}
	archives, _ := filepath.Glob(filepath.Join(fixtures, "*", archiveFile))
	if len(archives) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, archive := range archives {
		name := filepath.Base(filepath.Dir(archive))
		questions := parseRequests(readFile(t, filepath.Join(fixtures, name, answersFile)))
		for _, data := range []string{"killed", "stopped"} {
			t.Run(name+"/"+data, func(t *testing.T) { openDataFolder(t, unpack(t, archive), data, questions) })
		}
		t.Run(name+"/repository", func(t *testing.T) { restoreRepository(t, unpack(t, archive), questions) })
	}
}

func openDataFolder(t *testing.T, dir, data string, questions []*request) {
	if output, err := exec.Command(binary, "check", filepath.Join(dir, data)).CombinedOutput(); err != nil {
		t.Fatalf("taut check: %v: %s", err, output)
	}
	p := startOnFixture(t, dir, data)
	for _, client := range []nodetest.Client{p.As("ana", "a long phrase"), p.With("ApiKey " + readFile(t, filepath.Join(dir, "api-key")))} {
		client.Must("GET", "/types/_count", "")
		client.Do("GET", "/routed/_count", "").Expect(http.StatusForbidden)
	}
	ask(t, p, questions)
	mergeNewKeys(p)
	// Its built-in templates have been renewed.
	p.Must("POST", "/_index_template/_simulate_index/metrics-new.otel-default", "").Expect(http.StatusOK,
		"template.settings.index.mode", "time_series", "template.mappings.properties.attributes.type", "passthrough")
}

// mergeNewKeys writes keys of a flattened field beside those of a fixture, which version 1 stored as a field for each.
func mergeNewKeys(p *process) {
	const body = `{"query":{"exists":{"field":"flattened.a.b"}},"sort":{"flattened.a.b":"desc"},
		"post_filter":{"range":{"flattened.a.b":{"gte":"c"}}},
		"aggs":{"old":{"terms":{"field":"flattened.a.b"}},"new":{"terms":{"field":"flattened.new"}}}}`
	p.Must("PUT", "/types/_doc/key1?refresh", `{"flattened":{"a":{"b":["c","e"]},"new":"x"}}`)
	p.Must("POST", "/types/_forcemerge?max_num_segments=1", "")
	p.Must("PUT", "/types/_doc/key2?refresh", `{"flattened":{"a.b":"cc","new":"x"}}`)
	for range 2 {
		p.Must("POST", "/types/_search", body).Expect(http.StatusOK, "hits.hits.*._id", "key1,2,key2,1",
			"aggregations.old.buckets.*.key", "c,cc,d,e", "aggregations.old.buckets.*.doc_count", "2,1,1,1",
			"aggregations.new.buckets.*.doc_count", "2")
		p.Must("POST", "/types/_forcemerge?max_num_segments=1", "")
		p.Must("POST", "/types/_refresh", "")
	}
}

func restoreRepository(t *testing.T, dir string, questions []*request) {
	p := startOnFixture(t, dir, "empty")
	p.Must("PUT", "/_snapshot/old", `{"type":"fs","settings":{"location":"."}}`)
	p.Must("POST", "/_snapshot/old/second/_restore?wait_for_completion", `{"include_global_state":true}`).
		Expect(http.StatusOK, "snapshot.shards.failed", "0")
	ask(t, p, slices.DeleteFunc(slices.Clone(questions), func(r *request) bool {
		// A snapshot holds no users, and a closed index comes back open.
		return strings.HasPrefix(r.path, "/_security") || strings.HasPrefix(r.path, "/_cat/indices/closed")
	}))
	p.Must("PUT", "/_snapshot/old/third?wait_for_completion", "").Expect(http.StatusOK, "snapshot.state", "SUCCESS")
	p.Must("DELETE", "/_snapshot/old/first", "")
	p.Must("GET", "/_snapshot/old/*", "").Expect(http.StatusOK, "snapshots.*.snapshot", "second,third")
}

// startOnFixture goes without TLS for HTTP, where the dates of a stored certificate would count.
func startOnFixture(t *testing.T, dir, data string) *process {
	p := newProcess(t, append([]string{
		"node.name=fixture", "path.data=" + filepath.Join(dir, data), "path.repo=" + filepath.Join(dir, "repository"),
		"xpack.security.http.ssl.enabled=false",
	}, nodetest.Secured...)...)
	p.Client = p.As("elastic", nodetest.Password)
	p.start()
	awaitGreen([]*process{p})
	return p
}

func ask(t *testing.T, p *process, questions []*request) {
	for _, q := range questions {
		if reply := p.Do(q.method, q.path, q.body); !holds(decodeJSON(t, reply.Body), decodeJSON(t, q.answer)) {
			t.Errorf("%vgave %s\nwant %s", q, reply.Body, q.answer)
		}
	}
}

// holds is equality, but lets a later version add keys to an object.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			found, has := object[key]
			ok = ok && has && holds(found, value)
		}
		return ok
	case []any:
		array, ok := got.([]any)
		return ok && slices.EqualFunc(array, want, holds)
	}
	return got == want
}

func decodeJSON(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

func unpack(t *testing.T, archive string) (dir string) {
	dir = t.TempDir()
	plain, err := zstd.NewReader(strings.NewReader(readFile(t, archive)))
	check(t, err)
	defer plain.Close()
	for files := tar.NewReader(plain); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		check(t, err)
		if path := filepath.Join(dir, header.Name); header.Typeflag == tar.TypeDir {
			check(t, os.MkdirAll(path, 0o700))
		} else {
			content, err := io.ReadAll(files)
			check(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
