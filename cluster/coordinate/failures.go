package coordinate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// Shards is the _shards section of a response.
type Shards struct {
	Total, Successful int
	Skipped           int // these also count as successful
	Failures          []Target
}

// Count adds one shard's outcome.
func (s *Shards) Count(t *Target) {
	s.Total++
	if t.Err == nil {
		s.Successful++
	} else {
		s.Failures = append(s.Failures, *t)
	}
}

// MarshalJSON is AppendJSON for requests that are not searches.
func (s Shards) MarshalJSON() ([]byte, error) { return s.AppendJSON(nil, false), nil }

// AppendJSON appends the section. A search also says how many it skipped.
func (s *Shards) AppendJSON(dst []byte, search bool) []byte {
	dst = strconv.AppendInt(append(dst, `{"total":`...), int64(s.Total), 10)
	dst = strconv.AppendInt(append(dst, `,"successful":`...), int64(s.Successful), 10)
	if search {
		dst = strconv.AppendInt(append(dst, `,"skipped":`...), int64(s.Skipped), 10)
	}
	dst = strconv.AppendInt(append(dst, `,"failed":`...), int64(len(s.Failures)), 10)
	if len(s.Failures) > 0 {
		dst = AppendFailures(append(dst, `,"failures":`...), s.DistinctFailures())
	}
	return append(dst, '}')
}

// DistinctFailures returns the failures, with only one of those that several shards of an index share.
func (s *Shards) DistinctFailures() []Target {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(slices.Clone(s.Failures), func(t Target) bool {
		key := [2]string{t.ID.Index, t.Err.Error()}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// AppendFailures appends failed targets as a JSON array.
func AppendFailures(dst []byte, failures []Target) []byte {
	dst = append(dst, '[')
	for i, t := range failures {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(append(dst, `{"shard":`...), int64(t.ID.Number), 10)
		dst = compat.AppendString(append(dst, `,"index":`...), t.ID.Index)
		if t.Node != "" {
			dst = compat.AppendString(append(dst, `,"node":`...), t.Node)
		}
		dst = append(WireError(t.Err).AppendJSON(append(dst, `,"reason":`...)), '}')
	}
	return append(dst, ']')
}

// WireError returns err as it is sent to clients and other nodes; nil stays nil.
func WireError(err error) *compat.Error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return compat.Errorf(http.StatusBadRequest, "task_cancelled_exception", "the request was cancelled")
	default:
		return compat.AsError(err)
	}
}

// GoError is the reverse of WireError: a nil Error gives a nil error.
func GoError(err *compat.Error) error {
	if err == nil {
		return nil
	}
	return err
}

// NodeFailure is the entry of a response for a node that did not answer.
func NodeFailure(id string, cause error) json.RawMessage {
	return compat.Errorf(0, "failed_node_exception", "Failed node [%s]", id).With("node_id", id).CausedBy(WireError(cause)).AppendJSON(nil)
}

// OnShard returns a copy of err that says which shard it is about.
func OnShard(err *compat.Error, id state.ShardID) *compat.Error {
	return err.With("index_uuid", id.UUID).With("shard", strconv.Itoa(id.Number)).With("index", id.Index)
}

// NoShardAvailable is the failure of a shard that has no copy to read.
func NoShardAvailable(id state.ShardID) *compat.Error {
	return OnShard(compat.Errorf(http.StatusServiceUnavailable, "no_shard_available_action_exception", "no copy of %s is available", id),
		id)
}

// VersionConflict is the 409 for a document that is not as a request expected.
func VersionConflict(id state.ShardID, document []byte, why string) *compat.Error {
	return OnShard(compat.Errorf(http.StatusConflict, "version_conflict_engine_exception", "[%s]: %s", document, why), id)
}
