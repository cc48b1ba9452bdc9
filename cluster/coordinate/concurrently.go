package coordinate

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/fault"
)

// maxWaiters bounds the goroutines of one request.
const maxWaiters = 128

// Concurrently runs call for 0 to n-1 at the same time, for work that waits on
// disks or other nodes. See AtMost.
func Concurrently(n int, call func(i int)) { AtMost(maxWaiters, n, call) }

// AtMost runs call for 0 to n-1, on the caller's goroutine and up to limit-1
// others. A panic is raised again in the caller once all have returned, so that
// it fails one request and nothing is left using that request's memory.
func AtMost(limit, n int, call func(i int)) {
	if n == 1 {
		call(0)
		return
	}
	var (
		next     atomic.Int64
		panicked atomic.Pointer[error]
		others   sync.WaitGroup
	)
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(new(fault.Error(cause)))
			}
		}()
		debug.SetPanicOnFault(true)
		for i := next.Add(1); i <= int64(n); i = next.Add(1) {
			call(int(i - 1))
		}
	}
	for range min(limit, n) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if cause := panicked.Load(); cause != nil {
		fault.Raise(*cause)
	}
}
