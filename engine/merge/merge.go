// Package merge joins neighbouring segments into one, and decides when to.
//
// Only neighbours merge, and by concatenation, so documents stay in the order of
// their sequence numbers on every copy of a shard, whenever each copy merges.
package merge

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vector"
	"github.com/taut-search/taut/engine/vfs"
)

// Merge is one merge of segments that the caller keeps open.
type Merge struct {
	sources []*source
	docs    int
	storage Storage
}

// Storage says how a merge stores documents.
type Storage struct {
	Compression segment.Compression
	// Compact asks for a compact segment. A merge of one that is compact already makes one anyway.
	Compact bool
	// FindValues may be nil. Then no more values are cut from sources.
	FindValues segment.ValueFinder
}

// New plans a merge. Tombstones made after a time, in Unix milliseconds, are kept.
func New(sources []Source, tombstonesAfter int64, storage Storage) *Merge {
	m := &Merge{storage: storage}
	for _, s := range sources {
		src, kept := newSource(s, uint32(m.docs), tombstonesAfter)
		m.sources, m.docs = append(m.sources, src), m.docs+kept
		m.storage.Compact = m.storage.Compact || s.Segment.IsCompact()
	}
	return m
}

// DocCount returns how many documents are kept. With none, there is nothing to Write.
func (m *Merge) DocCount() int { return m.docs }

// WorkingBytes estimates the memory that Write holds. Fields are written one at a time, so the largest counts.
func (m *Merge) WorkingBytes() int {
	const (
		buffers    = 1 << 20 // of the file, and for a block of each kind
		perDoc     = 4       // norms or the ids' Bloom filter, sets of documents, and a term's table of blocks
		perTerm    = 2       // the term index
		perOrdinal = 4       // the map to the merged ordinals
	)
	byField, largest := map[string]int{}, 0
	rows := 0 // of vectors, which are smaller than their segments
	for _, s := range m.sources {
		for _, f := range s.Fields() {
			if f.WantsLists() {
				byField[f.Name()] += vector.BuildBytesPerVector * f.VectorCount()
				rows = min(rows+int(s.Size()), vector.BuildBytes)
				largest = max(largest, byField[f.Name()])
			}
			terms := f.Terms()
			if terms == nil {
				continue
			}
			byField[f.Name()] += perTerm * terms.Len()
			if f.StoredOrdinals() != nil {
				byField[f.Name()] += perOrdinal * terms.Len()
			}
			largest = max(largest, byField[f.Name()])
		}
	}
	if m.storage.Compact {
		const perStoredByte = 8 // while a sample is smaller than it could be
		largest += int(min(perStoredByte*m.bytes(), segment.CompactorBytes))
	}
	return buffers + perDoc*m.docs + largest + rows
}

func (m *Merge) bytes() (sum int64) {
	for _, s := range m.sources {
		sum += s.Size()
	}
	return sum
}

// Deletes returns the merged segment's deletes, given each source's present ones.
func (m *Merge) Deletes(present []*segment.Deletes) *segment.Deletes {
	merged := roaring.New()
	for i, s := range m.sources {
		s.addRenumbered(merged, present[i])
	}
	return segment.NewDocSet(merged)
}

// Write writes the merged segment, without syncing it. The sources are verified
// first: a merge must not give damaged bytes a fresh checksum.
func (m *Merge) Write(ctx context.Context, fs vfs.FS, path string) error {
	for _, s := range m.sources {
		if err := s.Verify(); err != nil {
			return err
		}
	}
	w, err := segment.Create(fs, path, m.docs)
	if err != nil {
		return err
	}
	run := &merger{Merge: m, ctx: ctx, w: w}
	for _, name := range m.fieldNames() {
		if err == nil {
			err = run.writeField(name)
		}
	}
	if err == nil {
		err = run.writeStored()
	}
	if err != nil {
		return errors.Join(err, w.Abandon())
	}
	run.writePlainIDs()
	return w.Finish()
}

func (m *Merge) fieldNames() (names []string) {
	for _, s := range m.sources {
		for _, f := range s.Fields() {
			names = append(names, f.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// merger is the working memory of Write.
type merger struct {
	*Merge
	ctx               context.Context
	w                 *segment.Writer
	postings          segment.Postings
	docs, freqs, gaps []uint32
}

func (m *merger) interrupted() error { return errors.Join(m.ctx.Err(), m.w.Err()) }

// part is one source's share of a field.
type part struct {
	*source
	field    *segment.Field
	terms    *segment.TermIterator
	ordinals []uint32 // the merged ordinal of each of its terms
}

// writeField must keep each document's numbers and terms as they are, or drop a column of ordinals
// altogether. The sources of a compact segment are rebuilt from them.
func (m *merger) writeField(name string) error {
	var parts []*part
	present := roaring.New()
	for _, s := range m.sources {
		if f := s.Field(name); f != nil {
			docs, err := f.Present()
			if err != nil {
				return err
			}
			s.addRenumbered(present, docs)
			parts = append(parts, &part{source: s, field: f})
		}
	}
	if present.IsEmpty() {
		return nil
	}
	out := m.w.Field(name, present)
	if err := m.writeTerms(out, parts); err != nil {
		return err
	}
	// A column must cover all documents or none. A part lacks it if fielddata was switched on later.
	lacksOrdinals := func(p *part) bool { return p.terms != nil && p.ordinals == nil }
	if !slices.ContainsFunc(parts, lacksOrdinals) {
		writeColumn(out.Ordinals, parts, (*segment.Field).StoredOrdinals, func(p *part, v int64) int64 { return int64(p.ordinals[v]) })
	}
	convert := func(_ *part, v int64) int64 { return v }
	if name == segment.SeqNoField {
		convert = func(p *part, v int64) int64 { return v + p.shift }
	}
	writeColumn(out.Numbers, parts, (*segment.Field).Numbers, convert)
	if err := m.writeVectors(out, parts); err != nil {
		return err
	}
	return m.interrupted()
}

func writeColumn(
	start func() *segment.ColumnWriter, parts []*part, column func(*segment.Field) *segment.Column, convert func(*part, int64) int64,
) {
	if !slices.ContainsFunc(parts, func(p *part) bool { return column(p.field) != nil }) {
		return
	}
	out := start()
	for _, p := range parts {
		eachValue(p.Segment, column(p.field), func(doc uint32, v int64) {
			if merged, kept := p.renumber(doc); kept {
				out.Add(merged, convert(p, v))
			}
		})
	}
	out.Close()
}
