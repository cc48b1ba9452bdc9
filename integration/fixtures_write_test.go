package integration

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// writeFixture adds a fixture under the next number.
func writeFixture(t *testing.T) {
	answers, archive := recordAnswers(t), pack(t, writeFolders(t))
	for number := 1; ; number++ {
		dir := filepath.Join(fixtures, strconv.Itoa(number))
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			check(t, errors.Join(err, os.WriteFile(filepath.Join(dir, answersFile), answers, 0o644),
				os.WriteFile(filepath.Join(dir, archiveFile), archive, 0o644)))
			return
		}
	}
}

// recordAnswers asks a node that has never been restarted.
func recordAnswers(t *testing.T) (answers []byte) {
	p := startOnFixture(t, t.TempDir(), "data")
	fill(t, p)
	for _, q := range parseRequests(readFile(t, filepath.Join(fixtures, "questions.txt"))) {
		answer := strings.TrimSpace(p.Must(q.method, q.path, q.body).Body)
		if answer == "{}" {
			t.Errorf("%vhas an empty answer, which checks nothing", q)
		}
		answers = fmt.Appendf(answers, "%v=> %s\n\n", q, answer)
	}
	if t.Failed() {
		t.FailNow()
	}
	return answers
}

// writeFolders leaves the same contents three times: in "killed" the cluster state is
// in Raft's log and the last writes are in the translog, in "stopped" they are in a
// Raft snapshot and in commits, and "repository" has two snapshots that share files.
func writeFolders(t *testing.T) (dir string) {
	dir = t.TempDir()
	p := startOnFixture(t, dir, "stopped")
	fill(t, p)
	key := p.Must("POST", "/_security/api_key",
		`{"name":"reader","role_descriptors":{"r":{"indices":[{"names":["types"],"privileges":["read"]}]}}}`)
	check(t, os.WriteFile(filepath.Join(dir, "api-key"), []byte(key.Get("encoded")), 0o600))
	_ = p.signal(syscall.SIGKILL)
	check(t, os.CopyFS(filepath.Join(dir, "killed"), os.DirFS(filepath.Join(dir, "stopped"))))

	p = startOnFixture(t, dir, "stopped")
	p.Must("PUT", "/_snapshot/own", `{"type":"fs","settings":{"location":"."}}`)
	p.Must("PUT", "/_snapshot/own/first?wait_for_completion", `{"indices":"types"}`).Expect(http.StatusOK, "snapshot.state", "SUCCESS")
	p.Must("PUT", "/_snapshot/own/second?wait_for_completion", "").Expect(http.StatusOK, "snapshot.state", "SUCCESS")
	awaitRaftSnapshot(t, p, filepath.Join(dir, "stopped"))
	check(t, p.signal(syscall.SIGTERM))
	return dir
}

func fill(t *testing.T, p *process) {
	for _, r := range parseRequests(readFile(t, filepath.Join(fixtures, "contents.txt"))) {
		if reply := p.Must(r.method, r.path, r.body); reply.Get("errors") == "true" {
			t.Fatal(reply)
		}
	}
	p.Must("POST", "/many/_bulk?refresh", manyDocuments()).Expect(http.StatusOK, "errors", "false")
	p.Must("POST", "/many/_forcemerge?max_num_segments=1", "")
	p.Must("POST", "/many/_flush", "")
	p.Must("POST", "/vectors/_bulk?refresh", vectorDocuments()).Expect(http.StatusOK, "errors", "false")
	p.Must("POST", "/vectors/_forcemerge?max_num_segments=1", "")
	p.Must("POST", "/vectors/_flush", "")
}

// vectorDocuments are enough for a segment to have lists.
func vectorDocuments() string {
	var bulk strings.Builder
	for i := range 300 {
		fmt.Fprintf(&bulk, `{"index":{"_id":"%d"}}`+"\n", i)
		fmt.Fprintf(&bulk, `{"n":%d,"floats":[%[1]d.5,%d.25,%d.0,-0.125],"tokens":{"t%d":%d}}`+"\n", i, i%7, i%11, i%3, i+1)
	}
	return bulk.String()
}

// manyDocuments are enough for each encoding of postings, norms and columns, and for a column's second block.
func manyDocuments() string {
	var bulk strings.Builder
	for i := range 4200 {
		fmt.Fprintf(&bulk, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%d,"text":"all`, i, i)
		if i%2 == 0 {
			bulk.WriteString(" even")
		}
		if i%15 == 0 {
			bulk.WriteString(" fizz buzz fizz")
		}
		bulk.WriteString(`"`)
		if i%3 == 0 {
			fmt.Fprintf(&bulk, `,"third":"t%d"`, i%4)
		}
		if i%700 == 0 {
			fmt.Fprintf(&bulk, `,"rare":"seldom%s","wide":[-%d,%d]`, strings.Repeat(" seen", 6-i/700), i, i<<40)
		}
		bulk.WriteString("}\n")
	}
	return bulk.String()
}

// awaitRaftSnapshot makes more changes than the log keeps.
func awaitRaftSnapshot(t *testing.T, p *process, data string) {
	for range 300 {
		p.Must("PUT", "/_ingest/pipeline/filler", `{"processors":[]}`)
		p.Must("DELETE", "/_ingest/pipeline/filler", "")
	}
	for range 60 {
		if found, _ := filepath.Glob(filepath.Join(data, "state/snapshots/*[0-9]/state.bin")); len(found) > 0 {
			return
		}
		time.Sleep(time.Second)
	}
	t.Fatal("Raft took no snapshot")
}

// pack uses one window for all files, as most of them are there three times.
func pack(t *testing.T, dir string) []byte {
	var archive bytes.Buffer
	compressed, err := zstd.NewWriter(&archive, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	check(t, err)
	files := tar.NewWriter(compressed)
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, files.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o700}))
		}
		content := readFile(t, filepath.Join(dir, name))
		check(t, files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o600}))
		_, err = files.Write([]byte(content))
		return err
	}))
	check(t, errors.Join(files.Close(), compressed.Close()))
	return archive.Bytes()
}
