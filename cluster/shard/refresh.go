package shard

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// RefreshPolicy says when a write must be searchable.
type RefreshPolicy uint8

// The values of the refresh parameter.
const (
	NoRefresh   RefreshPolicy = iota
	RefreshNow                // true
	RefreshWait               // wait_for
)

var refreshAction = transport.NewAction[refreshRequest, transport.None]("shard/refresh")

type refreshRequest struct {
	To     address
	Policy RefreshPolicy
	SeqNo  int64
	Sync   bool // also sync the translog, whatever the index's durability
}

// Refresh makes every acknowledged write searchable on every copy. It runs on the
// primary, which alone knows of a copy that is about to start.
func (c *Copy) Refresh(ctx context.Context) (Counts, error) {
	p := c.primary.Load()
	if p == nil {
		return Counts{}, unavailable(c.id, "the copy is not the primary")
	}
	var r replicationResult
	if err := p.await(ctx, func() bool { r = p.resultAt(p.last); return true }); err != nil {
		return Counts{}, err
	}
	err := p.refreshCopies(ctx, &r, RefreshNow)
	return r.counts, err
}

// refreshCopies refreshes the copies that a write has reached. It continues after the term has
// ended, because the write is already durable and must not be retried because of a hand-over.
func (p *primary) refreshCopies(ctx context.Context, r *replicationResult, policy RefreshPolicy) error {
	var calls sync.WaitGroup
	errs := make([]error, len(r.replicas))
	for i, l := range r.replicas {
		calls.Go(func() { errs[i] = l.refresh(ctx, policy, r.seqNo) })
	}
	own := p.copy.refresh(ctx, policy, r.seqNo)
	calls.Wait()
	for _, err := range append(errs, own) {
		if err != nil && !errors.Is(err, errGone) && r.counts.Successful > 0 {
			r.counts.Successful--
			r.counts.Failed++
		}
	}
	return ctx.Err()
}

// errGone marks a failed refresh that does not count, because the copy will serve no more searches.
var errGone = errors.New("the copy is no longer assigned")

func (c *Copy) refresh(ctx context.Context, policy RefreshPolicy, seqNo int64) (err error) {
	if policy == RefreshWait {
		err = c.Engine().WaitVisible(ctx, seqNo)
	} else {
		err = c.Engine().Refresh()
	}
	if err != nil && c.ctx.Err() != nil {
		return errGone
	}
	return c.Error(err)
}

func (l *link) refresh(ctx context.Context, policy RefreshPolicy, seqNo int64) error {
	s := l.primary.copy.service
	isGone := func(st *state.State) bool {
		sh := st.Shard(l.address.Shard)
		return sh == nil || sh.Copy(l.target.ID) == nil
	}
	for giveUp := (time.Time{}); ; {
		_, err := refreshAction.Call(ctx, s.transport, l.target.Node, &refreshRequest{To: l.address, Policy: policy, SeqNo: seqNo})
		if err == nil || ctx.Err() != nil {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(inSyncGrace)
		}
		sleep(ctx, retryInterval)
		if isGone(s.master.State()) {
			return errGone
		}
		if time.Now().After(giveUp) {
			return err
		}
	}
}

func (s *Service) handleRefresh(ctx context.Context, request *refreshRequest) (*transport.None, error) {
	c, err := s.copyAt(request.To)
	if err != nil {
		return nil, err
	}
	if c.Engine() == nil {
		return nil, unavailable(c.id, "the copy has not opened")
	}
	if request.Sync {
		if err := c.Engine().Sync(); err != nil {
			return nil, c.Error(err)
		}
	}
	return nil, c.refresh(ctx, request.Policy, request.SeqNo)
}
