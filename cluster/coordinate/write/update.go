package write

import (
	"net/http"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/engine"
)

// prepareUpdate turns an update into a write that holds only if the document
// is still as it was read. An error is the shard's, not the op's.
func (b *batch) prepareUpdate(s *step) error {
	op, w := s.op, &s.write
	base, found, err := b.primary.Engine().Get(op.ID, true)
	if err != nil {
		return b.primary.Error(err)
	}
	switch {
	case !found && op.Change.Upsert == nil:
		s.err = b.refuse(op, http.StatusNotFound, "document_missing_exception", "document missing")
	case !found:
		w.Source, w.Condition = op.Change.Upsert, engine.Condition{Kind: engine.IfAbsent}
	case op.IfSeqNo.Set && (base.SeqNo != w.Condition.SeqNo || base.Term != w.Condition.Term):
		conflict := engine.ConflictError{Condition: w.Condition, Current: base.Version, Exists: true}
		s.err = coordinate.VersionConflict(b.primary.ID(), op.ID, conflict.Error())
	case !b.index.Mapping.SourceEnabled():
		s.err = b.refuse(op, http.StatusBadRequest, "document_source_missing_exception", "document source missing")
	default:
		var changed bool
		w.Source, changed = bulk.Merge(base.Source, op.Change.Doc)
		w.Routing, w.Condition = base.Routing, engine.Condition{Kind: engine.IfSeqNo, SeqNo: base.SeqNo, Term: base.Term}
		s.noop = !changed && op.Change.DetectNoop
		op.version, op.seqNo, op.term = base.Version.Version, base.SeqNo, base.Term
	}
	if s.err == nil && op.Change.Fetch != nil {
		op.fetched, err = op.Change.Fetch.Append(nil, w.Source)
		s.err = coordinate.WireError(err)
	}
	return nil
}

func (b *batch) refuse(op *Op, status int, errorType, why string) *compat.Error {
	return coordinate.OnShard(compat.Errorf(status, errorType, "[%s]: %s", op.ID, why), b.primary.ID())
}
