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

// doubtError is that of an attempt whose ops may have been applied all the same.
type doubtError struct{ error }

func (e doubtError) Unwrap() error { return e.error }

func isDoubt(err error) bool {
	_, doubt := errors.AsType[doubtError](err)
	return doubt
}

// doubt keeps for a resend only the ops that can be applied twice.
func (part *shardOps) doubt(current *state.State, cause error) {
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

// doubtRefusals takes back the answers to a resend that would tell a client that
// its write had no effect. The conflict may be with the first attempt.
func (part *shardOps) doubtRefusals() {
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
