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
	// inSyncGrace is how long writes wait for a replica that the master still
	// believes in. If its node is dead, the master says so first, and the copy
	// then gets its delay to return.
	inSyncGrace = 3 * time.Second
	// recoveryGrace can be longer, as nothing waits for a recovering copy.
	recoveryGrace = time.Minute
)

// link keeps one replica equal to the primary.
type link struct {
	primary *primary
	target  state.Copy // as it was when the link began
	address address
	ctx     context.Context // ends with the term or the replica's assignment
	cancel  context.CancelFunc
	wakeUp  chan struct{}

	// The rest is guarded by the primary's mu.
	required                                   bool // writes wait for it
	failureReported                            bool // the master has been asked to fail it
	syncDue                                    bool // a message should go, even an empty one
	sent, acknowledged, synced, sentCheckpoint int64
	failingSince                               time.Time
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
			p.copy.fail(err) // the damage is on this side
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

func (l *link) shouldFailReplica(err error) bool {
	p := l.primary
	p.mu.Lock()
	defer p.mu.Unlock()
	// Without a master nobody has had the chance to notice a dead node.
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

// runSession returns the error that ended it.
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

// attach returns the sequence number up to which the replica equals the primary.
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

// finishRecovery starts the replica once it has caught up.
func (s *primarySession) finishRecovery() error {
	p := s.primary
	// Writes are about to wait for this replica, so first let it close the gap. If
	// it cannot, they will have to slow down.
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
	// Every later write waits for it. Once it has the earlier ones, it is in sync.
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
