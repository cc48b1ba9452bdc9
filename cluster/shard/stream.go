package shard

import (
	"context"
	"math"
	"time"

	"github.com/taut-search/taut/engine"
)

// maxInFlight is how many messages a replica may be working on. Three let it apply one while it
// syncs another and receives a third. Further batches wait, and are joined into one message.
const maxInFlight = 3

// primarySession is the primary's end of one session.
//
// Only the link's goroutine uses turn and schemaVersion. Each message in flight has its own
// goroutine and holds one token in slots. The first error ends the session, which cancels the other
// messages.
type primarySession struct {
	*link
	session session
	ctx     context.Context // its cause is why the session ended
	end     context.CancelCauseFunc
	slots   chan struct{}

	turn          uint64
	schemaVersion int64 // the one that the replica holds
}

// sendOperations sends all that follows a sequence number, until the session ends.
func (s *primarySession) sendOperations(sent int64) error {
	for {
		if err := s.takeSlot(); err != nil {
			return err
		}
		b, err := s.awaitBatch(sent)
		if err != nil {
			return err
		}
		if b.first == sent+1 {
			s.send(b)
			sent = b.last
			continue
		}
		<-s.slots
		if err := s.primary.engine.ReadOps(sent+1, b.first-1, s.sendFromTranslog); err != nil {
			return err
		}
		sent = b.first - 1
	}
}

func (s *primarySession) takeSlot() error {
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

// awaitBatch waits for the next batch in memory after sent. That may be an empty batch at the end
// of the history. Operations between sent and the batch must be read from the translog.
func (s *primarySession) awaitBatch(sent int64) (opBatch, error) {
	for p := s.primary; ; {
		p.mu.Lock()
		b, found := p.recent.after(sent)
		if !found && (sent < p.last || s.syncDue) {
			end := max(sent, p.last)
			b = opBatch{first: end + 1, last: end}
			found = true
		}
		p.mu.Unlock()
		if found {
			return b, nil
		}
		select {
		case <-s.wakeUp:
		case <-s.ctx.Done():
			return opBatch{}, context.Cause(s.ctx)
		}
	}
}

func (s *primarySession) sendFromTranslog(schema engine.Schema, ops []engine.Op) error {
	if len(ops) == 0 {
		return nil
	}
	b := opBatch{schema: schema, first: ops[0].SeqNo, last: ops[len(ops)-1].SeqNo}
	for i := range ops {
		b.ops = engine.AppendOp(b.ops, &ops[i])
	}
	err := s.takeSlot()
	if err == nil {
		s.send(b)
	}
	return err
}

// send starts a message in a slot that the caller has taken.
func (s *primarySession) send(b opBatch) {
	p := s.primary
	request := &operationsRequest{Session: s.session, Turn: s.turn, SchemaVersion: b.schema.Version, Ops: b.ops}
	s.turn++
	if len(b.ops) > 0 && b.schema.Version != s.schemaVersion {
		request.Schema = append([]byte(nil), b.schema.Data...)
		s.schemaVersion = b.schema.Version
	}

	p.mu.Lock()
	request.Checkpoint, request.PrimarySeqNo = p.checkpoint, p.last
	s.sent = b.last
	s.sentCheckpoint = p.checkpoint
	s.syncDue = false
	p.trimRecent()
	p.mu.Unlock()

	go func() {
		defer func() { <-s.slots }()
		ctx, cancel := context.WithTimeout(s.ctx, replicationTimeout)
		defer cancel()
		at, err := operationsAction.Call(ctx, p.copy.service.transport, s.target.Node, request)
		if err != nil {
			s.end(err)
			return
		}
		s.record(at)
	}()
}

// record notes a replica's answer. The replica applies messages in order, so the answer also
// confirms every earlier one.
func (s *primarySession) record(at *position) {
	p := s.primary
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.ctx.Err() != nil {
		// The session has ended, and a later one may already have reset the positions.
		return
	}
	s.acknowledged = max(s.acknowledged, at.Durable)
	s.synced = max(s.synced, at.Synced)
	s.failingSince = time.Time{}
	if s.sentCheckpoint < p.last {
		p.scheduleCheckpointSync()
	}
	p.notify()
}

// trimRecent drops the cached batches that every link has sent. If a link lags, it drops more to
// keep the cache bounded. Batches that a required link has yet to send belong to writes in
// progress, so they exceed the indexing pressure limit only if their clients have given up. The
// caller holds mu.
func (p *primary) trimRecent() {
	byAll := int64(math.MaxInt64)
	byRequired := int64(math.MaxInt64)
	for _, l := range p.links {
		byAll = min(byAll, l.sent)
		if l.required {
			byRequired = min(byRequired, l.sent)
		}
	}
	p.recent.trim(byAll)
	p.recent.shrink(recoveryCacheSize, byRequired)
	p.recent.shrink(recoveryCacheSize+int(p.copy.service.config.Memory.Primaries.Limit()), math.MaxInt64)
}
