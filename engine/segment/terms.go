package segment

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/blevesearch/vellum"

	"github.com/taut-search/taut/engine/document"
)

// Terms is a field's term dictionary. A term's ordinal is its place in byte order.
type Terms struct {
	field   *Field // nil for a key
	entry   *fieldEntry
	data    []byte // the whole file
	offsets []byte
	index   *vellum.FST // nil when there is one block
	filter  bloom

	// The dictionary of a key is the run [first, end) of its shared field's, without the prefix. Any other is all of its own.
	first, end int
	prefix     []byte

	postingCount atomic.Int64 // 0 until it is first asked for
}

func openTerms(f *Field) (t *Terms, err error) {
	s, e := f.segment, &f.entry
	t = &Terms{field: f, entry: e, data: s.data, offsets: s.section(e.TermBlocks), filter: s.section(e.TermHash), end: int(e.Terms)}
	if e.Terms > termsPerBlock {
		t.index, err = vellum.Load(s.section(e.TermIndex))
	}
	return t, err
}

// Len returns the number of terms.
func (t *Terms) Len() int { return int(t.entry.Terms) }

// DocCount returns the number of documents that have a term.
func (t *Terms) DocCount() int { return int(t.entry.DocsWithAny) }

// TokenCount returns the sum of all terms' frequencies.
func (t *Terms) TokenCount() int64 { return int64(t.entry.Tokens) }

// PostingCount returns the sum of all terms' document frequencies. The first call reads the whole dictionary.
func (t *Terms) PostingCount() int64 {
	count := t.postingCount.Load()
	if count == 0 {
		for it := t.Iterator(); it.Next(); {
			count += int64(it.DocFreq())
		}
		t.postingCount.Store(count)
	}
	return count
}

// Iterator returns an iterator before the first term.
func (t *Terms) Iterator() *TermIterator { return new(TermIterator).Reset(t) }

// termInfo locates a term's postings: positions first, then documents.
type termInfo struct {
	docFreq           uint32
	loneDoc, loneFreq uint32 // of a term that has one document
	start             uint64
	positionsLength   uint64
	docsLength        uint64
}

// TermIterator walks a dictionary. It decodes a term's postings information
// only when asked, so scanning terms alone is cheap.
type TermIterator struct {
	terms   *Terms
	ordinal int    // in the stored dictionary
	term    []byte // as it is stored
	shared  int    // how many bytes term was stored as sharing with the one before
	text    cursor

	infos    cursor
	info     termInfo
	infoOf   int // the ordinal that info describes
	seeker   vellum.FSTIterator
	postings *Postings // for lastDoc
	target   []byte    // for withPrefix
}

// Reset moves before the first term of a dictionary, keeping its memory.
func (it *TermIterator) Reset(t *Terms) *TermIterator {
	it.terms, it.ordinal, it.term = t, -1, it.term[:0]
	if t.first > 0 {
		it.SeekOrdinal(-1)
	}
	return it
}

// Fork returns another iterator before the first term of the same dictionary.
func (it *TermIterator) Fork() *TermIterator { return it.terms.Iterator() }

// Term returns the current term. It is valid until the iterator moves.
func (it *TermIterator) Term() []byte { return it.term[min(len(it.terms.prefix), len(it.term)):] }

// Ordinal returns the current term's ordinal, or Len past the end.
func (it *TermIterator) Ordinal() int { return it.ordinal - it.terms.first }

// Next moves to the next term and reports whether there is one.
func (it *TermIterator) Next() bool {
	if it.ordinal+1 >= it.terms.end {
		it.ordinal = it.terms.end
		return false
	}
	it.ordinal++
	if it.ordinal%termsPerBlock == 0 {
		it.loadBlock()
	}
	shared, added := it.text.lengths()
	it.shared = int(shared)
	if cap(it.term) >= int(shared)+shortCopy && len(it.text) >= shortCopy && added <= shortCopy {
		*(*[shortCopy]byte)(it.term[shared : shared+shortCopy]) = [shortCopy]byte(it.text)
		it.term, it.text = it.term[:shared+added], it.text[added:]
	} else {
		it.term = append(slices.Grow(it.term[:shared], shortCopy), it.text.take(added)...)
	}
	return true
}

// shortCopy is how many bytes one instruction moves. Copying too many is faster than a call.
const shortCopy = 16

// lengths reads how many bytes a term shares with the last, and how many it adds.
func (c *cursor) lengths() (shared, added uint64) {
	head := (*c)[0]
	*c, shared, added = (*c)[1:], uint64(head>>4), uint64(head&15)
	if shared == longLength {
		shared += c.uvarint()
	}
	if added == longLength {
		added += c.uvarint()
	}
	return shared, added
}

func (it *TermIterator) loadBlock() {
	offset := it.terms.offsetOf(it.ordinal / termsPerBlock)
	it.infos = it.terms.data[offset:]
	it.info, it.infoOf = termInfo{start: offset - it.infos.uvarint()}, it.ordinal-1
	it.text = it.infos.take(it.infos.uvarint())
}

// SeekOrdinal moves to the term with the given ordinal, which must exist.
func (it *TermIterator) SeekOrdinal(ordinal int) {
	ordinal += it.terms.first
	if blockStart := ordinal &^ (termsPerBlock - 1); it.ordinal > ordinal || it.ordinal < blockStart {
		it.ordinal = blockStart - 1
	}
	for it.ordinal < ordinal && it.Next() {
		continue
	}
}

// SeekCeil moves to the first term at or after target, and reports whether
// there is one.
func (it *TermIterator) SeekCeil(target []byte) bool {
	target = it.withPrefix(target)
	it.ordinal = it.blockFor(target)*termsPerBlock - 1
	return it.scanTo(target)
}

// withPrefix returns a term as it would be stored.
func (it *TermIterator) withPrefix(term []byte) []byte {
	if it.terms.prefix == nil {
		return term
	}
	it.target = append(append(it.target[:0], it.terms.prefix...), term...)
	return it.target
}

// scanTo compares few terms. Each one that it passes first differs from the target at some byte, and is lower
// there. So is the next term, if it shares that byte.
func (it *TermIterator) scanTo(target []byte) bool {
	differsAt := math.MaxInt
	for it.Next() {
		if it.shared > differsAt {
			continue
		}
		differsAt = commonPrefix(it.term, target)
		if !isBefore(it.term[differsAt:], target[differsAt:]) {
			return true
		}
	}
	return false
}

// isBefore beats bytes.Compare where texts differ early, as a term and a target do.
func isBefore(term, target []byte) bool {
	for i, b := range term {
		if i == len(target) || b != target[i] {
			return i < len(target) && b < target[i]
		}
	}
	return len(term) < len(target)
}

// Advance is SeekCeil for a target after the current term. It gallops over the
// blocks' first terms, which beats the FST when the target is near.
func (it *TermIterator) Advance(target []byte) bool {
	target = it.withPrefix(target)
	current, blocks := it.ordinal/termsPerBlock, it.terms.blocks()
	head := headOf(target)
	startsAfter := func(block int) bool { // heads lie together, and spare reading blocks that lie far apart
		own := it.terms.headAt(block)
		return own > head || own == head && isBefore(target, it.terms.firstOf(block))
	}
	lo, hi := current+1, current+1 // the first block that starts after the target
	for step := 1; hi < blocks && !startsAfter(hi); step *= 2 {
		lo, hi = hi+1, min(hi+step, blocks)
	}
	lo += sort.Search(hi-lo, func(i int) bool { return startsAfter(lo + i) })
	if lo-1 > current {
		it.ordinal = (lo-1)*termsPerBlock - 1
	}
	return it.scanTo(target)
}

func (t *Terms) blocks() int { return len(t.offsets) / termBlockEntry }

func (t *Terms) headAt(block int) uint64 { return le.Uint64(t.offsets[block*termBlockEntry:]) }

func (t *Terms) offsetOf(block int) uint64 { return le.Uint64(t.offsets[block*termBlockEntry+8:]) }

func (t *Terms) textOf(block int) cursor {
	c := cursor(t.data[t.offsetOf(block):])
	c.uvarint()
	return c.take(c.uvarint())
}

// firstOf returns a block's first term, which is stored whole.
func (t *Terms) firstOf(block int) []byte {
	c := t.textOf(block)
	_, length := c.lengths()
	return c.take(length)
}

// SeekExact reports whether target exists, and if so moves to it.
func (it *TermIterator) SeekExact(target []byte) bool {
	return it.SeekCeil(target) && bytes.Equal(it.Term(), target)
}

// blockFor searches the blocks' heads, which allocates nothing. The FST is for a
// target that starts as some block does, as URLs and generated ids will.
func (it *TermIterator) blockFor(target []byte) int {
	t, head := it.terms, headOf(target)
	after := sort.Search(t.blocks(), func(block int) bool { return t.headAt(block) > head })
	if after == 0 || t.headAt(after-1) < head {
		return max(after-1, 0)
	}
	if it.terms.index == nil || it.seeker.Reset(it.terms.index, target, nil, nil) != nil {
		return t.blocks() - 1 // past every separator
	}
	_, block := it.seeker.Current()
	return int(block)
}

// DocFreq returns how many documents have the current term, deleted ones included.
func (it *TermIterator) DocFreq() int { return int(it.readInfo().docFreq) }

func (it *TermIterator) readInfo() *termInfo {
	info, recorded := &it.info, it.terms.entry.Postings
	for ; it.infoOf < it.ordinal; it.infoOf++ {
		info.start += info.positionsLength + info.docsLength
		if head := it.infos.uvarint(); head&1 == 0 {
			info.docFreq, info.docsLength = uint32(head>>1), it.infos.uvarint()
		} else {
			info.docFreq, info.docsLength, info.loneFreq = 1, 0, 1
			info.loneDoc += uint32(head>>2) ^ -uint32(head>>1&1)
			if recorded >= document.Freqs {
				info.loneFreq = uint32(it.infos.uvarint())
			}
		}
		if recorded >= document.Positions {
			info.positionsLength = it.infos.uvarint()
		}
	}
	return info
}

// List names the postings of one term. It is valid as long as its segment.
type List struct {
	terms *Terms
	info  termInfo
}

// List returns the current term's postings.
func (it *TermIterator) List() List { return List{it.terms, *it.readInfo()} }

// DocFreq returns the number of documents in the list; 0 for the zero List.
func (l *List) DocFreq() int { return int(l.info.docFreq) }

func (it *TermIterator) lastDoc() uint32 {
	list := it.List()
	if list.DocFreq() == 1 {
		return list.info.loneDoc
	}
	if it.postings == nil {
		it.postings = new(Postings)
	}
	it.postings.Reset(&list)
	return it.postings.LastDoc(it.postings.BlockCount() - 1)
}

// Len returns the number of terms in the dictionary.
func (it *TermIterator) Len() int { return it.terms.Len() }
