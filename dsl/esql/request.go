package esql

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
)

// Language names ES|QL in a tabular.Statement.
const Language = "esql"

// Request is the body of a query.
type Request struct {
	Query    string
	Columnar bool
	// These are for a query that runs in the background, and nil if they are not given.
	Wait, KeepAlive *time.Duration
	Keep            *bool

	filter     []byte
	parameters parameters
	locale     string
	profile    bool
}

// ReadRequest reads a body. It does not look into the query.
func ReadRequest(body []byte) (*Request, error) {
	q := new(Request)
	err := parse.Read(body, func(r *parse.Reader) error {
		duration := func(key string, into **time.Duration) parse.Option {
			return r.StringFunc(key, func(text string) error {
				d, err := compat.ParseDuration(key, text)
				*into = &d
				return err
			})
		}
		refused := func(key string) parse.Option {
			return parse.Func(key, func() error { return compat.Unsupported("[%s] in an ES|QL request", key) })
		}
		return r.Options("esql/query", parse.Options{
			parse.Var("query", r.String, &q.Query),
			parse.Var("columnar", r.Bool, &q.Columnar),
			parse.Var("filter", r.Raw, &q.filter),
			parse.Func("params", func() error { return q.parameters.read(r) }),
			parse.Var("locale", r.String, &q.locale),
			parse.Var("profile", r.Bool, &q.profile),
			parse.Var("include_ccs_metadata", r.Bool, new(bool)), // There are no other clusters to tell of.
			duration("wait_for_completion_timeout", &q.Wait),
			duration("keep_alive", &q.KeepAlive),
			parse.Optional("keep_on_completion", r.Bool, &q.Keep),
			refused("tables"), refused("pragma"), refused("accept_pragma_risks"),
		})
	})
	if err == nil && q.Query == "" {
		err = compat.ValidationFailed("[query] is required")
	}
	return q, err
}

// Compile is the tabular.Compiler of ES|QL.
func Compile(s *tabular.Statement, catalog tabular.Catalog) (*tabular.Program, error) {
	request, err := ReadRequest(s.Body)
	if err != nil {
		return nil, err
	}
	commands, err := parseQuery(request.Query, &request.parameters)
	if err != nil {
		return nil, err
	}
	c := &checker{Program: &tabular.Program{Profile: request.profile}, catalog: catalog, build: s.Build}
	c.environment = functions.Environment{Now: s.Now, Locale: request.locale, Matches: c.matches, Search: c.search}
	if request.filter != nil {
		if c.Filter, err = query.ParseJSON(request.filter); err != nil {
			return nil, err
		}
	}
	for _, command := range commands {
		if err := command.check(c); err != nil {
			return nil, verificationError(err)
		}
	}
	if c.limited {
		c.Plan.Limit(s.MaxRows)
	} else {
		c.Plan.Limit(s.DefaultRows)
		c.Warnings = append(c.Warnings, fmt.Sprintf("No limit defined, adding default limit of [%d]", s.DefaultRows))
	}
	c.output()
	return c.Program, nil
}

func verificationError(err error) error {
	if problem, ok := errors.AsType[*tabular.Problem](err); ok {
		return compat.Errorf(http.StatusBadRequest, "verification_exception", "Found 1 problem\n%s", problem)
	}
	return err
}
