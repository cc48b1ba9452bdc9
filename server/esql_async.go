package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/async"
	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/esql"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var getAsyncQueryParams = slices.Concat(answerParams, asyncStatusParams, durations("wait_for_completion_timeout"))

func (s *Server) submitAsyncQuery(x *exchange) error {
	request, layout, err := x.esqlRequest()
	if err != nil {
		return err
	}
	options := async.Options{
		Wait: *cmp.Or(request.Wait, new(time.Second)), KeepAlive: *cmp.Or(request.KeepAlive, new(async.DefaultKeepAlive)),
		Keep: request.Keep != nil && *request.Keep,
	}
	if options.KeepAlive < time.Second {
		return compat.ValidationFailed("[keep_alive] must be at least [1s]")
	}
	statement, columnar := s.esqlStatement(x), request.Columnar
	statement.Body = slices.Clone(statement.Body) // The query outlives the exchange.
	reply, err := s.Async.SubmitQuery(x.ctx, statement.Body, func(ctx, stop context.Context) ([]byte, error) {
		statement.Stop = stop
		answer, release, err := s.answer(ctx, statement, columnar)
		if err != nil {
			return nil, err
		}
		defer release()
		return tables.Encode(answer)
	}, options)
	if err != nil {
		return err
	}
	return s.writeAsyncAnswer(x, layout, reply)
}

func (s *Server) getAsyncQuery(x *exchange) error {
	return s.visitAsyncQuery(x, &async.Request{
		Wait: x.params.timeout("wait_for_completion_timeout", 0), KeepAlive: x.params.timeout("keep_alive", 0),
	})
}

func (s *Server) stopAsyncQuery(x *exchange) error {
	return s.visitAsyncQuery(x, &async.Request{Stop: true})
}

func (s *Server) deleteAsyncQuery(x *exchange) error {
	anyOwner := coordinate.PermitOf(x.ctx).Holds(access.ManageTasks)
	return x.relay(s.Async.Send(x.ctx, &async.Request{Kind: async.Query, ID: x.params["id"], Delete: true, AnyOwner: anyOwner}))
}

func (s *Server) visitAsyncQuery(x *exchange, r *async.Request) error {
	layout, err := x.layout()
	if err != nil {
		return err
	}
	r.Kind, r.ID = async.Query, x.params["id"]
	reply, err := s.Async.Send(x.ctx, r)
	if err != nil {
		return err
	}
	return s.writeAsyncAnswer(x, layout, reply)
}

// writeAsyncAnswer tells the id and the state in headers too, as a table in text has no place for them.
func (s *Server) writeAsyncAnswer(x *exchange, layout *tabular.Layout, reply *async.Reply) (err error) {
	headers, members := &x.http.Response.Header, fmt.Sprintf(`"is_running":%t,`, reply.Running)
	headers.Set("X-Elasticsearch-Async-Is-Running", map[bool]string{false: "?0", true: "?1"}[reply.Running])
	if reply.ID != "" {
		headers.Set("X-Elasticsearch-Async-Id", reply.ID)
		members = fmt.Sprintf(`"id":%q,%s`, reply.ID, members)
	}
	if reply.Running && layout.Format != tabular.JSON {
		return nil
	}
	account := s.Cluster.Memory.Requests.Open("async query's table")
	defer account.ReleaseAll()
	answer := &esql.Answer{Table: new(table.Table)}
	if !reply.Running {
		answer, err = tables.Decode[esql.Answer](reply.Body, account)
	}
	if err != nil {
		return err
	}
	return s.writeAnswer(x, layout, answer, members)
}
