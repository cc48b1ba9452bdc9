package transport

import (
	"errors"
	"net/http"
	"syscall"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/fault"
)

const (
	disconnectedType = "node_disconnected_exception"
	absentType       = "node_not_connected_exception"
)

// errDeadline stands for context.DeadlineExceeded on the wire.
var errDeadline = compat.Errorf(http.StatusGatewayTimeout, "receive_timeout_transport_exception", "the deadline passed")

func unreachable(nodeID string, cause error) *compat.Error {
	errorType := disconnectedType
	if _, refused := errors.AsType[*RefusedError](cause); refused || errors.Is(cause, syscall.ECONNREFUSED) {
		errorType = absentType
	}
	return compat.Errorf(http.StatusServiceUnavailable, errorType, "node [%s] cannot be reached: %v", nodeID, cause)
}

// IsUnreachable reports whether a call failed because the connection did. The call may have run
// nevertheless.
func IsUnreachable(err error) bool { return compat.IsType(err, disconnectedType) || IsAbsent(err) }

// unsentError wraps the error of a call for which no connection was ever established.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// IsUnsent reports whether a call that this node made has certainly not run.
func IsUnsent(err error) bool {
	_, unsent := errors.AsType[unsentError](err)
	return unsent
}

// IsAbsent reports whether the node's host answered that the node is not there.
func IsAbsent(err error) bool { return compat.IsType(err, absentType) }

// recoverPanic, when deferred, turns a handler's panic into the error of its call.
func (t *Transport) recoverPanic(action string, err *error) {
	if cause := recover(); cause != nil {
		failure := fault.Error(cause)
		t.log.Error("an action panicked", "action", action, "panic", failure, "stack", fault.StackOf(failure))
		*err = compat.IllegalState("action [%s] failed: %v", action, failure)
	}
}
