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

// definitionPause lets a burst of changes to a mapping share one write of its definition.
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
		for batch := s.takeUnsaved(); len(batch) > 0; batch = s.takeUnsaved() {
			for _, u := range batch {
				if err := s.saveDefinition(u.id, u.state); err != nil {
					s.config.Log.Warn("cannot store the definition of an index beside its shards", "error", err)
				}
			}
			sleep(s.ctx, definitionPause)
		}
	})
}

func (s *Service) takeUnsaved() map[string]unsavedDefinition {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := maps.Clone(s.unsaved)
	clear(s.unsaved)
	s.saving = len(batch) > 0
	return batch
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
