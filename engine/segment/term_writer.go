package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/blevesearch/vellum"

	"github.com/taut-search/taut/engine/document"
)

// A term dictionary is front-coded blocks, each written after the postings of
// its terms. The FST holds one short separator a block, which makes it a
// thirtieth of the cost of one that holds every term.
//
//	termData   = (postings{32} block)*
//	block      = postingsLength:uvarint textLength:uvarint text{32} info{32}
//	text       = shared:4 added:4 [shared-15:uvarint] [added-15:uvarint] byte{added}
//	info       = (zigzag(doc - previous lone doc)<<1|1):uvarint [freq:uvarint] [positionsLength:uvarint]
//	           | (docFreq<<1):uvarint docsLength:uvarint [positionsLength:uvarint]
//	termBlocks = (head:u64 offset:u64){blocks}    head: the first term's start, as a number
//	termIndex  = FST: a key from a block's last term to just below the next block -> block
const (
	termsPerBlock  = 32
	longLength     = 15
	termBlockEntry = 16
)

// Separators share few suffixes, so a large registry would only cost memory.
var fstOptions = vellum.BuilderOpts{Encoder: 1, RegistryTableSize: 256, RegistryMRUSize: 2}

// TermWriter writes a field's terms in ascending order: each term's postings
// with Add, then the term with EndTerm.
type TermWriter struct {
	field    *FieldWriter
	out      *output
	postings postingsWriter
	filter   bloom

	last       []byte // the previous term
	lastLone   uint32 // the document of the block's previous one-document term
	blockStart uint64 // where the block's postings begin
	text, info []byte
	offsets    []byte
	index      bytes.Buffer
	fst        *vellum.Builder
}

func (t *TermWriter) reset(f *FieldWriter, norms []byte) {
	t.field, t.out, t.filter = f, &f.w.out, nil
	t.offsets, t.blockStart = t.offsets[:0], t.out.offset()
	t.index.Reset()
	t.postings.reset(t.out, f.entry.Postings, norms, int(f.w.header.Docs))
	if f.name == IDField {
		t.filter = newBloom(int(f.w.header.Docs))
	}
}

// Add appends documents, in ascending order, to the current term. Freqs and gaps
// are read if the field records them. Gaps holds, for each document in turn,
// its first position and the steps to its others.
func (t *TermWriter) Add(docs, freqs, gaps []uint32) { t.postings.add(docs, freqs, gaps) }

// EndTerm names the current term. It reports false, and writes nothing, if the
// term has no documents.
func (t *TermWriter) EndTerm(term []byte) bool {
	info := t.postings.finish()
	if info.docFreq == 0 {
		return false
	}
	entry := &t.field.entry
	shared := 0
	if entry.Terms%termsPerBlock != 0 {
		shared = commonPrefix(t.last, term)
	} else if entry.Terms > 0 {
		t.indexBlock(term)
	}
	if entry.Terms%termsPerBlock == 0 {
		t.offsets = le.AppendUint64(t.offsets, headOf(term))
	}
	t.appendText(shared, term[shared:])
	t.appendInfo(info)
	t.last = append(t.last[:shared], term[shared:]...)
	if t.filter != nil {
		t.filter.add(HashTerm(term))
	}
	entry.Terms++
	if entry.Terms%termsPerBlock == 0 {
		t.writeBlock()
	}
	return true
}

func (t *TermWriter) appendText(shared int, added []byte) {
	t.text = append(appendLengths(t.text, shared, len(added)), added...)
}

// appendLengths appends what cursor.lengths reads.
func appendLengths(dst []byte, shared, added int) []byte {
	dst = append(dst, byte(min(shared, longLength)<<4|min(added, longLength)))
	for _, length := range [...]int{shared, added} {
		if length >= longLength {
			dst = binary.AppendUvarint(dst, uint64(length-longLength))
		}
	}
	return dst
}

func (t *TermWriter) appendInfo(info *termInfo) {
	recorded := t.field.entry.Postings
	if info.docFreq == 1 {
		step := int64(info.loneDoc) - int64(t.lastLone)
		t.info, t.lastLone = binary.AppendUvarint(t.info, uint64(step<<1^step>>63)<<1|1), info.loneDoc
		if recorded >= document.Freqs {
			t.info = binary.AppendUvarint(t.info, uint64(info.loneFreq))
		}
	} else {
		t.info = binary.AppendUvarint(binary.AppendUvarint(t.info, uint64(info.docFreq)<<1), info.docsLength)
	}
	if recorded >= document.Positions {
		t.info = binary.AppendUvarint(t.info, info.positionsLength)
	}
}

func (t *TermWriter) writeBlock() {
	var head [2 * binary.MaxVarintLen64]byte
	start := t.out.offset()
	t.offsets = le.AppendUint64(t.offsets, start)
	t.out.write(binary.AppendUvarint(binary.AppendUvarint(head[:0], start-t.blockStart), uint64(len(t.text))))
	t.out.write(t.text)
	t.out.write(t.info)
	t.text, t.info, t.lastLone, t.blockStart = t.text[:0], t.info[:0], 0, t.out.offset()
}

// indexBlock enters the last written block, now that the term after it is known.
func (t *TermWriter) indexBlock(next []byte) {
	block := uint64(len(t.offsets)/termBlockEntry - 1)
	if block == 0 {
		var err error
		if t.fst, err = vellum.New(&t.index, &fstOptions); err != nil {
			panic("BUG: " + err.Error()) // a bytes.Buffer does not fail
		}
	}
	separator := t.last
	if n := commonPrefix(t.last, next) + 1; n < len(next) {
		separator = next[:n]
	}
	t.out.fail(t.fst.Insert(separator, block))
}

// Close ends the dictionary.
func (t *TermWriter) Close() {
	entry := &t.field.entry
	if entry.Terms%termsPerBlock != 0 {
		t.writeBlock()
	}
	if entry.Terms > termsPerBlock {
		t.out.fail(t.fst.Close())
	}
	entry.TermData = t.out.endSection()
	entry.TermBlocks = t.out.section(t.offsets)
	entry.TermIndex = t.out.section(t.index.Bytes())
	entry.TermHash = t.out.section(t.filter)
	entry.Tokens = t.postings.tokens
	for _, word := range t.postings.seen {
		entry.DocsWithAny += uint32(bits.OnesCount64(word))
	}
}

// headOf returns a term's first bytes as a number that orders as they do.
func headOf(term []byte) uint64 {
	var head [8]byte
	copy(head[:], term)
	return binary.BigEndian.Uint64(head[:])
}

func commonPrefix(a, b []byte) int {
	n := min(len(a), len(b))
	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}
	return n
}

// zeroed returns n zeros, in s's memory if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
