package consensus

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
)

// maxBatch is the most entries that Raft stores with one sync.
const maxBatch = 64

// Result is the outcome of committing a command.
type Result struct {
	Version uint64 // the version of the state after the command
	Refusal error
}

// proposal is a command that waits in the queue of commitLoop. That goroutine owns it until it
// closes done, after which the proposer may read result and err.
type proposal struct {
	entry  state.Entry
	result Result
	err    error
	done   chan struct{}
}

// Commit tries a command and, unless it is refused, appends it to the log with its outcome. It
// returns once this node has applied it.
func (l *Log) Commit(ctx context.Context, entry state.Entry) (Result, error) {
	p := &proposal{entry: entry, done: make(chan struct{})}
	select {
	case l.proposals <- p:
	case <-l.ctx.Done():
		return Result{}, ErrNotLeader
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	select {
	case <-p.done:
		return p.result, p.err
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

// commitLoop commits one batch at a time, because each must be tried on the state that the previous
// one produced.
func (l *Log) commitLoop() {
	for {
		var batch []*proposal
		select {
		case p := <-l.proposals:
			batch = l.gather(p)
		case <-l.ctx.Done():
			return
		}
		err := l.commit(batch)
		for _, p := range batch {
			p.result.Version = l.State().Version
			if err != nil {
				p.result = Result{}
				p.err = err
			}
			close(p.done)
		}
	}
}

// gather adds the proposals that are already waiting.
func (l *Log) gather(first *proposal) []*proposal {
	batch := []*proposal{first}
	for len(batch) < maxBatch {
		select {
		case p := <-l.proposals:
			batch = append(batch, p)
		default:
			return batch
		}
	}
	return batch
}

// commit tries and appends a batch. An error fails all of its commands, even the refused ones,
// because a refusal may depend on an earlier command of the batch.
func (l *Log) commit(batch []*proposal) error {
	var accepted [][]byte
	current := l.State()
	for _, p := range batch {
		next, outcome, refusal := current.Decide(p.entry.Command)
		if refusal != nil {
			p.result.Refusal = refusal
			continue
		}
		p.entry.Outcome = &outcome
		encoded, err := p.entry.Encode()
		if err != nil {
			return err
		}
		accepted = append(accepted, encoded)
		current = next
	}
	if len(accepted) == 0 {
		// A refusal counts only if this node still leads, as its state may otherwise be out of
		// date.
		return l.VerifyLeader(l.ctx)
	}
	err := l.await(l.ctx, func() raft.Future {
		var futures appliedEntries
		for _, encoded := range accepted {
			futures = append(futures, l.raft.Apply(encoded, 0))
		}
		return futures
	})
	if err == nil {
		l.announceCommit()
	}
	return err
}

// appliedEntries is the Future of a batch.
type appliedEntries []raft.ApplyFuture

func (futures appliedEntries) Error() (failures error) {
	for _, future := range futures {
		if err := future.Error(); err != nil {
			failures = errors.Join(failures, err)
		} else if err, failed := future.Response().(error); failed {
			failures = errors.Join(failures, fmt.Errorf("entry %d: %w", future.Index(), err))
		}
	}
	return failures
}

// announceCommit appends a barrier, so that the followers learn of a commit now. Otherwise they
// learn of it only with the next entry, or from a timer that is costly to make short.
func (l *Log) announceCommit() {
	if servers := l.Servers(); len(servers.Voters)+len(servers.Others) > 1 && !l.announcePending.Swap(true) {
		go func() {
			l.announcePending.Store(false)
			l.raft.Barrier(0)
		}()
	}
}

// CatchUp returns once this node, as leader, has applied all that earlier leaders committed.
func (l *Log) CatchUp(ctx context.Context) error {
	return l.await(ctx, func() raft.Future { return l.raft.Barrier(0) })
}

// VerifyLeader checks with a majority that this node still leads.
func (l *Log) VerifyLeader(ctx context.Context) error { return l.await(ctx, l.raft.VerifyLeader) }
