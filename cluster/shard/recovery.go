package shard

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// Recovery says how a copy came, or is coming, to be started.
type Recovery struct {
	Shard                    state.ShardID
	Primary                  bool
	Type, Stage              string
	Source, Target           string // node ids; Source only for FromPeer
	Start, Stop              time.Time
	Files, Bytes, Operations Progress // those sent by a peer
	Throttled                time.Duration
}

// Progress counts the part of some work that is done.
type Progress struct{ Done, Total int64 }

// The types and stages of a Recovery, as Elasticsearch names them.
const (
	FromNothing = "EMPTY_STORE"
	FromOwnDisk = "EXISTING_STORE"
	FromPeer    = "PEER"

	StageInit     = "INIT"
	StageFiles    = "INDEX"
	StageVerify   = "VERIFY_INDEX"
	StageTranslog = "TRANSLOG"
	StageDone     = "DONE"
)

func newRecovery(id state.ShardID, sh *state.Shard, routing *state.Copy) Recovery {
	r := Recovery{Shard: id, Type: FromOwnDisk, Stage: StageInit, Target: routing.Node, Start: time.Now()}
	r.Primary = routing.Primary || routing.Replaces == sh.Primary().ID
	if routing.Empty {
		r.Type = FromNothing
	} else if !routing.Primary {
		r.Type, r.Source = FromPeer, sh.Primary().Node
	}
	return r
}

// track updates the record, until the recovery is done.
func (c *Copy) track(update func(*Recovery)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recovery.Stage != StageDone {
		update(&c.recovery)
	}
}

var recoveriesAction = transport.NewAction[[]string, []Recovery]("shard/recoveries")

// Recoveries collects the records of the copies of indices, ordered by shard,
// from those nodes that answer.
func (s *Service) Recoveries(ctx context.Context, st *state.State, indices []*state.Index) (all []Recovery) {
	uuids := make([]string, len(indices))
	for i, ix := range indices {
		uuids[i] = ix.UUID
	}
	slices.Sort(uuids)
	var mu sync.Mutex
	var calls sync.WaitGroup
	for _, node := range st.DataNodes() {
		calls.Go(func() {
			if some, err := recoveriesAction.Call(ctx, s.transport, node.ID, &uuids); err == nil {
				mu.Lock()
				defer mu.Unlock()
				all = append(all, *some...)
			}
		})
	}
	calls.Wait()
	slices.SortFunc(all, func(a, b Recovery) int {
		return cmp.Or(cmp.Compare(a.Shard.Index, b.Shard.Index), a.Shard.Number-b.Shard.Number, a.Start.Compare(b.Start))
	})
	return all
}

func (s *Service) handleRecoveries(_ context.Context, sortedUUIDs *[]string) (*[]Recovery, error) {
	var records []Recovery
	for _, c := range s.collect(func(c *Copy) bool { _, asked := slices.BinarySearch(*sortedUUIDs, c.id.UUID); return asked }) {
		c.mu.Lock()
		records = append(records, c.recovery)
		c.mu.Unlock()
	}
	return &records, nil
}
