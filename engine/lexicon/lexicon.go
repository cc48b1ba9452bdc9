// Package lexicon reads a field's terms, and how often they occur, across the
// segments of a shard. As in Lucene, deleted documents count until a merge drops them.
// Of a restricted reader, only the visible documents count, and only their terms are shown.
package lexicon

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Lexicon is for one goroutine, while it holds the reader.
type Lexicon struct {
	reader   *search.Reader
	field    string
	parts    []part
	cursor   segment.TermIterator
	postings segment.Postings
}

type part struct {
	leaf       *search.Leaf
	terms      *segment.Terms
	counted    bool // the postings have frequencies
	restricted bool // the leaf has hidden documents
}

// Open returns the terms of a field.
func Open(r *search.Reader, field string) *Lexicon {
	l := &Lexicon{reader: r, field: field}
	for i := range r.Leaves {
		if f := r.Leaves[i].Segment.Field(field); f.Terms() != nil {
			l.parts = append(l.parts, part{
				leaf: &r.Leaves[i], terms: f.Terms(), counted: f.Postings() != document.Docs,
				restricted: r.Restricted() && r.Leaves[i].Deletes != nil,
			})
		}
	}
	return l
}

// Totals sums up a field.
type Totals struct {
	Docs   int   // that have a term
	Terms  int   // in each segment
	Tokens int64 // occurrences of any term
}

// Totals reads no postings, unless the reader is restricted.
func (l *Lexicon) Totals() (t Totals) {
	if l.reader.Restricted() {
		return l.visibleTotals()
	}
	for _, p := range l.parts {
		t = Totals{t.Docs + p.terms.DocCount(), t.Terms + p.terms.Len(), t.Tokens + p.terms.TokenCount()}
	}
	return t
}

// SumOfDocFreqs reads the whole dictionary.
func (l *Lexicon) SumOfDocFreqs() (sum int64) {
	for _, p := range l.parts {
		for it := l.cursor.Reset(p.terms); it.Next(); {
			sum += int64(p.docFreq(it, &l.postings, math.MaxInt))
		}
	}
	return sum
}

// DocFreq counts the documents that have a term.
func (l *Lexicon) DocFreq(term []byte) (docs int) {
	for _, p := range l.parts {
		if l.cursor.Reset(p.terms).SeekExact(term) {
			docs += p.docFreq(&l.cursor, &l.postings, math.MaxInt)
		}
	}
	return docs
}

// Occurrences counts a term in all documents, by reading its postings.
func (l *Lexicon) Occurrences(term []byte) (count int64) {
	for _, p := range l.parts {
		if !l.cursor.Reset(p.terms).SeekExact(term) {
			continue
		}
		if p.restricted {
			l.eachVisible(&p, func(_ uint32, freq int64) { count += freq })
			continue
		}
		count += int64(l.cursor.DocFreq())
		l.postings.Reset(new(l.cursor.List()))
		for block := 0; p.counted && block < l.postings.BlockCount(); block++ {
			l.postings.Load(block)
			for _, extra := range l.postings.ExtraFreqs() {
				count += int64(extra)
			}
		}
	}
	return count
}

// Entry is a term in one segment. It is valid until the walk moves on.
type Entry struct {
	*segment.TermIterator
	// State is where the machine of the walk stands after the term.
	State automaton.State

	part
	postings *segment.Postings
	done     bool
	skipTo   []byte
}

// EndSegment skips the segment's remaining terms.
func (e *Entry) EndSegment() { e.done = true }

// SkipTo makes the next entry the first at or after a later term.
func (e *Entry) SkipTo(term []byte) { e.skipTo = term }

// LiveDocs visits the reader's documents that have the term.
func (e *Entry) LiveDocs() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		e.postings.Reset(new(e.List()))
		for block := range e.postings.BlockCount() {
			e.postings.Load(block)
			for _, doc := range e.postings.Docs() {
				if !e.leaf.Deletes.Has(doc) && !yield(e.leaf.Base+doc) {
					return
				}
			}
		}
	}
}

// From visits each segment's terms in order, from the first at or after start.
func (l *Lexicon) From(start []byte) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, p := range l.parts {
			e := &Entry{TermIterator: p.terms.Iterator(), part: p, postings: new(segment.Postings)}
			for more := e.SeekCeil(start); more; {
				e.skipTo = nil
				if !e.hidden() && !yield(e) {
					return
				}
				more = !e.done && (e.skipTo == nil && e.Next() || e.skipTo != nil && e.Advance(e.skipTo))
			}
		}
	}
}

// Matching is From for the terms that a machine accepts.
func (l *Lexicon) Matching(m automaton.Machine, start []byte) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		var (
			walker *automaton.Walker
			leaf   *search.Leaf
		)
		for e := range l.From(start) {
			if e.leaf != leaf {
				walker, leaf = automaton.NewWalker(m), e.leaf
			}
			e.State, e.skipTo = walker.Visit(e.Term())
			if e.State == automaton.Dead {
				e.done = e.skipTo == nil
			} else if m.Accepts(e.State) && !yield(e) {
				return
			}
		}
	}
}

// First returns the least terms that a machine accepts, of those at or after start.
func (l *Lexicon) First(m automaton.Machine, start []byte, count int, held *memory.Tally) (terms []string, err error) {
	const copies = 4 // here, where shards are merged, and twice as JSON
	for e := range l.Matching(m, start) {
		term := string(e.Term())
		if at, found := slices.BinarySearch(terms, term); at >= count {
			e.EndSegment()
		} else if !found {
			terms = slices.Insert(terms, at, term)
			growth := len(term)
			if len(terms) > count {
				growth -= len(terms[count])
				terms = terms[:count]
			}
			if err := held.Add(copies * growth); err != nil {
				return nil, err
			}
		}
	}
	return terms, nil
}

// After returns the least text that follows all that start with a prefix. No UTF-8 holds the byte that it adds.
func After(prefix []byte) []byte { return append(bytes.Clone(prefix), 0xFF) }
