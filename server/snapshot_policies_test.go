package server_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func snapshotPolicy(schedule, more string) string {
	return fmt.Sprintf(`{"schedule":%q,"name":"<backup-{now/d}>","repository":"r"%s}`, schedule, more)
}

const yearly = "0 0 0 1 1 ?"

func TestSnapshotPolicyIsCheckedAndListed(t *testing.T) {
	n, _ := withRepository(t)
	const invalid = "action_request_validation_exception"
	n.Do("PUT", "/_slm/policy/p", snapshotPolicy("0 * * * * ?", "")).ExpectError(400, "illegal_argument_exception", "too frequent")
	n.Do("PUT", "/_slm/policy/p", snapshotPolicy("0 3 * * *", "")).ExpectError(400, invalid, "six or seven fields")
	n.Do("PUT", "/_slm/policy/p", snapshotPolicy("1d", `,"config":{"metadata":{"policy":"q"}}`)).ExpectError(400, invalid, "reserved")
	n.Do("PUT", "/_slm/policy/p", `{"schedule":"1d","name":"Big","repository":"r"}`).ExpectError(400, invalid, "lowercase")
	n.Do("PUT", "/_slm/policy/p", `{"schedule":"1d","name":"a","repository":"x"}`).
		ExpectError(400, "illegal_argument_exception", "no such repository")
	n.Do("GET", "/_slm/policy/p", "").ExpectError(404, "resource_not_found_exception", "[p]")
	n.Do("POST", "/_slm/policy/p/_execute", "").ExpectError(404, "resource_not_found_exception", "[p]")
	for _, schedule := range []string{yearly, "12h", "12h"} {
		n.Must("PUT", "/_slm/policy/p", snapshotPolicy(schedule, `,"config": {"indices": ["a"]}`))
	}
	listed := n.Do("GET", "/_slm/policy", "").Expect(200, "p.version", "2", "p.policy.schedule", "12h", "p.policy.config.indices.0", "a")
	modified, _ := strconv.ParseInt(listed.Get("p.modified_date_millis"), 10, 64)
	listed.Expect(200, "p.next_execution_millis", fmt.Sprint(modified+12*60*60*1000))

	name := n.Must("POST", "/_slm/policy/p/_execute", "").Get("snapshot_name")
	failed := n.Do("GET", "/_slm/policy/p", "").Expect(200, "p.last_failure.snapshot_name", name, "p.stats.snapshots_failed", "1")
	if !strings.Contains(failed.Get("p.last_failure.details"), "no such index [a]") {
		t.Error(failed)
	}
}

func TestSnapshotPolicyExpiresOnlyItsOwn(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Must("PUT", "/_snapshot/r/by-hand"+waiting, "")
	n.Must("PUT", "/_slm/policy/p", snapshotPolicy(yearly, `,"retention":{"expire_after":"0s","min_count":1}`))
	n.Must("PUT", "/_slm/policy/q", snapshotPolicy(yearly, ""))
	var names []string
	for i, id := range []string{"q", "p", "p", "p"} {
		names = append(names, n.Must("PUT", "/_slm/policy/"+id+"/_execute", "").Get("snapshot_name"))
		n.Await("/_slm/stats", "total_snapshots_taken", fmt.Sprint(i+1))
	}
	n.Do("GET", "/_slm/policy/p", "").Expect(200, "p.last_success.snapshot_name", names[3])
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"slm.retention_schedule":"100ms"}}`)
	n.Await("/_slm/stats", "total_snapshots_deleted", "2")
	n.Do("GET", "/_snapshot/r/*", "").Expect(200, "total", "3", "snapshots.1.snapshot", names[0], "snapshots.2.snapshot", names[3])
	n.Do("GET", "/_snapshot/r/*?slm_policy_filter=*,-q", "").Expect(200, "total", "1", "snapshots.0.metadata.policy", "p")
	n.Do("GET", "/_snapshot/r/*?slm_policy_filter=_none", "").Expect(200, "total", "1", "snapshots.0.snapshot", "by-hand")
}

func TestSnapshotPolicyRunsOnTheNextMaster(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3, "path.repo="+t.TempDir(), "slm.minimum_interval=0s")
	nodes[0].Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	nodes[0].Must("POST", "/_slm/stop", "")
	nodes[0].Do("GET", "/_slm/status", "").Expect(200, "operation_mode", "STOPPED")
	nodes[0].Must("PUT", "/_slm/policy/p", snapshotPolicy("200ms", ""))
	master := slices.IndexFunc(nodes, func(n *nodetest.Node) bool { return n.Cluster.Master.State().Master == n.Cluster.Self.ID })
	survivor := nodes[(master+1)%3]
	survivor.Do("GET", "/_snapshot/r/*", "").Expect(200, "total", "0")
	survivor.Must("POST", "/_slm/start", "")
	survivor.Await("/_snapshot/r/*", "snapshots.0.state", "SUCCESS")
	nodes[master].Kill()
	survivor.Await("/_cluster/health", "number_of_nodes", "2")
	before := survivor.Must("GET", "/_snapshot/r/*", "").Get("total")
	survivor.Await("/_snapshot/r/*", "snapshots."+before+".state", "SUCCESS")
}

func TestSnapshotPolicyNeedsTheRightsThatItUses(t *testing.T) {
	n := secured(t, "path.repo="+t.TempDir())
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	keeps, deletes := snapshotPolicy(yearly, ""), snapshotPolicy(yearly, `,"retention":{"max_count":1}`)
	ann, ben := addUser(n, "ann", `{"cluster":["manage_slm"]}`), addUser(n, "ben", `{"cluster":["manage_slm","create_snapshot"]}`)
	ann.Do("PUT", "/_slm/policy/p", keeps).ExpectError(403, forbidden, "create_snapshot")
	ben.Do("PUT", "/_slm/policy/p", deletes).ExpectError(403, forbidden, "manage")
	ben.Must("PUT", "/_slm/policy/p", keeps)
	ann.Must("POST", "/_slm/policy/p/_execute", "")
	reader := addUser(n, "reader", `{"cluster":["read_slm"]}`)
	reader.Await("/_slm/policy/p", "p.stats.snapshots_taken", "1")
	reader.Do("POST", "/_slm/stop", "").ExpectError(403, forbidden, "manage_slm")
}

func TestChunkSizeBoundsTheFiles(t *testing.T) {
	n, folder := withRepository(t)
	n.Must("PUT", "/a/_doc/1", `{"t":"stored whole"}`)
	n.Must("PUT", "/_snapshot/r/whole"+waiting, "")
	whole := blobsIn(folder)
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r","chunk_size":"1kb","max_number_of_snapshots":2}}`)
	n.Must("PUT", "/a/_doc/2", fmt.Sprintf(`{"t":%q}`, fmt.Sprint(slices.Repeat([]string{"stored in chunks"}, 200))))
	n.Do("PUT", "/_snapshot/r/chunked"+waiting, "").Expect(200, "snapshot.state", "SUCCESS")
	n.Do("PUT", "/_snapshot/r/third", "").ExpectError(500, "repository_exception", "max_number_of_snapshots")
	for _, blob := range blobsIn(folder) {
		if info, err := os.Stat(blob); err != nil || info.Size() > 1024 && !slices.Contains(whole, blob) {
			t.Errorf("%s is too large: %v", blob, err)
		}
	}
	n.Must("DELETE", "/_snapshot/r/whole", "")
	n.Must("DELETE", "/a", "")
	n.Must("POST", "/_snapshot/r/chunked/_restore"+waiting, "")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "2")
	n.Must("DELETE", "/_snapshot/r/chunked", "")
	if left := blobsIn(folder); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestDeletionWaitsForASnapshotOfItsIndex(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/_ilm/policy/l", `{"policy":{"phases":{"delete":{"actions":{"delete":{},"wait_for_snapshot":{"policy":"p"}}}}}}`)
	n.Must("PUT", "/_slm/policy/p", snapshotPolicy(yearly, `,"config":{"indices":["saved"]}`))
	for _, index := range []string{"saved", "unsaved"} {
		n.Must("PUT", "/"+index+"/_doc/1", `{}`)
	}
	n.Must("PUT", "/_slm/policy/p/_execute", "") // this one is too early to count
	n.Await("/_slm/stats", "total_snapshots_taken", "1")
	for _, index := range []string{"saved", "unsaved"} {
		n.Must("PUT", "/"+index+"/_settings", `{"lifecycle.name":"l"}`)
		n.Await("/"+index+"/_ilm/explain", "indices."+index+".step", "wait-for-snapshot")
	}
	n.Must("PUT", "/_slm/policy/p/_execute", "")
	n.Await("/saved", "status", "404")
	n.Await("/unsaved/_ilm/explain", "indices.unsaved.step_info.reason",
		"the last successful snapshot of policy 'p' does not include index 'unsaved'")
	n.Do("GET", "/unsaved/_doc/1", "").Expect(200)
}
