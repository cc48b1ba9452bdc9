package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/sql"
	"github.com/taut-search/taut/dsl/tabular"
)

var errSQLTimedOut = compat.Errorf(http.StatusGatewayTimeout, "timeout_exception", "the query ran past its [request_timeout]")

func (s *Server) sqlQuery(x *exchange) error {
	layout, err := x.layout()
	if err != nil {
		return err
	}
	request, err := sql.ParseRequest(x.body)
	if err != nil {
		return err
	}
	if request.Columnar && layout.Format != tabular.JSON {
		return compat.IllegalArgument("Invalid use of [columnar] argument: cannot be used in combination with txt, csv or tsv formats")
	}
	page, err := s.sqlPage(x, request, layout)
	if err != nil {
		return err
	}
	defer page.Close()
	x.warn(shardWarnings(page.Shards()))
	rows := sql.Printed(page.Headings, page.Table, page.Zone)
	if layout.Format == tabular.JSON {
		return s.writeSQLJSON(x, request, page, rows)
	}
	layout.NoHeader = layout.NoHeader || request.Cursor != ""
	if layout.Format == tabular.Aligned && len(layout.Widths) != len(rows.Columns) {
		layout.Widths = rows.Widths()
	}
	if page.Next != nil {
		page.Next.Widths = layout.Widths
		x.http.Response.Header.Set("Cursor", page.Next.String())
	}
	x.out, err = rows.AppendText(x.out, s.openOutput(x), layout)
	return err
}

// sqlPage returns the page that a request asks for. A later one gives the layout the widths of the first.
func (s *Server) sqlPage(x *exchange, request *sql.Request, layout *tabular.Layout) (*tables.Page, error) {
	ctx, cancel := context.WithTimeoutCause(x.ctx, request.RequestTimeout, errSQLTimedOut)
	defer cancel()
	if request.Cursor == "" {
		return s.Tables.FirstPage(ctx, &tables.Request{
			Statement: s.sqlStatement(x), AllowPartial: request.AllowPartial, PageRows: request.FetchSize, KeepAlive: request.PageTimeout,
		})
	}
	cursor, err := tables.ParseCursor(request.Cursor)
	if err != nil {
		return nil, err
	}
	const widest = 1 << 16
	if !slices.ContainsFunc(cursor.Widths, func(width int) bool { return width > widest }) {
		layout.Widths = cursor.Widths
	}
	return s.Tables.NextPage(ctx, cursor, request.PageTimeout)
}

func (s *Server) sqlStatement(x *exchange) tabular.Statement {
	statement := x.statement(sql.Language)
	statement.Cluster = settings.ClusterName.Get(s.Settings)
	if x.subject != nil {
		statement.User = x.subject.User.Name
	}
	return statement
}

func (s *Server) writeSQLJSON(x *exchange, request *sql.Request, page *tables.Page, rows *tabular.Page) (err error) {
	x.out = append(x.out, '{')
	if len(page.Shards().Failures) > 0 {
		x.out = append(x.out, `"is_partial":true,`...)
	}
	if request.Cursor == "" {
		x.out = append(rows.AppendHeadings(append(x.out, `"columns":`...)), ',')
	}
	key := `"rows":`
	if request.Columnar {
		key = `"values":`
	}
	x.out, err = rows.AppendJSON(append(x.out, key...), s.openOutput(x), request.Columnar)
	if page.Next != nil {
		x.out = compat.AppendString(append(x.out, `,"cursor":`...), page.Next.String())
	}
	x.out = append(x.out, '}')
	return err
}

func (s *Server) sqlClose(x *exchange) error {
	request, err := sql.ParseRequest(x.body)
	if errors.Is(err, sql.ErrNothingAsked) || err == nil && request.Cursor == "" {
		return compat.ValidationFailed("cursor is required")
	}
	if err != nil {
		return err
	}
	cursor, err := tables.ParseCursor(request.Cursor)
	if err != nil {
		return err
	}
	found, err := s.Tables.Close(x.ctx, cursor)
	x.out = append(strconv.AppendBool(append(x.out, `{"succeeded":`...), found), '}')
	return err
}

func (s *Server) sqlTranslate(x *exchange) error {
	catalog, err := s.Tables.Catalog(x.ctx)
	if err != nil {
		return err
	}
	body, err := sql.Translate(new(s.sqlStatement(x)), catalog)
	x.out = append(x.out, body...)
	return err
}
