package tables

import (
	"context"
	"net/http"
	"sync"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// execution is one statement on its coordinator.
type execution struct {
	*Service
	request *Request
	catalog *catalog
	program *tabular.Program
	located *searcher.Located
	result  Result

	mu   sync.Mutex
	open []*coordinate.OpenShard // that the Run still reads
}

func (q *execution) run(ctx context.Context) (_ *Result, err error) {
	options := q.options(q.program)
	if q.program.Plan.ReadsShards() {
		q.located, err = q.searches.Locate(ctx, q.catalog.state, selectorOf(q.program.From), query.Lookups(q.program.Filter))
		if err != nil {
			return nil, err
		}
		targets := q.located.Targets
		options.LoneShard = len(targets) == 1 && targets[0].Node == q.node.Self.ID
	}
	result := &q.result
	result.Program, result.run = q.program, q.program.Plan.Start(ctx, options)
	defer func() {
		for _, opened := range q.open {
			opened.Close()
		}
		if err != nil {
			result.Close()
		}
	}()
	if q.located != nil {
		if err := q.scatter(ctx, options.LoneShard); err != nil {
			return nil, err
		}
	}
	result.Table, err = result.run.Finish()
	if err != nil {
		return nil, err
	}
	result.Report = result.run.Report()
	return result, nil
}

// scatter has every shard scanned, by this node or another.
func (q *execution) scatter(ctx context.Context, keepOpen bool) error {
	plan, run := q.located.Plan, q.result.run
	plan.Scatter(ctx, func(node string, positions []int) {
		r := &scanRequest{StateVersion: plan.State.Version, Statement: q.request.Statement}
		for _, at := range positions {
			id := plan.Targets[at].ID
			r.Shards = append(r.Shards, scannedShard{ID: id, Ordinal: at, Resolved: q.located.Resolved(id.Index)})
		}
		var failures []*compat.Error
		var err error
		if node == q.node.Self.ID {
			failures, err = q.scanAll(ctx, r, q.program, run, q.keeper(keepOpen))
		} else {
			failures, err = q.scanOn(ctx, node, r)
		}
		for i, at := range positions {
			plan.Targets[at].Err = err
			if err == nil {
				plan.Targets[at].Err = coordinate.GoError(failures[i])
			}
		}
	})
	if err := run.Err(); err != nil {
		return err
	}
	shards := &q.result.Shards
	for i := range plan.Targets {
		shards.Count(&plan.Targets[i])
	}
	for _, failed := range shards.Failures {
		// What is wrong with the query itself, or too large for a node, is no reason for a shorter table.
		if isJoinFailure(failed.Err) {
			return failed.Err
		}
		if !q.request.AllowPartial || shards.Successful == 0 || compat.AsError(failed.Err).Status < http.StatusInternalServerError &&
			!isUnavailable(failed.Err) {
			return failed.Err
		}
	}
	return ctx.Err()
}

// isUnavailable reports whether an error says that a shard is not there to be read.
func isUnavailable(err error) bool {
	return coordinate.MayRetry(err) && compat.AsError(err).Status != http.StatusTooManyRequests
}

// keeper returns what is done with a shard once it has been scanned.
func (q *execution) keeper(keepOpen bool) func(*coordinate.OpenShard) {
	if !keepOpen {
		return (*coordinate.OpenShard).Close
	}
	return func(opened *coordinate.OpenShard) {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.open = append(q.open, opened)
	}
}

// scanOn has another node scan some shards, and merges what it has found.
func (q *execution) scanOn(ctx context.Context, node string, r *scanRequest) ([]*compat.Error, error) {
	r.Schemas, r.Fingerprint = q.catalog.schemas, fingerprint(q.program)
	reply, err := scanAction.Call(ctx, q.node.Transport, node, r)
	if err != nil {
		return nil, err
	}
	account := q.node.Memory.Requests.Open("table of another node")
	defer account.ReleaseAll()
	partial, err := decode[table.Partial](reply.encoded, account)
	if err != nil {
		return nil, err
	}
	return reply.Failures, q.result.run.Receive(partial)
}
