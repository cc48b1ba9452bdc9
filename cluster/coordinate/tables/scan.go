package tables

import (
	"cmp"
	"context"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/memory"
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
}

type scannedShard struct {
	ID       state.ShardID
	Ordinal  int
	Resolved reading.Resolved
}

// scanReply has the merged rows of those shards that did not fail.
type scanReply struct {
	Failures []*compat.Error // one for each shard, mostly nil
	encoded  []byte          // a table.Partial
}

func (r *scanReply) Blobs() transport.Blobs { return transport.Blobs{"partial": {&r.encoded}} }

var errOtherPlan = compat.IllegalState("this node plans the query otherwise than its coordinator, which runs another release")

func fingerprint(p *tabular.Program) uint64 { return xxhash.Sum64String(p.Plan.String()) }

var wireFormat = &codec.MsgpackHandle{WriteExt: true}

func decode[T any](encoded []byte, account *memory.Account) (*T, error) {
	const growth = 8 // a small number takes one byte on the wire
	if err := account.Ensure(growth * len(encoded)); err != nil {
		return nil, err
	}
	p := new(T)
	return p, codec.NewDecoderBytes(encoded, wireFormat).Decode(p)
}

func (s *Service) serveScan(ctx context.Context, r *scanRequest) (*scanReply, error) {
	program, err := s.compile(&r.Statement, r.Schemas)
	if err != nil || fingerprint(program) != r.Fingerprint {
		return nil, cmp.Or(err, error(errOtherPlan))
	}
	run := program.Plan.Start(ctx, s.options(program))
	defer run.Close()
	reply := new(scanReply)
	reply.Failures, err = s.scanAll(ctx, r, program, run, (*coordinate.OpenShard).Close)
	if err != nil {
		return nil, err
	}
	partial, err := run.Export()
	if err != nil {
		return nil, runError(err)
	}
	return reply, codec.NewEncoderBytes(&reply.encoded, wireFormat).Encode(partial)
}

// scanAll scans this node's shards, and returns the failure of each. It passes each that it has opened to done.
func (s *Service) scanAll(
	ctx context.Context, r *scanRequest, program *tabular.Program, run *table.Run, done func(*coordinate.OpenShard),
) ([]*compat.Error, error) {
	leave, err := s.searches.Admit(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	failures := make([]*compat.Error, len(r.Shards))
	parallel.For(len(r.Shards), 1, func(i, _ int) {
		if shard := &r.Shards[i]; run.Needs(shard.Ordinal) {
			failures[i] = coordinate.WireError(runError(s.scan(ctx, r, shard, program, run, done)))
		}
	})
	return failures, nil
}

func (s *Service) scan(
	ctx context.Context, r *scanRequest, wanted *scannedShard, program *tabular.Program, run *table.Run, done func(*coordinate.OpenShard),
) error {
	local, err := s.node.Shards.Readable(ctx, wanted.ID, r.StateVersion)
	if err != nil {
		return err
	}
	opened, err := coordinate.Open(ctx, s.node, local)
	if err != nil {
		return err
	}
	defer done(&opened)
	opened.Resolved = wanted.Resolved
	defer local.Meters.EndQuery(local.Meters.Queries.Begin(), nil)
	return local.Read(func() error {
		session := opened.WithRuntimeFields(program.Runtime).BeginAt(ctx, r.Statement.Now)
		shard, err := tabular.NewShard(session, wanted.Ordinal, program)
		if err != nil {
			return err
		}
		return run.Scan(shard)
	})
}
