package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// Committer submits changes to the master, after checking blocks and privileges, and
// waits for the nodes to apply them. Every other service makes its changes through it.
type Committer struct {
	master *master.Service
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
func (s *Committer) State(ctx context.Context, local bool, masterTimeout time.Duration) (*state.State, error) {
	if local {
		return coordinate.CurrentState(ctx, s.master)
	}
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	return s.master.Sync(ctx)
}

func resolveIndices(ctx context.Context, m *master.Service, selector *coordinate.Selector) (*state.State, []*state.Index, error) {
	current, err := coordinate.CurrentState(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	indices, err := selector.Resolve(ctx, current)
	return current, indices, err
}

// submit checks blocks and privileges, and commits a command. It first tries the command on this
// node's state, so that one that would be refused is not sent to the master.
func (s *Committer) submit(ctx context.Context, command state.Command) (*state.State, error) {
	current, err := s.master.Sync(ctx)
	if err == nil {
		err = coordinate.GoError(coordinate.ClusterBlocked(accessOf(command), s.master.Settings()))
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
	return s.master.Submit(ctx, command)
}

// accessOf returns the kind of access that a command needs, which a block on the cluster may
// forbid.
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

// onlyBlocks reports whether changes only set or reset blocks, or reset all settings.
func onlyBlocks(changes settings.Values) bool {
	return len(changes.Filter(func(name string) bool { return name != "*" && !strings.Contains(name, ".blocks.") })) == 0
}

// Change commits a command, and waits for the other nodes to apply it.
func (s *Committer) Change(ctx context.Context, command state.Command, t Timeouts) (Acknowledged, error) {
	submitCtx, cancel := context.WithTimeout(ctx, t.Master)
	defer cancel()
	committed, err := s.submit(submitCtx, command)
	if err != nil {
		return Acknowledged{}, err
	}
	ackCtx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	return Acknowledged{s.master.Acknowledged(ackCtx, committed)}, nil
}

// changeIndices builds a command for the selected indices and commits it. It fails if a block on
// one of them forbids the access.
func (s *Committer) changeIndices(ctx context.Context, selector *coordinate.Selector, access coordinate.Access, t Timeouts,
	command func(indices []*state.Index, ids []state.IndexID) (state.Command, error),
) (Acknowledged, error) {
	current, err := s.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	indices, err := selector.Resolve(ctx, current)
	if err != nil || len(indices) == 0 {
		return Acknowledged{true}, err
	}
	if err := coordinate.Blocked(access, indices...); err != nil {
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

// create commits a command that creates index, possibly along with other changes, and waits for the
// index's copies to start.
func (s *Committer) create(
	ctx context.Context, command state.Command, index *state.CreateIndex, activeShards *int, t Timeouts,
) (r Started, err error) {
	wanted := *cmp.Or(activeShards, new(settings.WaitForActiveShards.Get(index.Settings)))
	if copies := settings.NumberOfReplicas.Get(index.Settings) + 1; wanted > copies {
		return r, compat.IllegalArgument("invalid wait_for_active_shards[%d]: cannot be greater than number of shard copies [%d]",
			wanted, copies)
	}
	if r.Acknowledged, err = s.Change(ctx, command, t); err == nil {
		r.ShardsAcknowledged = s.awaitCopies(ctx, []state.IndexID{index.ID()}, &wanted, t)
	}
	return r, err
}

// awaitCopies waits until each shard has activeShards copies (nil for its index's setting), and
// reports whether that happened in time.
func (s *Committer) awaitCopies(ctx context.Context, ids []state.IndexID, activeShards *int, t Timeouts) bool {
	ctx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	started, err := s.master.Await(ctx, func(st *state.State) bool {
		return !slices.ContainsFunc(ids, func(id state.IndexID) bool {
			index := st.Index(id)
			return index != nil && !hasActive(index, *cmp.Or(activeShards, new(settings.WaitForActiveShards.Get(index.Settings))))
		})
	})
	// The client's next request may go to another node, which must know of the copies too.
	return err == nil && s.master.Acknowledged(ctx, started)
}

// changeStreams builds a command for the selected data streams and commits it. It fails if a block
// on one of their indices forbids the access.
func (s *Committer) changeStreams(ctx context.Context, selector *coordinate.Selector, access coordinate.Access, t Timeouts,
	command func(*state.State, []state.IndexID) (state.Command, error),
) (Acknowledged, error) {
	if len(selector.Names) == 0 {
		// An empty selector would match all data streams.
		return Acknowledged{}, compat.ValidationFailed("no data stream(s) specified")
	}
	current, err := s.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	streams, err := StreamsOf(ctx, current, selector)
	var ids []state.IndexID
	for _, stream := range streams {
		ids = append(ids, stream.ID())
		err = cmp.Or(err, coordinate.GoError(coordinate.Blocked(access, current.Backing(stream)...)))
	}
	c, invalid := command(current, ids)
	if err = cmp.Or(err, invalid); err != nil {
		return Acknowledged{}, err
	}
	return s.Change(ctx, c, t)
}
