package search

import (
	"bytes"
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/segment"
)

// TermSet matches the documents that have any of the terms, with the score 1.
type TermSet struct {
	Field string
	Terms [][]byte
}

func (q TermSet) bind(b *binder, boost float32) plan {
	q.Terms = slices.CompactFunc(slices.SortedFunc(slices.Values(q.Terms), bytes.Compare), bytes.Equal)
	return b.bindTerms(q.Field, q, boost)
}

func (q TermSet) terms(it *segment.TermIterator) iter.Seq[*segment.TermIterator] {
	return func(yield func(*segment.TermIterator) bool) {
		for i, term := range q.Terms {
			// The last seek may already have landed on this term, or passed it.
			if (i == 0 || bytes.Compare(it.Term(), term) < 0) && !it.SeekCeil(term) {
				return
			}
			if bytes.Equal(it.Term(), term) && !yield(it) {
				return
			}
		}
	}
}

// TermRange matches the documents that have a term between two bounds, with
// the score 1. A nil bound is open.
type TermRange struct {
	Field                  string
	Min, Max               []byte
	ExcludeMin, ExcludeMax bool
}

func (q TermRange) bind(b *binder, boost float32) plan { return b.bindTerms(q.Field, q, boost) }

func (q TermRange) ordinals(it *segment.TermIterator) (first, end int) {
	place := func(bound []byte, after bool) int {
		if it.SeekExact(bound) && after {
			return it.Ordinal() + 1
		}
		return it.Ordinal()
	}
	if end = it.Len(); q.Max != nil {
		end = place(q.Max, !q.ExcludeMax)
	}
	if q.Min != nil {
		first = place(q.Min, q.ExcludeMin)
	}
	return first, end
}

func (q TermRange) terms(it *segment.TermIterator) iter.Seq[*segment.TermIterator] {
	return func(yield func(*segment.TermIterator) bool) {
		for ordinal, end := q.ordinals(it); ordinal < end; ordinal++ {
			if it.SeekOrdinal(ordinal); !yield(it) {
				return
			}
		}
	}
}

// Prefix matches the documents that have a term with a prefix, with the score 1.
type Prefix struct {
	Field    string
	Prefix   []byte
	FoldCase bool // of ASCII letters
}

func (q Prefix) bind(b *binder, boost float32) plan {
	if q.FoldCase {
		return b.bindTerms(q.Field, folded{text: q.Prefix, prefix: true}, boost)
	}
	return TermRange{Field: q.Field, Min: q.Prefix, Max: afterPrefix(q.Prefix), ExcludeMax: true}.bind(b, boost)
}

// afterPrefix returns the least term above all that have the prefix, or nil.
func afterPrefix(prefix []byte) []byte {
	for i, c := range slices.Backward(prefix) {
		if c < 0xFF {
			return append(prefix[:i:i], c+1)
		}
	}
	return nil
}

// FoldedTerm matches the documents that have a term in any case of its ASCII
// letters, with the score 1.
type FoldedTerm struct {
	Field string
	Term  []byte
}

func (q FoldedTerm) bind(b *binder, boost float32) plan {
	return b.bindTerms(q.Field, folded{text: q.Term}, boost)
}

type folded struct {
	text   []byte
	prefix bool
}

// terms leaps from each term to the next spelling that could follow it, so it
// visits neither all terms nor all spellings.
func (f folded) terms(it *segment.TermIterator) iter.Seq[*segment.TermIterator] {
	return func(yield func(*segment.TermIterator) bool) {
		var target []byte
		for more := it.SeekCeil(nil); more; {
			term, same := it.Term(), 0
			for same < min(len(term), len(f.text)) && upper(term[same]) == upper(f.text[same]) {
				same++
			}
			if same < len(f.text) || !f.prefix && same < len(term) {
				target = f.spellingAfter(target[:0], term, same)
				more = len(target) > 0 && it.SeekCeil(target)
			} else {
				more = yield(it) && it.Next()
			}
		}
	}
}

// spellingAfter appends the shortest start of a spelling that sorts after a term
// whose first bytes, as many as same, are spelled right. It appends nothing if
// there is none.
func (f folded) spellingAfter(dst, term []byte, same int) []byte {
	for at := min(same, len(f.text)-1); at >= 0; at-- {
		for _, c := range [...]byte{upper(f.text[at]), lower(f.text[at])} {
			if at == len(term) || c > term[at] {
				return append(append(dst, term[:at]...), c)
			}
		}
	}
	return dst
}

func upper(c byte) byte {
	if 'a' <= c && c <= 'z' {
		return c - 'a' + 'A'
	}
	return c
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}
