package engine

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/search"
)

// Stats describes an engine now.
type Stats struct {
	Docs, DeletedDocs int64 // in segments; tombstones are neither
	Segments          int
	StoreBytes        int64 // of the segments in use
	BufferBytes       int64
	RefreshWaiters    int

	TranslogOps, TranslogBytes       int64
	UncommittedOps, UncommittedBytes int64
	TranslogAge                      time.Duration // since its oldest file was written to

	MaxSeqNo, Checkpoint         int64
	CommitName                   string // of the newest commit
	CommitGeneration, CommitDocs int64
}

// Work is what an engine has done since it was opened.
type Work struct {
	Indexed, Deleted int64
	// Indexing counts batches. Stalls counts those that waited for merges.
	Indexing, Stalls, Refreshes, Flushes, Merges Activity
	UnaskedFlushes                               int64
	Merging, Merged                              Volume
}

// Activity is how often something ran, for how long in all, and how many are running.
type Activity struct {
	Count, Running int64
	Time           time.Duration
}

// Volume is the size of the segments that go into merges.
type Volume struct{ Docs, Bytes int64 }

type counters struct {
	indexed, deleted, unaskedFlushes             atomic.Int64
	indexing, stalls, refreshes, flushes, merges activityCounter
	merging, merged                              volumeCounter
}

func (c *counters) countOp(op *Op) {
	if op.Delete {
		c.deleted.Add(1)
	} else {
		c.indexed.Add(1)
	}
}

type activityCounter struct{ count, running, nanoseconds atomic.Int64 }

// begin starts timing an activity. Its results are passed to end, as in defer e.end(e.begin(c)).
func (e *Engine) begin(s *activityCounter) (*activityCounter, time.Time) {
	s.running.Add(1)
	return s, e.config.now()
}

func (e *Engine) end(s *activityCounter, start time.Time) {
	s.count.Add(1)
	s.nanoseconds.Add(int64(e.config.now().Sub(start)))
	s.running.Add(-1)
}

func (s *activityCounter) read() Activity {
	return Activity{s.count.Load(), s.running.Load(), time.Duration(s.nanoseconds.Load())}
}

type volumeCounter struct{ docs, bytes atomic.Int64 }

func (s *volumeCounter) add(job mergeJob, sign int64) {
	for _, source := range job {
		s.docs.Add(sign * int64(source.Segment.DocCount()))
		s.bytes.Add(sign * source.Segment.Size())
	}
}

func (s *volumeCounter) read() Volume { return Volume{s.docs.Load(), s.bytes.Load()} }

// Work never waits, and still answers once the engine is closed.
func (e *Engine) Work() Work {
	c := &e.counters
	return Work{
		Indexed: c.indexed.Load(), Deleted: c.deleted.Load(), UnaskedFlushes: c.unaskedFlushes.Load(),
		Merging: c.merging.read(), Merged: c.merged.read(),
		Indexing: c.indexing.read(), Stalls: c.stalls.read(), Refreshes: c.refreshes.read(), Flushes: c.flushes.read(),
		Merges: c.merges.read(),
	}
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	e.store.mu.Lock()
	oldest, newest := e.store.commits[0].seqNo(), e.store.newest()
	e.store.mu.Unlock()
	stats := Stats{
		BufferBytes: int64(e.config.Buffers.bytesOf(e)), RefreshWaiters: e.searchable.waiters(),
		Checkpoint:    max(e.store.checkpoint.Load(), -1),
		TranslogBytes: e.log.Size(oldest + 1), UncommittedBytes: e.log.Size(newest.seqNo() + 1), TranslogAge: e.log.Age(),
		CommitName: newest.name, CommitGeneration: generationOf(newest.name), CommitDocs: int64(newest.Docs),
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	stats.MaxSeqNo = e.history.MaxSeqNo
	stats.TranslogOps, stats.UncommittedOps = stats.MaxSeqNo-oldest, stats.MaxSeqNo-newest.seqNo()
	stats.Docs, stats.Segments = int64(e.current.LiveDocs()), len(e.current.Leaves)
	for _, leaf := range e.current.Leaves {
		stats.StoreBytes += leaf.Segment.Size()
		stats.DeletedDocs += deletedDocs(leaf)
	}
	return stats
}

func deletedDocs(leaf search.Leaf) int64 {
	if t := leaf.Segment.Tombstones(); t != nil {
		return int64(leaf.Deletes.Count() - t.Len())
	}
	return int64(leaf.Deletes.Count())
}

func generationOf(fileName string) int64 {
	_, digits, _ := strings.Cut(fileName, "-")
	number, _ := strconv.ParseInt(digits, 10, 64) // the store gave the name
	return number
}

// SegmentInfo describes a segment in use.
type SegmentInfo struct {
	File                     string
	Generation, FirstSeqNo   int64
	Docs, DeletedDocs, Bytes int64
	Format                   int
	Committed, Searchable    bool
}

// Segments lists the segments in the order of their documents.
func (e *Engine) Segments() (infos []SegmentInfo, err error) {
	shown, err := e.Acquire()
	if err != nil {
		return nil, err
	}
	defer shown.Release()
	e.store.mu.Lock()
	committed := e.store.newest().Segments
	e.store.mu.Unlock()
	e.mu.RLock()
	defer e.mu.RUnlock()
	for _, leaf := range e.current.Leaves {
		s, file := leaf.Segment, filepath.Base(leaf.Segment.Path())
		infos = append(infos, SegmentInfo{
			File: file, Generation: generationOf(file), FirstSeqNo: s.MinSeqNo(), Format: s.FormatVersion(),
			Docs: int64(s.DocCount() - leaf.Deletes.Count()), DeletedDocs: deletedDocs(leaf), Bytes: s.Size(),
			Committed:  slices.ContainsFunc(committed, func(c committedSegment) bool { return c.Name == file }),
			Searchable: slices.ContainsFunc(shown.Leaves, func(l search.Leaf) bool { return l.Segment == s }),
		})
	}
	return infos, nil
}
