package search

import (
	"context"
	"slices"
)

// Prepared is a query bound to a Reader, to be asked about chosen documents, deleted and nested
// ones too. It is for one goroutine; Fork makes one for another. Forks share the plan and the
// first error. Documents may come in any order, but each step backwards opens the leaf again.
type Prepared struct {
	*control
	reader *Reader
	query  Query
	plan   plan // nil if nothing matches

	scratch scratch
	leaf    *openLeaf
	opened  struct{ matcher, scorer bool }
	matcher matcher
	scorer  scorer
	last    uint32 // that was scored
}

// Prepare binds a request's Query, with its Statistics, Similarity and Deadline.
// Without scoring, every match scores zero.
func Prepare(ctx context.Context, r *Reader, request *Request, scoring bool) *Prepared {
	p := &Prepared{control: &control{ctx: ctx, deadline: request.Deadline}, reader: r, query: request.Query}
	p.plan = request.binder(r, p.control, true, &p.scratch).bindScoredIf(scoring, request.Query, 1)
	return p
}

// Fork returns the same query for another goroutine.
func (p *Prepared) Fork() *Prepared {
	return &Prepared{control: p.control, reader: p.reader, query: p.query, plan: p.plan}
}

// Empty reports whether the query is known to match nothing.
func (p *Prepared) Empty() bool { return p.plan == nil }

// Err returns what went wrong in binding or in any call so far, of any fork.
func (p *Prepared) Err() error { return p.err() }

func (p *Prepared) open(leaf *Leaf) {
	if p.leaf == nil || p.leaf.Leaf != leaf {
		p.leaf = p.scratch.open(p.reader, p.reader.LeafOf(leaf.Base))
		p.opened.matcher, p.opened.scorer, p.matcher, p.scorer = p.plan == nil, p.plan == nil, nil, nil
	}
}

// Narrow removes from a block's set the documents that do not match.
func (p *Prepared) Narrow(leaf *Leaf, block int, set *Bits) {
	p.open(leaf)
	if !p.opened.matcher {
		p.matcher, p.opened.matcher = p.plan.matcher(p.leaf), true
	}
	if p.matcher == nil {
		*set = Bits{}
	} else {
		p.matcher.narrow(block, set)
	}
}

// Score scores ascending documents of one block of a leaf, or gives NoMatch.
func (p *Prepared) Score(leaf *Leaf, block int, docs []uint32, scores []float32) {
	if len(docs) == 0 {
		return
	} else if leaf.Base+docs[0] <= p.last { // scorers only move forwards
		p.leaf = nil
	}
	p.last = leaf.Base + docs[len(docs)-1]
	p.open(leaf)
	if !p.opened.scorer {
		p.scorer, p.opened.scorer = p.plan.scorer(p.leaf), true
	}
	if p.scorer != nil {
		p.scorer.probe(block, docs, scores[:len(docs)])
		return
	}
	for i := range docs {
		scores[i] = NoMatch
	}
}

// Scores scores documents of the Reader, in any order.
func (p *Prepared) Scores(docs []uint32) []float32 {
	order := make([]int, len(docs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return int(docs[a]) - int(docs[b]) })
	scores, local := make([]float32, len(docs)), make([]uint32, 1)
	for _, i := range order {
		leaf := p.reader.LeafWith(docs[i])
		local[0] = docs[i] - leaf.Base
		p.Score(leaf, int(local[0]>>blockShift), local, scores[i:])
	}
	return scores
}

// ScoreOf scores one document of the Reader. Ascending ones are quickest.
func (p *Prepared) ScoreOf(doc uint32) float32 {
	leaf, score := p.reader.LeafWith(doc), []float32{NoMatch}
	p.Score(leaf, int((doc-leaf.Base)>>blockShift), []uint32{doc - leaf.Base}, score)
	return score[0]
}

// Explain says why a document of the Reader scores as it does.
func (p *Prepared) Explain(doc uint32) *Explanation {
	leaf := p.scratch.open(p.reader, p.reader.LeafOf(doc))
	p.leaf = nil
	if found := explainEach(leaf, doc-leaf.Base, p.plan); len(found) > 0 {
		return found[0]
	}
	return &Explanation{Description: "no match on " + p.query.String()}
}

// Matches reports for each document whether the query matches it.
func Matches(r *Reader, q Query, docs []uint32) ([]bool, error) {
	p, matches := Prepare(context.Background(), r, &Request{Query: q}, false), make([]bool, len(docs))
	for i, score := range p.Scores(docs) {
		matches[i] = score != NoMatch
	}
	return matches, p.Err()
}

// Among returns the query for those matches of a filter that the Prepared query matches, with its scores.
// It costs time only for the filter's matches, and must be run on the Prepared's goroutine.
func (p *Prepared) Among(few Query) Query { return among{p, few} }

type among struct {
	prepared *Prepared
	few      Query
}

func (q among) String() string {
	return Bool{Must: []Query{q.prepared.query}, Filter: []Query{q.few}}.String()
}

func (q among) bind(b *binder, boost float32) plan {
	few := b.bindScoredIf(false, q.few, 1)
	if few == nil || q.prepared.Empty() {
		return nil
	}
	p := newPrecomputedPlan(b.reader, func(leaf *openLeaf, doc uint32, _ float32) *Explanation {
		return q.prepared.Explain(leaf.Base + doc)
	})
	var rows []uint16
	b.eachLeaf(func(leaf *openLeaf) {
		for block := range b.eachScoredBlock(few, leaf, false, &rows) {
			docs, scores := make([]uint32, len(rows)), make([]float32, len(rows))
			for i, row := range rows {
				docs[i] = firstDoc(block) + uint32(row)
			}
			q.prepared.Score(leaf.Leaf, block, docs, scores)
			for i, score := range scores {
				if score != noMatch {
					p.add(leaf.index, docs[i], boost*score)
				}
			}
		}
	})
	if err := q.prepared.Err(); err != nil {
		b.control.fail(err)
	}
	return p.orNil()
}
