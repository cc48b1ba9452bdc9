package tables

import (
	"cmp"
	"context"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/table"
)

var scanAction = transport.NewAction[scanRequest, scanReply]("table/scan").Refusable()

// scanRequest asks a node to run the first stages of a statement on some of its shards.
type scanRequest struct {
	StateVersion uint64
	Statement    tabular.Statement
	Schemas      recorded
	Fingerprint  uint64 // of the plan that the coordinator has compiled
	Shards       []scannedShard
	// KeepAlive is how long the shards of a Paged program stay pinned. Cursor is set on its later pages.
	KeepAlive time.Duration `json:",omitempty"`
	Cursor    string        `json:",omitempty"`
}

type scannedShard struct {
	ID       state.ShardID
	Ordinal  int
	Resolved reading.Resolved
	Pinned   uint64 `json:",omitempty"` // the context to read, on a later page
}

// scanReply has the merged rows of those shards that did not fail.
type scanReply struct {
	Failures []*compat.Error // one for each shard, mostly nil
	Pinned   []uint64        // likewise: the context that a first page has opened, or 0
	encoded  []byte          // a table.Partial
}

func (r *scanReply) Blobs() transport.Blobs { return transport.Blobs{"partial": {&r.encoded}} }

var errOtherPlan = compat.IllegalState("this node plans the query otherwise than its coordinator, which runs another release")

func fingerprint(p *tabular.Program) uint64 { return xxhash.Sum64String(p.Plan.String()) }

func (s *Service) serveScan(ctx context.Context, r *scanRequest) (*scanReply, error) {
	program, err := s.compile(&r.Statement, r.Schemas)
	if err != nil || fingerprint(program) != r.Fingerprint {
		return nil, cmp.Or(err, error(errOtherPlan))
	}
	cursor := new(Cursor)
	if r.Cursor != "" {
		if cursor, err = ParseCursor(r.Cursor); err != nil {
			return nil, err
		}
	}
	run := program.Plan.Start(ctx, s.options(program, cursor.After))
	defer run.Close()
	reply, err := s.scanAll(ctx, r, program, run, (*coordinate.OpenShard).Close)
	if err != nil {
		return nil, err
	}
	partial, err := run.Export()
	if err != nil {
		return nil, runError(err)
	}
	reply.encoded, err = Encode(partial)
	return reply, err
}

// scanAll scans this node's shards, and returns the failure of each. It passes each that it has opened to done.
func (s *Service) scanAll(
	ctx context.Context, r *scanRequest, program *tabular.Program, run *table.Run, done func(*coordinate.OpenShard),
) (*scanReply, error) {
	leave, err := s.searches.Admit(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	reply := &scanReply{Failures: make([]*compat.Error, len(r.Shards)), Pinned: make([]uint64, len(r.Shards))}
	parallel.For(len(r.Shards), 1, func(i, _ int) {
		shard := &r.Shards[i]
		if !program.Paged && !run.Needs(shard.Ordinal) {
			return
		}
		opened, err := s.open(ctx, r, shard)
		if err == nil {
			defer done(&opened)
			err = s.scan(ctx, r, shard, program, run, &opened)
		}
		if err == nil && program.Paged && shard.Pinned == 0 {
			reply.Pinned[i], err = s.searches.Pin(ctx, &opened, r.KeepAlive)
		}
		reply.Failures[i] = coordinate.WireError(runError(err))
	})
	return reply, nil
}

func (s *Service) open(ctx context.Context, r *scanRequest, wanted *scannedShard) (coordinate.OpenShard, error) {
	if wanted.Pinned != 0 {
		return s.searches.Borrow(ctx, wanted.Pinned, r.KeepAlive)
	}
	local, err := s.node.Shards.Readable(ctx, wanted.ID, r.StateVersion)
	if err != nil {
		return coordinate.OpenShard{}, err
	}
	return coordinate.Open(ctx, s.node, local)
}

func (s *Service) scan(
	ctx context.Context, r *scanRequest, wanted *scannedShard, program *tabular.Program, run *table.Run, opened *coordinate.OpenShard,
) error {
	if !run.Needs(wanted.Ordinal) { // It is only opened for a later page.
		return nil
	}
	local := opened.Copy
	opened.Resolved = wanted.Resolved
	defer local.Meters.EndQuery(local.Meters.Queries.Begin(), nil)
	return local.Read(func() error {
		session := opened.WithRuntimeFields(program.Runtime).BeginAt(ctx, r.Statement.Now)
		shard, err := tabular.NewShard(session, wanted.Ordinal, program)
		if err != nil {
			return err
		}
		return runError(run.ScanWithin(ctx, shard))
	})
}
