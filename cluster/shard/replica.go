package shard

import (
	"cmp"
	"context"
	"errors"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
)

// replicaSession is the replica's end of one session.
type replicaSession struct {
	session session
	schema  engine.Schema // guarded by the copy's filesLock

	// The rest is guarded by the copy's mu.
	turn     uint64
	advanced chan struct{} // closed and replaced whenever turn grows
}

// lockForSession returns the copy that a message is for, with its filesLock held. It fails unless
// the session is the latest one and its term still runs.
//
// Replicas store no term of their own. A node acts only on states from after it last joined, which
// are at least as new as any that it saw before a restart.
func (s *Service) lockForSession(ctx context.Context, from session) (*Copy, error) {
	c, err := s.copyAt(from.To)
	if err != nil {
		return nil, err
	}
	if err := c.lockFiles(ctx); err != nil {
		return nil, err
	}
	if _, err := c.currentSession(from); err != nil {
		c.unlockFiles()
		return nil, err
	}
	return c, nil
}

func (c *Copy) currentSession(from session) (*replicaSession, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if term := c.shard().Term; from.Term != term {
		return nil, unavailable(c.id, "refused a primary of term [%d] in term [%d]", from.Term, term)
	}
	if c.session == nil || c.session.session != from {
		return nil, unavailable(c.id, "refused a message of a session that has ended")
	}
	return c.session, nil
}

func (s *Service) handleAttach(ctx context.Context, request *attachRequest) (*position, error) {
	if err := s.catchUp(ctx, request.StateVersion); err != nil {
		return nil, err
	}
	c, err := s.copyAt(request.Session.To)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	if c.session == nil || request.Session.follows(c.session.session) {
		c.session = &replicaSession{session: request.Session, advanced: make(chan struct{})}
	}
	c.mu.Unlock()
	if c, err = s.lockForSession(ctx, request.Session); err != nil {
		return nil, err
	}
	defer c.unlockFiles()
	return c.rollBackToShared(request.History)
}

// rollBackToShared discards the operations that the primary does not have. None of those was
// acknowledged, because the primary was in sync.
//
// Unusable files are only reported, and not deleted. This copy may still be listed as in sync, and
// if it were emptied before the primary had changed that, the master could promote an empty shard.
func (c *Copy) rollBackToShared(history engine.History) (*position, error) {
	if !c.isOpen {
		if err := c.openStored(); err != nil {
			if isCorrupt(err) {
				c.log.Warn("this copy is damaged, and will be rebuilt", "error", err)
			}
			return &position{Unusable: true}, nil
		}
	}
	if shared := history.LastShared(c.Engine().History()); shared < c.Engine().MaxSeqNo() {
		if c.service.config.isMarked(c.dir(), unvettedMarker) {
			// An unvetted copy is never rolled back, because the primary may be the one that lacks
			// writes.
			return &position{Unusable: true}, nil
		}
		err := c.closeEngine()
		if err == nil {
			err = c.setEngine(engine.Rollback(c.engineConfig(), shared))
		}
		if errors.Is(err, engine.ErrHistoryGone) {
			return &position{Unusable: true}, nil
		}
		if err != nil {
			return nil, c.failWith(err)
		}
	}
	if err := c.service.config.unmark(c.dir(), unvettedMarker); err != nil {
		return nil, c.failWith(err)
	}
	return c.syncedPosition()
}

func (c *Copy) syncedPosition() (*position, error) {
	if err := c.Engine().Sync(); err != nil {
		return nil, c.failWith(err)
	}
	seqNo := c.Engine().MaxSeqNo()
	return &position{Durable: seqNo, Synced: seqNo}, nil
}

func (c *Copy) failWith(err error) error {
	c.fail(err)
	return c.Error(err)
}

func (s *Service) handleOperations(ctx context.Context, request *operationsRequest) (*position, error) {
	c, err := s.copyAt(request.Session.To)
	if err != nil {
		return nil, err
	}
	// A replica cannot refuse what its primary has written, so other requests are refused in its place.
	account := memory.Account{Pool: &s.config.Memory.WriteBatches, Committed: true}
	defer account.ReleaseAll()
	_ = account.Ensure(engine.WriteCopies * len(request.Ops))
	ops, err := decodeOps(request.Ops)
	if err != nil {
		return nil, err
	}
	// Searches here must never run on a mapping older than a document's.
	_, err = s.master.Await(ctx, func(*state.State) bool {
		return c.Index().MappingVersion >= request.SchemaVersion || c.ctx.Err() != nil
	})
	if err != nil {
		return nil, err
	}
	in, err := c.awaitTurn(ctx, request)
	if err != nil {
		return nil, err
	}
	e, seqNo, err := c.applyInTurn(ctx, in, request, ops)
	if err == nil {
		err = e.WaitDurable(seqNo)
	}
	if err != nil {
		return nil, c.Error(err)
	}
	c.awaitDefinition()
	return &position{Durable: seqNo, Synced: min(seqNo, e.SyncedSeqNo())}, nil
}

func decodeOps(encoded []byte) (ops []engine.Op, err error) {
	for len(encoded) > 0 && err == nil {
		ops = append(ops, engine.Op{})
		encoded, err = engine.DecodeOp(encoded, &ops[len(ops)-1])
	}
	return ops, err
}

// awaitTurn waits until all earlier messages of the session have been applied. It needs no timeout:
// if an earlier message fails, the primary cancels the later ones.
func (c *Copy) awaitTurn(ctx context.Context, request *operationsRequest) (*replicaSession, error) {
	in, err := c.currentSession(request.Session)
	if err != nil {
		return nil, err
	}
	for {
		c.mu.Lock()
		turn, advanced := in.turn, in.advanced
		c.mu.Unlock()
		if turn >= request.Turn {
			return in, nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Copy) applyInTurn(
	ctx context.Context, in *replicaSession, request *operationsRequest, ops []engine.Op,
) (*engine.Engine, int64, error) {
	if _, err := c.service.lockForSession(ctx, request.Session); err != nil {
		return nil, 0, err
	}
	defer c.unlockFiles()
	if !c.isOpen {
		return nil, 0, engine.ErrClosed
	}
	if request.Schema != nil {
		// The bytes are copied, so that a small schema does not keep a large message in memory.
		in.schema = engine.Schema{Version: request.SchemaVersion, Data: append([]byte(nil), request.Schema...)}
	}
	e := c.Engine()
	if len(ops) > 0 {
		c.service.awaitDiskFlush()
		if err := e.Apply(in.schema, ops); err != nil {
			return nil, 0, err
		}
	}
	seqNo := e.MaxSeqNo()
	e.SetCheckpoint(min(request.Checkpoint, seqNo))

	c.track(StageTranslog, func(r *Recovery) {
		r.Operations.Done += int64(len(ops))
		r.Operations.Total = r.Operations.Done + max(0, request.PrimarySeqNo-seqNo)
		r.OperationsAtStart = cmp.Or(r.OperationsAtStart, r.Operations.Total)
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	in.turn++
	close(in.advanced)
	in.advanced = make(chan struct{})
	return e, seqNo, nil
}
