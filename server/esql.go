package server

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/esql"
	"github.com/taut-search/taut/dsl/tabular"
)

var (
	answerParams = slices.Concat(texts("delimiter"), flags("drop_null_columns"))
	esqlParams   = slices.Concat(answerParams, flags("allow_partial_results"))
)

func (s *Server) esqlQuery(x *exchange) error {
	request, layout, err := x.esqlRequest()
	if err != nil {
		return err
	}
	if request.Wait != nil || request.KeepAlive != nil || request.Keep != nil {
		return compat.IllegalArgument("[wait_for_completion_timeout], [keep_alive] and [keep_on_completion] are for /_query/async")
	}
	answer, release, err := s.answer(x.ctx, s.esqlStatement(x), request.Columnar)
	if err != nil {
		return err
	}
	defer release()
	return s.writeAnswer(x, layout, answer, "")
}

func (x *exchange) esqlRequest() (*esql.Request, *tabular.Layout, error) {
	layout, err := x.layout()
	if err != nil {
		return nil, nil, err
	}
	request, err := esql.ReadRequest(x.body)
	if err == nil && request.Columnar && layout.Format != tabular.JSON {
		err = compat.IllegalArgument("Invalid use of [columnar] argument: cannot be used in combination with [txt, csv, tsv] formats")
	}
	return request, layout, err
}

func (s *Server) esqlStatement(x *exchange) *tables.Request {
	r := &tables.Request{Statement: x.statement(esql.Language)}
	cluster := s.Cluster.Master.Settings()
	r.AllowPartial = x.params.flag("allow_partial_results", settings.TablesAllowPartial.Get(cluster))
	r.MaxRows = settings.MaxTableRows.Get(cluster)
	r.DefaultRows = min(settings.DefaultTableRows.Get(cluster), r.MaxRows)
	build := monitor.ThisBuild()
	r.Build = tabular.Build{Version: settings.ReportedVersion.Get(s.Settings), Date: build.Date, Hash: build.Hash}
	return r
}

// answer runs a query. Its memory is reserved until release is called.
func (s *Server) answer(ctx context.Context, r *tables.Request, columnar bool) (_ *esql.Answer, release func(), err error) {
	result, err := s.Tables.Run(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	return &esql.Answer{
		Headings: result.Headings, Table: result.Table, Report: result.Report, Columnar: columnar, Profiled: result.Profile,
		Warnings: slices.Concat(shardWarnings(&result.Shards), result.Warnings, esql.RowWarnings(result.Report.Warnings)),
		Partial:  len(result.Shards.Failures) > 0, Took: time.Since(r.Now),
	}, result.Close, nil
}

// writeAnswer makes an answer the response. As JSON, that starts with the given members, each with its comma.
func (s *Server) writeAnswer(x *exchange, layout *tabular.Layout, answer *esql.Answer, members string) (err error) {
	x.warn(answer.Warnings)
	dropNulls := x.params.flag("drop_null_columns", false)
	if layout.Format != tabular.JSON {
		x.out, err = answer.Page(dropNulls).AppendText(x.out, s.openOutput(x), layout)
		return err
	}
	x.out, err = answer.AppendMembers(append(append(x.out, '{'), members...), s.openOutput(x), dropNulls)
	x.out = append(x.out, '}')
	return err
}
