package search

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/engine/segment"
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
	if b.usesCache(lazyUses) {
		if p, ok := b.bindCached(q, 0, lazyUses); ok {
			return p
		}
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
	s := &phrase{bm25: p.bm25, words: make([]phraseWord, len(p.terms)), memory: &leaf.scratch.phrases}
	for i, t := range p.terms {
		s.words[i] = phraseWord{termScorer: t.openScorer(leaf, p.bm25), offset: segment.DocPosition(t.offset - p.terms[0].offset)}
		s.all.parts = append(s.all.parts, &s.words[i].termMatcher)
	}
	return s
}

func (p *phrasePlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	s, freq := p.open(leaf), 0
	s.find([]uint32{doc}, func(_ uint32, n int) { freq = n })
	return p.bm25.explain(p.query, doc, score, float32(freq), s.words[0].norms.At(doc))
}

type phraseWord struct {
	termScorer                     // with the phrase's weight
	offset     segment.DocPosition // from the rarest word; wraps if that comes later
}

// phrase matches and scores an exact phrase in one leaf. It reads positions last, and only for
// the documents that have every word and could still pass the floor.
type phrase struct {
	bm25
	words  []phraseWord
	all    intersection
	set    Bits
	memory *phraseMemory
}

// phraseMemory is used only during one call of a phrase.
type phraseMemory struct {
	starts, positions []segment.DocPosition
	candidates        []uint32
	remaining         []uint32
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
	s.find(s.candidates(block, &s.set), func(doc uint32, _ int) { set.Set(doc) })
}

func (s *phrase) narrow(block int, set *Bits) {
	s.all.narrow(block, set)
	docs := s.candidates(block, set)
	*set = Bits{}
	s.find(docs, func(doc uint32, _ int) { set.Set(doc) })
}

func (s *phrase) candidates(block int, set *Bits) []uint32 {
	s.memory.candidates = set.AppendDocs(s.memory.candidates[:0], firstDoc(block))
	return s.memory.candidates
}

func (s *phrase) collect(block int, floor float32, out *scoredDocs) {
	s.set = Bits{}
	if floor < 0 {
		s.all.add(block, &s.set)
	} else {
		s.words[0].collect(block, floor, out)
		if out.n > 0 {
			setOf(&s.set, out.docs[:out.n])
			narrowByAll(s.all.parts[1:], block, &s.set)
		}
	}
	out.n = 0
	s.find(s.candidates(block, &s.set), func(doc uint32, freq int) {
		score := s.score(uint32(freq), s.words[0].norms.At(doc))
		out.docs[out.n], out.scores[out.n] = doc, score
		out.n += oneIf(score > floor)
	})
}

func (s *phrase) probe(block int, docs []uint32, scores []float32) {
	for i := range docs {
		scores[i] = noMatch
	}
	setOf(&s.set, docs)
	s.all.narrow(block, &s.set)
	at := 0
	s.find(s.candidates(block, &s.set), func(doc uint32, freq int) {
		for docs[at] < doc {
			at++
		}
		scores[at] = s.score(uint32(freq), s.words[0].norms.At(doc))
	})
}

// find reports which of some ascending documents hold the phrase, and how often. It intersects
// the words' positions in many documents at once, so that the loop runs long and without
// branches.
func (s *phrase) find(docs []uint32, found func(doc uint32, freq int)) {
	for m := s.memory; len(docs) > 0; {
		m.starts, docs = s.words[0].postings.DocPositions(m.starts, docs)
		starts := slices.Compact(m.starts)
		for i := 1; i < len(s.words) && len(starts) > 0; i++ {
			starts = s.words[i].follow(starts, m)
		}
		for len(starts) > 0 {
			doc, freq := starts[0].Doc(), 1
			for freq < len(starts) && starts[freq].Doc() == doc {
				freq++
			}
			found(doc, freq)
			starts = starts[freq:]
		}
	}
}

// follow keeps the starts that have the word at its offset.
func (w *phraseWord) follow(starts []segment.DocPosition, m *phraseMemory) []segment.DocPosition {
	m.remaining = appendDocsOf(m.remaining[:0], starts)
	kept, i := 0, 0
	for docs := m.remaining; len(docs) > 0; {
		m.positions, docs = w.postings.DocPositions(m.positions, docs)
		for j, positions, offset := 0, m.positions, w.offset; i < len(starts) && j < len(positions); {
			start, have := starts[i], positions[j]
			starts[kept] = start
			kept += oneIf(start+offset == have)
			i += oneIf(start+offset <= have)
			j += oneIf(start+offset >= have)
		}
	}
	return starts[:kept]
}

// appendDocsOf appends the distinct documents of some positions, of which there is at least one.
func appendDocsOf(dst []uint32, positions []segment.DocPosition) []uint32 {
	n := len(dst)
	dst = slices.Grow(dst, len(positions))[:n+len(positions)]
	previous := positions[0].Doc()
	for _, position := range positions {
		n += oneIf(position.Doc() != previous)
		dst[n], previous = position.Doc(), position.Doc()
	}
	return dst[:n+1]
}
