package shard

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

const (
	retryInterval = 50 * time.Millisecond
	// inSyncGrace is how long writes wait for an unreachable in-sync replica before the primary
	// fails it. If its node is dead, the master notices first, and the replica then gets the usual
	// delay to return.
	inSyncGrace = 3 * time.Second
	// recoveryGrace is the same for a recovering replica. It can be longer, because no write waits
	// for that.
	recoveryGrace = time.Minute
)

// link replicates the primary's operations to one replica.
//
// Its goroutine runs one session after another, until the term or the replica's assignment ends.
// The primary's mu guards its progress, which is in sequence numbers: sent has gone out,
// acknowledged is as durable on the replica as the index's settings ask, and synced is on the
// replica's disk.
type link struct {
	primary *primary
	target  state.Copy // as it was when the link began
	address address
	ctx     context.Context // ends with the term or the replica's assignment
	cancel  context.CancelFunc
	wakeUp  chan struct{}

	// The rest is guarded by the primary's mu.
	required                   bool // writes wait for it
	failureReported            bool // the master has been asked to fail the replica
	syncDue                    bool // a message must be sent, even without operations
	sent, acknowledged, synced int64
	sentCheckpoint             int64
	failingSince               time.Time
}

func startLink(p *primary, target state.Copy) *link {
	l := &link{
		primary: p, target: target, address: address{p.copy.id, target.ID}, wakeUp: make(chan struct{}, 1),
		required: target.Status == state.Started, sent: -1, acknowledged: -1, synced: -1, sentCheckpoint: -1,
	}
	l.ctx, l.cancel = context.WithCancel(p.ctx)
	go l.run()
	return l
}

func (l *link) wake() {
	select {
	case l.wakeUp <- struct{}{}:
	default:
	}
}

func (l *link) run() {
	p := l.primary
	if p.awaitReady(l.ctx) != nil {
		return
	}
	for {
		err := l.runSession()
		if isCorrupt(err) {
			// The primary's own files are damaged.
			p.copy.fail(err)
		}
		if l.ctx.Err() != nil {
			return
		}
		if l.shouldFailReplica(err) {
			p.copy.log.Warn("giving up on a replica", "node", l.target.Node, "error", err)
			_ = p.submit(l.ctx, &state.FailCopy{PrimaryTerm: p.term, CopyID: l.target.ID, Details: err.Error(), At: time.Now()})
		}
		sleep(l.ctx, retryInterval)
	}
}

var errHistoryGone = errors.New("the replica is too far behind to catch up from the translog")

// shouldFailReplica reports whether the primary should give up on the replica after a session ended
// with err.
func (l *link) shouldFailReplica(err error) bool {
	p := l.primary
	p.mu.Lock()
	defer p.mu.Unlock()
	// The grace period does not run while there is no master, because nobody could notice a dead
	// node then.
	if l.failingSince.IsZero() || p.copy.service.master.State().Master == "" {
		l.failingSince = time.Now()
	}
	grace := inSyncGrace
	if !l.required && transport.IsUnreachable(err) {
		grace = recoveryGrace
	}
	l.failureReported = time.Since(l.failingSince) > grace || errors.Is(err, errHistoryGone) || errors.Is(err, context.DeadlineExceeded)
	return l.failureReported
}

// runSession attaches to the replica and sends it operations. It returns the error that ended the
// session.
func (l *link) runSession() error {
	p := l.primary
	p.mu.Lock()
	p.sessions++
	s := &primarySession{link: l, session: session{l.address, p.term.Term, p.sessions}, slots: make(chan struct{}, maxInFlight)}
	version := p.state.Version
	routing := p.shard.Copy(l.target.ID)
	p.mu.Unlock()

	s.ctx, s.end = context.WithCancelCause(l.ctx)
	var recovery sync.WaitGroup
	defer recovery.Wait()
	defer s.end(nil)

	from, err := s.attach(version)
	if err != nil {
		return err
	}
	if routing != nil && routing.Status == state.Initializing {
		recovery.Go(func() {
			if err := s.finishRecovery(); err != nil {
				s.end(err)
			}
		})
	}
	s.end(s.sendOperations(from))
	return context.Cause(s.ctx)
}

// attach starts the session, and copies files if the replica cannot catch up from the translog. It
// returns the sequence number up to which the replica equals the primary.
func (s *primarySession) attach(stateVersion uint64) (int64, error) {
	p := s.primary
	pin := p.engine.Pin()
	defer pin.Release()
	at, err := attachAction.Call(s.ctx, p.copy.service.transport, s.target.Node,
		&attachRequest{s.session, stateVersion, p.engine.History()})
	if err == nil && (at.Unusable || at.Durable < pin.SeqNo) {
		at, err = s.sendFiles(pin)
	}
	if err != nil {
		return 0, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.sent = at.Durable
	s.acknowledged = at.Durable
	s.synced = at.Synced
	s.sentCheckpoint = -1
	if at.Durable == p.last {
		s.failingSince = time.Time{}
	}
	p.scheduleCheckpointSync()
	p.notify()
	return at.Durable, nil
}

// finishRecovery waits until the replica has caught up, and then asks the master to start it.
func (s *primarySession) finishRecovery() error {
	p := s.primary
	// Writes are about to wait for this replica, so it first gets a few rounds to come close. If it
	// cannot, the writes will slow down until it does.
	const rounds, smallGap = 5, 1000
	for range rounds {
		target, err := s.awaitCaughtUp()
		if err != nil {
			return err
		}
		if p.engine.MaxSeqNo()-target < smallGap {
			break
		}
	}
	p.mu.Lock()
	s.required = true
	p.mu.Unlock()
	// Every later write now waits for the replica. Once it has the earlier ones, it is in sync.
	if _, err := s.awaitCaughtUp(); err != nil {
		return err
	}
	if _, err := refreshAction.Call(s.ctx, p.copy.service.transport, s.target.Node,
		&refreshRequest{To: s.address, Policy: RefreshNow, Sync: true}); err != nil {
		return err
	}
	start := &state.StartCopy{PrimaryTerm: p.term, CopyID: s.target.ID}
	if s.target.Replaces == p.copy.allocationID {
		return p.handOver(s.ctx, start)
	}
	return p.submit(s.ctx, start)
}

func (s *primarySession) awaitCaughtUp() (int64, error) {
	target := s.primary.engine.MaxSeqNo()
	return target, s.primary.await(s.ctx, func() bool { return s.acknowledged >= target })
}
