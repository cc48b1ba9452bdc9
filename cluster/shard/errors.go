package shard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/vfs"
)

const (
	unavailableType = "no_shard_available_action_exception"
	corruptType     = "corrupt_index_exception"
)

// errNoMaster stops the minority side of a partition from taking writes, even on a shard without
// replicas.
var errNoMaster = compat.Errorf(http.StatusServiceUnavailable, "cluster_block_exception", "blocked by: [SERVICE_UNAVAILABLE/2/no master];")

func shardError(id state.ShardID, status int, errorType, format string, args ...any) *compat.Error {
	return compat.Errorf(status, errorType, "%s %s", id, fmt.Sprintf(format, args...)).
		With("index_uuid", id.UUID).With("shard", strconv.Itoa(id.Number)).With("index", id.Index)
}

func unavailable(id state.ShardID, format string, args ...any) *compat.Error {
	return shardError(id, http.StatusServiceUnavailable, unavailableType, format, args...)
}

// IsRetryable reports whether a request may succeed on another copy, or on the same one under a
// later state. A write that failed in this way may have been applied nevertheless.
func IsRetryable(err error) bool {
	e, ok := errors.AsType[*compat.Error](err)
	return ok && (e.Type == unavailableType || transport.IsUnreachable(e) || e.Type == errNoMaster.Type && e.Status == errNoMaster.Status)
}

func isCorrupt(err error) bool {
	_, corrupt := errors.AsType[*vfs.CorruptError](err)
	return corrupt
}

// Error translates an error of the copy's engine or of one of its readers. If it
// shows that the files are damaged, the copy is failed, to be rebuilt.
func (c *Copy) Error(err error) error {
	if _, translated := errors.AsType[*compat.Error](err); translated || err == nil {
		return err
	}
	if _, refused := errors.AsType[*memory.LimitError](err); refused {
		return compat.AsError(err)
	}
	if p, panicked := errors.AsType[*fault.Panic](err); panicked {
		c.log.Error("a read panicked", "panic", p.Cause, "stack", p.Stack)
	}
	switch {
	case isCorrupt(err):
		c.fail(err)
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case c.ctx.Err() == nil && !errors.Is(err, engine.ErrClosed):
		return shardError(c.id, http.StatusInternalServerError, "engine_exception", "%v", err)
	}
	return unavailable(c.id, "%v", err)
}

// Read runs work on one of the copy's readers, and passes its error through Error.
// A page that cannot be read is such an error, so the request can go to another copy.
func (c *Copy) Read(work func() error) error { return c.Error(fault.Guard(work)) }
