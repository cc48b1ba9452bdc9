package search

import (
	"encoding/binary"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// Term matches the documents that have a term, and scores them by BM25.
type Term struct {
	Field string
	Term  []byte
}

func (q Term) String() string { return q.Field + ":" + printable(q.Term) }

func (q Term) patterns(c *patternCollector, boost float32) { c.addTerms(q.Field, boost, q.Term) }

func (q Term) bind(b *binder, boost float32) plan {
	t := b.lookUp(q.Field, q.Term)
	return b.weighTerm(t, boost, b.docFreq(t))
}

// weighTerm scores a term as if that many documents had it.
func (b *binder) weighTerm(t *termPlan, boost float32, docFreq int64) plan {
	if b.scoring {
		t.bm25 = b.fieldWeight(t.field).weigh(boost, docFreq)
	}
	switch {
	case t.docFreq == 0:
		return nil
	case b.scoring && (t.uniform || t.weightDetails.Boolean):
		return constant(nil, t, t.score(1, 1))
	case b.scoring:
		b.scoredTerms = append(b.scoredTerms, t)
	}
	return t
}

func (t *termPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	s := t.openScorer(leaf, t.bm25)
	at, _ := s.postings.Seek(doc)
	return t.bm25.explain(Term{t.field, t.term}, doc, score, float32(s.postings.ExtraFreqs()[at]+1), s.norms.At(doc))
}

type termPlan struct {
	bm25
	field   string
	term    []byte
	lists   []segment.List // by leaf
	docFreq int
	uniform bool // there are no frequencies or norms to tell matches apart
	linear  bool // the frequencies are weights, which are multiplied by the plan's own; see SparseVector
}

func (b *binder) lookUp(field string, term []byte) *termPlan {
	t := &termPlan{field: field, term: term, lists: make([]segment.List, len(b.reader.Leaves)), uniform: true}
	for i, leaf := range b.reader.Leaves {
		f := leaf.Segment.Field(field)
		if terms := f.Terms(); terms != nil && b.terms.Reset(terms).SeekExact(term) {
			t.lists[i] = b.terms.List()
			t.docFreq += t.lists[i].DocFreq()
			t.uniform = t.uniform && f.Postings() < document.Freqs && f.Norms() == nil
		}
	}
	return t
}

func (t *termPlan) cost() int          { return t.docFreq }
func (t *termPlan) ceiling() float32   { return t.weight }
func (t *termPlan) cheapToCount() bool { return true }

func (t *termPlan) matcher(leaf *openLeaf) matcher {
	if t.lists[leaf.index].DocFreq() == 0 {
		return nil
	}
	return new(newTermMatcher(leaf, &t.lists[leaf.index]))
}

func (t *termPlan) scorer(leaf *openLeaf) scorer {
	if t.lists[leaf.index].DocFreq() == 0 {
		return nil
	}
	return new(t.openScorer(leaf, t.bm25))
}

type termMatcher struct {
	postings *segment.Postings
	perBlock int // the average number of matches in a block
}

func newTermMatcher(leaf *openLeaf, list *segment.List) termMatcher {
	return termMatcher{postings: leaf.scratch.read(list), perBlock: list.DocFreq() / leaf.Segment.BlockCount()}
}

func (m *termMatcher) count() int { return m.postings.DocFreq() }

func (m *termMatcher) next(block int) int {
	p, start := m.postings, firstDoc(block)
	i := p.Find(start)
	if i == p.BlockCount() {
		return noBlock
	}
	p.Load(i)
	if p.LastDoc(i) < start+blockDocs {
		return block
	}
	return int(p.Docs()[p.Ceil(start)] >> blockShift)
}

// overlapping returns the first block of postings that reaches into a block of
// documents. Callers go on while within holds.
func (m *termMatcher) overlapping(block int) int { return m.postings.Find(firstDoc(block)) }

func (m *termMatcher) within(i, block int) bool {
	return i < m.postings.BlockCount() && m.postings.Floor(i) < firstDoc(block+1)
}

// span returns which documents of the loaded postings lie in a block.
func (m *termMatcher) span(block int) (from, to int) {
	docs := m.postings.Docs()
	to = len(docs)
	if docs[0] < firstDoc(block) {
		from = m.postings.Ceil(firstDoc(block))
	}
	if docs[to-1] >= firstDoc(block+1) {
		to = m.postings.Ceil(firstDoc(block + 1))
	}
	return from, to
}

func (m *termMatcher) add(block int, set *Bits) {
	p := m.postings
	for i := m.overlapping(block); m.within(i, block); i++ {
		p.Load(i)
		if words, first := p.Bitset(); words != nil {
			first -= block * codec.BlockWords
			for at := max(first, 0); at < min(first+len(words)/8, codec.BlockWords); at++ {
				set[at] |= binary.LittleEndian.Uint64(words[(at-first)*8:])
			}
			continue
		}
		from, to := m.span(block)
		for _, doc := range p.Docs()[from:to] {
			set.Set(doc)
		}
	}
}

// seekCost is about how many postings can be added to a set in the time of one seek.
const seekCost = 16

func (m *termMatcher) narrow(block int, set *Bits) {
	if m.perBlock > seekCost && set.Count()*seekCost < min(m.perBlock, codec.PackSize*2) {
		set.Retain(firstDoc(block), func(doc uint32) bool {
			_, found := m.postings.Seek(doc)
			return found
		})
		return
	}
	var matches Bits // not through narrowByAdding, where it would escape to the heap
	m.add(block, &matches)
	set.And(&matches)
}
