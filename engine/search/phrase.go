package search

import (
	"cmp"
	"slices"
)

// Phrase matches the documents that have the terms at the given positions,
// relative to each other. It scores as one term whose frequency is the phrase's
// and whose idf is the sum of its terms'.
type Phrase struct {
	Field     string
	Terms     [][]byte
	Positions []int
}

// general returns the same query in the form that any phrase can take.
func (q Phrase) general() Proximity {
	words := make([]Word, len(q.Terms))
	for i := range words {
		words[i] = Word{Field: q.Field, Terms: q.Terms[i : i+1]}
	}
	return SloppyPhrase(words, q.Positions, 0)
}

func (q Phrase) String() string                              { return q.general().String() }
func (q Phrase) patterns(c *patternCollector, boost float32) { q.general().patterns(c, boost) }

func (q Phrase) bind(b *binder, boost float32) plan {
	switch len(q.Terms) {
	case 0:
		return nil
	case 1:
		return Term{q.Field, q.Terms[0]}.bind(b, boost)
	}
	p := &phrasePlan{query: q, control: b.control}
	docFreqs := make([]int64, len(q.Terms))
	for i, term := range q.Terms {
		t := b.lookUp(q.Field, term)
		p.terms, docFreqs[i] = append(p.terms, phraseTerm{t, q.Positions[i]}), b.docFreq(t)
	}
	if b.scoring {
		p.bm25 = b.fieldWeight(q.Field).weigh(boost, docFreqs...)
	}
	slices.SortStableFunc(p.terms, func(x, y phraseTerm) int { return cmp.Compare(x.docFreq, y.docFreq) })
	if p.cost() == 0 {
		return nil
	}
	return p
}

type phraseTerm struct {
	*termPlan
	offset int
}

type phrasePlan struct {
	bm25
	query   Phrase
	terms   []phraseTerm // the rarest first
	control *control
}

func (p *phrasePlan) cost() int          { return p.terms[0].docFreq }
func (p *phrasePlan) ceiling() float32   { return p.weight }
func (p *phrasePlan) cheapToCount() bool { return false }

func (p *phrasePlan) matcher(leaf *openLeaf) matcher {
	if s := p.open(leaf); s != nil {
		return s
	}
	return nil
}

func (p *phrasePlan) scorer(leaf *openLeaf) scorer {
	if s := p.open(leaf); s != nil {
		return s
	}
	return nil
}

func (p *phrasePlan) open(leaf *openLeaf) *phrase {
	if slices.ContainsFunc(p.terms, func(t phraseTerm) bool { return t.lists[leaf.index].DocFreq() == 0 }) {
		return nil
	}
	if !p.control.requirePositions(leaf.Segment.Field(p.query.Field)) {
		return nil
	}
	s := &phrase{bm25: p.bm25, words: make([]phraseWord, len(p.terms))}
	for i, t := range p.terms {
		s.words[i] = phraseWord{termScorer: t.openScorer(leaf, p.bm25), offset: uint32(t.offset - p.terms[0].offset)}
		s.all.parts = append(s.all.parts, &s.words[i].termMatcher)
	}
	return s
}

func (p *phrasePlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	s := p.open(leaf)
	s.locate(doc)
	return p.bm25.explain(p.query, doc, score, float32(s.frequency()), s.words[0].norms.At(doc))
}

type phraseWord struct {
	termScorer        // with the phrase's weight
	offset     uint32 // from the rarest word; wraps if that comes later
	index      int    // of the current document, in the loaded postings
}

// phrase reads positions last, for documents that have every word and could
// still score high enough.
type phrase struct {
	bm25
	words             []phraseWord
	all               intersection
	set               Bits
	starts, positions []uint32
}

func (s *phrase) next(block int) int { return s.all.next(block) }

// bound uses that a phrase is no more frequent than any of its words.
func (s *phrase) bound(block int) float32 {
	bound := s.weight
	for i := range s.words[:min(2, len(s.words))] { // common words seldom lower it
		bound = min(bound, s.words[i].bound(block))
	}
	return bound
}

func (s *phrase) add(block int, set *Bits) {
	s.set = Bits{}
	s.all.add(block, &s.set)
	s.set.Retain(firstDoc(block), s.occursIn)
	set.Or(&s.set)
}

func (s *phrase) narrow(block int, set *Bits) {
	s.all.narrow(block, set)
	set.Retain(firstDoc(block), s.occursIn)
}

func (s *phrase) occursIn(doc uint32) bool { return s.locate(doc) > 0 && s.frequency() > 0 }

func (s *phrase) collect(block int, floor float32, out *batch) {
	s.set = Bits{}
	if floor < 0 {
		s.all.add(block, &s.set)
	} else {
		s.words[0].collect(block, floor, out)
		setOf(&s.set, out.docs[:out.n])
		narrowByAll(s.all.parts[1:], block, &s.set)
	}
	out.n = len(s.set.AppendDocs(out.docs[:0], firstDoc(block)))
	for i, doc := range out.docs[:out.n] {
		out.scores[i] = s.scoreAbove(doc, floor)
	}
	out.keepAbove(floor)
}

func (s *phrase) probe(_ int, docs []uint32, scores []float32) {
	for i, doc := range docs {
		scores[i] = s.scoreAbove(doc, noFloor)
	}
}

// scoreAbove may give noMatch for a match that does not score above floor.
func (s *phrase) scoreAbove(doc uint32, floor float32) float32 {
	most, norm := s.locate(doc), s.words[0].norms.At(doc)
	if most == 0 || s.score(most, norm) <= floor {
		return noMatch
	}
	if freq := s.frequency(); freq > 0 {
		return s.score(freq, norm)
	}
	return noMatch
}

// locate moves every word to a document and returns the least of their
// frequencies in it.
func (s *phrase) locate(doc uint32) uint32 {
	least := ^uint32(0)
	for i := range s.words {
		w, found := &s.words[i], false
		if w.index, found = w.postings.Seek(doc); !found {
			return 0
		}
		least = min(least, w.postings.ExtraFreqs()[w.index]+1)
	}
	return least
}

// frequency counts the phrase in the located document.
func (s *phrase) frequency() uint32 {
	s.starts = slices.Compact(s.words[0].postings.Positions(s.starts, s.words[0].index))
	for i := 1; i < len(s.words) && len(s.starts) > 0; i++ {
		w := &s.words[i]
		s.positions = w.postings.Positions(s.positions, w.index)
		s.starts = keepFollowed(s.starts, s.positions, w.offset)
	}
	return uint32(len(s.starts))
}

// keepFollowed keeps the starts that have one of the positions at an offset.
func keepFollowed(starts, positions []uint32, offset uint32) []uint32 {
	kept := 0
	for i, j := 0, 0; i < len(starts) && j < len(positions); {
		want, have := int32(starts[i]+offset), int32(positions[j])
		starts[kept] = starts[i]
		kept += oneIf(want == have)
		i += oneIf(want <= have)
		j += oneIf(want >= have)
	}
	return starts[:kept]
}
