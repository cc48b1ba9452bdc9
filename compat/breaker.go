package compat

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
)

// CircuitBreakingType is the type of the error that refuses a request memory.
const CircuitBreakingType = "circuit_breaking_exception"

// circuitBreak is an error that refuses a request the memory that it needs.
type circuitBreak interface {
	error
	CircuitBreak() (breaker, label string, wanted, limit int64, permanent bool)
}

func circuitBreaking(refusal circuitBreak) *Error {
	breaker, label, wanted, limit, permanent := refusal.CircuitBreak()
	durability := "TRANSIENT"
	if permanent {
		durability = "PERMANENT"
	}
	return Errorf(http.StatusTooManyRequests, CircuitBreakingType,
		"[%s] Data too large, data for [%s] would be [%d/%s], which is larger than the limit of [%d/%s]",
		breaker, label, wanted, FormatBytes(wanted), limit, FormatBytes(limit)).
		WithJSON("bytes_wanted", strconv.AppendInt(nil, wanted, 10)).
		WithJSON("bytes_limit", strconv.AppendInt(nil, limit, 10)).
		With("durability", durability)
}

// IsMemoryRefusal reports whether err refuses a request memory. A script's slow regular
// expression has the same type, but is the client's fault.
func IsMemoryRefusal(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Type == CircuitBreakingType && e.Status == http.StatusTooManyRequests
	}
	_, isRefusal := errors.AsType[circuitBreak](err)
	return isRefusal
}

// IsPermanent reports whether the error refuses memory that even an idle node would not have.
func (e *Error) IsPermanent() bool {
	return slices.ContainsFunc(e.Details, func(d Detail) bool { return d.Key == "durability" && string(d.JSON) == `"PERMANENT"` })
}
