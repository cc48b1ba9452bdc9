package tables

import (
	"context"
	"errors"
	"net/http"
	"slices"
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
	result  *Result
	// pinned has the context of each target if the Program is Paged, or 0 for one that the result lacks.
	pinned []uint64
	after  table.Bookmark // nil on the first page

	mu   sync.Mutex
	open []*coordinate.OpenShard // that the Run still reads
}

func (q *execution) run(ctx context.Context) (_ *Result, err error) {
	options := q.options(q.program, q.after)
	if q.program.Plan.ReadsShards() && q.after == nil {
		q.located, err = q.searches.Locate(ctx, q.catalog.state, selectorOf(q.program.From), query.Lookups(q.program.Filter))
		if err != nil {
			return nil, err
		}
		targets := q.located.Targets
		if q.program.Paged {
			q.pinned = make([]uint64, len(targets))
		}
		options.LoneShard = len(targets) == 1 && targets[0].Node == q.node.Self.ID
	}
	result := &Result{execution: q}
	q.result = result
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
	reading, release := q.untilStopped(ctx)
	defer release()
	targets, run := q.located.Targets, q.result.run
	ask := func(node string, positions []int) { q.ask(reading, node, targets, positions, keepOpen) }
	if q.after == nil {
		q.located.Scatter(reading, ask)
	} else { // A pinned reader cannot move to another copy.
		targets = slices.Clone(targets)
		var positions []int
		for at, id := range q.pinned {
			targets[at].Err = nil
			if id != 0 {
				positions = append(positions, at)
			}
		}
		coordinate.ByNode(positions, func(at int) string { return targets[at].Node }, ask)
	}
	if err := run.Err(); err != nil {
		return err
	}
	shards := &q.result.Shards
	stopped := errors.Is(context.Cause(reading), errStopped)
	for i := range targets {
		if stopped && targets[i].Err != nil {
			targets[i].Err = errStopped
		}
		shards.Count(&targets[i])
	}
	if stopped {
		return ctx.Err()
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

// ask has one node scan the targets at some positions.
func (q *execution) ask(ctx context.Context, node string, targets []coordinate.Target, positions []int, keepOpen bool) {
	r := &scanRequest{StateVersion: q.located.State.Version, Statement: q.request.Statement, KeepAlive: q.request.KeepAlive}
	for _, at := range positions {
		id := targets[at].ID
		r.Shards = append(r.Shards, scannedShard{ID: id, Ordinal: at, Resolved: q.located.Resolved(id.Index)})
		if q.after != nil {
			r.Shards[len(r.Shards)-1].Pinned = q.pinned[at]
		}
	}
	var reply *scanReply
	var err error
	if node == q.node.Self.ID {
		reply, err = q.scanAll(ctx, r, q.program, q.result.run, q.keeper(keepOpen))
	} else {
		reply, err = q.scanOn(ctx, node, r)
	}
	for i, at := range positions {
		targets[at].Err = err
		if err == nil {
			targets[at].Err = coordinate.GoError(reply.Failures[i])
		}
		if err == nil && q.pinned != nil && q.after == nil {
			q.pinned[at] = reply.Pinned[i]
		}
	}
}

var errStopped = compat.Errorf(http.StatusBadRequest, "task_cancelled_exception", "the query was stopped")

// untilStopped returns the context in which shards are read.
func (q *execution) untilStopped(ctx context.Context) (_ context.Context, release func()) {
	if q.request.Stop == nil {
		return ctx, func() {}
	}
	reading, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(q.request.Stop, func() { cancel(errStopped) })
	return reading, func() {
		unhook()
		cancel(nil)
	}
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
func (q *execution) scanOn(ctx context.Context, node string, r *scanRequest) (*scanReply, error) {
	r.Schemas, r.Fingerprint = q.catalog.schemas, fingerprint(q.program)
	if q.after != nil {
		r.Cursor = (&Cursor{Node: q.node.Self.ID, After: q.after}).String()
	}
	reply, err := scanAction.Call(ctx, q.node.Transport, node, r)
	if err != nil {
		return nil, err
	}
	account := q.node.Memory.Requests.Open("table of another node")
	defer account.ReleaseAll()
	partial, err := Decode[table.Partial](reply.encoded, account)
	if err != nil {
		return nil, err
	}
	return reply, q.result.run.Receive(partial)
}
