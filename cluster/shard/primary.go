package shard

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
)

// primary holds the state of a copy while it is the primary of one term.
//
// engine is set before ready is closed, and does not change afterwards. Operations are numbered and
// queued for the links under the engine's write lock, so every replica gets them in order. A write
// is acknowledged only when stale is empty, retiring is 0 and every required link has acknowledged it.
// While handingOver is set, no new write begins.
type primary struct {
	copy   *Copy
	engine *engine.Engine
	term   state.PrimaryTerm
	ctx    context.Context // ends with the term
	cancel context.CancelFunc
	ready  chan struct{} // closed once no operation of an earlier term can arrive

	// awaitsOutcome is set from when a hand-over is submitted until its outcome is known here. Meanwhile
	// another copy may be the primary, and take writes and refreshes, so this one serves no reads.
	awaitsOutcome atomic.Bool

	// mu guards the rest, and the links' progress. It is taken under the engine's
	// write lock, so nothing may call the engine or wait while holding it.
	mu       sync.Mutex
	changed  chan struct{} // closed and replaced whenever a waiter may be done
	state    *state.State
	shard    *state.Shard
	stale    []string         // the in-sync members that no longer receive writes
	links    map[string]*link // by allocation id
	sessions uint64
	last     int64 // the latest sequence number given out
	recent   opCache

	writing     int
	draining    int // how many callers wait for writing to reach zero
	retiring    int // how many removed replicas may still serve reads
	handingOver bool
	dropping    bool

	checkpoint    int64     // every in-sync copy has synced this far
	retainUntil   time.Time // until then, an absent replica may return and need the translog
	syncScheduled bool
}

func newPrimary(c *Copy, term int64) *primary {
	p := &primary{
		copy: c, term: state.PrimaryTerm{Shard: c.id, Term: term}, checkpoint: -1,
		ready: make(chan struct{}), changed: make(chan struct{}), links: map[string]*link{},
	}
	p.ctx, p.cancel = context.WithCancel(c.ctx)
	p.recent.account.Pool = &c.Memory().WriteBatches
	context.AfterFunc(p.ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.recent.close()
	})
	return p
}

// activate makes the primary ready for writes. It first waits for any operation that the copy is
// still applying as a replica. Later ones are refused, because the copy already knows the new term.
func (p *primary) activate() {
	c := p.copy
	if c.lockFiles(p.ctx) != nil {
		return
	}
	defer c.unlockFiles()
	if !c.isOpen {
		c.fail(unavailable(c.id, "the copy was promoted with its engine closed"))
		return
	}
	last := c.Engine().MaxSeqNo()
	p.mu.Lock()
	p.engine = c.Engine()
	p.last = last
	p.scheduleCheckpointSync()
	p.mu.Unlock()
	close(p.ready)
}

func (p *primary) awaitReady(ctx context.Context) error {
	select {
	case <-p.ready:
		return nil
	case <-p.ctx.Done():
		return p.deposed()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *primary) deposed() error { return unavailable(p.copy.id, "the copy is no longer the primary") }

// update applies a new cluster state in which this term still runs. It starts and stops links to
// match the replicas.
func (p *primary) update(st *state.State, ix *state.Index) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == nil {
		go p.activate()
	} else if p.engine != nil && p.checkpoint < p.last {
		p.scheduleCheckpointSync()
	}
	p.state, p.shard = st, ix.Shards[p.copy.id.Number]
	p.stale = p.shard.Stale()
	p.retainUntil = time.Time{}
	for id, l := range p.links {
		if p.shard.Copy(id) == nil {
			l.cancel()
			delete(p.links, id)
			p.retire(l)
		}
	}
	for _, replica := range p.shard.Copies[1:] {
		if delay := ix.Delay(&replica, time.Now()); delay > 0 {
			p.retainUntil = time.Now().Add(delay)
		}
		if replica.Status != state.Unassigned && p.links[replica.ID] == nil {
			p.links[replica.ID] = startLink(p, replica)
		}
	}
	p.trimRecent()
	if p.shard.Settled() {
		// Dropping stale members lets their nodes delete their files.
		p.dropStale()
	}
	p.handOverIfLeaving()
	p.notify()
}

// retire holds acknowledgements back until the node of a removed replica knows of the removal. Until
// then that replica serves reads, which would miss the writes. A node that cannot be reached is
// given up on, as it is for a write. The caller holds mu.
func (p *primary) retire(l *link) {
	st, node := p.state, p.state.Nodes.Get(l.target.Node)
	if node == nil || !l.required || l.failureReported {
		return
	}
	p.retiring++
	go func() {
		wait, cancel := context.WithTimeout(p.ctx, inSyncGrace)
		defer cancel()
		p.copy.service.master.AcknowledgedBy(wait, st, node)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retiring--
		p.notify()
	}()
}

// notify wakes the callers of await. The caller holds mu.
func (p *primary) notify() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// await waits until done, which runs under mu, returns true.
func (p *primary) await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		finished := p.ctx.Err() == nil && done()
		changed := p.changed
		p.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-p.ctx.Done():
			return p.deposed()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *primary) submit(ctx context.Context, command state.Command) error {
	_, err := p.copy.service.master.Submit(ctx, command)
	return err
}

// dropStale asks the master to remove the stale members from the in-sync set. No write is
// acknowledged until a state without them arrives. The caller holds mu.
func (p *primary) dropStale() {
	if p.dropping || len(p.stale) == 0 {
		return
	}
	p.dropping = true
	go func(ids []string) {
		if p.submit(p.ctx, &state.DropStale{PrimaryTerm: p.term, CopyIDs: ids}) != nil {
			sleep(p.ctx, retryInterval)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.dropping = false
		p.notify()
	}(p.stale)
}

// handOverIfLeaving starts a hand-over if this node is about to stop. The caller holds mu.
func (p *primary) handOverIfLeaving() {
	if p.handingOver || !p.state.Nodes.Get(p.shard.Primary().Node).Leaving {
		return
	}
	for _, successor := range p.shard.Active()[1:] {
		if !p.state.Nodes.Get(successor.Node).Leaving {
			p.handingOver = true
			go p.finishHandOver(&state.HandOver{PrimaryTerm: p.term, CopyID: successor.ID})
			return
		}
	}
}

// handOver waits until no write is in progress, and then commits a command that ends the term. So
// no write is left with an unknown outcome, to be retried and applied twice.
func (p *primary) handOver(ctx context.Context, command state.Command) error {
	err := p.await(ctx, func() bool {
		free := !p.handingOver
		p.handingOver = true
		return free
	})
	if err == nil {
		p.finishHandOver(command)
	}
	return err
}

func (p *primary) finishHandOver(command state.Command) {
	if p.await(p.ctx, func() bool { return p.writing == 0 && p.retiring == 0 }) != nil {
		return
	}
	p.awaitsOutcome.Store(true)
	if p.submit(p.ctx, command) != nil {
		sleep(p.ctx, retryInterval)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// The term is still running here only if the chosen replica has gone.
	p.awaitsOutcome.Store(false)
	p.handingOver = false
	if p.ctx.Err() == nil {
		p.handOverIfLeaving()
	}
	p.notify()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
