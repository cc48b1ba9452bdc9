package search

import (
	"fmt"
	"slices"
)

// DocRange matches the documents [First, End) of a Reader, with the score 1.
type DocRange struct{ First, End uint32 }

func (q DocRange) String() string                     { return fmt.Sprintf("docs[%d TO %d}", q.First, q.End) }
func (q DocRange) bind(_ *binder, boost float32) plan { return constant(q, q, boost) }
func (q DocRange) cost() int                          { return int(q.End - q.First) }

func (q DocRange) matcher(leaf *openLeaf) matcher {
	m := docRangeMatcher{max(0, int(q.First)-int(leaf.Base)), min(leaf.Segment.DocCount(), int(q.End)-int(leaf.Base))}
	if m.first >= m.end {
		return nil
	}
	return m
}

type docRangeMatcher struct{ first, end int }

func (m docRangeMatcher) next(block int) int {
	return matchAll(m.end).next(max(block, m.first/blockDocs))
}

func (m docRangeMatcher) add(block int, set *Bits) {
	set.SetRange(max(0, m.first-block*blockDocs), min(blockDocs, m.end-block*blockDocs))
}

func (m docRangeMatcher) narrow(block int, set *Bits) { narrowByAdding(m, block, set) }

func narrowByAdding(m matcher, block int, set *Bits) {
	var matches Bits
	m.add(block, &matches)
	set.And(&matches)
}

// precomputedPlan holds matches and scores that were found while the query was bound, as those
// of a join are.
type precomputedPlan struct {
	leaves   []precomputedScorer
	total    int
	most     float32
	explains func(leaf *openLeaf, doc uint32, score float32) *Explanation
}

func newPrecomputedPlan(r *Reader, explain func(*openLeaf, uint32, float32) *Explanation) *precomputedPlan {
	return &precomputedPlan{leaves: make([]precomputedScorer, len(r.Leaves)), explains: explain}
}

// add takes a leaf's documents in ascending order.
func (p *precomputedPlan) add(leaf int, doc uint32, score float32) {
	l := &p.leaves[leaf]
	l.docs, l.scores, p.total, p.most = append(l.docs, doc), append(l.scores, score), p.total+1, max(p.most, score)
}

func (p *precomputedPlan) orNil() plan {
	if p.total == 0 {
		return nil
	}
	return p
}

func (p *precomputedPlan) cost() int                      { return p.total }
func (p *precomputedPlan) ceiling() float32               { return p.most }
func (p *precomputedPlan) cheapToCount() bool             { return true }
func (p *precomputedPlan) matcher(leaf *openLeaf) matcher { return &p.leaves[leaf.index] }
func (p *precomputedPlan) scorer(leaf *openLeaf) scorer   { return &p.leaves[leaf.index] }

func (p *precomputedPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	return p.explains(leaf, doc, score)
}

type precomputedScorer struct {
	docs   []uint32
	scores []float32
}

func (l *precomputedScorer) in(block int) precomputedScorer {
	from, _ := slices.BinarySearch(l.docs, firstDoc(block))
	to, _ := slices.BinarySearch(l.docs, firstDoc(block+1))
	return precomputedScorer{l.docs[from:to], l.scores[from:to]}
}

func (l *precomputedScorer) next(block int) int {
	if i, _ := slices.BinarySearch(l.docs, firstDoc(block)); i < len(l.docs) {
		return int(l.docs[i] >> blockShift)
	}
	return noBlock
}

func (l *precomputedScorer) add(block int, set *Bits) {
	for _, doc := range l.in(block).docs {
		set.Set(doc)
	}
}

func (l *precomputedScorer) narrow(block int, set *Bits) { narrowByAdding(l, block, set) }

func (l *precomputedScorer) bound(block int) float32 {
	if scores := l.in(block).scores; len(scores) > 0 {
		return slices.Max(scores)
	}
	return noMatch
}

func (l *precomputedScorer) collect(block int, floor float32, out *scoredDocs) {
	part := l.in(block)
	out.n = copy(out.docs[:], part.docs)
	copy(out.scores[:], part.scores)
	out.keepAbove(floor)
}

func (l *precomputedScorer) probe(block int, docs []uint32, scores []float32) {
	part := l.in(block)
	for i, doc := range docs {
		if at, found := slices.BinarySearch(part.docs, doc); found {
			scores[i] = part.scores[at]
		} else {
			scores[i] = noMatch
		}
	}
}
