// Package parallel spreads one request's work over the cores that are idle.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/fault"
)

// helpers counts the goroutines that are lent out, across all callers.
var helpers atomic.Int32

// Cores is the most goroutines that For runs at once.
func Cores() int { return runtime.GOMAXPROCS(0) }

// For runs body over [0, n) in chunks of grain and returns when all are done.
//
// The caller takes chunks too, and never waits for a helper to be scheduled: on
// a busy machine it ends up doing everything itself, at no extra cost. A panic
// or a fault on mapped memory in any chunk is raised again in the caller.
func For(n, grain int, body func(lo, hi int)) {
	chunks := (n + grain - 1) / grain
	if chunks <= 1 {
		if n > 0 {
			body(0, n)
		}
		return
	}
	j := &job{n: n, grain: grain, body: body}
	j.pending.Add(chunks)
	for range chunks - 1 {
		if int(helpers.Add(1)) >= Cores() {
			helpers.Add(-1)
			break
		}
		go j.help()
	}
	j.work()
	j.pending.Wait()
	if failure := j.failure.Load(); failure != nil {
		fault.Raise(*failure)
	}
}

// job is one call of For. Each goroutine claims the next chunk by adding to next, so every chunk
// runs exactly once. A helper that starts late finds no chunk left and never calls body, so For
// may return before its helpers have.
type job struct {
	n, grain int
	body     func(lo, hi int)
	next     atomic.Int64
	pending  sync.WaitGroup // chunks, not goroutines
	failure  atomic.Pointer[error]
}

func (j *job) help() {
	defer helpers.Add(-1)
	j.work()
}

func (j *job) work() {
	for {
		lo := int(j.next.Add(1)-1) * j.grain
		if lo >= j.n {
			return
		}
		j.run(lo, min(lo+j.grain, j.n))
	}
}

func (j *job) run(lo, hi int) {
	defer j.pending.Done()
	err := fault.Guard(func() error {
		j.body(lo, hi)
		return nil
	})
	if err != nil {
		j.failure.CompareAndSwap(nil, new(err))
	}
}
