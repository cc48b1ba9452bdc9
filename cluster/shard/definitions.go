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

// noteDefinition has an index's definition written soon, or removed if ix is nil. The caller holds mu.
func (s *Service) noteDefinition(uuid string, ix *state.Index) {
	s.unsaved[uuid] = ix
	if s.saving {
		return
	}
	s.saving = true
	s.workers.Go(func() {
		for batch := s.takeUnsaved(); len(batch) > 0; batch = s.takeUnsaved() {
			for uuid, ix := range batch {
				if err := s.saveDefinition(uuid, ix); err != nil {
					s.config.Log.Warn("cannot store the definition of an index beside its shards", "error", err)
				}
			}
			sleep(s.ctx, definitionPause)
		}
	})
}

func (s *Service) takeUnsaved() map[string]*state.Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := maps.Clone(s.unsaved)
	clear(s.unsaved)
	s.saving = len(batch) > 0
	return batch
}

func (s *Service) saveDefinition(uuid string, ix *state.Index) error {
	path := filepath.Join(s.config.Definitions, uuid)
	if ix == nil {
		if err := s.config.FS.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	local, held := ix.Local(), map[int]state.LocalCopy{}
	if old, err := s.config.readDefinition(uuid); err == nil {
		for _, c := range old.Copies {
			held[c.Shard] = c
		}
	}
	for number, sh := range ix.Shards {
		if c := sh.On(s.config.Self.ID); c != nil && c.Status == state.Started {
			held[number] = state.LocalCopy{Shard: number, Term: sh.Term, Primary: c.Primary}
		}
	}
	if len(held) == 0 {
		return nil
	}
	local.Copies = slices.SortedFunc(maps.Values(held), func(a, b state.LocalCopy) int { return cmp.Compare(a.Shard, b.Shard) })
	record, err := state.Seal(local)
	if err != nil {
		return err
	}
	if stored, _ := vfs.ReadFile(s.config.FS, path); bytes.Equal(stored, record) {
		return nil
	}
	return vfs.WriteAtomic(s.config.FS, path, record)
}

// hasServed reports whether a copy is on record as having started on this node.
func (d Folders) hasServed(id state.ShardID) bool {
	local, err := d.readDefinition(id.UUID)
	return err == nil && slices.ContainsFunc(local.Copies, func(c state.LocalCopy) bool { return c.Shard == id.Number })
}
