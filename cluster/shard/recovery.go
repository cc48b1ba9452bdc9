package shard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// Recovery describes how a copy was started, or is being started.
type Recovery struct {
	Shard          state.ShardID
	Primary        bool
	Type, Stage    string
	Source, Target string        // node ids; Source only for FromPeer
	Origin         *state.Origin // set if the copy recovers from its index's origin
	Start, Stop    time.Time
	Spent          map[string]time.Duration // by stage

	// The rest is about what a peer sent.
	Files             []File
	Throttled         time.Duration
	Operations        Progress
	OperationsAtStart int64

	entered time.Time // when the current stage began
}

// File is a file that is being copied.
type File struct {
	Name  string
	Bytes Progress
}

// FileCount returns the progress in whole files.
func (r *Recovery) FileCount() (p Progress) {
	for _, f := range r.Files {
		p.Total++
		if f.Bytes.Done == f.Bytes.Total {
			p.Done++
		}
	}
	return p
}

// Bytes returns the progress over all files.
func (r *Recovery) Bytes() (p Progress) {
	for _, f := range r.Files {
		p = Progress{p.Done + f.Bytes.Done, p.Total + f.Bytes.Total}
	}
	return p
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

func newRecovery(ix *state.Index, number int, routing *state.Copy) Recovery {
	id := ix.ShardID(number)
	sh := ix.Shards[number]
	r := Recovery{Shard: id, Type: FromOwnDisk, Stage: StageInit, Target: routing.Node, Start: time.Now()}
	r.Spent = map[string]time.Duration{}
	r.entered = r.Start
	r.Primary = routing.Primary || routing.Replaces == sh.Primary().ID
	switch {
	case routing.Empty && ix.Origin != nil && sh.IsNew():
		r.Type, r.Origin = ix.Origin.Kind, ix.Origin
	case routing.Empty:
		r.Type = FromNothing
	case !routing.Primary:
		r.Type = FromPeer
		r.Source = sh.Primary().Node
	}
	return r
}

// track moves the recovery record to a stage, and then calls update on it unless that is nil. A
// finished record is not changed.
func (c *Copy) track(stage string, update func(*Recovery)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.recovery
	now := time.Now()
	if r.Stage == StageDone {
		return
	}
	r.Spent[r.Stage] += now.Sub(r.entered)
	r.Stage, r.entered = stage, now
	if stage == StageDone {
		r.Stop = now
	}
	if update != nil {
		update(r)
	}
}

// Recovering counts the peer recoveries that the copy takes part in, and returns how long its own
// recovery was throttled.
func (c *Copy) Recovering() (asSource, asTarget int64, throttled time.Duration) {
	for _, other := range c.shard().Copies {
		switch {
		case other.Status != state.Initializing || other.Primary:
		case other.ID == c.allocationID:
			asTarget++
		case c.primary.Load() != nil:
			asSource++
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return asSource, asTarget, c.recovery.Throttled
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
		r := c.recovery
		r.Spent = maps.Clone(r.Spent)
		r.Files = slices.Clone(r.Files)
		records = append(records, r)
		c.mu.Unlock()
	}
	return &records, nil
}
