package shard

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// deleteUnused removes an unused folder only if the state records a reason: its index was deleted,
// or its shard has all its copies active elsewhere. A folder of an index that the state does not
// know is kept as dangling. known has the UUIDs of the previous state that st may lack. The caller holds mu.
func (s *Service) deleteUnused(st *state.State, known map[string]bool) {
	emptied := map[string]bool{}
	for f := range s.unused {
		ix, remove := s.indices[f.uuid], s.discard
		switch {
		case ix != nil:
			delete(s.dangling, f.uuid)
			if !s.isReplaced(ix, f) {
				continue
			}
		case known[f.uuid] || st.IsDeleted(f.uuid):
			// The previous state is checked too, because one command may delete more indices than
			// the tombstones hold.
			delete(s.dangling, f.uuid)
			remove = s.config.FS.RemoveAll
		default:
			s.noteDangling(f)
			continue
		}
		delete(s.claimed, f)
		delete(s.marked, f)
		delete(s.unused, f)
		emptied[f.uuid] = true
		s.enqueue(f, func() {
			if err := remove(s.config.path(f)); err != nil {
				s.config.Log.Warn("cannot delete an unused shard folder", "error", err)
			}
		})
	}
	s.dropDefinitions(emptied)
}

// isReplaced reports whether a shard has all its copies active on other nodes. If the shard is
// lost, it also offers this folder to the master.
func (s *Service) isReplaced(ix *state.Index, f folder) bool {
	if f.number >= len(ix.Shards) {
		return false
	}
	sh := ix.Shards[f.number]
	if sh.IsLost() && !s.claimed[f] {
		s.claimed[f] = true
		s.workers.Go(func() { s.claim(ix.ShardID(f.number)) })
	}
	return sh.Settled() && !sh.InSyncOn(s.config.Self.ID)
}

func (s *Service) claim(id state.ShardID) {
	_, held := s.config.lastServed(id)
	for ; held != nil && s.ctx.Err() == nil; sleep(s.ctx, time.Second) {
		if _, err := s.master.Submit(s.ctx, &state.ClaimShard{Shard: id, Node: s.config.Self.ID, Term: held.Term}); err == nil {
			return
		}
	}
}

// dropDefinitions removes the stored definitions of those indices, given by UUID, that have no
// folder left.
func (s *Service) dropDefinitions(emptied map[string]bool) {
	if len(emptied) == 0 {
		return
	}
	for id := range s.copies {
		delete(emptied, id.UUID)
	}
	for f := range s.unused {
		delete(emptied, f.uuid)
	}
	for uuid := range emptied {
		s.queueDefinition(state.IndexID{UUID: uuid}, new(state.State))
	}
}

// noteDangling records a dangling folder. It also marks the folder as unvetted, because an import
// may choose another node's copy instead.
func (s *Service) noteDangling(f folder) {
	if !s.marked[f] {
		s.marked[f] = true
		s.enqueue(f, func() {
			if err := s.config.mark(s.config.path(f), unvettedMarker); err != nil {
				s.config.Log.Warn("cannot mark a dangling folder", "error", err)
			}
		})
	}
	if !s.dangling[f.uuid] {
		s.dangling[f.uuid] = true
		s.config.Log.Warn("keeping the files of an index that the cluster does not know; see GET /_dangling", "folder", s.config.path(f))
	}
}

// Dangling is an index that a node has folders of, and that the cluster does not know.
type Dangling struct {
	UUID  string
	Local *state.LocalIndex // nil if its definition is missing or damaged
}

type danglingRequest struct{ StateVersion uint64 }

var danglingAction = transport.NewAction[danglingRequest, []Dangling]("shard/dangling")

// Dangling asks a node for its dangling indices, once it has applied a state.
func (s *Service) Dangling(ctx context.Context, st *state.State, nodeID string) ([]Dangling, error) {
	found, err := danglingAction.Call(ctx, s.transport, nodeID, &danglingRequest{StateVersion: st.Version})
	if err != nil {
		return nil, err
	}
	return *found, nil
}

func (s *Service) handleDangling(ctx context.Context, request *danglingRequest) (*[]Dangling, error) {
	if _, err := s.master.Await(ctx, func(st *state.State) bool { return st.Version >= request.StateVersion }); err != nil {
		return nil, err
	}
	s.mu.RLock()
	uuids := slices.Sorted(maps.Keys(s.dangling))
	s.mu.RUnlock()
	found := make([]Dangling, len(uuids))
	if len(uuids) == 0 {
		return &found, nil
	}
	// An index whose definition is damaged is still listed.
	definitions, _ := s.config.ReadDefinitions()
	for i, uuid := range uuids {
		found[i].UUID = uuid
		if at := slices.IndexFunc(definitions, func(local *state.LocalIndex) bool { return local.ID.UUID == uuid }); at >= 0 {
			found[i].Local = definitions[at]
		}
	}
	return &found, nil
}
