// Package tables runs the statements of ES|QL and SQL. It resolves their indices, has the nodes that
// hold the shards run the first stages, and finishes the table where the request arrived.
package tables

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/table"
)

// Service coordinates statements, and runs them on this node's copies.
type Service struct {
	node      *cluster.Node
	searches  *searcher.Service
	compilers map[string]tabular.Compiler // by language
	results   openResults
	usage     map[string]*counters
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node, searches *searcher.Service, compilers map[string]tabular.Compiler) *Service {
	s := &Service{node: node, searches: searches, compilers: compilers}
	s.results.byID = map[string]*openResult{}
	pageAction.Handle(node.Transport, s.servePage)
	closeAction.Handle(node.Transport, s.serveClose)
	scanAction.Handle(node.Transport, s.serveScan)
	s.startCounting()
	findAction.Handle(node.Transport, s.serveFind)
	return s
}

// Request is a statement, and how to run it.
type Request struct {
	tabular.Statement
	// AllowPartial lets the result lack the shards that cannot be read.
	AllowPartial bool
	// PageRows and KeepAlive are for FirstPage.
	PageRows  int
	KeepAlive time.Duration
	// Stop, if not nil, ends the reading of shards once it is done. The result then lacks those that were not finished.
	Stop context.Context
}

// Result is the answer to a Request. Its memory stays reserved until it is closed.
type Result struct {
	*tabular.Program
	*table.Table
	Report table.Report
	// Shards has failures only if the table lacks rows.
	Shards coordinate.Shards

	run       *table.Run
	execution *execution
}

// Close gives the Result's memory back.
func (r *Result) Close() { r.run.Close() }

var errTimedOut = compat.Errorf(http.StatusGatewayTimeout, "timeout_exception", "the query ran past [%s]",
	settings.DefaultSearchTimeout.Name)

// Run runs a statement. The caller must Close the result.
func (s *Service) Run(ctx context.Context, r *Request) (_ *Result, err error) {
	defer func() { s.usage[r.Language].count(err) }()
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	q := &execution{Service: s, request: r, catalog: &catalog{ctx: ctx, searches: s.searches, state: current}}
	q.program, err = s.compile(&r.Statement, q.catalog)
	if err != nil {
		return nil, err
	}
	result, err := s.execute(ctx, q)
	if err != nil {
		q.unpin(ctx)
	}
	return result, err
}

// Catalog returns what tells the caller about indices.
func (s *Service) Catalog(ctx context.Context) (tabular.Catalog, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	return &catalog{ctx: ctx, searches: s.searches, state: current}, err
}

func (s *Service) execute(ctx context.Context, q *execution) (*Result, error) {
	if timeout := settings.DefaultSearchTimeout.Get(s.node.Master.Settings()); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimedOut)
		defer cancel()
	}
	result, err := q.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, runError(err)
}

func (s *Service) compile(statement *tabular.Statement, c tabular.Catalog) (p *tabular.Program, err error) {
	err = fault.Guard(func() error {
		p, err = s.compilers[statement.Language](statement, c)
		return err
	})
	return p, err
}

// runError puts an error of the engine in Elasticsearch's terms.
func runError(err error) error {
	if failure, ok := errors.AsType[*table.Warning](err); ok {
		return compat.IllegalArgument("%s", failure)
	}
	return err
}

func (s *Service) options(p *tabular.Program, after table.Bookmark) table.Options {
	return table.Options{Memory: &s.node.Memory.Requests, Fatal: p.Fatal, Profile: p.Profile, After: after, Find: s.find}
}
