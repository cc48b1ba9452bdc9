package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const batchSize = 50

// writeBatches numbers documents from 0, and adds a field with each batch, until it is stopped.
func writeBatches(t *testing.T, p *process) (acknowledged *atomic.Int64, stop func()) {
	var stopped atomic.Bool
	var writer sync.WaitGroup
	acknowledged = new(atomic.Int64)
	writer.Go(func() {
		for batch := 0; !stopped.Load(); batch++ {
			var body strings.Builder
			for n := batch * batchSize; n < (batch+1)*batchSize; n++ {
				fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n{\"n\":%[1]d,\"f%d\":1}\n", n, batch%500)
			}
			if reply := p.Do("POST", "/events/_bulk", body.String()); reply.Get("errors") != "false" {
				t.Errorf("a bulk gave %s", reply)
				return
			}
			acknowledged.Add(batchSize)
		}
	})
	stop = func() { stopped.Store(true); writer.Wait() }
	t.Cleanup(stop)
	return acknowledged, stop
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func register(p *process, bytesPerSecond string) {
	p.Must("PUT", "/_snapshot/backups", `{"type":"fs","settings":{"location":"backups","max_snapshot_bytes_per_sec":"`+bytesPerSecond+`"}}`)
}

func TestSnapshotOutlivesItsCluster(t *testing.T) {
	repo := "-Epath.repo=" + t.TempDir()
	nodes := startCluster(t, 3, repo)
	register(nodes[0], "40mb")
	nodes[0].Must("PUT", "/events", `{"settings":{"number_of_shards":3}}`)
	awaitGreen(nodes)
	acknowledged, stop := writeBatches(t, nodes[1])
	before := map[string]int64{}
	for i, name := range []string{"first", "second"} {
		enough := acknowledged.Load() + 5*batchSize
		eventually(t, "writes", func() bool { return acknowledged.Load() >= enough })
		before[name] = acknowledged.Load()
		nodes[i].Do("PUT", "/_snapshot/backups/"+name+"?wait_for_completion", "").Expect(200, "snapshot.state", "SUCCESS")
	}
	stop()
	shardBytes := nodes[0].Must("GET", "/_snapshot/backups/second/_status", "").
		Get("snapshots.0.indices.events.shards.0.stats.total.size_in_bytes") + "b"

	// Kill a node, and then the master, each in the middle of a snapshot.
	for _, victimIsMaster := range []bool{false, true} {
		master := nodes[0].Must("GET", "/_cat/master?format=json", "").Get("0.node")
		i := slices.IndexFunc(nodes, func(p *process) bool { return slices.Contains(p.args, "-Enode.name="+master) == victimIsMaster })
		victim, other := nodes[i], nodes[(i+1)%3]
		other.Must("POST", "/events/_refresh", "")
		other.Must("POST", "/events/_update_by_query?refresh", "")
		name, rate := "survived", shardBytes // so a shard takes a second or two
		if victimIsMaster {
			name, rate = "cut", "1kb"
		}
		register(other, rate)
		path := "/_snapshot/backups/" + name
		stateIs := func(want string) func() bool {
			return func() bool { return other.Do("GET", path, "").Get("snapshots.0.state") == want }
		}
		other.Must("PUT", path, "")
		eventually(t, "copying", func() bool {
			return other.Do("GET", path+"/_status", "").Get("snapshots.0.shards_stats.initializing") == "0"
		})
		_ = victim.signal(syscall.SIGKILL)
		if victimIsMaster {
			eventually(t, "the failure", stateIs("FAILED"))
			other.Must("POST", "/_snapshot/backups/_cleanup", "")
		} else {
			eventually(t, "the replicas to stand in", stateIs("SUCCESS"))
			before[name] = acknowledged.Load()
			victim.start()
			awaitGreen(nodes)
		}
	}
	for _, p := range nodes {
		_ = p.signal(syscall.SIGKILL)
	}

	heirs := startCluster(t, 2, repo)
	register(heirs[0], "40mb")
	for name, count := range before {
		heirs[0].Do("POST", "/_snapshot/backups/"+name+"/_restore?wait_for_completion",
			`{"rename_pattern":"events","rename_replacement":"`+name+`"}`).
			Expect(200, "snapshot.shards.successful", "3")
		awaitGreen(heirs)
		for _, p := range heirs {
			p.Do("GET", fmt.Sprintf("/%s/_search?preference=_local&q=n:[0+TO+%d]", name, count-1), `{"track_total_hits":true}`).
				Expect(200, "hits.total.value", fmt.Sprint(count))
		}
		version := "2"
		if name == "survived" { // which was taken after an update of all documents
			version = "3"
		}
		heirs[1].Do("PUT", "/"+name+"/_doc/0", `{"n":0}`).Expect(200, "_version", version, "_shards.successful", "2")
	}
}
