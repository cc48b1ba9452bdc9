package buffer

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// lane inverts a part of every document. It takes the terms whose hash belongs to it, in all
// fields, and the norms and numbers of the fields whose name hashes to it. No two lanes share any
// memory, so they run in parallel without locks.
type lane struct {
	index, lanes uint32
	arena        arena
	fields       map[string]*field
	recent       []*field // by place in the previous document, which most resemble
	mine         []uint32
	grown        int    // bytes outside the arena
	warmed       uint32 // the results of table.warm, kept only so that its loads are not compiled away

	_ cpu.CacheLinePad // lanes lie side by side, and each core writes to its own all the time
}

// field is one lane's share of a field.
type field struct {
	*document.Field
	terms table
	owned bool

	// The most that any description of the field has asked for. See describe.
	postings      document.Postings
	ordinals      bool
	positionsFrom uint32 // the first document whose positions are in the streams
	lastInverted  uint32 // one more than the last document that had terms

	// The rest is kept only by the owner.
	present      []uint64
	lastDoc      uint32
	length       uint32 // of lastDoc so far
	lastPosition uint32
	norms        []byte // of the present documents before lastDoc
	numbers      []int64
	numberDocs   []uint32 // nil while each document has one number
}

func (l *lane) takes(hash uint32) bool { return uint32(uint64(hash)*uint64(l.lanes)>>32) == l.index }

func (l *lane) add(number uint32, doc *document.Doc) {
	values := doc.Values()
	for i := range values {
		v := &values[i]
		f, tokens := l.field(i, v.Field, number), doc.Tokens(v)
		if f.owned {
			l.grown += f.record(number, tokens, doc.Numbers(v))
		}
		if len(tokens) > 0 {
			l.invert(f, number, doc, tokens)
		}
	}
}

func (l *lane) field(place int, described *document.Field, doc uint32) *field {
	if place < len(l.recent) && l.recent[place].Field == described {
		return l.recent[place]
	}
	f := l.fields[described.Name]
	if f == nil {
		f = &field{owned: l.takes(document.Hash([]byte(described.Name))), lastDoc: noDoc, positionsFrom: noDoc}
		l.fields[described.Name] = f
	}
	f.describe(described, doc)
	if place == len(l.recent) {
		l.recent = append(l.recent, f)
	}
	l.recent[place] = f
	return f
}

// describe takes the field's description from a document on. Descriptions should
// not change, but operations that were logged must be indexed whatever they hold.
// So what is recorded only grows, and the streams stay readable.
func (f *field) describe(described *document.Field, doc uint32) {
	f.Field = described
	f.postings, f.ordinals = max(f.postings, described.Postings), f.ordinals || described.Ordinals
	if f.postings < document.Positions && !f.Weighted || f.positionsFrom != noDoc {
		return
	}
	f.positionsFrom = doc
	if f.lastInverted == doc+1 { // some of this document's terms are there already, without positions
		f.positionsFrom++
	}
}

// invert appends to each term's stream:
//
//	stream = ((docGap<<1|1) [position] | (positionGap<<1))*
//
// A Weighted field has frequencies in place of the positions, so its gaps may wrap around.
func (l *lane) invert(f *field, number uint32, doc *document.Doc, tokens []document.Token) {
	// Pick this lane's tokens first: a branch on a hash cannot be predicted.
	mine, n := slices.Grow(l.mine[:0], len(tokens))[:len(tokens)], 0
	for i := range tokens {
		mine[n] = uint32(i)
		if l.takes(tokens[i].Hash) {
			n++
		}
	}
	l.mine = mine
	before, a := f.terms.size(), &l.arena
	l.warmed += f.terms.warm(a, tokens, mine[:n])
	positions := number >= f.positionsFrom
	f.lastInverted = number + 1
	for _, i := range mine[:n] {
		token := &tokens[i]
		t := f.terms.findOrAdd(a, token.Hash, doc.Term(token))
		switch {
		case t.lastDoc != number:
			a.appendUvarint(t, uint64(number-t.lastDoc)<<1|1)
			if positions {
				a.appendUvarint(t, uint64(token.Position))
			}
		case f.postings >= document.Freqs:
			a.appendUvarint(t, uint64(token.Position-t.lastPosition)<<1)
		}
		t.lastDoc, t.lastPosition = number, token.Position
	}
	l.grown += f.terms.size() - before
}

// record notes that a document has the field, and returns the bytes that took.
func (f *field) record(doc uint32, tokens []document.Token, numbers []int64) int {
	before := f.size()
	if doc != f.lastDoc {
		f.endDoc()
		for int(doc>>6) >= len(f.present) {
			f.present = append(f.present, 0)
		}
		f.present[doc>>6] |= 1 << (doc & 63)
		f.lastDoc, f.length, f.lastPosition = doc, 0, noDoc
	}
	if f.Norms {
		for i := range tokens {
			if tokens[i].Position != f.lastPosition || f.CountOverlaps {
				f.length, f.lastPosition = f.length+1, tokens[i].Position
			}
		}
	}
	for _, n := range numbers {
		f.addNumber(doc, n)
	}
	return f.size() - before
}

func (f *field) size() int {
	return 8*cap(f.present) + cap(f.norms) + 8*cap(f.numbers) + 4*cap(f.numberDocs)
}

func (f *field) endDoc() {
	if f.Norms && f.lastDoc != noDoc {
		f.norms = append(f.norms, segment.EncodeLength(f.length))
	}
}

func (f *field) addNumber(doc uint32, n int64) {
	if f.numberDocs == nil && int(doc) != len(f.numbers) {
		f.numberDocs = make([]uint32, len(f.numbers), len(f.numbers)+1)
		for i := range f.numberDocs {
			f.numberDocs[i] = uint32(i)
		}
	}
	f.numbers = append(f.numbers, n)
	if f.numberDocs != nil {
		f.numberDocs = append(f.numberDocs, doc)
	}
}
