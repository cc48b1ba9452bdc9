package phases

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

func (p *shardPhase) compileRescorers() (queries []search.Query, err error) {
	for _, s := range p.Rescorers {
		compiled, err := p.session.Compile(s.Query, nil)
		if err != nil {
			return nil, err
		}
		queries = append(queries, compiled.Query)
	}
	return queries, nil
}

// rescore ranks the hits again with each rescorer in turn.
func (p *queryPhase) rescore() error {
	if p.Rescorers == nil {
		return nil
	}
	p.watch.lap()
	queries, err := p.compileRescorers()
	if err != nil || len(p.result.Hits) == 0 {
		return err
	}
	for i, q := range queries {
		if err := p.rescoreWith(&p.Rescorers[i], q); err != nil {
			return err
		}
	}
	p.result.MaxScore = p.result.Hits[0].Score
	p.result.Hits = p.result.Hits[:min(len(p.result.Hits), p.From+p.Size)]
	p.rescoring = p.watch.lap()
	return nil
}

// rescoreWith applies one rescorer. To explain a hit, the fetch phase must know whether
// it was in the window. Rescored hits have no sort values, so that is recorded as one,
// which is Null outside the window.
func (p *queryPhase) rescoreWith(s *searchrequest.Rescorer, q search.Query) error {
	hits := p.result.Hits
	docs := make([]uint32, min(s.Window, len(hits)))
	for i := range docs {
		docs[i] = hits[i].Doc
	}
	second := p.session.Prepare(q, true)
	scores := second.Scores(docs)
	if err := second.Err(); err != nil {
		return query.RunError(err)
	}
	for i := range hits {
		hit, score := &hits[i], search.NoMatch
		if i < len(scores) {
			score = scores[i]
		}
		hit.Score = s.Combine(hit.Score, score)
		if p.Explain {
			hit.Values = append(hit.Values, search.Value{Null: i >= len(scores)})
		}
	}
	slices.SortFunc(hits, func(a, b search.Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Doc, b.Doc)) })
	return nil
}

// explainer returns a function that explains the final score of a hit of the main query.
func (p *shardPhase) explainer(main search.Query) (func(*search.Hit) *search.Explanation, error) {
	queries, err := p.compileRescorers()
	if err != nil {
		return nil, err
	}
	first := p.session.Prepare(p.boosted(main), true)
	seconds := make([]*search.Prepared, len(queries))
	for i, q := range queries {
		seconds[i] = p.session.Prepare(q, true)
	}
	rescorers := p.Rescorers
	return func(hit *search.Hit) *search.Explanation {
		e := first.Explain(hit.Doc)
		for i := range rescorers {
			second := &search.Explanation{}
			if !hit.Values[i].Null {
				second = seconds[i].Explain(hit.Doc)
			}
			e = explainRescore(&rescorers[i], e, second)
		}
		return e
	}, nil
}

func explainRescore(s *searchrequest.Rescorer, first, second *search.Explanation) *search.Explanation {
	weighted := func(e *search.Explanation, weight float32, name string) *search.Explanation {
		factor := &search.Explanation{Match: true, Value: weight, Description: name}
		details := []*search.Explanation{e, factor}
		return &search.Explanation{Match: true, Value: e.Value * weight, Description: "product of:", Details: details}
	}
	primary := weighted(first, s.QueryWeight, "primaryWeight")
	if !second.Match {
		return primary
	}
	operation := cmp.Or(map[string]string{"total": "sum", "multiply": "product"}[s.Mode], s.Mode)
	return &search.Explanation{
		Match: true, Value: s.Combine(first.Value, second.Value), Description: operation + " of:",
		Details: []*search.Explanation{primary, weighted(second, s.RescoreWeight, "secondaryWeight")},
	}
}
