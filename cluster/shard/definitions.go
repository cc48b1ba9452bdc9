package shard

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

// Each node stores the definition of an index beside its copies, for when the cluster state is lost.
// Definitions are written in the background. A write waits only for one that its copy has yet to store,
// so no acknowledged document has a field that the stored definition lacks.

// definitionPause lets a burst of changes to the routing share one write of a definition.
const definitionPause = 100 * time.Millisecond

// unsavedDefinition is an index whose definition must be written, with the state to take it from.
type unsavedDefinition struct {
	id    state.IndexID
	state *state.State
}

// queueDefinition has an index's definition written soon, or removed if the state lacks the index. The caller holds mu.
func (s *Service) queueDefinition(id state.IndexID, st *state.State) {
	s.unsaved[id.UUID] = unsavedDefinition{id: id, state: st}
	if s.saving {
		return
	}
	s.saving = true
	s.workers.Go(func() {
		for uuids := s.listUnsaved(); len(uuids) > 0; uuids = s.listUnsaved() {
			for _, uuid := range uuids {
				s.flushDefinition(uuid)
			}
			sleep(s.ctx, definitionPause)
		}
	})
}

// listUnsaved returns the UUIDs of the queued definitions. If there are none, the background writer must end.
func (s *Service) listUnsaved() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saving = len(s.unsaved) > 0
	return slices.Collect(maps.Keys(s.unsaved))
}

// flushDefinition returns once what was queued for an index has been written. A failure is only logged,
// because the cluster state still has the definition.
func (s *Service) flushDefinition(uuid string) {
	s.definitionsLock <- struct{}{}
	defer func() { <-s.definitionsLock }()
	s.mu.Lock()
	queued, ok := s.unsaved[uuid]
	delete(s.unsaved, uuid)
	s.mu.Unlock()
	if !ok {
		return
	}
	if err := s.saveDefinition(queued.id, queued.state); err != nil {
		s.config.Log.Warn("cannot store the definition of an index beside its shards", "error", err)
	}
}

// awaitDefinition returns once the stored definition lists this copy, with its present mapping and settings.
func (c *Copy) awaitDefinition() {
	revision := c.Index().Revision()
	if !c.started.Load() || c.storedRevision.Load() == revision {
		return
	}
	c.service.flushDefinition(c.id.UUID)
	c.storedRevision.Store(revision)
}

func (s *Service) saveDefinition(id state.IndexID, st *state.State) error {
	ix := st.Index(id)
	path := filepath.Join(s.config.Definitions, id.UUID)
	if ix == nil {
		if err := s.config.FS.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	local := st.Local(ix)
	held := map[int]state.LocalCopy{}
	old, err := s.config.readDefinition(id.UUID)
	if err != nil {
		old = new(state.LocalIndex)
	}
	for _, c := range old.Copies {
		held[c.Shard] = c
	}
	serves := false
	for number, sh := range ix.Shards {
		if c := sh.On(s.config.Self.ID); c != nil && c.Status == state.Started {
			held[number] = state.LocalCopy{Shard: number, Term: sh.Term, Primary: c.Primary}
			serves = true
		}
	}
	if !serves {
		// The file is left alone, because it may be newer than the state.
		return nil
	}
	local.Copies = slices.SortedFunc(maps.Values(held), func(a, b state.LocalCopy) int { return cmp.Compare(a.Shard, b.Shard) })
	record, err := state.EncodeRecord(local)
	if err != nil {
		return err
	}
	old.StateVersion = local.StateVersion
	if stored, _ := state.EncodeRecord(old); bytes.Equal(stored, record) {
		return nil
	}
	return vfs.WriteAtomic(s.config.FS, path, record)
}

// lastServed returns the record of a copy that has started on this node, or nil.
func (d Folders) lastServed(id state.ShardID) (*state.LocalIndex, *state.LocalCopy) {
	local, err := d.readDefinition(id.UUID)
	if err != nil {
		return nil, nil
	}
	at := slices.IndexFunc(local.Copies, func(c state.LocalCopy) bool { return c.Shard == id.Number })
	if at < 0 {
		return nil, nil
	}
	return local, &local.Copies[at]
}
