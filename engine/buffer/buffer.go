// Package buffer inverts documents in memory until they are written as a segment.
//
// A document enters in two steps. Reserve numbers it and records its id and
// version, so that the next write sees it. Fill then inverts a whole batch on
// all cores. Find may run beside Fill and Write, but not beside Reserve.
package buffer

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/segment"
)

const noDoc = math.MaxUint32

// Entry is what the buffer knows of one write.
type Entry struct {
	segment.Version
	Offset    int64 // of the operation in the translog, which serves reads until a refresh
	DeletedAt int64 // Unix milliseconds for a tombstone, else zero
}

// Override is what a document stores that its logged operation does not show.
type Override struct {
	Fields    []byte
	Source    []byte
	HasSource bool // Source, even if empty, replaces the operation's
}

// Content is the body of a reserved document. Doc is nil for a tombstone.
type Content struct {
	ID, Routing, Source []byte
	Doc                 *document.Doc
}

// Buffer holds the documents of consecutive sequence numbers. A document's number is its index in
// entries, and nested documents stand before their parent. Those below filled are in the lanes and
// the stored blocks, and the others are only reserved. The Buffer has no lock: its engine allows
// one writer at a time, and excludes Find during Reserve.
type Buffer struct {
	entries   []Entry
	shares    []byte
	overrides map[int64]Override // by sequence number
	children  []uint32
	ids       table // a term's lastDoc is its newest document
	idArena   arena
	replaced  []int64
	reserved  int // bytes of overrides

	lanes       []lane
	filled      uint32
	packer      segment.Packer
	stored      []segment.StoredBlock
	storedBytes int
	vectors     vectorStore
}

// maxLanes is low because every lane looks at every token, so more lanes would gain little.
const maxLanes = 8

// New returns an empty buffer.
func New(compression segment.Compression) *Buffer {
	b := &Buffer{lanes: make([]lane, min(parallel.Cores(), maxLanes)), overrides: map[int64]Override{}}
	for i := range b.lanes {
		b.lanes[i] = lane{index: uint32(i), lanes: uint32(len(b.lanes)), fields: map[string]*field{}}
	}
	b.packer = segment.Packer{Compression: compression, Emit: func(block segment.StoredBlock) {
		block.Data = bytes.Clone(block.Data)
		b.stored, b.storedBytes = append(b.stored, block), b.storedBytes+cap(block.Data)
	}}
	return b
}

// Size returns about how many bytes the buffer holds.
func (b *Buffer) Size() int {
	size := cap(b.entries)*int(unsafe.Sizeof(Entry{})) + cap(b.shares) + 8*cap(b.replaced) +
		b.ids.size() + b.idArena.size() + b.reserved + b.storedBytes + b.vectors.size()
	for i := range b.lanes {
		size += b.lanes[i].arena.size() + b.lanes[i].grown
	}
	return size
}

// MaxSeqNo returns the sequence number of the last document.
func (b *Buffer) MaxSeqNo() int64 { return b.entries[len(b.entries)-1].SeqNo }

// Reserve adds the next document. Doc is nil for a tombstone.
func (b *Buffer) Reserve(id []byte, entry Entry, doc *document.Doc) {
	share := segment.ShareOf(id)
	if doc != nil {
		doc.EachDescendant(func(*document.Doc) {
			b.children = append(b.children, uint32(len(b.entries)))
			b.entries, b.shares = append(b.entries, entry), append(b.shares, share)
		})
	}
	b.ids.findOrAdd(&b.idArena, document.Hash(id), id).lastDoc = uint32(len(b.entries))
	b.entries, b.shares = append(b.entries, entry), append(b.shares, share)
	if doc != nil && (len(doc.Stored()) > 0 || doc.DropSource || doc.Source != nil) {
		o := Override{
			Fields: bytes.Clone(doc.Stored()), Source: bytes.Clone(sourceOf(doc, nil)), HasSource: doc.DropSource || doc.Source != nil,
		}
		b.overrides[entry.SeqNo], b.reserved = o, b.reserved+int(unsafe.Sizeof(o))+len(o.Fields)+len(o.Source)
	}
}

func sourceOf(doc *document.Doc, logged []byte) []byte {
	switch {
	case doc.DropSource:
		return nil
	case doc.Source != nil:
		return doc.Source
	}
	return logged
}

// Replace notes that the document of a sequence number, here or in any segment, is no longer live
// once this buffer is searchable. Unlike a document number, a sequence number stays valid through
// merges.
func (b *Buffer) Replace(seqNo int64) { b.replaced = append(b.replaced, seqNo) }

// Replaced returns the sequence numbers given to Replace.
func (b *Buffer) Replaced() []int64 { return b.replaced }

// Find returns the newest write of an id. A nil Buffer is empty.
func (b *Buffer) Find(id []byte) (entry Entry, found bool) {
	if b != nil {
		if t := b.ids.find(&b.idArena, document.Hash(id), id); t != nil {
			return b.entries[t.lastDoc], true
		}
	}
	return Entry{}, false
}

// Override returns the stored values of a write that Find returned.
func (b *Buffer) Override(entry Entry) Override { return b.overrides[entry.SeqNo] }

// Fill adds the contents of the documents that were reserved since the last Fill.
func (b *Buffer) Fill(contents []Content) {
	const worthSharing = 32
	if len(contents) < len(b.entries)-int(b.filled) {
		contents = withChildren(contents, len(b.entries)-int(b.filled))
	}
	tasks, grain := len(b.lanes)+1, 1
	if len(contents) < worthSharing {
		grain = tasks
	}
	parallel.For(tasks, grain, func(task, end int) {
		for ; task < end; task++ {
			if task == len(b.lanes) {
				b.store(contents)
				continue
			}
			for i := range contents {
				if doc := contents[i].Doc; doc != nil {
					b.lanes[task].add(b.filled+uint32(i), doc)
				}
			}
		}
	})
	b.filled += uint32(len(contents))
}

func withChildren(contents []Content, total int) []Content {
	all := make([]Content, 0, total)
	for _, c := range contents {
		if c.Doc != nil {
			c.Doc.EachDescendant(func(child *document.Doc) { all = append(all, Content{Doc: child}) })
		}
		all = append(all, c)
	}
	return all
}

func (b *Buffer) store(contents []Content) {
	for i, c := range contents {
		var stored segment.Record
		if c.Doc != nil {
			stored.Stored = segment.Stored{ID: c.ID, Routing: c.Routing, Source: sourceOf(c.Doc, c.Source), Fields: c.Doc.Stored()}
			b.vectors.add(b.filled+uint32(i), c.Doc)
			if isRoot := c.ID != nil; isRoot && len(b.vectors.fields) > 0 {
				b.vectors.endRoot(b.filled+uint32(i), c.Doc, &stored)
			}
		}
		b.packer.Add(&stored)
	}
}

// Free gives the buffer's pages back. It must not be used afterwards.
func (b *Buffer) Free() {
	b.idArena.free()
	for i := range b.lanes {
		b.lanes[i].arena.free()
	}
}
