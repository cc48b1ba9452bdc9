package lexicon

import (
	"math"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// A segment's own counts include the documents that a restricted reader hides.
// For such a reader, this file counts the visible ones from the postings instead.

// docFreq counts the documents that have the iterator's term, up to a limit.
func (p *part) docFreq(it *segment.TermIterator, postings *segment.Postings, limit int) int {
	if !p.restricted {
		return it.DocFreq()
	}
	return p.leaf.CountLive(new(it.List()), postings, limit)
}

// eachVisible calls visit with each visible document that has the cursor's term, and how often it does.
func (l *Lexicon) eachVisible(p *part, visit func(doc uint32, freq int64)) {
	l.postings.Reset(new(l.cursor.List()))
	for block := range l.postings.BlockCount() {
		l.postings.Load(block)
		for i, doc := range l.postings.Docs() {
			switch {
			case p.leaf.Deletes.Has(doc):
			case p.counted:
				visit(doc, 1+int64(l.postings.ExtraFreqs()[i]))
			default:
				visit(doc, 1)
			}
		}
	}
}

// visibleTotalsKey is the key under which a restricted reader keeps the Totals of a field.
type visibleTotalsKey string

// visibleTotals reads all postings of the field, once for each reader.
func (l *Lexicon) visibleTotals() Totals {
	return search.Derived(l.reader, visibleTotalsKey(l.field), func() (t Totals) {
		for i := range l.parts {
			p := &l.parts[i]
			seen := make([]bool, p.leaf.Segment.DocCount())
			for it := l.cursor.Reset(p.terms); it.Next(); {
				before := t.Tokens
				l.eachVisible(p, func(doc uint32, freq int64) {
					t.Tokens += freq
					if !seen[doc] {
						seen[doc] = true
						t.Docs++
					}
				})
				if t.Tokens > before {
					t.Terms++
				}
			}
		}
		return t
	})
}

// DocFreq counts the segment's documents that have the term.
func (e *Entry) DocFreq() int { return e.docFreq(e.TermIterator, e.postings, math.MaxInt) }

// hidden reports whether only hidden documents have the term.
func (e *Entry) hidden() bool {
	return e.restricted && e.docFreq(e.TermIterator, e.postings, 1) == 0
}

// ShardDocs returns the number of documents that the counts are out of, whether or not they have the field.
func (l *Lexicon) ShardDocs() int {
	if l.reader.Restricted() {
		return l.reader.LiveDocs()
	}
	return l.reader.DocCount()
}

// ShardSegments returns the number of segments that those documents are in.
func (l *Lexicon) ShardSegments() (segments int) {
	for _, leaf := range l.reader.Leaves {
		if !l.reader.Restricted() || leaf.Deletes.Count() < leaf.Segment.DocCount() {
			segments++
		}
	}
	return segments
}
