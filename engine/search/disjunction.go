package search

import (
	"cmp"
	"slices"
)

// sumOfAny matches what at least need of the plans match, among which may be
// nils, and adds the scores of those that do.
func sumOfAny(plans []plan, need int) plan {
	plans = slices.DeleteFunc(plans, func(p plan) bool { return p == nil })
	switch {
	case len(plans) < need:
		return nil
	case len(plans) == need:
		return sumOfAll(plans, nil)
	}
	return &disjunctionPlan{filter: anyOf(plans, need), clauses: plans, need: need}
}

type disjunctionPlan struct {
	filter
	clauses []plan // the rarest first
	need    int
}

func (p *disjunctionPlan) ceiling() float32 { return sumOfCeilings(p.clauses) }

func (p *disjunctionPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	return explained(score, "sum of:", explainEach(leaf, doc, p.clauses...)...)
}

func (p *disjunctionPlan) cheapToCount() bool {
	return !slices.ContainsFunc(p.clauses, func(clause plan) bool { return !clause.cheapToCount() })
}

func (p *disjunctionPlan) scorer(leaf *openLeaf) scorer {
	d := &disjunction{scratch: leaf.scratch, need: p.need, boundsOf: -1}
	for _, clause := range p.clauses {
		if s := clause.scorer(leaf); s != nil {
			d.clauses, d.costs = append(d.clauses, s), append(d.costs, float64(clause.cost()))
		}
	}
	switch {
	case len(d.clauses) < d.need:
		return nil
	case len(d.clauses) == 1:
		return d.clauses[0]
	}
	return d
}

// disjunction is the MAXSCORE algorithm, decided anew for each block. Clauses that together
// cannot lift a document above the floor are non-essential. They are only probed with the
// candidates that the essential ones find.
type disjunction struct {
	scratch *scratch
	clauses []scorer
	costs   []float64
	need    int

	boundsOf int
	present  []boundedClause // the clauses that may match in that block
	total    float64
	touched  Bits
}

type boundedClause struct {
	scorer
	most, cost float64
}

func (d *disjunction) next(block int) int {
	return nextInAny(d.clauses[:len(d.clauses)-d.need+1], block)
}

func (d *disjunction) bound(block int) float32 {
	if block != d.boundsOf {
		d.boundsOf, d.present, d.total = block, d.present[:0], 0
		for i, clause := range d.clauses {
			if most := float64(clause.bound(block)); most >= 0 {
				d.present, d.total = append(d.present, boundedClause{clause, most, d.costs[i]}), d.total+most
			}
		}
	}
	if len(d.present) < d.need {
		return noMatch
	}
	return asBound(d.total)
}

// partition moves the non-essential clauses to the front, and returns their number and the most
// that they add to a score.
func (d *disjunction) partition(floor float32) (nonEssential int, most float64) {
	// The clauses that add the least score for their cost are made non-essential first.
	slices.SortFunc(d.present, func(a, b boundedClause) int { return cmp.Compare(a.most*b.cost, b.most*a.cost) })
	for i, clause := range d.present {
		if nonEssential+1 < d.need || most+clause.most <= float64(floor) {
			d.present[nonEssential], d.present[i] = clause, d.present[nonEssential]
			nonEssential, most = nonEssential+1, most+clause.most
		}
	}
	return nonEssential, padded(most)
}

func (d *disjunction) collect(block int, floor float32, out *scoredDocs) {
	out.n = 0
	if d.bound(block) <= floor {
		return
	}
	t := accumulator{d.scratch.frames.push()}
	defer d.scratch.frames.pop()
	nonEssential, rest := d.partition(floor)
	if essential := d.present[nonEssential:]; len(essential) == 1 {
		essential[0].collect(block, clauseFloor(floor, rest), out)
		t.start(out)
	} else {
		d.merge(essential, block, floor, t, out)
		t.keep(d.need-nonEssential, float64(floor)-rest)
	}
	for i, clause := range slices.Backward(d.present[:nonEssential]) {
		rest -= clause.most
		t.addClause(clause, block, d.need-i, float64(floor)-rest)
	}
	t.finish(floor, out)
}

// merge makes the union of the clauses' matches the accumulator's candidates. A clause may
// leave out a document that cannot pass the floor, which another clause then finds. That
// document's sum is too low, but the true sum would be dropped as well.
func (d *disjunction) merge(clauses []boundedClause, block int, floor float32, t accumulator, spare *scoredDocs) {
	byRow := d.scratch.byRow.push()
	defer d.scratch.byRow.pop()
	d.touched = Bits{}
	for _, clause := range clauses {
		clause.collect(block, clauseFloor(floor, padded(d.total)-clause.most), spare)
		for i, doc := range spare.docs[:spare.n] {
			d.touched.Set(doc)
			byRow.sums[doc%blockDocs] += float64(spare.scores[i])
			byRow.counts[doc%blockDocs]++
		}
	}
	t.n = len(d.touched.AppendDocs(t.docs[:0], firstDoc(block)))
	for i, doc := range t.docs[:t.n] {
		row := doc % blockDocs
		t.sums[i], t.counts[i] = byRow.sums[row], byRow.counts[row]
		byRow.sums[row], byRow.counts[row] = 0, 0
	}
}

func (d *disjunction) probe(block int, docs []uint32, scores []float32) {
	probeSum(d.scratch, d.clauses, 0, d.need, block, docs, scores)
}
