package search

// The plans here find candidates a block at a time, and then judge each document.

// frequencyFunc returns how often a document matches, which may be zero or a fraction, and its
// norm.
type frequencyFunc func(doc uint32) (freq float32, norm byte)

// frequencyPlan scores by BM25 a frequency that is computed for each document, such as that of
// a sloppy phrase.
type frequencyPlan struct {
	filter // the candidates
	bm25
	query Query
	exact bool // every candidate matches
	open  func(leaf *openLeaf) frequencyFunc
}

func newFrequencyPlan(q Query, candidates filter, exact bool, weight bm25, open func(*openLeaf) frequencyFunc) plan {
	if candidates == nil {
		return nil
	}
	return &frequencyPlan{filter: candidates, bm25: weight, query: q, exact: exact, open: open}
}

func (p *frequencyPlan) ceiling() float32   { return p.weight }
func (p *frequencyPlan) cheapToCount() bool { return p.exact }

func (p *frequencyPlan) matcher(leaf *openLeaf) matcher {
	candidates := p.filter.matcher(leaf)
	if candidates == nil || p.exact {
		return candidates
	}
	frequencyFunc := p.open(leaf)
	passes := func(doc uint32) bool {
		freq, _ := frequencyFunc(doc)
		return freq > 0
	}
	return &verifier{candidates: candidates, test: func(block int, set *Bits) { set.Retain(firstDoc(block), passes) }}
}

func (p *frequencyPlan) scorer(leaf *openLeaf) scorer {
	candidates := p.filter.matcher(leaf)
	if candidates == nil {
		return nil
	}
	frequencyFunc := p.open(leaf)
	most := func(int, float32) float32 { return p.weight }
	return &adjuster{scorer: &constantScorer{matcher: candidates}, most: most, adjust: func(_ int, docs []uint32, scores []float32) {
		for i, doc := range docs {
			if freq, norm := frequencyFunc(doc); freq > 0 {
				scores[i] = p.scoreFraction(freq, norm)
			} else {
				scores[i] = noMatch
			}
		}
	}}
}

func (p *frequencyPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	freq, norm := p.open(leaf)(doc)
	if p.weightDetails == nil {
		return explained(score, "Saturation function on interval frequency, computed as w * S / (S + k) from:",
			explained(p.weight, "w, weight of this function"),
			explained(1, "k, pivot feature value that would give a score contribution equal to w/2"),
			explained(freq, "S, the sloppy frequency of the interval query "+p.query.String()))
	}
	return p.bm25.explain(p.query, doc, score, freq, norm)
}

// Test removes from a set of a block's documents those that fail it.
type Test func(block int, set *Bits) error

// Each returns the Test that judges documents one by one.
func Each(passes func(doc uint32) bool) Test {
	return func(block int, set *Bits) error {
		set.Retain(firstDoc(block), passes)
		return nil
	}
}

// verifier matches the candidates that pass a test.
type verifier struct {
	candidates matcher
	test       func(block int, set *Bits)
	set        Bits
}

func (m *verifier) next(block int) int { return m.candidates.next(block) }

func (m *verifier) add(block int, set *Bits) {
	m.set = Bits{}
	m.candidates.add(block, &m.set)
	m.test(block, &m.set)
	set.Or(&m.set)
}

func (m *verifier) narrow(block int, set *Bits) {
	m.candidates.narrow(block, set)
	m.test(block, set)
}

// Where keeps the matches of a query that pass a test.
type Where struct {
	Query Query
	// Test is opened for each leaf that a goroutine searches.
	Test func(leaf *Leaf) Test
	Name string // of the test
}

func (q Where) String() string                              { return q.Name + "(" + q.Query.String() + ")" }
func (q Where) patterns(c *patternCollector, boost float32) { c.add(boost, q.Query) }

func (q Where) bind(b *binder, boost float32) plan {
	if inner := q.Query.bind(b, boost); inner != nil {
		return &wherePlan{plan: inner, test: q.Test, eligible: b.eligibility(), control: b.control}
	}
	return nil
}

type wherePlan struct {
	plan
	test     func(*Leaf) Test
	eligible eligibility
	control  *control
}

// openTest returns the test of a leaf, whose error fails the search.
func (p *wherePlan) openTest(leaf *openLeaf) func(block int, set *Bits) {
	test := p.test(leaf.Leaf)
	return func(block int, set *Bits) {
		candidates := *set
		if test(block, set) == nil {
			return
		}
		*set = candidates
		p.eligible.narrow(leaf, block, set)
		if err := test(block, set); err != nil {
			p.control.fail(err)
		}
	}
}

func (p *wherePlan) cheapToCount() bool { return false }

func (p *wherePlan) matcher(leaf *openLeaf) matcher {
	if candidates := p.plan.matcher(leaf); candidates != nil {
		return &verifier{candidates: candidates, test: p.openTest(leaf)}
	}
	return nil
}

func (p *wherePlan) scorer(leaf *openLeaf) scorer {
	inner := p.plan.scorer(leaf)
	if inner == nil {
		return nil
	}
	test, passing := p.openTest(leaf), new(Bits)
	return &adjuster{scorer: inner, most: Scaled(1)(leaf.Leaf), adjust: func(block int, docs []uint32, scores []float32) {
		setOf(passing, docs)
		test(block, passing)
		for i, doc := range docs {
			if !passing.Has(doc) {
				scores[i] = noMatch
			}
		}
	}}
}
