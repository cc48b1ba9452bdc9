package write

import (
	"bytes"
	"errors"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
)

// unknownOutcomeError is the error of an attempt whose ops may or may not have been applied.
type unknownOutcomeError struct{ error }

func (e unknownOutcomeError) Unwrap() error { return e.error }

func isUnknownOutcome(err error) bool {
	_, unknown := errors.AsType[unknownOutcomeError](err)
	return unknown
}

// keepRepeatable follows an attempt whose outcome is unknown. It fails the ops that must not be
// applied twice, and keeps the others for a resend.
func (part *shardOps) keepRepeatable(current *state.State, cause error) {
	own := pipelinesOf(current, part.id.Index)
	part.resent = true
	part.ops = slices.DeleteFunc(part.ops, func(op *Op) bool {
		if op.isRepeatable(own) {
			return false
		}
		op.fail(unknownOutcome(part.id, cause))
		return true
	})
}

// isRepeatable reports whether applying the op twice leaves what applying it once does.
func (op *Op) isRepeatable(own indexPipelines) bool {
	if op.Action != bulk.Update {
		return true
	}
	c := op.Change
	return c.Script == nil && (c.Upsert == nil || bytes.Equal(c.Upsert, c.Doc)) && (!c.IngestsResult || !own.apply(op))
}

// retractRefusals replaces the answers to a resend that would tell a client that its write had no
// effect. The first attempt may have been applied, and may be the very cause of a conflict.
func (part *shardOps) retractRefusals() {
	if !part.resent {
		return
	}
	for _, op := range part.ops {
		if op.Status() == http.StatusTooManyRequests || op.Status() == http.StatusConflict && op.IfSeqNo.Set {
			op.fail(unknownOutcome(part.id, op.Err))
		}
	}
}

// unknownOutcome is a 500, since the official clients repeat a request after a 503.
func unknownOutcome(id state.ShardID, cause error) *compat.Error {
	return coordinate.OnShard(compat.Errorf(http.StatusInternalServerError, "unknown_outcome_exception",
		"the primary failed before it had confirmed this write, which may or may not have taken effect; read the document before "+
			"sending it again"), id).
		CausedBy(coordinate.WireError(cause))
}

// Conflicted reports whether the op met another version of its document than it was meant for.
func (op *Op) Conflicted() bool {
	return op.Outcome == Failed && (op.Err.Status == http.StatusConflict ||
		op.Err.Cause != nil && op.Err.Cause.Status == http.StatusConflict)
}
