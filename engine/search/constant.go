package search

// ConstantScore gives every match of a query the score 1.
type ConstantScore struct{ Query Query }

func (q ConstantScore) bind(b *binder, boost float32) plan {
	return constant(b.bindFilter(q.Query), boost)
}

// Boost multiplies a query's scores by a factor that is not negative.
type Boost struct {
	Query  Query
	Factor float32
}

func (q Boost) bind(b *binder, boost float32) plan { return q.Query.bind(b, boost*q.Factor) }

// None matches nothing.
type None struct{}

func (None) bind(*binder, float32) plan { return nil }

// All matches every document, with the score 1.
type All struct{}

func (All) bind(b *binder, boost float32) plan { return constant(everything(b.reader.docs), boost) }

// everything matches all of that many documents, of a reader or of a segment.
type everything int

func (n everything) cost() int                    { return int(n) }
func (everything) matcher(leaf *openLeaf) matcher { return everything(leaf.Segment.DocCount()) }
func (n everything) count() int                   { return int(n) }
func (everything) narrow(int, *Bits)              {}

func (n everything) next(block int) int {
	if block*blockDocs >= int(n) {
		return noBlock
	}
	return block
}

func (n everything) add(block int, set *Bits) {
	set.SetRange(0, min(blockDocs, int(n)-block*blockDocs))
}

// constant scores all of a filter's matches alike.
func constant(f filter, score float32) plan {
	if f == nil {
		return nil
	}
	return &constantPlan{f, score}
}

type constantPlan struct {
	filter
	score float32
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

func (s *constantScorer) collect(block int, floor float32, out *batch) {
	if out.n = 0; s.score <= floor {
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
