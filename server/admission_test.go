package server_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

func TestConnectionsAreSharedOut(t *testing.T) {
	n := nodetest.Start(t, "http.max_connections=24")
	n.Must("PUT", "/a", `{"settings":{"refresh_interval":-1}}`)
	var writers []rawConn
	for range 24 / 4 {
		writers = append(writers, dial(t, n).send(post("/a/_doc?refresh=wait_for", "Content-Length: 2")+"{}"))
	}
	n.Await("/a/_stats", "_all.primaries.refresh.listeners", "6")
	// A refused client keeps its connection, though its body was not read.
	refused := dial(t, n).send(post("/a/_doc", "Content-Length: 50000")+padded(50_000)).expect(429, "[6] writes are in progress")
	refused.send(post("/a/_count", "Content-Length: 0")).expect(200, "count")
	n.Must("POST", "/a/_refresh", "")
	for _, c := range writers {
		c.expect(201, "created")
	}

	for range 24 / 3 {
		dial(t, n).send(post("/a/_count", "Content-Length: 100000") + padded(10_000))
	}
	n.Await("/_nodes/stats", "nodes."+n.Cluster.Self.ID+".breakers.inflight_requests.estimated_size_in_bytes", fmt.Sprint(8<<16))
	n.Do("GET", "/a/_count", "").ExpectError(429, rejected, "[8] reads are in progress")
	n.Must("GET", "/_cluster/health", "")
}

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	n := nodetest.Start(t, "http.max_connections=16")
	var last rawConn
	for range 100 {
		last = dial(t, n).send(post("/_count", "Content-Length: 0")).expect(200, "count")
	}
	if _, err := io.ReadAll(last.responses); err != nil {
		t.Errorf("a connection beyond the idle ones was not closed: %v", err)
	}
}

func TestConnectionsBeyondTheLimitWait(t *testing.T) {
	n := nodetest.StartWith(t, nodetest.Configure(t, "http.max_connections=16"))
	var silent []rawConn
	for range 16 {
		silent = append(silent, dial(t, n))
	}
	late := dial(t, n).send(post("/_count", "Content-Length: 0"))
	_ = late.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
	if _, err := late.responses.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("one connection too many gave %v", err)
	}
	_, _ = late.SetReadDeadline(time.Time{}), silent[0].Close()
	late.expect(200, "count")
}

func TestWritesOnPrimariesAreBounded(t *testing.T) {
	n := nodetest.Start(t, "indexing_pressure.memory.limit=10kb")
	n.Must("PUT", "/a", `{"settings":{"refresh_interval":-1}}`)
	waiting := dial(t, n).send(post("/a/_doc?refresh=wait_for", "Content-Length: 6000") + padded(6000))
	n.Await("/a/_stats", "_all.primaries.refresh.listeners", "1")
	n.Do("POST", "/a/_bulk", ndjson(`{"index":{}}`, padded(6000))).
		Expect(200, "items.0.index.status", "429", "items.0.index.error.type", rejected)
	n.Must("POST", "/a/_refresh", "")
	waiting.expect(201, "created")
	n.Must("POST", "/a/_doc", padded(6000))
}

func TestHundredsOfSmallWritersAreNotRefused(t *testing.T) {
	n := nodetest.Start(t, "node.memory_limit=256mb")
	n.Must("PUT", "/a/_doc/0", padded(200))
	writers := make([]rawConn, 500)
	for i := range writers {
		writers[i] = dial(t, n)
	}
	for range 2 {
		for _, c := range writers {
			c.send(post("/a/_doc", "Content-Length: 200") + padded(200))
		}
		for _, c := range writers {
			c.expect(201, "created")
		}
	}
}
