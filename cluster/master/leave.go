package master

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

const (
	// stepTimeout bounds each wait for the master. There may be no master if the whole cluster is
	// stopping.
	stepTimeout = 3 * time.Second
	// handOverTimeout allows for a replica that is still catching up.
	handOverTimeout = 15 * time.Second
	// quietTime is how long the node must have been idle before it stops. It lets a search fetch
	// the hits that it has just found here.
	quietTime = 200 * time.Millisecond
)

// HandOver announces that this node is leaving. Its primaries then hand over to replicas, and if it
// is the master it transfers the leadership. The node stays a member, so it can still serve
// requests.
//
// Each step has a timeout, because the cluster also survives a node that simply disappears. A
// second call does nothing.
func (s *Service) HandOver(ctx context.Context) {
	if s.leaving.Swap(true) {
		return
	}
	if st := s.State(); st.Master == "" || st.Nodes.Len() == 1 {
		return
	}
	if runWithin(ctx, stepTimeout, s.announceLeaving) != nil {
		return
	}
	if runWithin(ctx, handOverTimeout, s.awaitHandOver) != nil {
		s.log.Warn("leaving before all work is handed over")
	}
}

// Leave hands over, and takes this node out of the cluster without failing a request
// to any other. The node learns of no later state, so its own requests must have ended.
func (s *Service) Leave(ctx context.Context) {
	s.HandOver(ctx)
	if self := s.State().Nodes.Get(s.self.ID); self != nil && self.Leaving {
		_ = runWithin(ctx, stepTimeout, s.depart)
	}
}

func runWithin(ctx context.Context, timeout time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return step(ctx)
}

func (s *Service) announceLeaving(ctx context.Context) error {
	_, err := s.Submit(ctx, &state.AnnounceLeaving{Node: s.self})
	return err
}

func (s *Service) awaitHandOver(ctx context.Context) error {
	_, err := s.Await(ctx, func(st *state.State) bool {
		if st.Master == s.self.ID && slices.ContainsFunc(slices.Collect(st.Nodes.All()), canLead) {
			return false
		}
		canTakeOver := func(c state.Copy) bool { return c.Node != "" && !st.Nodes.Get(c.Node).Leaving }
		for _, sh := range st.Shards() {
			if sh.Primary().Node == s.self.ID && slices.ContainsFunc(sh.Copies[1:], canTakeOver) {
				return false
			}
		}
		return true
	})
	return err
}

// depart commits this node's removal, and keeps answering until the other nodes have applied it.
// The node cannot wait to apply the removal itself, because it no longer receives the log.
func (s *Service) depart(ctx context.Context) error {
	r, err := s.send(ctx, &state.Leave{Node: s.self, At: time.Now()})
	if err != nil {
		return err
	}
	for node := range s.State().Nodes.All() {
		if node.ID != s.self.ID {
			_, _ = awaitAction.Call(ctx, s.transport, node.ID, r)
		}
	}
	s.transport.AwaitQuiet(ctx, quietTime)
	return nil
}
