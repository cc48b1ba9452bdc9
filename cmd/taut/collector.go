package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Indices are memory-mapped, so the live heap is only a few megabytes, and Go's default would
// collect hundreds of times a second under load. While collections follow each other closely, the
// heap may grow by busyHeadroom between them. An idle node returns to the default, and stays small.
const (
	busyHeadroom   = 64 << 20
	busyInterval   = 2 * time.Second
	defaultPercent = 100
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
		percent := defaultPercent
		if time.Since(last) < busyInterval {
			live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			metrics.Read(live)
			percent = max(percent, int(100*busyHeadroom/max(live[0].Value.Uint64(), minHeap)))
		}
		debug.SetGCPercent(percent)
		retuneAfterNextCollection(time.Now())
	}, last)
}
