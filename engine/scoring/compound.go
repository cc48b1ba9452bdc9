package scoring

import (
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

func stateless(score search.ScoreFunc) func(*search.Leaf) search.ScoreFunc {
	return func(*search.Leaf) search.ScoreFunc { return score }
}

// Boosting matches what Positive does, and multiplies the scores of the documents
// that Negative also matches by Factor.
type Boosting struct {
	Positive, Negative search.Query
	Factor             float32
}

// Build returns the query.
func (q Boosting) Build() search.Query {
	demote := func(docs []uint32, scores []float32, negative []search.Bits) error {
		for i, doc := range docs {
			if negative[0].Has(doc) {
				scores[i] *= q.Factor
			}
		}
		return nil
	}
	return search.Rescored{
		Name: "boosting", Query: q.Positive, Filters: []search.Query{q.Negative},
		Open: stateless(demote), Bound: search.Scaled(max(1, q.Factor)),
	}
}

// Capped lowers the scores of a query to at most Max.
type Capped struct {
	Query search.Query
	Max   float32
}

// Build returns the query.
func (q Capped) Build() search.Query {
	limit := func(_ []uint32, scores []float32, _ []search.Bits) error {
		for i := range scores {
			scores[i] = min(scores[i], q.Max)
		}
		return nil
	}
	return search.Rescored{Name: "capped", Query: q.Query, BoostsQuery: true, Open: stateless(limit), Bound: search.Scaled(1)}
}

// Covering matches the documents that match enough of some queries, with the sum of
// those scores. A document's least number in Required says how many are enough, and
// one without a number does not match.
type Covering struct {
	Queries  []search.Query
	Required values.Source
}

// Build returns the query.
func (q Covering) Build() search.Query {
	return search.Rescored{
		Name: "terms_set", Query: search.Bool{Should: q.Queries}, Filters: q.Queries,
		Drops: true, BoostsQuery: true, Open: q.open,
	}
}

func (q Covering) open(leaf *search.Leaf) search.ScoreFunc {
	in := openInput(q.Required, leaf)
	return func(docs []uint32, scores []float32, matches []search.Bits) error {
		if err := in.read(docs, nil); err != nil {
			return err
		}
		for i, required := range in.ByDoc(len(docs)) {
			matched := 0
			for m := range matches {
				if matches[m].Has(docs[i]) {
					matched++
				}
			}
			if len(required) == 0 || matched < int(q.Required.Encoding.Float(required[0])) {
				scores[i] = search.NoMatch
			}
		}
		return nil
	}
}
