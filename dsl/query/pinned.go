package query

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

const (
	maxPinned = 100
	// Organic scores stop here. The floats just above rank the pinned documents.
	topOrganicScore float32 = 0x1p127
)

type pinned struct {
	common
	organic Query
	docs    []Lookup
}

func parsePinned(p *parser) (Query, error) {
	q, forms := &pinned{common: plain}, 0
	list := func(read func(*Lookup) error) func() error {
		return func() error {
			forms++
			return p.OneOrMany(func() error {
				q.docs = append(q.docs, Lookup{})
				return read(&q.docs[len(q.docs)-1])
			})
		}
	}
	err := p.fields(&q.common, parse.Options{
		parse.Var("organic", p.inner, &q.organic),
		parse.Func("ids", list(func(doc *Lookup) error { return p.String(&doc.ID) })),
		parse.Func("docs", list(func(doc *Lookup) error {
			err := p.fields(nil, parse.Options{parse.Var("_id", p.String, &doc.ID), parse.Var("_index", p.String, &doc.Index)})
			return p.requires(err, doc.ID != "", "_id")
		})),
	})
	switch {
	case err != nil:
	case forms != 1:
		err = compat.IllegalArgument("[pinned] needs either [ids] or [docs], and not both")
	case len(q.docs) > maxPinned:
		err = compat.IllegalArgument("[pinned] Max of %d ids exceeded: %d provided.", maxPinned, len(q.docs))
	}
	return q, p.requires(err, q.organic != nil, "organic")
}

func (q *pinned) compile(c *Compiler) (search.Query, error) {
	organic, err := c.compile(q.organic)
	best := search.DisMax{Queries: []search.Query{scoring.Capped{Query: organic, Max: topOrganicScore}.Build()}}
	for i, doc := range q.docs {
		if doc.Index == "" || doc.Index == c.Index {
			score := math.Float32frombits(math.Float32bits(topOrganicScore) + uint32(1+len(q.docs)-i))
			best.Queries = append(best.Queries, boosted(search.TermSet{Field: mapping.IDField, Terms: [][]byte{[]byte(doc.ID)}}, score))
		}
	}
	return best, err
}
