package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/server/nodetest"
)

const waiting = "?wait_for_completion"

// withRepository starts a node with the repository r, and returns its folder.
func withRepository(t *testing.T) (*nodetest.Node, string) {
	dir := t.TempDir()
	n := nodetest.Start(t, "path.repo="+dir)
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	return n, filepath.Join(dir, "r")
}

func blobsIn(folder string) []string {
	blobs, _ := filepath.Glob(filepath.Join(folder, "data", "*", "*"))
	return blobs
}

func TestRepositoriesStayInsidePathRepo(t *testing.T) {
	n, folder := withRepository(t)
	outside := t.TempDir()
	if err := os.Symlink(outside, filepath.Join(folder, "link")); err != nil {
		t.Fatal(err)
	}
	for _, location := range []string{outside, "../x", "a/../../x", filepath.Dir(folder) + "-twin", "r/link", "r/link/x"} {
		n.Do("PUT", "/_snapshot/bad?verify=false", fmt.Sprintf(`{"type":"fs","settings":{"location":%q}}`, location)).
			ExpectError(500, "repository_exception", "[bad]")
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("wrote %v outside", entries)
	}
	n.Do("PUT", "/_snapshot/bad", `{"type":"s3","settings":{"bucket":"b"}}`).ExpectError(500, "repository_exception", "[s3]")
	n.Do("PUT", "/_snapshot/bad", `{"type":"fs","settings":{"location":"b","bucket":"b"}}`).
		ExpectError(400, "illegal_argument_exception", "bucket")
	n.Do("PUT", "/_snapshot/r/..%2Fx", "").ExpectError(400, "invalid_snapshot_name_exception", "must not contain")
	n.Do("GET", "/_snapshot/bad", "").ExpectError(404, "repository_missing_exception", "[bad]")
	n.Do("GET", "/_snapshot", "").Expect(200, "r.type", "fs", "r.settings.location", "r")

	n.Must("PUT", "/_snapshot/r/s"+waiting, "")
	n.Must("PUT", "/_snapshot/ro", fmt.Sprintf(`{"type":"fs","settings":{"location":%q,"readonly":true}}`, folder))
	n.Do("GET", "/_snapshot/ro/_all", "").Expect(200, "snapshots.0.snapshot", "s", "snapshots.0.repository", "ro")
	n.Do("DELETE", "/_snapshot/ro/s", "").ExpectError(500, "repository_exception", "readonly")

	newer, _ := state.EncodeRecord(struct{ Version int }{2})
	if err := os.WriteFile(filepath.Join(folder, "format"), newer, 0o600); err != nil {
		t.Fatal(err)
	}
	n.Do("GET", "/_snapshot/r/_all", "").ExpectError(500, "repository_exception", "format version 2")
}

// Elasticsearch keeps async searches in an index of this name. Here it can only be a user's.
func TestSnapshotsSaveAnIndexNamedAsyncSearch(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/.async-search/_doc/1", `{"x":1}`)
	n.Do("PUT", "/_snapshot/r/s"+waiting, "").Expect(200, "snapshot.indices.0", ".async-search")
}

func TestSnapshotsShareFiles(t *testing.T) {
	n, folder := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{"x":1}`)
	n.Do("PUT", "/_snapshot/r/s1"+waiting, `{"metadata":{"by":"me"}}`).
		Expect(200, "snapshot.state", "SUCCESS", "snapshot.metadata.by", "me")
	n.Do("PUT", "/_snapshot/r/s1", "").ExpectError(400, "snapshot_name_already_in_use_exception", "s1")
	n.Stop()
	n = nodetest.StartWith(t, n.Config)
	n.Must("PUT", "/a/_doc/2", `{"y":2}`)
	n.Must("PUT", "/_snapshot/r/s2"+waiting, "")
	n.Must("PUT", "/_snapshot/r/s3"+waiting, "")
	n.Do("GET", "/_snapshot/r/s2,s3/_status", "").Expect(200,
		"snapshots.0.stats.total.file_count", "3", "snapshots.0.stats.incremental.file_count", "2",
		"snapshots.1.stats.incremental.file_count", "0", "snapshots.1.indices.a.shards.0.stage", "DONE")
	page := n.Do("GET", "/_snapshot/r/*?sort=name&order=desc&size=2", "").Expect(200, "snapshots.1.snapshot", "s2", "remaining", "1")
	n.Do("GET", "/_snapshot/r/*?sort=name&order=desc&after="+page.Get("next"), "").Expect(200, "snapshots.0.snapshot", "s1", "total", "3")

	n.Must("PUT", "/_snapshot/r/s3/_clone/copy", `{"indices":"a"}`)
	n.Must("DELETE", "/_snapshot/r/s*", "")
	n.Do("POST", "/_snapshot/r/_cleanup", "").Expect(200, "results.deleted_blobs", "0")
	n.Do("POST", "/_snapshot/r/copy/_restore", "").ExpectError(500, "snapshot_restore_exception", "an open index")
	n.Must("DELETE", "/a/_doc/1", "")
	n.Must("POST", "/a/_close", "")
	n.Do("POST", "/_snapshot/r/copy/_restore"+waiting, "").Expect(200, "snapshot.shards.successful", "1")
	n.Do("GET", "/a/_count?q=x:1+y:2", "").Expect(200, "count", "2")
	n.Do("GET", "/a/_recovery", "").Expect(200, "a.shards.0.type", "SNAPSHOT", "a.shards.0.source.snapshot", "copy")
	n.Must("DELETE", "/_snapshot/r/copy", "")
	if left := blobsIn(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestRestoreOptions(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":3,"refresh_interval":"9s"},"aliases":{"front":{}}}`)
	n.Must("PUT", "/a/_doc/1?routing=k", `{"x":1}`)
	n.Must("PUT", "/_index_template/t", `{"index_patterns":"ds*","data_stream":{}}`)
	n.Must("POST", "/ds/_doc", `{"@timestamp":1}`)
	n.Must("POST", "/ds/_rollover", "")
	n.Must("PUT", "/_ingest/pipeline/old", `{"processors":[]}`)
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"search.max_buckets":77}}`)
	n.Do("PUT", "/_snapshot/r/s"+waiting, "").Expect(200, "snapshot.data_streams.0", "ds", "snapshot.shards.total", "5")

	const restore = "/_snapshot/r/s/_restore" + waiting
	n.Do("POST", restore, `{"indices":"b"}`).ExpectError(404, "index_not_found_exception", "[b]")
	n.Do("POST", restore, `{"indices":"ds"}`).ExpectError(500, "snapshot_restore_exception", "data stream [ds]")
	n.Do("POST", restore, `{"rename_pattern":".+","rename_replacement":"x"}`).
		ExpectError(500, "snapshot_restore_exception", "the same index")
	n.Do("POST", restore, `{"indices":"a","rename_pattern":"a","rename_replacement":"../A"}`).
		ExpectError(400, "invalid_index_name_exception", "../A")
	n.Do("POST", restore, `{"indices":"a","index_settings":{"number_of_shards":1}}`).
		ExpectError(500, "snapshot_restore_exception", "number_of_shards")
	n.Must("POST", restore, `{"rename_pattern":"(.+)","rename_replacement":"new_$1","include_aliases":false,
		"index_settings":{"number_of_replicas":0},"ignore_index_settings":"index.refresh*"}`)
	n.Do("GET", "/new_a", "").Expect(200, "new_a.settings.index.number_of_replicas", "0", "new_a.aliases", "{}")
	if shown := n.Must("GET", "/new_a/_settings", "").String(); strings.Contains(shown, `"9s"`) {
		t.Errorf("kept an ignored setting: %s", shown)
	}
	n.Do("GET", "/new_a/_doc/1?routing=k", "").Expect(200, "_source.x", "1")
	n.Do("PUT", "/new_a/_doc/1?routing=k", "{}").Expect(200, "_version", "2", "_primary_term", "2")
	n.Must("POST", "/new_ds/_doc?refresh", `{"@timestamp":2}`)
	n.Do("GET", "/new_ds/_count", "").Expect(200, "count", "2", "_shards.total", "2")

	n.Must("DELETE", "/a", "")
	n.Must("DELETE", "/_ingest/pipeline/old", "")
	n.Must("PUT", "/_ingest/pipeline/new", `{"processors":[]}`)
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"search.max_buckets":null}}`)
	n.Must("POST", restore, `{"indices":"*,-ds","include_global_state":true}`)
	n.Do("GET", "/front/_count", "").Expect(200, "count", "1")
	n.Do("GET", "/_ingest/pipeline/old", "").Expect(200)
	n.Do("GET", "/_ingest/pipeline/new", "").Expect(404)
	n.Do("GET", "/_cluster/settings", "").Expect(200, "persistent.search.max_buckets", "77")
	n.Do("GET", "/_snapshot/r", "").Expect(200)
}

func TestPartialSnapshot(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/lost?timeout=0s", `{"settings":{"routing.allocation.require._name":"nobody"}}`)
	n.Do("PUT", "/_snapshot/r/s"+waiting, `{"partial":true}`).Expect(200, "snapshot.state", "PARTIAL", "snapshot.failures.0.index", "lost")
	n.Do("PUT", "/_snapshot/r/whole"+waiting, "").ExpectError(500, "snapshot_exception", "[lost]")
	n.Must("DELETE", "/lost", "")
	n.Do("POST", "/_snapshot/r/s/_restore", "").ExpectError(500, "snapshot_restore_exception", "wasn't fully snapshotted")
	n.Must("POST", "/_snapshot/r/s/_restore"+waiting, `{"partial":true,"ignore_index_settings":"index.routing.*"}`)
	n.Do("PUT", "/lost/_doc/1", "{}").Expect(201)
}

func TestDamagedRepository(t *testing.T) {
	n, folder := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{"x":"`+strings.Repeat("word ", 999)+`"}`)
	uuid := n.Must("PUT", "/_snapshot/r/s"+waiting, "").Get("snapshot.uuid")
	blobs := blobsIn(folder)
	for i, path := range append(blobs, filepath.Join(folder, "snapshots", uuid)) {
		data, _ := os.ReadFile(path)
		flip := func() {
			data[len(data)/2] ^= 1
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		flip()
		reply := n.Do("POST", "/_snapshot/r/s/_restore"+waiting, fmt.Sprintf(
			`{"include_global_state":true,"rename_pattern":"a","rename_replacement":"a%d","index_settings":{"allocation.max_retries":1}}`,
			i))
		if reply.Status != 500 {
			reply.Expect(200, "snapshot.shards.failed", "1")
		}
		if i < len(blobs) {
			flip()
		}
	}
	n.Do("POST", "/_snapshot/r/_cleanup", "").ExpectError(500, "repository_exception", uuid)
	if left := blobsIn(folder); len(left) != len(blobs) {
		t.Errorf("a clean-up left %d of %d files", len(left), len(blobs))
	}
	n.Must("DELETE", "/_snapshot/r/"+uuid, "")
}

func TestDeletionAbortsASnapshot(t *testing.T) {
	n, folder := withRepository(t)
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r","max_snapshot_bytes_per_sec":"1b"}}`)
	n.Must("PUT", "/a/_doc/1", `{"x":1}`)
	n.Do("PUT", "/_snapshot/r/s", "").Expect(200, "accepted", "true")
	n.Do("GET", "/_snapshot/_status", "").Expect(200, "snapshots.0.state", "STARTED")
	n.Do("DELETE", "/_snapshot/r", "").ExpectError(409, "repository_conflict_exception", "[s]")
	n.Must("DELETE", "/_snapshot/r/s", "")
	if left := blobsIn(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

const stalledRepository = `{"type":"fs","settings":{"location":"r","max_snapshot_bytes_per_sec":"1b"}}`

func TestIndicesStayUnderASnapshot(t *testing.T) {
	n := nodetest.Start(t, "path.repo="+t.TempDir(), pollPolicies)
	n.Must("PUT", "/_index_template/s", `{"index_patterns":"s","data_stream":{}}`)
	n.Must("POST", "/s/_doc", stamped)
	for _, index := range []string{"a", "closed", "expiring", "other"} {
		n.Must("PUT", "/"+index+"/_doc/1", `{}`)
	}
	n.Must("POST", "/closed/_close", "")
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	n.Must("PUT", "/_snapshot/r/earlier"+waiting, `{"indices":"closed"}`)
	n.Must("PUT", "/_snapshot/r", stalledRepository)
	n.Must("PUT", "/_snapshot/r/running", `{"indices":"*,-other"}`)

	for _, c := range [][3]string{
		{"DELETE", "/a"},
		{"DELETE", "/other,a"},
		{"POST", "/a/_close"},
		{"DELETE", "/_data_stream/s"},
		{"POST", "/_aliases", `{"actions":[{"remove_index":{"index":"a"}}]}`},
		{"POST", "/_snapshot/r/earlier/_restore"},
	} {
		n.Do(c[0], c[1], c[2]).ExpectError(400, "snapshot_in_progress_exception", "being snapshotted")
	}
	n.Must("DELETE", "/other", "")
	n.Must("PUT", "/_ilm/policy/p", `{"policy":{"phases":{"delete":{"actions":{"delete":{}}}}}}`)
	n.Must("PUT", "/expiring/_settings", `{"lifecycle.name":"p"}`)
	n.Await("/expiring/_ilm/explain", "indices.expiring.step", "wait-for-running-snapshot")

	n.Must("DELETE", "/_snapshot/r/running", "")
	n.Must("DELETE", "/a", "")
	n.Await("/expiring", "status", "404")
}

func TestIndicesAreReleasedWhenTheMasterDies(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3, "path.repo="+t.TempDir())
	n := nodes[1]
	n.Must("PUT", "/_snapshot/r", stalledRepository)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Must("PUT", "/_snapshot/r/s", "")
	n.Do("DELETE", "/a", "").Expect(400)
	held := n.Cluster.Master.State()
	for _, node := range nodes {
		if node.Cluster.Self.ID == held.Master {
			node.Kill()
		} else {
			n = node
		}
	}
	id := held.Indices.Get("a").ID()
	if _, err := n.Cluster.Master.Await(t.Context(), func(s *state.State) bool { return s.HoldOn(id) == nil }); err != nil {
		t.Fatal(err)
	}
	n.Must("DELETE", "/a", "")
}

func TestReplacedRepositoryIsNoticed(t *testing.T) {
	const registration = `{"type":"fs","settings":{"location":"r"}}`
	for _, byFirstRelease := range []bool{false, true} {
		n, folder := withRepository(t)
		move := func(from, to string) {
			if err := errors.Join(os.RemoveAll(to), os.Rename(from, to)); err != nil {
				t.Fatal(err)
			}
		}
		n.Must("PUT", "/a/_doc/1", `{}`)
		n.Must("PUT", "/_snapshot/r/monday"+waiting, "")
		if byFirstRelease {
			old := state.Definition{Kind: state.Repositories, Name: "r", Body: []byte(`{"name":"r",` + registration[1:])}
			if _, err := n.Cluster.Master.Submit(t.Context(), &state.Define{Definition: old}); err != nil {
				t.Fatal(err)
			}
		}
		move(folder, folder+".away")
		n.Do("PUT", "/_snapshot/r/tuesday", "").ExpectError(500, "repository_exception", "mount")
		n.Do("PUT", "/_snapshot/r", registration).ExpectError(500, "repository_exception", "mount")
		move(folder+".away", folder)
		n.Do("PUT", "/_snapshot/r/tuesday"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")

		n.Must("PUT", "/_snapshot/other", `{"type":"fs","settings":{"location":"other"}}`)
		move(filepath.Join(folder, "..", "other"), folder)
		n.Do("POST", "/_snapshot/r/_cleanup", "").ExpectError(500, "repository_exception", "mount")
		n.Must("DELETE", "/_snapshot/r", "")
		n.Must("PUT", "/_snapshot/r", registration)
		n.Do("PUT", "/_snapshot/r/monday"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")
	}
}

func TestOlderCopyOfARepositoryIsNoticed(t *testing.T) {
	const registration = `{"type":"fs","settings":{"location":"r"}}`
	n, folder := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Must("PUT", "/_snapshot/r/monday"+waiting, "")
	if err := os.CopyFS(folder+".copy", os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	n.Must("PUT", "/_snapshot/r/tuesday"+waiting, "")
	if err := errors.Join(os.RemoveAll(folder), os.Rename(folder+".copy", folder)); err != nil {
		t.Fatal(err)
	}
	n.Do("PUT", "/_snapshot/r/wednesday", "").ExpectError(500, "repository_exception", "older copy")
	n.Do("DELETE", "/_snapshot/r/monday", "").ExpectError(500, "repository_exception", "older copy")
	n.Do("PUT", "/_snapshot/r", registration).ExpectError(500, "repository_exception", "older copy")
	n.Must("POST", "/_snapshot/r/monday/_restore"+waiting, `{"rename_pattern":"a","rename_replacement":"b"}`)

	n.Must("DELETE", "/_snapshot/r", "")
	n.Must("PUT", "/_snapshot/r", registration)
	n.Do("PUT", "/_snapshot/r/wednesday"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")
	if err := os.WriteFile(filepath.Join(folder, "writer"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	n.Do("PUT", "/_snapshot/r/thursday"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")
}

func TestOverwrittenFilesAreNotShared(t *testing.T) {
	n, folder := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{"x":1}`)
	n.Must("PUT", "/_snapshot/r/first"+waiting, "")
	for _, path := range blobsIn(folder) {
		data, _ := os.ReadFile(path)
		if bytes.HasPrefix(data, []byte("\x1f\x8b")) { // The list of files stays readable.
			continue
		}
		data[len(data)/2] ^= 1
		if err := errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour))); err != nil {
			t.Fatal(err)
		}
	}
	n.Do("PUT", "/_snapshot/r/second"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")
	n.Must("DELETE", "/a", "")
	n.Do("POST", "/_snapshot/r/second/_restore"+waiting, "").Expect(200, "snapshot.shards.failed", "0")
	n.Do("GET", "/a/_doc/1", "").Expect(200, "_source.x", "1")
}

func TestRenamePatternIsCutOff(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/"+strings.Repeat("a", 80)+"-1", "")
	n.Must("PUT", "/_snapshot/r/s"+waiting, "")
	n.Do("POST", "/_snapshot/r/s/_restore", `{"rename_pattern":"^(\\w+_?)+$","rename_replacement":"copy"}`).
		ExpectError(400, illegal, "took longer")
}
