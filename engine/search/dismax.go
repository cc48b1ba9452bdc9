package search

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// DisMax matches what any query matches. It scores the best one's score, plus
// TieBreaker times the others'.
type DisMax struct {
	Queries    []Query
	TieBreaker float32
}

func (q DisMax) String() string {
	parts := make([]string, len(q.Queries))
	for i, clause := range q.Queries {
		parts[i] = bracketed(clause)
	}
	if q.TieBreaker != 0 {
		return fmt.Sprintf("(%s)~%s", strings.Join(parts, " | "), decimal(q.TieBreaker))
	}
	return "(" + strings.Join(parts, " | ") + ")"
}

func (q DisMax) patterns(c *patternCollector, boost float32) { c.add(boost, q.Queries...) }

func (q DisMax) bind(b *binder, boost float32) plan {
	return bestOf(bindAll(b, q.Queries, boost), q.TieBreaker)
}

func bestOf(clauses []plan, tie float32) plan {
	clauses = slices.DeleteFunc(clauses, func(p plan) bool { return p == nil })
	if len(clauses) <= 1 || tie == 1 {
		return sumOfAny(clauses, 1)
	}
	return &disMaxPlan{disjunctionPlan{filter: anyOf(clauses, 1), clauses: clauses, need: 1}, float64(tie)}
}

func (p *disMaxPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	title := "max of:"
	if p.tie != 0 {
		title = fmt.Sprintf("max plus %s times others of:", decimal(float32(p.tie)))
	}
	return explained(score, title, explainEach(leaf, doc, p.clauses...)...)
}

type disMaxPlan struct {
	disjunctionPlan
	tie float64
}

// disMaxScore combines clause scores, one at a time.
type disMaxScore struct{ best, others float64 }

func (b *disMaxScore) add(score float64) {
	b.best, b.others = max(b.best, score), b.others+max(0, min(b.best, score))
}

func (b *disMaxScore) score(tie float64) float32 { return float32(b.best + b.others*tie) }

func (p *disMaxPlan) ceiling() float32 {
	var b disMaxScore
	for _, clause := range p.clauses {
		b.add(float64(clause.ceiling()))
	}
	return b.score(p.tie)
}

func (p *disMaxPlan) scorer(leaf *openLeaf) scorer {
	d := &disMax{scratch: leaf.scratch, tie: p.tie, boundsOf: -1}
	for _, clause := range p.clauses {
		if s := clause.scorer(leaf); s != nil {
			d.clauses = append(d.clauses, s)
		}
	}
	switch len(d.clauses) {
	case 0:
		return nil
	case 1:
		return d.clauses[0]
	}
	return d
}

type disMax struct {
	scratch  *scratch
	clauses  []scorer
	tie      float64
	boundsOf int
	bounds   []float64
	overall  disMaxScore
	set      Bits
	combined []disMaxScore
}

func (d *disMax) next(block int) int { return nextInAny(d.clauses, block) }

func (d *disMax) bound(block int) float32 {
	if block != d.boundsOf {
		d.boundsOf, d.bounds, d.overall = block, d.bounds[:0], disMaxScore{best: float64(noMatch)}
		for i, clause := range d.clauses {
			d.bounds = append(d.bounds, float64(clause.bound(block)))
			d.overall.add(d.bounds[i])
		}
	}
	return min(d.overall.score(d.tie), math.MaxFloat32)
}

// collect scores the documents that could pass with some clause as their best.
func (d *disMax) collect(block int, floor float32, out *scoredDocs) {
	out.n = 0
	if d.bound(block) <= floor {
		return
	}
	d.set = Bits{}
	for i, clause := range d.clauses {
		if d.bounds[i] >= 0 {
			clause.collect(block, clauseFloor(floor, d.tie*(padded(d.overall.best+d.overall.others)-d.bounds[i])), out)
			for _, doc := range out.docs[:out.n] {
				d.set.Set(doc)
			}
		}
	}
	out.n = len(d.set.AppendDocs(out.docs[:0], firstDoc(block)))
	if out.n > 0 {
		d.probe(block, out.docs[:out.n], out.scores[:out.n])
		out.keepAbove(floor)
	}
}

func (d *disMax) probe(block int, docs []uint32, scores []float32) {
	d.combined = d.combined[:0]
	for range docs {
		d.combined = append(d.combined, disMaxScore{best: float64(noMatch)})
	}
	for _, clause := range d.clauses {
		clause.probe(block, docs, scores)
		for i, score := range scores {
			d.combined[i].add(float64(score))
		}
	}
	for i := range scores {
		scores[i] = d.combined[i].score(d.tie)
	}
}
