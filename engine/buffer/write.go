package buffer

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

// Write writes the buffer as a segment, without syncing it, and returns which of
// its documents are tombstones. Nothing may be added afterwards.
func (b *Buffer) Write(fs vfs.FS, path string) (tombstones *roaring.Bitmap, err error) {
	w, err := segment.Create(fs, path, len(b.entries))
	if err != nil {
		return nil, err
	}
	b.packer.Flush()
	for _, block := range b.stored {
		w.AddStored(block)
	}
	b.vectors.writeIDs(w, len(b.entries))
	f := &flusher{Buffer: b, w: w}
	for i := range b.lanes {
		f.arenas = append(f.arenas, &b.lanes[i].arena)
	}
	tombstones = f.writeMetadata()
	for _, name := range slices.Sorted(maps.Keys(b.lanes[0].fields)) {
		f.writeField(name)
	}
	return tombstones, w.Finish()
}

// flusher is the working memory of Write.
type flusher struct {
	*Buffer
	w      *segment.Writer
	arenas []*arena

	refs, spare       []termRef
	stream            []byte
	docs, freqs, gaps []uint32
	pairs             []docOrdinal
}

type docOrdinal struct{ doc, ordinal uint32 }

func (f *flusher) writeMetadata() (tombstones *roaring.Bitmap) {
	all := roaring.New()
	all.AddRange(0, uint64(len(f.entries)))
	writeColumn := func(name string, docs *roaring.Bitmap, value func(doc uint32) int64) {
		column := f.w.Field(name, docs).Numbers()
		docs.Iterate(func(doc uint32) bool {
			column.Add(doc, value(doc))
			return true
		})
		column.Close()
	}
	writeColumn(segment.SeqNoField, all, func(doc uint32) int64 { return f.entries[doc].SeqNo })
	writeColumn(segment.TermField, all, func(doc uint32) int64 { return f.entries[doc].Term })
	writeColumn(segment.VersionField, all, func(doc uint32) int64 { return f.entries[doc].Version.Version })
	writeColumn(segment.ShareField, all, func(doc uint32) int64 { return int64(f.shares[doc]) })
	if len(f.children) > 0 {
		f.w.Field(segment.ChildField, roaring.BitmapOf(f.children...))
	}
	tombstones = roaring.New()
	for doc := range f.entries {
		if f.entries[doc].DeletedAt != 0 {
			tombstones.AddInt(doc)
		}
	}
	if !tombstones.IsEmpty() {
		writeColumn(segment.DeletedAtField, tombstones, func(doc uint32) int64 { return f.entries[doc].DeletedAt })
	}

	ids := f.w.Field(segment.IDField, all).Terms(document.Docs, nil)
	f.refs = f.ids.appendRefs(f.refs[:0], 0)
	f.sort([]*arena{&f.idArena})
	for _, ref := range f.refs {
		f.docs = append(f.docs[:0], f.idArena.term(ref.at).lastDoc)
		ids.Add(f.docs, nil, nil)
		ids.EndTerm(f.idArena.text(ref.at))
	}
	ids.Close()
	return tombstones
}

func (f *flusher) sort(arenas []*arena) {
	f.spare = slices.Grow(f.spare[:0], len(f.refs))
	sortTerms(f.refs, f.spare, arenas, 0)
}

func (f *flusher) writeField(name string) {
	var owner *field
	f.refs = f.refs[:0]
	for i := range f.lanes {
		share := f.lanes[i].fields[name]
		f.refs = share.terms.appendRefs(f.refs, i)
		if share.owned {
			owner = share
		}
	}
	present := roaring.FromDense(owner.present, true)
	out := f.w.Field(name, present)
	if len(f.refs) > 0 {
		f.writeTerms(out.Terms(max(owner.postings, document.Docs), f.normsOf(owner, present)), owner)
		if owner.ordinals {
			f.writeOrdinals(out.Ordinals())
		}
	}
	if len(owner.numbers) > 0 {
		writeNumbers(out.Numbers(), owner.numberDocs, owner.numbers)
	}
	if vectors := f.vectors.fields[name]; vectors != nil {
		vectors.write(out)
	}
}

func (f *flusher) normsOf(owner *field, present *roaring.Bitmap) []byte {
	owner.endDoc()
	if !owner.Norms || len(owner.norms) != int(present.GetCardinality()) { // switched off, at least for a time
		return nil
	}
	norms, next := make([]byte, len(f.entries)), owner.norms
	present.Iterate(func(doc uint32) bool {
		norms[doc], next = next[0], next[1:]
		return true
	})
	return norms
}

func (f *flusher) writeTerms(out *segment.TermWriter, owner *field) {
	f.sort(f.arenas)
	f.pairs = f.pairs[:0]
	for ordinal, ref := range f.refs {
		a := f.arenas[ref.arena]
		f.stream = a.appendStream(f.stream[:0], ref.at)
		f.decodeStream(owner.positionsFrom)
		if owner.Weighted && owner.postings == document.Freqs {
			f.keepLargestWeights()
		}
		out.Add(f.docs, f.freqs, f.gaps)
		out.EndTerm(a.text(ref.at))
		if owner.ordinals {
			for _, doc := range f.docs {
				f.pairs = append(f.pairs, docOrdinal{doc, uint32(ordinal)})
			}
		}
	}
	out.Close()
}

// decodeStream reverses lane.invert. A document before positionsFrom gets the position zero.
func (f *flusher) decodeStream(positionsFrom uint32) {
	docs, freqs, gaps, stream := f.docs[:0], f.freqs[:0], f.gaps[:0], f.stream
	next := func() uint64 {
		v, n := uint64(stream[0]), 1
		if v >= 0x80 {
			v, n = binary.Uvarint(stream)
		}
		stream = stream[n:]
		return v
	}
	for doc := uint32(noDoc); len(stream) > 0; {
		code := next()
		gap := uint32(code >> 1)
		if code&1 == 0 {
			freqs[len(freqs)-1]++
			gaps = append(gaps, gap)
			continue
		}
		doc += gap
		var position uint32
		if doc >= positionsFrom {
			position = uint32(next())
		}
		docs, freqs, gaps = append(docs, doc), append(freqs, 1), append(gaps, position)
	}
	f.docs, f.freqs, f.gaps = docs, freqs, gaps
}

// keepLargestWeights makes each document's frequency the largest of those that were decoded as its positions.
func (f *flusher) keepLargestWeights() {
	gaps := f.gaps
	for i, occurrences := range f.freqs {
		weight, largest := uint32(0), uint32(1)
		for _, gap := range gaps[:occurrences] {
			weight += gap
			largest = max(largest, weight)
		}
		f.freqs[i], gaps = largest, gaps[occurrences:]
	}
}

// writeOrdinals writes the column of each document's terms, by inverting the postings that were
// just written. The sort by document is stable, so each document's ordinals stay ascending.
func (f *flusher) writeOrdinals(out *segment.ColumnWriter) {
	ends := make([]uint32, len(f.entries))
	for _, p := range f.pairs {
		ends[p.doc]++
	}
	toOffsets(ends)
	ordinals := slices.Grow(f.gaps[:0], len(f.pairs))[:len(f.pairs)]
	for _, p := range f.pairs {
		ordinals[ends[p.doc]] = p.ordinal
		ends[p.doc]++
	}
	var at uint32
	for doc, end := range ends {
		for ; at < end; at++ {
			out.Add(uint32(doc), int64(ordinals[at]))
		}
	}
	f.gaps = ordinals
	out.Close()
}

func writeNumbers(out *segment.ColumnWriter, docs []uint32, numbers []int64) {
	for first, end := 0, 1; first < len(numbers); first, end = end, end+1 {
		doc := uint32(first)
		if docs != nil {
			for doc = docs[first]; end < len(docs) && docs[end] == doc; {
				end++
			}
			slices.Sort(numbers[first:end])
		}
		for _, n := range numbers[first:end] {
			out.Add(doc, n)
		}
	}
	out.Close()
}
