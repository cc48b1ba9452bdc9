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
	Pins
	organic Query
}

// Pins are the documents that a pinned query or retriever puts first.
type Pins struct {
	docs  []Lookup
	forms int // how many of ids and docs were given
}

// Options returns the options that list the documents.
func (pins *Pins) Options(r *parse.Reader) parse.Options {
	list := func(read func(*Lookup) error) func() error {
		return func() error {
			pins.forms++
			return r.OneOrMany(func() error {
				pins.docs = append(pins.docs, Lookup{})
				return read(&pins.docs[len(pins.docs)-1])
			})
		}
	}
	return parse.Options{
		parse.Func("ids", list(func(doc *Lookup) error { return r.String(&doc.ID) })),
		parse.Func("docs", list(func(doc *Lookup) error {
			err := r.Options("pinned", parse.Options{parse.Var("_id", r.String, &doc.ID), parse.Var("_index", r.String, &doc.Index)})
			if err == nil && doc.ID == "" {
				return r.Errorf("[pinned] requires '_id' field")
			}
			return err
		})),
	}
}

// Check refuses what Options has read, unless that is one list of a length that can be pinned.
func (pins *Pins) Check() error {
	if pins.forms != 1 {
		return compat.IllegalArgument("[pinned] needs either [ids] or [docs], and not both")
	}
	if len(pins.docs) > maxPinned {
		return compat.IllegalArgument("[pinned] Max of %d ids exceeded: %d provided.", maxPinned, len(pins.docs))
	}
	return nil
}

// Before returns the query that ranks the documents above the matches of another.
func (pins *Pins) Before(organic Query) Query {
	return &pinned{common: around(organic), Pins: *pins, organic: organic}
}

func parsePinned(p *parser) (Query, error) {
	q := &pinned{common: plain}
	err := p.fields(&q.common, append(q.Options(p.Reader), parse.Var("organic", p.inner, &q.organic)))
	if err == nil {
		err = q.Check()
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
