package shard

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
)

// replicationTimeout bounds a write's wait for its replicas and for the master,
// and a replica's answer to one batch.
const replicationTimeout = time.Minute

// Counts is the _shards of a response.
type Counts struct{ Total, Successful, Failed int }

// Writer performs one request's writes on a primary, and is for use by one goroutine. A hand-over
// waits until it is closed, so the request is either refused as a whole or completed.
type Writer struct {
	primary *primary
	before  []*link // the required links when the request began
	seqNo   int64   // the highest sequence number that the request has written or read
	closed  bool
	touched bool
}

// Begin returns a Writer, which must be closed.
func (c *Copy) Begin(ctx context.Context) (*Writer, error) {
	p := c.primary.Load()
	if p == nil {
		return nil, unavailable(c.id, "the copy is not the primary")
	}
	if c.service.master.State().Master == "" {
		return nil, errNoMaster
	}
	if err := p.awaitReady(ctx); err != nil {
		return nil, err
	}
	if err := c.checkDiskSpace(); err != nil {
		return nil, err
	}
	w := &Writer{primary: p, seqNo: -1}
	open := true
	err := p.await(ctx, func() bool {
		open = c.Index().TakesWrites()
		if open && !p.handingOver {
			p.writing++
			w.before = p.requiredLinks()
		}
		return !open || !p.handingOver
	})
	if err != nil {
		return nil, err
	}
	if !open {
		// The sender has an older state. It retries, and finds the reason in the newer one.
		return nil, unavailable(c.id, "the index takes no writes")
	}
	return w, nil
}

// Apply runs writes that were parsed with the mapping of ix, and stores their results in them. A
// get sees them at once, but they are not durable before Finish.
//
// Call it, even with no writes, after any read that the response depends on. Finish then also waits
// for what was read, so that a noop cannot confirm a write that is later lost.
func (w *Writer) Apply(ix *state.Index, writes []engine.Write) error {
	p := w.primary
	if len(writes) == 0 {
		w.seqNo = p.engine.MaxSeqNo()
		return nil
	}
	schema, err := p.copy.schemaOf(ix)
	if err != nil {
		return err
	}
	p.copy.service.awaitDiskFlush()
	if p.copy.isDiskFull() {
		// A write that waited for space inside the translog would block gets.
		return unavailable(p.copy.id, "the disk is full")
	}
	w.touched = true
	sequenced := func() { w.seqNo = p.enqueue(schema, writes) }
	if err := p.engine.Write(&engine.Batch{Term: p.term.Term, Schema: schema, Writes: writes, Sequenced: sequenced}); err != nil {
		return unavailable(p.copy.id, "%v", err)
	}
	return nil
}

// Touched reports whether any write has reached the engine.
func (w *Writer) Touched() bool { return w.touched }

// Finish returns once the writes are durable on every in-sync copy. The primary syncs its own
// translog while the links send the writes to the replicas.
func (w *Writer) Finish(ctx context.Context, refresh RefreshPolicy) (Counts, error) {
	p := w.primary
	if err := p.engine.WaitDurable(w.seqNo); err != nil {
		return Counts{}, unavailable(p.copy.id, "%v", err)
	}
	p.copy.awaitDefinition()
	done, err := p.awaitReplicas(ctx, w.seqNo, w.before)
	if err != nil {
		return Counts{}, err
	}
	// Closing now keeps the wait for a refresh from delaying a hand-over.
	w.Close()
	p.advanceCheckpoint()
	durable := done.counts
	if refresh != NoRefresh {
		err = p.refreshCopies(ctx, &done, refresh)
	}
	if errors.Is(err, context.Canceled) { // A stopping node must not report durable writes as failed.
		return durable, nil
	}
	return done.counts, err
}

// Close ends the request, so that a hand-over or drain can proceed. It may be called more than
// once.
func (w *Writer) Close() {
	if w.closed {
		return
	}
	w.closed = true
	p := w.primary
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writing--
	if p.handingOver || p.draining > 0 {
		p.notify()
	}
}

// replicationResult lists the copies that a write or refresh has reached.
type replicationResult struct {
	seqNo    int64
	replicas []*link
	counts   Counts
}

// enqueue hands newly numbered operations to the links, and returns the latest number.
func (p *primary) enqueue(schema engine.Schema, writes []engine.Write) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := opBatch{schema: schema, first: p.last + 1}
	if len(p.links) > 0 {
		b.ops = make([]byte, 0, encodedSize(writes))
	}
	for i := range writes {
		if w := &writes[i]; w.Err == nil {
			p.last = w.SeqNo
			if b.ops != nil {
				b.ops = engine.AppendOp(b.ops, &w.Op)
			}
		}
	}
	b.last = p.last
	if len(b.ops) == 0 {
		return p.last
	}
	p.recent.push(b)
	p.trimRecent()
	for _, l := range p.links {
		l.wake()
	}
	return p.last
}

func encodedSize(writes []engine.Write) (size int) {
	const overhead = 24 // the numbers and lengths of one operation, roughly
	for i := range writes {
		size += overhead + len(writes[i].ID) + len(writes[i].Routing) + len(writes[i].Source)
	}
	return size
}

// awaitReplicas waits until every copy that could ever be promoted has the operation seqNo. This is
// what guarantees that no acknowledged write is lost.
func (p *primary) awaitReplicas(ctx context.Context, seqNo int64, before []*link) (done replicationResult, err error) {
	wait, cancel := context.WithTimeout(ctx, replicationTimeout)
	defer cancel()
	err = p.await(wait, func() bool {
		if len(p.stale) > 0 {
			p.dropStale()
			return false
		}
		if p.retiring > 0 {
			return false
		}
		for _, l := range p.links {
			if l.required && l.acknowledged < seqNo {
				return false
			}
		}
		done = p.resultAt(seqNo)
		for _, l := range before {
			if l.failureReported && p.links[l.target.ID] == nil {
				done.counts.Failed++
			}
		}
		return true
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = shardError(p.copy.id, http.StatusServiceUnavailable, "unavailable_shards_exception",
			"the write was not replicated within %v; it may or may not take effect", replicationTimeout)
	}
	return done, err
}

// resultAt returns the result for seqNo on the copies that receive every write. The caller holds
// mu.
func (p *primary) resultAt(seqNo int64) replicationResult {
	r := replicationResult{seqNo, p.requiredLinks(), Counts{Total: p.shard.Wanted(), Successful: 1}}
	for _, l := range r.replicas {
		if p.shard.Copy(l.target.ID).Replaces == "" {
			r.counts.Successful++
		}
	}
	return r
}

func (p *primary) requiredLinks() (links []*link) {
	for _, l := range p.links {
		if l.required {
			links = append(links, l)
		}
	}
	return links
}
