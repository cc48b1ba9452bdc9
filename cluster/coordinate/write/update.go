package write

import (
	"context"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine"
)

// prepareUpdate turns an update into a write that holds only if the document
// is still as it was read. An error is the shard's, not the op's.
func (b *primaryBatch) prepareUpdate(ctx context.Context, opened *coordinate.OpenShard, s *preparedOp) error {
	op, w := s.op, &s.write
	base, found, err := opened.Get(ctx, op.ID, true)
	if err != nil {
		return err
	}
	switch {
	case !found && op.Change.Upsert == nil:
		s.err = b.refuse(op, http.StatusNotFound, "document_missing_exception", "document missing")
	case !found:
		w.Source, w.Condition = op.Change.Upsert, engine.Condition{Kind: engine.IfAbsent}
		op.version, op.seqNo, op.term = -1, -2, 0 // what a noop reports
		if op.Change.Script != nil && op.Change.ScriptedUpsert {
			b.runScript(s, "create", script.NoVersion)
		}
	case op.IfSeqNo.Set && (base.SeqNo != w.Condition.SeqNo || base.Term != w.Condition.Term):
		conflict := engine.ConflictError{Condition: w.Condition, Current: base.Version, Exists: true}
		s.err = coordinate.VersionConflict(b.primary.ID(), op.ID, conflict.Error())
	case !b.index.Mapping.Compiled().SourceEnabled():
		s.err = b.refuse(op, http.StatusBadRequest, "document_source_missing_exception", "document source missing")
	default:
		w.Source, w.Routing, w.Condition = base.Source, base.Routing,
			engine.Condition{Kind: engine.IfSeqNo, SeqNo: base.SeqNo, Term: base.Term}
		op.version, op.seqNo, op.term = base.Version.Version, base.SeqNo, base.Term
		if op.Change.Script != nil {
			b.runScript(s, "index", op.version)
			break
		}
		var changed bool
		w.Source, changed = bulk.Merge(base.Source, op.Change.Doc)
		s.noop = !changed && op.Change.DetectNoop
	}
	if s.writes() && !w.Delete && op.Change.IngestsResult {
		b.ingestResult(s)
	}
	if s.err == nil && op.Change.Fetch != nil {
		op.fetched, err = op.Change.Fetch.Append(nil, w.Source)
		s.err = coordinate.WireError(err)
	}
	if w.Delete {
		w.Source, w.Doc = nil, nil
	}
	return nil
}

var scriptRules = map[string]script.WriteRules{
	"index":  {Ops: []string{"noop", "index", "delete"}},
	"create": {Ops: []string{"noop", "create"}},
}

// runScript lets a script change the step's source, or turn it into a delete or a noop.
func (b *primaryBatch) runScript(s *preparedOp, action string, version int64) {
	w := &s.write
	ctx := script.Write{
		Op: action, Index: b.index.Name, ID: string(w.ID), Routing: string(w.Routing), Version: version, Source: w.Source,
		Now: time.Now().UnixMilli(),
	}
	compiled, err := s.op.Change.Script.Compile(script.Update, b.master.State().Script)
	if err == nil {
		compiled.Memory = &b.service.node.Memory.WriteBatches
		err = ctx.Apply(compiled, scriptRules[action])
	}
	switch {
	case compat.IsMemoryRefusal(err):
		s.err = compat.AsError(err)
	case err != nil:
		s.err = compat.IllegalArgument("failed to execute script").CausedBy(err)
	case ctx.Op == "noop":
		s.noop = true
	default:
		w.Source, w.Delete = ctx.Source, ctx.Op == "delete"
	}
}

func (b *primaryBatch) refuse(op *Op, status int, errorType, why string) *compat.Error {
	return coordinate.OnShard(compat.Errorf(status, errorType, "[%s]: %s", op.ID, why), b.primary.ID())
}
