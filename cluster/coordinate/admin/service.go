// Package admin serves the requests about indices and the cluster rather than
// documents: changes that go through the master, views of the cluster state, and
// calls to every copy of a shard.
package admin

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/state"
)

// Service coordinates administrative requests, and answers for this node.
type Service struct {
	node    *cluster.Node
	started time.Time
	cpu     host.CPUMeter
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node) *Service {
	s := &Service{node: node, started: time.Now()}
	copiesAction.Handle(node.Transport, s.serveCopies)
	usageAction.Handle(node.Transport, s.serveUsage)
	return s
}

// Timeouts bound a change of the cluster state.
type Timeouts struct {
	Master time.Duration // for the master to commit it
	Ack    time.Duration // for every node to apply it
}

// Acknowledged is the response to a change: it is committed, and this says
// whether every node had applied it in time.
type Acknowledged struct {
	Acknowledged bool `json:"acknowledged"`
}

// State returns the cluster state as the master knows it, or, if local, as this
// node does.
func (s *Service) State(ctx context.Context, local bool, masterTimeout time.Duration) (*state.State, error) {
	if local {
		return coordinate.CurrentState(ctx, s.node.Master)
	}
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	return s.node.Master.Sync(ctx)
}

func (s *Service) resolve(ctx context.Context, selector *coordinate.Selector) (*state.State, []*state.Index, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, nil, err
	}
	indices, err := selector.Resolve(current)
	return current, indices, err
}

// submit commits a command, unless trying it on this node's state shows that it
// would be refused: such a one need not enter every node's log.
func (s *Service) submit(ctx context.Context, command state.Command) (*state.State, error) {
	current, err := s.node.Master.Sync(ctx)
	if err == nil {
		_, err = current.Apply(current.Version+1, command)
	}
	if err != nil {
		return nil, err
	}
	return s.node.Master.Submit(ctx, command)
}

// change commits a command, and waits for the other nodes to apply it.
func (s *Service) change(ctx context.Context, command state.Command, t Timeouts) (Acknowledged, error) {
	submitCtx, cancel := context.WithTimeout(ctx, t.Master)
	defer cancel()
	committed, err := s.submit(submitCtx, command)
	if err != nil {
		return Acknowledged{}, err
	}
	ackCtx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	return Acknowledged{s.node.Master.Acknowledged(ackCtx, committed)}, nil
}

// changeIndices is change for a command about the selected indices.
func (s *Service) changeIndices(ctx context.Context, selector *coordinate.Selector, t Timeouts,
	command func(indices []*state.Index, ids []state.IndexID) (state.Command, error),
) (Acknowledged, error) {
	current, err := s.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	indices, err := selector.Resolve(current)
	if err != nil || len(indices) == 0 {
		return Acknowledged{true}, err
	}
	ids := make([]state.IndexID, len(indices))
	for i, index := range indices {
		ids[i] = index.ID()
	}
	c, err := command(indices, ids)
	if err != nil {
		return Acknowledged{}, err
	}
	return s.change(ctx, c, t)
}
