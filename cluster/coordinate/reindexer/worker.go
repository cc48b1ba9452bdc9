package reindexer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/reindex"
)

const (
	longestWait = time.Hour
	// A node that is overloaded is asked again after half a second, then twice as long each time.
	firstBackOff = 500 * time.Millisecond
	maxRetries   = 11
)

// worker is one slice of a Job.
type worker struct {
	*Job
	slice int
	wake  chan struct{}

	scrollID            string
	hitsRead, hitsFound int64

	counts
	resumes     time.Time // if it is waiting for the throttle
	failures    []json.RawMessage
	worstStatus int
	timedOut    bool
}

func (w *worker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// quota is this slice's share of max_docs.
func (w *worker) quota() int64 {
	if w.MaxDocs < 0 {
		return math.MaxInt64
	}
	return (w.MaxDocs + int64(w.Slices-1-w.slice)) / int64(w.Slices)
}

func (w *worker) run(ctx context.Context) error {
	from := w.source()
	defer func() { from.clear(context.WithoutCancel(ctx), w.scrollID) }()
	lastStart, lastSize := time.Now(), 0
	for {
		hits, err := w.nextHits(ctx, from)
		if err != nil {
			return err
		}
		if err := w.throttle(ctx, lastStart, lastSize); err != nil || w.stopped() {
			return err
		}
		if len(hits) == 0 {
			return w.checkAllRead()
		}
		lastStart, lastSize = time.Now(), len(hits)
		if err := w.write(ctx, hits); err != nil || w.stopped() {
			return err
		}
	}
}

// checkAllRead notices a scroll that has ended early, or has lost a page.
func (w *worker) checkAllRead() error {
	if w.hitsRead < w.hitsFound {
		return reindex.Incomplete("its scroll ended after [%d] of [%d] documents", w.hitsRead, w.hitsFound)
	}
	return nil
}

func (w *worker) stopped() bool {
	return w.failures != nil || w.timedOut || w.succeeded() >= w.quota()
}

// nextHits returns none at the end.
func (w *worker) nextHits(ctx context.Context, from source) ([]reindex.Hit, error) {
	first := w.hitsRead == 0
	if !first && w.scrollID == "" {
		return nil, nil
	}
	response, err := w.askForPage(ctx, from)
	if err != nil {
		return nil, err
	}
	page, err := reindex.ParsePage(response)
	w.scrollID = cmp.Or(page.ScrollID, w.scrollID)
	if err != nil {
		return nil, err
	}
	w.hitsRead += int64(len(page.Hits.Hits))
	w.update(func() {
		if first {
			w.hitsFound = page.Total()
			w.Total = min(w.hitsFound, w.quota())
		}
		w.timedOut = page.TimedOut
		for _, failure := range page.Shards.Failures {
			w.fail(http.StatusInternalServerError, failure)
		}
		if w.timedOut {
			w.worstStatus = max(w.worstStatus, http.StatusRequestTimeout)
		}
	})
	return page.Hits.Hits, nil
}

func (w *worker) askForPage(ctx context.Context, from source) ([]byte, error) {
	keepAlive := w.Search.KeepAlive
	w.update(func() { keepAlive += w.timeFor(2 * w.BatchSize) })
	for attempt := 0; ; attempt++ {
		response, err := from.page(ctx, w.scrollID, keepAlive)
		if err == nil || compat.AsError(err).Status != http.StatusTooManyRequests || !backOff(ctx, attempt) {
			return response, err
		}
		w.update(func() { w.Retries.Search++ })
	}
}

func backOff(ctx context.Context, attempt int) (again bool) {
	if attempt == maxRetries {
		return false
	}
	select {
	case <-time.After(firstBackOff << attempt):
		return true
	case <-ctx.Done():
		return false
	}
}

// timeFor is how long some documents should take this slice. The caller holds the lock.
func (w *worker) timeFor(documents int) time.Duration {
	if w.PerSecond < 0 {
		return 0
	}
	return time.Duration(min(float64(documents*w.Slices)/w.PerSecond, longestWait.Seconds()) * float64(time.Second))
}

// throttle waits until the last batch has had its time. As in Elasticsearch, it
// counts only as much of the wait as the latest rate calls for.
func (w *worker) throttle(ctx context.Context, lastStart time.Time, lastSize int) error {
	for began := time.Now(); ; {
		w.update(func() { w.resumes = lastStart.Add(w.timeFor(lastSize)) })
		if !w.resumes.After(time.Now()) {
			w.update(func() { w.ThrottledMillis += max(w.resumes.Sub(began).Milliseconds(), 0) })
			return context.Cause(ctx)
		}
		select {
		case <-time.After(time.Until(w.resumes)):
		case <-w.wake:
		case <-ctx.Done():
			lastSize = 0
		}
	}
}

// write sends no more at once than the quota has room for, as conflicts do not count towards that.
func (w *worker) write(ctx context.Context, hits []reindex.Hit) error {
	w.update(func() { w.Batches++ })
	for len(hits) > 0 && !w.stopped() {
		size := min(int64(len(hits)), w.quota()-w.succeeded())
		items := make([]bulk.Item, 0, size)
		for i := range hits[:size] {
			item, wanted, err := w.Write(&hits[i], w.compiled)
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			if wanted {
				items = append(items, item)
			}
		}
		w.update(func() { w.Noops += size - int64(len(items)) })
		// A batch that has been sent is seen through, so that the counts are true.
		if err := w.send(ctx, items); err != nil {
			return err
		}
		hits = hits[size:]
	}
	return nil
}

func (w *worker) send(ctx context.Context, items []bulk.Item) error {
	for attempt := 0; len(items) > 0; attempt++ {
		request := write.Request{Timeout: w.Timeout, ActiveShards: w.ActiveShards}
		request.Reset(slices.Clone(items)) // pipelines change them
		if err := w.Writes.Write(context.WithoutCancel(ctx), &request); err != nil {
			return err
		}
		var rejected []bulk.Item
		isRejected := func(op write.Op) bool {
			return op.Status() == http.StatusTooManyRequests && op.Err.Type != "cluster_block_exception"
		}
		retries := slices.ContainsFunc(request.Ops, isRejected) && backOff(ctx, attempt)
		w.update(func() {
			for i, op := range request.Ops {
				if retries && isRejected(op) {
					rejected = append(rejected, items[i])
				} else {
					w.count(&op)
				}
			}
			if retries {
				w.Retries.Bulk++
			}
		})
		items = rejected
	}
	return nil
}

func (w *worker) count(op *write.Op) {
	switch op.Outcome {
	case write.Created:
		w.Created++
	case write.Updated:
		w.Updated++
	case write.Deleted, write.NotFound:
		w.Deleted++
	case write.Noop:
		w.Noops++
		return
	default:
		if op.Conflicted() {
			w.VersionConflicts++
			if w.Proceeds {
				return
			}
		}
		w.fail(op.Status(), fmt.Appendf(nil, `{"index":%s,"id":%s,"cause":%s,"status":%d}`,
			compat.AppendString(nil, op.Index), compat.AppendBytes(nil, op.ID), op.Err.AppendJSON(nil), op.Status()))
		return
	}
	w.touched[op.Index] = true
}

func (w *worker) fail(status int, failure []byte) {
	w.failures, w.worstStatus = append(w.failures, failure), max(w.worstStatus, status)
}
