package search

import "slices"

// sumOfAll matches what all required plans match, and adds their scores to
// that of an optional one, which may be nil.
func sumOfAll(required []plan, optional plan) plan {
	if len(required) == 1 && optional == nil {
		return required[0]
	}
	return &conjunctionPlan{filter: allOf(required), required: required, optional: optional}
}

type conjunctionPlan struct {
	filter
	required []plan // the rarest first
	optional plan
}

// cheapToCount is false for several scoring clauses with few matches, as ranking has to intersect nearly all of those anyway.
func (p *conjunctionPlan) cheapToCount() bool {
	const manyMatches = 20_000
	scoring := 0
	for _, clause := range p.required {
		if !clause.cheapToCount() {
			return false
		}
		scoring += oneIf(clause.ceiling() > 0)
	}
	return scoring <= 1 || p.cost() > manyMatches
}

func (p *conjunctionPlan) ceiling() float32 {
	if p.optional == nil {
		return sumOfCeilings(p.required)
	}
	return sumOfCeilings(append(slices.Clip(p.required), p.optional))
}

func (p *conjunctionPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	return explained(score, "sum of:", explainEach(leaf, doc, append(slices.Clip(p.required), p.optional)...)...)
}

func sumOfCeilings(plans []plan) float32 {
	sum := 0.0
	for _, p := range plans {
		sum += float64(p.ceiling())
	}
	return float32(sum)
}

// pruningGain is about the factor by which a floor cuts the work of a scoring clause. A floor
// saves a filter nothing, so a filter must be that much rarer to be the better lead.
const pruningGain = 8

func (p *conjunctionPlan) scorer(leaf *openLeaf) scorer {
	c := &conjunction{scratch: leaf.scratch, required: len(p.required)}
	for _, clause := range p.required {
		s := clause.scorer(leaf)
		if s == nil {
			return nil
		}
		c.clauses = append(c.clauses, s)
	}
	if rarest := p.required[0]; rarest.ceiling() == 0 && c.required > 1 && p.required[1].cost() < pruningGain*rarest.cost() {
		c.prunedLead = 1
	}
	if p.optional != nil {
		if s := p.optional.scorer(leaf); s != nil {
			c.clauses, c.optionalLeads = append(c.clauses, s), p.optional.cost() < pruningGain*p.cost()
		}
	}
	c.bounds, c.boundsOf = make([]float64, len(c.clauses)), -1
	return c
}

// conjunction scores the documents that all required clauses match. In each block it collects
// the matches of one lead clause, and probes the other clauses with the candidates that are
// left.
type conjunction struct {
	scratch       *scratch
	clauses       []scorer // the required ones, then perhaps an optional one
	required      int
	prunedLead    int  // the clause to collect once there is a floor
	optionalLeads bool // when nothing can pass the floor without it

	boundsOf int
	bounds   []float64
	total    float64 // negative if the block has no match
}

func (c *conjunction) next(block int) int { return nextInAll(c.clauses[:c.required], block) }

func (c *conjunction) bound(block int) float32 {
	if block != c.boundsOf {
		c.boundsOf, c.total = block, 0
		for i, clause := range c.clauses {
			bound := clause.bound(block)
			if bound < 0 && i < c.required {
				c.total = float64(noMatch)
				break
			}
			c.bounds[i] = float64(max(bound, 0))
			c.total += c.bounds[i]
		}
	}
	return asBound(c.total)
}

func (c *conjunction) lead(floor float32) int {
	switch {
	case floor < 0:
		return 0
	case c.optionalLeads && padded(c.total)-c.bounds[c.required] <= float64(floor):
		return c.required
	}
	return c.prunedLead
}

func (c *conjunction) collect(block int, floor float32, out *scoredDocs) {
	out.n = 0
	if c.bound(block) <= floor {
		return
	}
	lead := c.lead(floor)
	rest := padded(c.total) - c.bounds[lead]
	c.clauses[lead].collect(block, clauseFloor(floor, rest), out)
	if out.n == 0 {
		return
	}
	t := accumulator{c.scratch.frames.push()}
	defer c.scratch.frames.pop()
	t.start(out)
	need := 1
	for i, clause := range c.clauses {
		if i != lead {
			need += oneIf(i < c.required)
			rest -= c.bounds[i]
			t.addClause(clause, block, need, float64(floor)-rest)
		}
	}
	t.finish(floor, out)
}

func (c *conjunction) probe(block int, docs []uint32, scores []float32) {
	probeSum(c.scratch, c.clauses, c.required, c.required, block, docs, scores)
}
