package table

import (
	"context"
	"errors"
	"time"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
)

// batchRows is how many rows a stage passes on at a time, if it has the choice.
const batchRows = codec.BlockDocs

// worker is what the operators on one goroutine share. It pays for all their memory, until it is closed.
type worker struct {
	ctx      context.Context
	failures *failures
	joins    *joins
	account  memory.Account
	used     int
	limit    int             // on used, for a worker whose account has no pool; 0 for none
	slots    map[*Column]int // where a batch has each column
	counting []int32         // 0, 1, 2 and so on
	enough   bool            // the stage that is being filled wants no more rows

	// Of a worker that reads a shard:
	largeDocument memory.Account
	loadedValues  int
	loadedBytes   int // of the present batch's terms

	// For a profile:
	profiled     bool
	timers       []*timedOperator
	timersBefore int           // how many of them come before those that are opened next
	measured     time.Duration // by all of them
}

// looseWorker returns a worker that belongs to no Run, for small amounts of data.
func looseWorker() *worker { return &worker{ctx: context.Background(), failures: new(failures)} }

func (w *worker) close() {
	w.account.ReleaseAll()
	w.largeDocument.ReleaseAll()
}

// check ends the query if there is an error.
func check(err error) {
	if err != nil {
		fault.Raise(err)
	}
}

// checkCancelled is cheap enough to call once a batch.
func (w *worker) checkCancelled() {
	if w.ctx.Err() != nil {
		check(context.Cause(w.ctx))
	}
}

// tryReserve is reserve for the packages that return errors.
func (w *worker) tryReserve(bytes int) error {
	w.used += bytes
	switch {
	case w.limit > 0 && w.used > w.limit:
		return errTooLarge
	case w.used <= memory.Small || w.account.Pool == nil:
		return nil
	}
	return w.account.Ensure(w.used)
}

var errTooLarge = errors.New("the value is too large to be a constant")

func (w *worker) reserve(bytes int) { check(w.tryReserve(bytes)) }

// release says that reserved bytes are free to be used for something else.
func (w *worker) release(bytes int) { w.used -= bytes }

// spare makes room to append n elements.
func spare[T any](w *worker, s *[]T, n int) {
	if len(*s)+n > cap(*s) {
		check(memory.Spare(w.tryReserve, s, n))
	}
}

// grow extends a slice with zeros to at least n elements.
func grow[T any](w *worker, s *[]T, n int) {
	if n > len(*s) {
		check(memory.Grow(w.tryReserve, s, n))
	}
}

// sized gives a slice n elements of any value, and returns it.
func sized[T any](w *worker, s *[]T, n int) []T {
	*s = (*s)[:0]
	spare(w, s, n)
	*s = (*s)[:n]
	return *s
}

// firstRows returns the rows below n. The caller must not change them.
func (w *worker) firstRows(n int) []int32 {
	if n <= batchRows {
		return countingRows[:n]
	}
	spare(w, &w.counting, n-len(w.counting))
	for len(w.counting) < n {
		w.counting = append(w.counting, int32(len(w.counting)))
	}
	return w.counting[:n]
}

var countingRows = func() (rows [batchRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

func (w *worker) slot(c *Column) int {
	slot, found := w.slots[c]
	if !found {
		if w.slots == nil {
			w.slots = map[*Column]int{}
		}
		slot = len(w.slots)
		w.slots[c] = slot
	}
	return slot
}

func (w *worker) slotsOf(columns []*Column) []int {
	slots := make([]int, len(columns))
	for i, c := range columns {
		slots[i] = w.slot(c)
	}
	return slots
}

func (w *worker) newBuilder(keep retention) *Builder { return &Builder{worker: w, retention: keep} }

func (w *worker) newBuilders(n int, keep retention) []*Builder {
	builders := make([]*Builder, n)
	for i := range builders {
		builders[i] = w.newBuilder(keep)
	}
	return builders
}
