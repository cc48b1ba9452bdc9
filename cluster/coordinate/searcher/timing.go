package searcher

import (
	"context"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/slowlog"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// endQuery reports a query phase to the statistics and the slow log.
func (s *searchedShard) endQuery(ctx context.Context, span meter.Span, in *searchrequest.Input, q *searchrequest.Request) {
	s.Copy.SlowLog().Search(ctx, slowlog.Query, s.Copy.Meters.EndQuery(span, q.Labels), slowLogEntry(in, q))
}

func (s *searchedShard) endFetch(ctx context.Context, span meter.Span, in *searchrequest.Input, q *searchrequest.Request) {
	s.Copy.SlowLog().Search(ctx, slowlog.Fetch, s.Copy.Meters.EndFetch(span, q.Labels), slowLogEntry(in, q))
}

func slowLogEntry(in *searchrequest.Input, q *searchrequest.Request) slowlog.Search {
	return slowlog.Search{Body: in.Body, Query: in.Params["q"], Labels: q.Labels}
}
