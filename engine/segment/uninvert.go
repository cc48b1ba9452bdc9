package segment

import (
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/vfs"
)

// fieldData is a column of ordinals that was built in memory, for a field that was written without one.
type fieldData struct {
	mu      sync.Mutex // held while the column is built
	column  atomic.Pointer[Column]
	account memory.Account // released with the segment
}

// LoadOrdinals makes Ordinals work for a field that has terms but no column of them, by inverting
// its postings. The column stays in memory as long as the segment, and the pool pays for it.
func (f *Field) LoadOrdinals(pool *memory.Pool) error {
	if f.Terms() == nil || f.Ordinals() != nil {
		return nil
	}
	loaded := &f.loaded
	loaded.mu.Lock()
	defer loaded.mu.Unlock()
	if loaded.column.Load() != nil {
		return nil
	}
	pairs := 0
	for it := f.terms.Iterator(); it.Next(); {
		pairs += it.DocFreq()
	}
	if f.name == IDField {
		pairs = f.segment.DocCount() // nested documents too
	}
	const perDoc, perPair = 4, 4 + 2*6 // the tables of uninvert, and a column that grows by doubling
	building := memory.Account{Pool: pool, Label: f.name}
	defer building.ReleaseAll()
	if err := building.Reserve(perDoc*f.segment.DocCount() + perPair*pairs); err != nil {
		return err
	}
	column := f.uninvert(pairs)
	loaded.account.Pool = pool
	loaded.account.Charge(cap(column.data))
	loaded.column.Store(column)
	return nil
}

// uninvert sorts the pairs of a document and a term by document, with a counting sort.
func (f *Field) uninvert(pairs int) *Column {
	next := make([]uint32, f.segment.DocCount()+1) // where each document's next ordinal goes
	f.eachPair(func(doc, _ uint32) { next[doc+1]++ })
	for doc := 1; doc < len(next); doc++ {
		next[doc] += next[doc-1]
	}
	ordinals := make([]uint32, pairs)
	f.eachPair(func(doc, ordinal uint32) {
		ordinals[next[doc]] = ordinal
		next[doc]++
	})
	return buildColumn(f.segment.header.Docs, func(out *ColumnWriter) {
		at := uint32(0)
		for doc, end := range next {
			for ; at < end; at++ {
				out.Add(uint32(doc), int64(ordinals[at]))
			}
		}
	})
}

// eachPair visits the field's documents by term. A nested document has the id of its root, though no posting says so.
func (f *Field) eachPair(visit func(doc, ordinal uint32)) {
	if f.name != IDField {
		f.terms.eachPair(visit)
		return
	}
	f.terms.eachPair(func(root, ordinal uint32) {
		for doc, end := f.segment.UnitOf(root); doc < end; doc++ {
			visit(doc, ordinal)
		}
	})
}

// eachPair visits the documents of every term, in the order of the terms.
func (t *Terms) eachPair(visit func(doc, ordinal uint32)) {
	var postings Postings
	for it := t.Iterator(); it.Next(); {
		list := it.List()
		postings.Reset(&list)
		for block := range postings.BlockCount() {
			postings.Load(block)
			for _, doc := range postings.Docs() {
				visit(doc, uint32(it.Ordinal()))
			}
		}
	}
}

// EachOf visits the terms of one document, with how often it has each and, if the field records
// them, where. It looks through the postings of every term.
func (t *Terms) EachOf(doc uint32, withPositions bool, visit func(term []byte, freq int, positions []uint32)) {
	var postings Postings
	var positions []uint32
	for it := t.Iterator(); it.Next(); {
		list := it.List()
		postings.Reset(&list)
		i, found := postings.Seek(doc)
		if !found {
			continue
		}
		if withPositions {
			positions = postings.Positions(positions, i)
		}
		visit(it.Term(), int(postings.ExtraFreqs()[i])+1, positions)
	}
}

// buildColumn encodes a column as a segment's file would hold it.
func buildColumn(docs uint32, fill func(*ColumnWriter)) *Column {
	file, entry := new(heapFile), new(columnEntry)
	w := &Writer{header: header{Docs: docs}}
	w.out = output{file: file, buffer: outputBuffers.Get().(*[outputBufferSize]byte)}
	defer outputBuffers.Put(w.out.buffer)
	out := w.column.reset(w, entry)
	fill(out)
	out.Close()
	w.out.write(padding[:])
	w.out.flush()
	return &Column{entry: entry, data: file.data, table: file.data[entry.Blocks.Offset:][:entry.Blocks.Length]}
}

// heapFile takes what an output writes, which is always at the end. It has no other method of a file.
type heapFile struct {
	vfs.File
	data []byte
}

func (f *heapFile) WriteAt(p []byte, _ int64) (int, error) {
	f.data = append(f.data, p...)
	return len(p), nil
}
