package segment

import (
	"context"
	"sync"

	"github.com/taut-search/taut/engine/vector"
)

// A field of dense vectors has the sections that package vector describes. Each starts with the
// zeros that bring it to a multiple of vectorAlignment in the file. The info of the first is:
//
//	info = dims:u32 element:u8 similarity:u8 lists:u8
const vectorAlignment = 64

type vectorEntry struct {
	Space    vector.Space
	Lists    bool // were asked for, although a small segment has none
	Sections [vector.Sections]extent
}

func (v *vectorEntry) slots() []slot {
	slots := make([]slot, len(v.Sections))
	for i := range slots {
		slots[i] = slot{kind: firstVectorKind + kind(i), extent: &v.Sections[i]}
	}
	slots[0].info = []any{&v.Space.Dims, (*uint8)(&v.Space.Element), (*uint8)(&v.Space.Similarity), &v.Lists}
	return slots
}

func alignmentAt(offset uint64) uint64 { return -offset % vectorAlignment }

// Vectors writes a vector for each document that has the field. It fails only if the context ends.
func (f *FieldWriter) Vectors(ctx context.Context, source vector.Source) error {
	f.entry.Vectors = vectorEntry{Space: source.Space, Lists: source.Lists}
	return vector.Build(ctx, source, (*vectorSink)(f))
}

type vectorSink FieldWriter

func (s *vectorSink) Write(data []byte) {
	out := &s.w.out
	if out.offset() == out.start {
		out.write(make([]byte, alignmentAt(out.start)))
	}
	out.write(data)
}

func (s *vectorSink) End(section vector.Section) {
	s.entry.Vectors.Sections[section] = s.w.out.endSection()
}

func (f *Field) openVectors() {
	entry := &f.entry.Vectors
	if entry.Space.Dims == 0 {
		return
	}
	f.vectors = sync.OnceValues(func() (*vector.Set, error) {
		var sections [vector.Sections][]byte
		for i, e := range entry.Sections {
			if e.Length > 0 {
				sections[i] = f.segment.section(e)[alignmentAt(e.Offset):]
			}
		}
		var docs *vector.Docs
		if !f.Everywhere() {
			present, err := f.Present()
			if err != nil {
				return nil, err
			}
			docs = vector.NewDocs(present.words())
		}
		set, err := vector.Open(entry.Space, f.DocCount(), docs, sections)
		if err != nil {
			return nil, f.segment.corrupt(entry.Sections[len(sections)-1].Offset, err.Error())
		}
		return set, nil
	})
}

// Vectors returns the field's dense vectors.
func (f *Field) Vectors() (*vector.Set, error) {
	if f == nil || f.vectors == nil {
		return nil, nil
	}
	return f.vectors()
}

// VectorCount returns how many dense vectors the field has, those of deleted documents included.
func (f *Field) VectorCount() int {
	if f == nil || f.vectors == nil {
		return 0
	}
	return f.DocCount()
}

// WantsLists reports whether the field's vectors were written for approximate searches.
func (f *Field) WantsLists() bool { return f.entry.Vectors.Lists }

// ListedVectors returns the number of vectors, in all fields, that are for approximate searches, and their bytes.
func (s *Segment) ListedVectors() (count int, bytes int64) {
	for _, f := range s.fields {
		if f.WantsLists() {
			count, bytes = count+f.DocCount(), bytes+int64(f.entry.Vectors.Sections[0].Length)
		}
	}
	return count, bytes
}
