package sql

import (
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/table"
)

// MaxFetchSize is the most rows that a page can have.
const MaxFetchSize = 65_536

// Request is the body of a request to /_sql. It has a Query or a Cursor.
type Request struct {
	Query, Cursor  string
	Zone           *time.Location
	FetchSize      int
	Columnar       bool
	AllowPartial   bool
	RequestTimeout time.Duration
	PageTimeout    time.Duration

	zoneID      string
	catalog     string
	params      []*table.Constant
	filter      query.Query
	filterJSON  []byte
	runtime     mapping.RuntimeMappings
	runtimeJSON []byte
	lenient     bool // a field with several values stands for its first
}

// ErrNothingAsked reports a request with neither a query nor a cursor.
var ErrNothingAsked = compat.ValidationFailed("one of [query] or [cursor] is required")

// ParseRequest reads the body of a request.
func ParseRequest(body []byte) (*Request, error) {
	q := &Request{Zone: time.UTC, zoneID: "Z", FetchSize: 1000, RequestTimeout: 90 * time.Second, PageTimeout: 45 * time.Second}
	err := parse.Read(body, func(r *parse.Reader) error { return r.Options("sql/query", q.options(r), refusedOptions(r)) })
	switch {
	case err != nil:
	case q.Query == "" && q.Cursor == "":
		err = ErrNothingAsked
	case q.FetchSize < 1 || q.FetchSize > MaxFetchSize:
		err = compat.IllegalArgument("fetch_size must be more than 0, and at most [%d]", MaxFetchSize)
	case q.PageTimeout <= 0 || q.RequestTimeout <= 0:
		err = compat.IllegalArgument("page_timeout and request_timeout must be more than 0")
	}
	return q, err
}

func (q *Request) options(r *parse.Reader) parse.Options {
	duration := func(key string, into *time.Duration) parse.Option {
		return r.StringFunc(key, func(text string) (err error) {
			*into, err = compat.ParseDuration(key, text)
			return err
		})
	}
	return parse.Options{
		parse.Var("query", r.String, &q.Query),
		parse.Var("cursor", r.String, &q.Cursor),
		parse.Var("catalog", r.String, &q.catalog),
		parse.Var("fetch_size", r.Int, &q.FetchSize),
		parse.Var("columnar", r.Bool, &q.Columnar),
		parse.Var("allow_partial_search_results", r.Bool, &q.AllowPartial),
		parse.Var("field_multi_value_leniency", r.Bool, &q.lenient),
		parse.Var("index_include_frozen", r.Bool, new(bool)), // No index is frozen.
		parse.Var("client_id", r.String, new(string)),
		parse.Var("version", r.String, new(string)),
		duration("request_timeout", &q.RequestTimeout),
		duration("page_timeout", &q.PageTimeout),
		r.StringFunc("time_zone", func(id string) (err error) {
			q.zoneID = id
			q.Zone, err = javatime.Zone(id)
			return err
		}),
		parse.Func("params", func() error { return r.Array(func() error { return q.readParam(r) }) }),
		parse.Func("filter", func() (err error) {
			if err = r.Raw(&q.filterJSON); err == nil {
				q.filter, err = query.ParseJSON(q.filterJSON)
			}
			return err
		}),
		parse.Func("runtime_mappings", func() error {
			if err := r.Raw(&q.runtimeJSON); err != nil {
				return err
			}
			return parse.Read(q.runtimeJSON, func(r *parse.Reader) (err error) {
				q.runtime, err = mapping.ReadRuntimeMappings(r)
				return err
			})
		}),
	}
}

func refusedOptions(r *parse.Reader) parse.Options {
	async := func(key string) parse.Option {
		return parse.Func(key, func() error { return compat.Unsupported("[%s], for asynchronous SQL,", key) })
	}
	unlessFalse := func(key, purpose string) parse.Option {
		return parse.Func(key, func() error {
			var wanted bool
			if err := r.Bool(&wanted); err != nil || !wanted {
				return err
			}
			return compat.Unsupported("[%s], for %s,", key, purpose)
		})
	}
	return parse.Options{
		async("wait_for_completion_timeout"), async("keep_alive"),
		unlessFalse("keep_on_completion", "asynchronous SQL"), unlessFalse("binary_format", "SQL in CBOR"),
		r.StringFunc("mode", func(mode string) error {
			if mode != "plain" {
				return compat.Unsupported("the mode [%s] of SQL's drivers", mode)
			}
			return nil
		}),
	}
}

func (q *Request) readParam(r *parse.Reader) error {
	var v parse.Scalar
	err := r.Scalar(&v)
	param := table.Const(table.NullType)
	switch v.Kind {
	case parse.String:
		param = keywordConstant(v.Text)
	case parse.Bool:
		param = table.Const(table.Boolean, table.BoolValue(v.Text == "true"))
	case parse.Number:
		if param, err = numberConstant(v.Text); err != nil {
			return compat.IllegalArgument("the parameter [%s] is too large", v.Text)
		}
	}
	q.params = append(q.params, param)
	return err
}
