package integration

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var overload = flag.Duration("overload", 0, "how long TestOverload runs; it is skipped without")

const (
	memoryCap  = 512 << 20
	overFactor = 4
	// A document's number is its bulk's, which always has seven digits, and three more.
	bulkSize, firstBulk = 1000, 1_000_000
	// maxClients is more than the node's queues hold, so that it has to refuse some.
	maxClients = 3000
	// settleTime outlasts the contexts that abandoned searches leave behind.
	settleTime = 90 * time.Second
)

// TestOverload offers a node four times the requests that it was measured to serve.
func TestOverload(t *testing.T) {
	if *overload == 0 {
		t.Skip("run by: make overload")
	}
	// The limit is what a container of that size gives a node.
	p := startCluster(t, 1, fmt.Sprintf("-Enode.memory_limit=%db", memoryCap/2), "-Esearch.default_keep_alive=30s")[0]
	p.Must("PUT", "/load", `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"properties":{
		"n":{"type":"long"},"tag":{"type":"keyword"},"text":{"type":"text"}}}}`)
	l := &load{address: strings.TrimPrefix(p.URL, "http://"), statuses: map[int]int{}, examples: map[int]string{}}
	l.bulks.Store(firstBulk)
	stopWatching := watch(p)

	capacity := l.measureCapacity(max(*overload/30, 5*time.Second))
	before := p.settle(resources{})
	t.Logf("capacity: %.0f requests a second; at rest: %+v", capacity, before)
	clear(l.statuses)
	bulksBefore := len(l.whole)
	sent := l.offer(1.02*overFactor*capacity, *overload) // a little more, for those that are late at the end
	factor := float64(sent) / overload.Seconds() / capacity
	t.Logf("for %v: sent %d requests, %.2f times capacity; by status: %v", *overload, sent, factor, l.statuses)
	if factor < overFactor {
		t.Errorf("the machine could not offer %d times capacity", overFactor)
	}
	t.Logf("bulks that were taken whole: %d", len(l.whole)-bulksBefore)
	for status, count := range l.statuses {
		if status >= http.StatusMultipleChoices && status != http.StatusTooManyRequests || status == 0 {
			t.Errorf("%d requests gave status %d, as in: %s", count, status, l.examples[status])
		}
	}

	after := p.settle(before)
	t.Logf("at rest again: %+v", after)
	if !after.within(before) {
		t.Errorf("the node did not return to where it was")
	}
	stopWatching()
	_ = p.signal(syscall.SIGKILL)
	p.start()
	awaitGreen([]*process{p})
	l.verify(p)
}

// watch stands in for a container, which needs privileges: it kills the node if its
// memory passes the cap. Mapped files do not count, as the kernel would reclaim
// them. It also asks for the node's health all the time.
func watch(p *process) (stop func()) {
	var stopped atomic.Bool
	var watchers sync.WaitGroup
	var peak int64
	var slowest time.Duration
	watchers.Go(func() {
		for ; !stopped.Load(); time.Sleep(10 * time.Millisecond) {
			peak = max(peak, p.anonymousMemory())
			if peak > memoryCap {
				p.t.Errorf("the node took %d MB", peak>>20)
				_ = p.cmd.Process.Kill()
				return
			}
		}
	})
	watchers.Go(func() {
		for ; !stopped.Load(); time.Sleep(time.Second) {
			start := time.Now()
			if r := p.Do("GET", "/_cluster/health", ""); r.Status != http.StatusOK {
				p.t.Error(r)
				return
			}
			slowest = max(slowest, time.Since(start))
		}
	})
	stop = sync.OnceFunc(func() {
		stopped.Store(true)
		watchers.Wait()
		p.t.Logf("peak memory: %d MB; slowest health check: %v", peak>>20, slowest.Round(time.Millisecond))
	})
	p.t.Cleanup(stop)
	return stop
}

func (p *process) anonymousMemory() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

// resources are what a node holds.
type resources struct{ Goroutines, Files, Contexts, HeapMB, ReservedBytes, Merges int64 }

// within allows for the tables of an index that has grown, and for the node's timers.
func (r resources) within(before resources) bool {
	return r.Goroutines <= before.Goroutines+4 && r.Files <= before.Files+4 && r.HeapMB <= before.HeapMB+16
}

// settle waits until the node is idle and, if before is given, holds no more than that.
func (p *process) settle(before resources) (r resources) {
	const idleWorkers = 12 * time.Second // the HTTP server keeps a goroutine for ten
	time.Sleep(idleWorkers)
	for deadline := time.Now().Add(settleTime); time.Now().Before(deadline); time.Sleep(time.Second) {
		p.Must("GET", "/_pprof/heap", "") // each collects, and pools empty at the second
		p.Must("GET", "/_pprof/heap", "")
		stats := p.Must("GET", "/_nodes/stats", "")
		id := strings.Split(stats.Get("nodes"), `"`)[1]
		read := func(path string) int64 {
			n, err := strconv.ParseInt(stats.Get("nodes."+id+"."+path), 10, 64)
			if err != nil {
				p.t.Fatal(path, err)
			}
			return n
		}
		r = resources{
			Goroutines: read("jvm.threads.goroutines"), Files: read("process.open_file_descriptors"),
			Contexts: read("indices.search.open_contexts"), HeapMB: read("jvm.mem.heap_used_in_bytes") >> 20,
			ReservedBytes: read("breakers.request.estimated_size_in_bytes") + read("breakers.inflight_requests.estimated_size_in_bytes"),
			Merges:        read("indices.merges.current"),
		}
		if r.Contexts+r.ReservedBytes+r.Merges == 0 && (before == resources{} || r.within(before)) {
			return r
		}
	}
	p.t.Errorf("the node never came to rest: %+v", r)
	return r
}
