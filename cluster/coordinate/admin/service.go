// Package admin serves the requests about indices and the cluster rather than
// documents: changes that go through the master, views of the cluster state, and
// calls to every copy of a shard.
package admin

import (
	"context"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// Service coordinates administrative requests, and answers for this node.
type Service struct{ node *cluster.Node }

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node) *Service {
	s := &Service{node: node}
	copiesAction.Handle(node.Transport, s.serveCopies)
	measureAction.Handle(node.Transport, s.serveMeasure)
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
	indices, err := selector.Resolve(ctx, current)
	return current, indices, err
}

// submit commits a command, unless trying it on this node's state shows that it
// would be refused: such a one need not enter every node's log.
func (s *Service) submit(ctx context.Context, command state.Command) (*state.State, error) {
	current, err := s.node.Master.Sync(ctx)
	if err == nil {
		err = coordinate.GoError(coordinate.ClusterBlocked(accessOf(command), s.node.Master.Settings()))
	}
	if err == nil {
		err = authorizeLinks(ctx, current, command)
	}
	if err != nil {
		return nil, err
	}
	next, err := current.Apply(current.Version+1, command)
	if err != nil {
		return nil, err
	}
	if err := authorizeOutcome(ctx, command, current, next); err != nil {
		return nil, err
	}
	return s.node.Master.Submit(ctx, command)
}

// accessOf returns what a block on the cluster would have to bar, to refuse a command.
func accessOf(command state.Command) coordinate.Access {
	switch c := command.(type) {
	case *state.DeleteIndices, *state.DeleteStreams, *state.Expire:
		return coordinate.Delete
	case *state.UpdateClusterSettings:
		if onlyBlocks(c.Persistent) && onlyBlocks(c.Transient) {
			return 0
		}
	}
	return coordinate.Manage
}

// onlyBlocks reports whether changes are about nothing but blocks, or reset all settings.
func onlyBlocks(changes settings.Values) bool {
	return len(changes.Filter(func(name string) bool { return name != "*" && !strings.Contains(name, ".blocks.") })) == 0
}

// Change commits a command, and waits for the other nodes to apply it.
func (s *Service) Change(ctx context.Context, command state.Command, t Timeouts) (Acknowledged, error) {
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

// changeIndices is Change for a command about the selected indices, which must allow the access.
func (s *Service) changeIndices(ctx context.Context, selector *coordinate.Selector, access coordinate.Access, t Timeouts,
	command func(indices []*state.Index, ids []state.IndexID) (state.Command, error),
) (Acknowledged, error) {
	current, err := s.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	indices, err := selector.Resolve(ctx, current)
	if err != nil || len(indices) == 0 {
		return Acknowledged{true}, err
	} else if err := coordinate.Blocked(access, indices...); err != nil {
		return Acknowledged{}, err
	}
	ids := make([]state.IndexID, len(indices))
	for i, index := range indices {
		ids[i] = index.ID()
	}
	c, err := command(indices, ids)
	if err != nil {
		return Acknowledged{}, err
	}
	return s.Change(ctx, c, t)
}
