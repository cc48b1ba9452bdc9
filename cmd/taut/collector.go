package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets the heap double between collections. That suits neither end of a node's load. A node that only
// searches has a live heap of a few megabytes, and would collect hundreds of times a second. One that indexes
// has large buffers without pointers, which cost a collection nothing, and would waste as much again.
//
// So the heap may grow by as much as a collection has to scan. While collections follow each other closely,
// it may also grow to busyHeap, within the bounds on that headroom. An idle node stays small.
const (
	busyHeap                            = 112 << 20
	leastBusyHeadroom, mostBusyHeadroom = 24 << 20, 64 << 20
	busyInterval                        = 2 * time.Second
	// leastPercent bounds how often a huge heap without pointers is swept.
	leastPercent = 20
	// minHeap is the runtime's own floor, which it scales by the percentage too.
	minHeap = 4 << 20
)

// tuneCollector sets the garbage collector's memory limit and pace, unless GOMEMLIMIT or GOGC is
// set.
func tuneCollector(memoryLimit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	if os.Getenv("GOGC") == "" {
		retuneAfterNextCollection(time.Time{})
	}
}

func retuneAfterNextCollection(last time.Time) {
	// The sentinel holds a pointer so that it is not batched with other tiny objects.
	runtime.AddCleanup(new(*byte), func(last time.Time) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		live := max(heap[0].Value.Uint64(), minHeap)
		headroom := max(min(heap[1].Value.Uint64(), live), minHeap)
		if time.Since(last) < busyInterval {
			headroom = max(headroom, leastBusyHeadroom, min(busyHeap-min(live, busyHeap), mostBusyHeadroom))
		}
		debug.SetGCPercent(max(leastPercent, int(100*headroom/live)))
		retuneAfterNextCollection(time.Now())
	}, last)
}
