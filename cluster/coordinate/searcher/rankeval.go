package searcher

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/dsl/rankeval"
)

// Evaluate runs rated searches where a request says, and scores their hits.
func (s *Service) Evaluate(ctx context.Context, where *Request) (*rankeval.Response, error) {
	evaluation, err := rankeval.Parse(where.Input.Body, s.node.StoredScripts)
	if err != nil {
		return nil, err
	}
	requests := make([]Request, len(evaluation.Searches))
	for i, rated := range evaluation.Searches {
		requests[i] = *where
		requests[i].Input.Body, requests[i].Input.Params = rated.Body, evaluation.Params(rated)
		if err := s.parse(&requests[i]); err != nil {
			return nil, err
		}
	}
	outcomes := make([]rankeval.Outcome, len(requests))
	coordinate.AtMost(searchesAtOnce(evaluation.Concurrency), len(requests), func(i int) {
		response, err := s.search(ctx, nil, &requests[i])
		outcomes[i] = evaluation.Score(i, response, coordinate.GoError(coordinate.WireError(err)))
	})
	return evaluation.Respond(outcomes), nil
}
