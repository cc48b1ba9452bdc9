package search

import (
	"fmt"
	"math"
)

// NoMatch is the score by which a ScoreFunc drops a document.
const NoMatch = noMatch

// ScoreFunc replaces the scores of ascending documents of one block with others
// that are not negative. Filters holds which of them match each of Rescored.Filters.
type ScoreFunc func(docs []uint32, scores []float32, filters []Bits) error

// BoundFunc returns a score that a ScoreFunc does not exceed for any document of a
// block that has at most the given one. It is infinite where the ScoreFunc might
// fail, so that skipping hides no error.
type BoundFunc func(block int, score float32) float32

// Rescored scores the matches of a query by a function.
type Rescored struct {
	Query   Query
	Filters []Query
	// Open is called for each leaf that a goroutine searches.
	Open func(leaf *Leaf) ScoreFunc
	// Bound, if not nil, is opened likewise, and lets ranking skip.
	Bound func(leaf *Leaf) BoundFunc
	// Drops says that the function may give NoMatch, so it runs also in a filter.
	Drops bool
	// BoostsQuery applies a boost before the function, and not after it.
	BoostsQuery bool
	Name        string // of the function
}

func (q Rescored) String() string                              { return fmt.Sprintf("%s (%s)", q.Name, q.Query) }
func (q Rescored) patterns(c *patternCollector, boost float32) { c.add(boost, q.Query) }

func (q Rescored) bind(b *binder, boost float32) plan {
	if !b.scoring && !q.Drops {
		return q.Query.bind(b, boost)
	}
	if !b.scoring {
		boost = 1 // in a filter it cannot lift a document over a least score
	}
	p := &rescoredPlan{query: q, boost: boost, blocks: b.reader.docs / blockDocs, control: b.control}
	boost = 1
	if q.BoostsQuery {
		boost, p.boost = p.boost, 1
	}
	p.plan = b.bindAs(true, q.Query, boost)
	if p.plan == nil {
		return nil
	}
	p.eligible = b.eligibility()
	b.enclose(q.Query)
	defer b.leave()
	for _, f := range q.Filters {
		p.filters = append(p.filters, b.bindFilter(f))
	}
	return p
}

// Scaled is the Bound of a function that multiplies scores by at most a factor.
func Scaled(factor float32) func(*Leaf) BoundFunc {
	return func(*Leaf) BoundFunc { return func(_ int, score float32) float32 { return score * factor } }
}

// MinScore keeps the matches of a query that score at least Min.
type MinScore struct {
	Query Query
	Min   float32
}

func (q MinScore) String() string                              { return q.rescored().String() }
func (q MinScore) patterns(c *patternCollector, boost float32) { c.add(boost, q.Query) }
func (q MinScore) bind(b *binder, boost float32) plan          { return q.rescored().bind(b, boost) }

func (q MinScore) rescored() Rescored {
	drop := func(_ []uint32, scores []float32, _ []Bits) error {
		for i, score := range scores {
			if score < q.Min {
				scores[i] = NoMatch
			}
		}
		return nil
	}
	return Rescored{
		Query: q.Query, Open: func(*Leaf) ScoreFunc {
			return drop
		}, Bound: Scaled(1), Drops: true, BoostsQuery: true, Name: "min_score " + decimal(q.Min),
	}
}

type rescoredPlan struct {
	plan
	query    Rescored
	filters  []filter // nil for one that matches nothing
	eligible eligibility
	boost    float32
	blocks   int // of the reader
	control  *control
}

func (p *rescoredPlan) ceiling() float32   { return float32(math.Inf(1)) }
func (p *rescoredPlan) cheapToCount() bool { return !p.query.Drops && p.plan.cheapToCount() }

func (p *rescoredPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	return explained(score, p.query.Name+", computed from:", explainEach(leaf, doc, p.plan)...)
}

func (p *rescoredPlan) matcher(leaf *openLeaf) matcher {
	if !p.query.Drops {
		return p.plan.matcher(leaf)
	}
	if s := p.scorer(leaf); s != nil {
		return &scoredMatcher{s, leaf.scratch}
	}
	return nil
}

func (p *rescoredPlan) scorer(leaf *openLeaf) scorer {
	inner := p.plan.scorer(leaf)
	if inner == nil {
		return nil
	}
	function, matchers, matches := p.query.Open(leaf.Leaf), make([]matcher, len(p.filters)), make([]Bits, len(p.filters))
	for i, f := range p.filters {
		if f != nil {
			matchers[i] = f.matcher(leaf)
		}
	}
	var innerScores []float32
	return &adjuster{scorer: inner, most: p.bound(leaf), adjust: func(block int, docs []uint32, scores []float32) {
		for i, m := range matchers {
			if m != nil {
				setOf(&matches[i], docs)
				m.narrow(block, &matches[i])
			}
		}
		innerScores = append(innerScores[:0], scores...)
		err := function(docs, scores, matches)
		if err != nil {
			copy(scores, innerScores)
			err = p.scoreEligible(leaf, function, docs, scores, matches)
		}
		if err != nil {
			p.control.fail(err)
		}
		for i, score := range scores {
			scores[i] = noMatch
			if err == nil && score >= 0 {
				scores[i] = score*p.boost + 0 // adding zero turns -0 into 0
			}
		}
	}}
}

// scoreEligible runs the function on the eligible documents, and gives the others noMatch.
func (p *rescoredPlan) scoreEligible(leaf *openLeaf, function ScoreFunc, docs []uint32, scores []float32, filters []Bits) error {
	var eligible Bits
	setOf(&eligible, docs)
	p.eligible.narrow(leaf, int(docs[0]>>blockShift), &eligible)
	var keptDocs []uint32
	var keptScores []float32
	for i, doc := range docs {
		if eligible.Has(doc) {
			keptDocs, keptScores = append(keptDocs, doc), append(keptScores, scores[i])
		}
	}
	if len(keptDocs) > 0 {
		if err := function(keptDocs, keptScores, filters); err != nil {
			return err
		}
	}
	for i, doc := range docs {
		scores[i] = noMatch
		if eligible.Has(doc) {
			scores[i], keptScores = keptScores[0], keptScores[1:]
		}
	}
	return nil
}

func (p *rescoredPlan) bound(leaf *openLeaf) BoundFunc {
	const worthBounding = 32 // matches in a block; fewer are scored sooner than bounded
	if p.query.Bound == nil || p.cost() < worthBounding*p.blocks {
		return nil
	}
	most := p.query.Bound(leaf.Leaf)
	return func(block int, score float32) float32 {
		score = most(block, score)
		if score <= math.MaxFloat32 {
			return score * p.boost
		}
		return float32(math.Inf(1))
	}
}

// scoredMatcher matches what a scorer does.
type scoredMatcher struct {
	scorer
	scratch *scratch
}

func (m *scoredMatcher) add(block int, set *Bits) {
	found := &m.scratch.frames.push().scoredDocs
	defer m.scratch.frames.pop()
	m.collect(block, noFloor, found)
	for _, doc := range found.docs[:found.n] {
		set.Set(doc)
	}
}

func (m *scoredMatcher) narrow(block int, set *Bits) {
	found := &m.scratch.frames.push().scoredDocs
	defer m.scratch.frames.pop()
	docs := set.AppendDocs(found.docs[:0], firstDoc(block))
	m.probe(block, docs, found.scores[:len(docs)])
	*set = Bits{}
	for i, doc := range docs {
		if found.scores[i] != noMatch {
			set.Set(doc)
		}
	}
}
