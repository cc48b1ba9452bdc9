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

// Writer is one request's writes to a primary. A hand-over waits for it, so the
// request is either refused whole or completed.
type Writer struct {
	primary *primary
	before  []*link // the replicas that there were at the start
	seqNo   int64   // the latest that the request has seen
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
	if !open { // the sender's state is behind, and will tell it why
		return nil, unavailable(c.id, "the index takes no writes")
	}
	return w, nil
}

// Apply runs writes that were parsed with the mapping of ix, and leaves their
// results in them. A get sees them at once, but they are not safe before Finish.
//
// Call it, even with no writes, after any read that the answer rests on. Finish
// then also waits for what was read, so a noop cannot vouch for a write that is lost.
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
	if p.copy.isDiskFull() { // a write that waits in the translog would hold up gets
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

// Finish returns once the writes are durable on every in-sync copy. The primary
// syncs its translog while the links see to the replicas'.
func (w *Writer) Finish(ctx context.Context, refresh RefreshPolicy) (Counts, error) {
	p := w.primary
	if err := p.engine.WaitDurable(w.seqNo); err != nil {
		return Counts{}, unavailable(p.copy.id, "%v", err)
	}
	done, err := p.awaitReplicas(ctx, w.seqNo, w.before)
	if err != nil {
		return Counts{}, err
	}
	w.Close() // waiting for a refresh must not hold up a hand-over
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

// Close may be called more than once.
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

// replicationResult says how far a write or refresh has got.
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

// awaitReplicas is the rule that keeps acknowledged writes: it returns nil only
// when each copy that could ever be promoted has the operation.
func (p *primary) awaitReplicas(ctx context.Context, seqNo int64, before []*link) (done replicationResult, err error) {
	wait, cancel := context.WithTimeout(ctx, replicationTimeout)
	defer cancel()
	err = p.await(wait, func() bool {
		if len(p.stale) > 0 {
			p.dropStale()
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

// resultAt counts the copies that receive every write. The caller holds mu.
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
