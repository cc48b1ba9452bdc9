package async

import (
	"context"
	"fmt"
	"net/http"
)

// query is the work of /_query/async. Its response is a table that the asking node lays out.
type query struct {
	answer func(ctx, stop context.Context) ([]byte, error) // until it has run
}

// SubmitQuery is SubmitSearch for a function that answers a request in ES|QL. That should end early,
// with what it has, once stop is done. The Reply has no Body while it runs.
func (s *Service) SubmitQuery(
	ctx context.Context, request []byte, answer func(ctx, stop context.Context) ([]byte, error), o Options,
) (*Reply, error) {
	return s.submit(ctx, &job{
		work: &query{answer}, kind: Query, action: "indices:data/read/esql[a]", requestBytes: len(request),
		description: fmt.Sprintf("%.*s", longestSource, request),
	}, o)
}

func (w *query) run(ctx, stop context.Context) ([]byte, error) {
	answer := w.answer
	w.answer = nil
	return answer(ctx, stop)
}

func (*query) reply(e *job, id string, _ *Request) (*Reply, error) {
	if e.err != nil {
		return nil, e.err
	}
	return &Reply{Status: http.StatusOK, Body: e.response, ID: id, Running: e.ended.IsZero()}, nil
}
