package engine

import (
	"context"
	"math"
	"path/filepath"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Assemble makes one shard, for Adopt to open, from folders that each hold the
// files of a Pin. It uses them up. If keep is not nil, only the documents that it
// accepts are taken.
//
// Each shard's sequence numbers follow the last one's. Deleted documents and
// tombstones are left behind, as either could hide another shard's live document
// of the same id. A lone shard that is kept whole is only moved.
func Assemble(ctx context.Context, config Config, dirs []string, keep func(id, routing []byte) bool) error {
	a := assembly{Config: config, store: newStore(config.FS, config.Dir), keep: keep, rewrite: keep != nil || len(dirs) > 1}
	a.commit.History.MaxSeqNo = -1
	for _, dir := range dirs {
		if err := fault.Guard(func() error { return a.add(ctx, dir) }); err != nil {
			return err
		}
	}
	a.commit.name = a.store.newName(commitPrefix)
	return a.commit.write(config.FS, config.Dir)
}

type assembly struct {
	Config
	store   *store
	commit  commit // whose history has no epochs, as no primary of this shard wrote any of it
	keep    func(id, routing []byte) bool
	rewrite bool
}

func (a *assembly) add(ctx context.Context, dir string) error {
	from := newStore(a.FS, dir)
	if err := from.load(); err != nil {
		return err
	}
	c := from.newest()
	opened, err := c.open(a.FS, dir)
	if err != nil {
		return err
	}
	defer opened.Release()
	for i, entry := range c.Segments {
		entry.Name = a.store.newName(segmentPrefix)
		if leaf := &opened.Leaves[i]; a.rewrite {
			err = a.addRewritten(ctx, leaf, entry.Name)
		} else {
			a.commit.Docs += leaf.Segment.DocCount() - leaf.Deletes.Count()
			a.commit.Segments, err = append(a.commit.Segments, entry), a.FS.Rename(leaf.Segment.Path(), filepath.Join(a.Dir, entry.Name))
		}
		if err != nil {
			return err
		}
	}
	a.commit.History.MaxSeqNo += c.seqNo() + 1
	return nil
}

func (a *assembly) addRewritten(ctx context.Context, leaf *search.Leaf, name string) error {
	dropped, err := a.dropped(leaf)
	if err != nil {
		return err
	}
	storage := a.storage(&a.Settings, leaf.Segment.Size() >= compactFrom)
	m := merge.New([]merge.Source{{Segment: leaf.Segment, Deletes: dropped, Shift: a.commit.seqNo() + 1}}, math.MaxInt64, storage)
	if m.DocCount() == 0 {
		return nil
	}
	path := filepath.Join(a.Dir, name)
	if err := m.Write(ctx, a.FS, path); err != nil {
		return err
	}
	written, err := segment.Open(a.FS, path)
	if err != nil {
		return err
	}
	defer written.Release()
	a.commit.Docs += written.DocCount()
	a.commit.Segments = append(a.commit.Segments, committedSegment{Name: name, Size: written.Size()})
	return a.FS.Remove(leaf.Segment.Path())
}

// dropped adds the documents that keep refuses, with those nested in them, to a leaf's deletes.
func (a *assembly) dropped(leaf *search.Leaf) (*segment.Deletes, error) {
	if a.keep == nil {
		return leaf.Deletes, nil
	}
	s, dropped := leaf.Segment, leaf.Deletes.Bitmap()
	if err := s.Verify(); err != nil {
		return nil, err
	}
	reader := segment.StoredReader{Wants: func(string) bool { return false }, Skims: true}
	for first, end := uint32(0), uint32(0); int(first) < s.DocCount(); first = end {
		_, end = s.DocsOf(s.Version(first).SeqNo)
		if leaf.Deletes.Has(end - 1) {
			continue
		}
		stored, err := reader.Read(s, end-1)
		if err != nil {
			return nil, err
		} else if !a.keep(stored.ID, stored.Routing) {
			dropped.AddRange(uint64(first), uint64(end))
		}
	}
	return segment.NewDocSet(dropped), nil
}
