package search

import "fmt"

// ConstantScore gives every match of a query the score 1.
type ConstantScore struct{ Query Query }

func (q ConstantScore) bind(b *binder, boost float32) plan {
	return constant(q, b.bindFilter(q.Query), boost)
}

func (q ConstantScore) String() string                              { return fmt.Sprintf("ConstantScore(%s)", q.Query) }
func (q ConstantScore) patterns(c *patternCollector, boost float32) { c.add(boost, q.Query) }

// Boost multiplies a query's scores by a factor that is not negative.
type Boost struct {
	Query  Query
	Factor float32
}

func (q Boost) bind(b *binder, boost float32) plan { return q.Query.bind(b, boost*q.Factor) }

func (q Boost) String() string                              { return fmt.Sprintf("(%s)^%s", q.Query, decimal(q.Factor)) }
func (q Boost) patterns(c *patternCollector, boost float32) { c.add(boost*q.Factor, q.Query) }

// None matches nothing.
type None struct{}

func (None) String() string             { return "-*:*" }
func (None) bind(*binder, float32) plan { return nil }

// All matches every document, with the score 1.
type All struct{}

func (All) String() string { return "*:*" }
func (q All) bind(b *binder, boost float32) plan {
	return constant(q, matchAll(b.reader.docs), boost)
}

// matchAll matches all of that many documents, of a reader or of a segment.
type matchAll int

func (n matchAll) cost() int                    { return int(n) }
func (matchAll) matcher(leaf *openLeaf) matcher { return matchAll(leaf.Segment.DocCount()) }
func (n matchAll) count() int                   { return int(n) }
func (matchAll) narrow(int, *Bits)              {}

func (n matchAll) next(block int) int {
	if block*blockDocs >= int(n) {
		return noBlock
	}
	return block
}

func (n matchAll) add(block int, set *Bits) {
	set.SetRange(0, min(blockDocs, int(n)-block*blockDocs))
}

// constant scores all of a filter's matches alike.
func constant(q Query, f filter, score float32) plan {
	if f == nil {
		return nil
	}
	return &constantPlan{f, score, q}
}

type constantPlan struct {
	filter
	score float32
	query Query // for explanations
}

func (c *constantPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	if term, ok := c.filter.(*termPlan); ok && term.weightDetails != nil {
		return term.explain(leaf, doc, score)
	}
	return explained(score, c.query.String())
}

func (c *constantPlan) ceiling() float32   { return c.score }
func (c *constantPlan) cheapToCount() bool { return true } // ranking stops at the first few matches

func (c *constantPlan) scorer(leaf *openLeaf) scorer {
	m := c.matcher(leaf)
	if m == nil {
		return nil
	}
	return &constantScorer{matcher: m, score: c.score}
}

type constantScorer struct {
	matcher
	score float32
	set   Bits
}

func (s *constantScorer) bound(block int) float32 {
	if s.next(block) != block {
		return noMatch
	}
	return s.score
}

func (s *constantScorer) collect(block int, floor float32, out *scoredDocs) {
	out.n = 0
	if s.score <= floor {
		return
	}
	s.set = Bits{}
	s.add(block, &s.set)
	out.n = len(s.set.AppendDocs(out.docs[:0], firstDoc(block)))
	for i := range out.scores[:out.n] {
		out.scores[i] = s.score
	}
}

func (s *constantScorer) probe(block int, docs []uint32, scores []float32) {
	setOf(&s.set, docs)
	s.narrow(block, &s.set)
	outcomes := [2]float32{noMatch, s.score}
	for i, doc := range docs {
		scores[i] = outcomes[oneIf(s.set.Has(doc))]
	}
}

func setOf(set *Bits, docs []uint32) {
	*set = Bits{}
	for _, doc := range docs {
		set.Set(doc)
	}
}
