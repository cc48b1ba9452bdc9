package coordinate

import (
	"context"
	"slices"

	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
)

// Call is a request to one copy, with its answer. A pointer to any struct that embeds a Target is one.
type Call interface{ target() *Target }

func (t *Target) target() *Target { return t }

// Broadcast asks every active copy of some indices, and follows those that move meanwhile.
type Broadcast[C Call] struct {
	Master *master.Service
	// NewCall returns the call to an active copy.
	NewCall func(t Target, sh *state.Shard, active *state.Copy) C
	// Ask makes some calls, and sets each one's Err.
	Ask func(stateVersion uint64, calls []C)
}

// Run returns one call for each copy, by shard and with each shard's primary first. If a copy has
// left, all of its shard's copies are asked again, as their roles may have changed too.
func (b *Broadcast[C]) Run(ctx context.Context, current *state.State, indices []*state.Index) []C {
	var byShard [][]C
	for _, index := range indices {
		for number, sh := range index.Shards {
			byShard = append(byShard, b.callsOn(index.ShardID(number), sh))
		}
	}
	for pending := slices.Concat(byShard...); len(pending) > 0; {
		b.Ask(current.Version, pending)
		if !slices.ContainsFunc(pending, func(c C) bool { return shard.IsRetryable(c.target().Err) }) {
			break
		}
		wait, cancel := context.WithTimeout(ctx, startTimeout)
		current, _ = b.Master.Sync(wait) // without an answer, the present state must do
		cancel()
		pending = nil
		for i, calls := range byShard {
			if !slices.ContainsFunc(calls, func(c C) bool { return c.target().hasLeft(current) }) {
				continue
			}
			id := calls[0].target().ID
			byShard[i] = b.callsOn(id, current.Shard(id))
			pending = append(pending, byShard[i]...)
		}
	}
	return slices.Concat(byShard...)
}

func (b *Broadcast[C]) callsOn(id state.ShardID, sh *state.Shard) (calls []C) {
	for _, active := range sh.Active() {
		calls = append(calls, b.NewCall(Target{ID: id, Node: active.Node, copyID: active.ID}, sh, &active))
	}
	return calls
}

// hasLeft reports whether a call failed because its copy has gone, while the shard has others.
func (t *Target) hasLeft(current *state.State) bool {
	sh := current.Shard(t.ID)
	return shard.IsRetryable(t.Err) && sh != nil && sh.HasActive(1) && sh.Copy(t.copyID) == nil
}
