package segment

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/vfs"
)

// Version 1 kept three of the engine's fields under names that users can have too.
const (
	version1Share     = "_share"
	version1Child     = "_child"
	version1DeletedAt = "_deleted_at"
	// version1NestedPath is a field that each nested document of version 1 has, and no other.
	version1NestedPath = "_nested_path"
)

var presentNames = map[string]string{version1Share: ShareField, version1Child: ChildField, version1DeletedAt: DeletedAtField}

// renameVersion1Fields gives the engine's fields of a version 1 segment their present names.
func (s *Segment) renameVersion1Fields() error {
	// A buffer wrote the engine's fields first, from _seq_no to _id. A merge sorted all by name.
	if len(s.fields) > 0 && s.fields[0].name == SeqNoField {
		for _, f := range s.fields {
			if f.name == IDField {
				break
			} else if name := presentNames[f.name]; name != "" {
				f.name = name
			}
		}
	} else if s.seqNos != nil {
		// A merge also mixed a user's field with the engine's. Then the mixture stays
		// as the user's, and the engine's is worked out again.
		s.recoverChildren()
		if err := errors.Join(s.recoverShares(), s.recoverTombstones()); err != nil {
			return err
		}
	}
	s.indexFields()
	return nil
}

func (s *Segment) recoverChildren() {
	nested := s.Field(version1NestedPath)
	if nested == nil {
		return
	}
	if f := s.Field(version1Child); f != nil && f.terms == nil && f.numbers == nil && f.entry.Docs == nested.entry.Docs {
		f.name = ChildField
		return
	}
	s.fields = append(s.fields, &Field{segment: s, name: ChildField, entry: fieldEntry{Docs: nested.entry.Docs}, present: nested.present})
}

func (s *Segment) recoverShares() error {
	if f := s.Field(version1Share); f != nil && s.holdsOnlyShares(f) {
		f.name = ShareField
		return nil
	}
	docs, shares := roaring.New(), make([]int64, s.DocCount())
	docs.AddRange(0, uint64(s.DocCount()))
	s.EachID(func(id []byte, root uint32) {
		first, end := s.UnitOf(root)
		for doc := first; doc < end; doc++ {
			shares[doc] = int64(ShareOf(id))
		}
	})
	return s.addColumnInMemory(ShareField, docs, shares)
}

// holdsOnlyShares checks the column's shape and a sample of it, as opening must not
// take long. A user's value that slips through is in range, so slices stay complete.
func (s *Segment) holdsOnlyShares(f *Field) bool {
	const sampled = 256
	c := f.numbers
	if f.terms != nil || c == nil || c.Len() != s.DocCount() || c.MultiValued() || c.Min() < 0 || c.Max() > 255 {
		return false
	} else if s.ids == nil {
		return true
	}
	it := s.ids.Iterator()
	for ordinal := 0; ordinal < s.ids.Len(); ordinal += 1 + s.ids.Len()/sampled {
		it.SeekOrdinal(ordinal)
		if c.at(it.lastDoc()) != int64(ShareOf(it.Term())) {
			return false
		}
	}
	return true
}

// recoverTombstones tells them from a user's documents by their lack of a stored id.
func (s *Segment) recoverTombstones() error {
	f := s.Field(version1DeletedAt)
	if f.Numbers() == nil {
		return nil
	}
	present, err := f.Present()
	if err != nil {
		return err
	}
	var reader StoredReader
	var times []int64
	tombstones := roaring.New()
	for it := present.bitmap.Iterator(); it.HasNext(); {
		doc := it.Next()
		stored, err := reader.Read(s, doc)
		if err != nil {
			return err
		}
		if len(stored.ID) == 0 {
			times = f.numbers.AppendValues(times, doc)
			tombstones.Add(doc)
		}
	}
	switch len(times) {
	case 0:
		return nil
	case f.DocCount():
		f.name = DeletedAtField
		return nil
	}
	return s.addColumnInMemory(DeletedAtField, tombstones, times)
}

// addColumnInMemory adds a field that the file lacks, with one value for each of its documents.
func (s *Segment) addColumnInMemory(name string, docs *roaring.Bitmap, values []int64) error {
	fs := vfs.NewMem()
	w, err := Create(fs, name, s.DocCount())
	if err != nil {
		return err
	}
	w.AddStored(StoredBlock{Docs: s.DocCount()})
	column := w.Field(name, docs).Numbers()
	for i, doc := range docs.ToArray() {
		column.Add(doc, values[i])
	}
	column.Close()
	if err := w.Finish(); err != nil {
		return err
	}
	holder, err := Open(fs, name)
	if err != nil {
		return err
	}
	holder.region.Forget() // it is on the heap, and so is never released
	s.fields = slices.Concat(s.fields, holder.fields)
	return nil
}
