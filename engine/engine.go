// Package engine is one shard on one disk: a sequence of writes, made durable by
// a translog and searchable as immutable segments. It knows no query language,
// HTTP or cluster, and imports nothing else of the project.
//
// A write goes to the translog and a buffer. A spill turns the buffer into a
// segment, a refresh shows the segments to searches, and a flush syncs them and
// records a commit, after which the older translog can go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/translog"
)

// Errors that callers act on.
var (
	ErrClosed      = errors.New("the engine is closed")
	ErrNoCommit    = errors.New("the folder holds no commit")
	ErrHoldsData   = errors.New("the folder already holds a shard's data")
	ErrHistoryGone = translog.ErrHistoryGone
	ErrGap         = errors.New("the operations leave a gap in the sequence")
	ErrDiverged    = errors.New("a sequence number was already used in another term")
)

// Engine is an open shard. It is safe for concurrent use.
//
// Every operation up to history.MaxSeqNo is in the translog or a commit, and in exactly one of
// three places: the segments of current, the frozen buffer, or the active buffer, from the oldest
// to the newest. Searches see an earlier or equal set of segments, which searchable holds.
//
// Every change runs through mutate. After any error there the engine stops for good, because its
// memory may no longer agree with its disk. Opening the shard again replays the translog.
type Engine struct {
	config     Config
	settings   atomic.Pointer[Settings]
	log        *translog.Log
	store      *store
	searchable searchable
	counters   counters

	// Locks are taken in the order in which they stand here.
	flushMu   sync.Mutex // one flush at a time
	spillMu   sync.Mutex // one frozen buffer at a time
	writeMu   sync.Mutex // one batch at a time; guards filling the active buffer
	publishMu sync.Mutex // one change of the segments at a time

	mu             sync.RWMutex // guards what a lookup of an id reads
	active, frozen *buffer.Buffer
	current        *segmentSet
	history        History

	ids      segment.TermIterator // guarded by writeMu
	contents []buffer.Content     // guarded by writeMu
	parser   atomic.Pointer[compiledSchema]
	merges   mergeState

	refreshTask, syncTask, flushTask, ageFlushTask, trimTask, mergeRetryTask, lullTask delayedTask

	lifetime    context.Context // ends when the engine stops, with the reason as its cause
	stop        context.CancelCauseFunc
	tasksMu     sync.Mutex // ensures that no task starts after the engine has stopped
	tasks       sync.WaitGroup
	shutDown    sync.Once
	markSuspect sync.Once
}

// enter registers a task, which closing waits for. If it succeeds, the caller must call
// tasks.Done.
func (e *Engine) enter() error {
	e.tasksMu.Lock()
	defer e.tasksMu.Unlock()
	if e.lifetime.Err() != nil {
		return context.Cause(e.lifetime)
	}
	e.tasks.Add(1)
	return nil
}

// mutate runs a task that changes the shard. An error or a panic fails the
// engine, as its memory may no longer agree with its disk.
func (e *Engine) mutate(task func() error) error {
	if err := e.enter(); err != nil {
		return err
	}
	defer e.tasks.Done()
	err := fault.Guard(task)
	if err == nil {
		return nil
	}
	if p, panicked := err.(*fault.Panic); panicked { //nolint:errorlint // a wrapped one has its stack already
		err = fmt.Errorf("%w\n%s", p, p.Stack)
	}
	return e.fail(err)
}

// fail stops the engine. It returns the first error that did so, which may be an earlier one.
func (e *Engine) fail(err error) error {
	e.tasksMu.Lock()
	defer e.tasksMu.Unlock()
	e.stop(err)
	return context.Cause(e.lifetime)
}

// SetSettings replaces the settings.
func (e *Engine) SetSettings(s Settings) {
	if old := e.settings.Swap(&s); *old == s {
		return
	}
	e.refreshTask.cancel()
	e.syncTask.cancel()
	e.schedule()
}

// maxCommitAge bounds how long replaced segments and old translog stay on disk.
const maxCommitAge = 30 * time.Minute

// schedule arranges the refresh, sync and flush that a write has made necessary. An idle engine
// has no timer running.
func (e *Engine) schedule() {
	s, maxSeqNo := e.settings.Load(), e.MaxSeqNo()
	if s.RefreshInterval > 0 && e.searchable.seqNo() < maxSeqNo {
		e.refreshTask.set(s.RefreshInterval, e.Refresh)
	}
	if e.log.SyncedSeqNo() < maxSeqNo {
		e.syncTask.set(s.SyncInterval, e.Sync)
	}
	if e.overThreshold() {
		e.flushTask.set(0, e.flushIfOverThreshold)
	}
	e.ageFlushTask.set(maxCommitAge, e.flushByAge)
}

// Close flushes, so that the next start has nothing to replay, and closes.
// Readers that were acquired stay valid.
func (e *Engine) Close() error {
	var err error
	if e.lifetime.Err() == nil {
		err = e.Flush()
	}
	return errors.Join(err, e.Abandon())
}

// Abandon closes the engine without writing anything more.
func (e *Engine) Abandon() (err error) {
	e.shutDown.Do(func() {
		_ = e.fail(ErrClosed)
		e.tasks.Wait()
		for _, a := range []*delayedTask{
			&e.refreshTask, &e.syncTask, &e.flushTask, &e.ageFlushTask, &e.trimTask, &e.mergeRetryTask, &e.lullTask,
		} {
			a.disable()
		}
		e.config.Buffers.forget(e)
		e.searchable.close()
		e.mu.Lock()
		defer e.mu.Unlock()
		e.current.Release()
		e.active, e.frozen = nil, nil
		if e.log != nil {
			err = e.log.Close()
		}
	})
	return err
}
