package memory

import (
	"fmt"
	"sync/atomic"
)

// Small is the size up to which Ensure reserves nothing, so that most requests
// never touch a counter that others share. The limits on concurrent requests bound their sum.
const Small = 32 << 10

// Account is what one holder has reserved of a Pool. It needs no opening, so it can
// be a field or a local variable, but its holder must call ReleaseAll in the end.
// An Account without a Pool grants everything.
//
// Its methods are safe for concurrent use. Resize and Ensure count all that it holds,
// so they mean little where several users share one Account.
type Account struct {
	Pool  *Pool
	Label string // names the memory in a refusal
	// Committed makes every reservation succeed. It is for work that is bounded
	// by a batch, and has gone too far to be answered with a refusal.
	Committed bool
	// Beside is what the same work holds on other accounts. It decides whether a refusal is permanent.
	Beside int

	held atomic.Int64
}

// Open returns an empty Account.
func (p *Pool) Open(label string) *Account { return &Account{Pool: p, Label: label} }

// Held returns the bytes that are reserved.
func (a *Account) Held() int { return int(a.held.Load()) }

// Reserve accounts for memory that is about to be taken, or returns a *LimitError.
func (a *Account) Reserve(bytes int) error {
	if a.Pool == nil || a.Committed {
		a.Charge(bytes)
		return nil
	}
	if err := a.Pool.reserve(int64(bytes), a); err != nil {
		return err
	}
	a.held.Add(int64(bytes))
	return nil
}

// Charge accounts for memory that cannot be refused any more. Others are refused in its place.
func (a *Account) Charge(bytes int) {
	if a.Pool != nil && bytes != 0 {
		a.Pool.used.Add(int64(bytes))
		a.held.Add(int64(bytes))
	}
}

// Release gives back a part of what is held.
func (a *Account) Release(bytes int) { a.Charge(-bytes) }

// ReleaseAll gives back all that is held. The Account can be used again.
func (a *Account) ReleaseAll() {
	if a.held.Load() != 0 {
		a.Pool.used.Add(-a.held.Swap(0))
	}
}

// Resize makes the Account hold exactly so many bytes. If that is refused, it keeps what it had.
func (a *Account) Resize(bytes int) error {
	more := bytes - a.Held()
	if more > 0 {
		return a.Reserve(more)
	}
	a.Release(-more)
	return nil
}

// Ensure makes the Account hold at least so many bytes, if they are more than Small.
// It reserves a little ahead, so it can be called for each step of something that grows.
func (a *Account) Ensure(bytes int) error {
	held := a.Held()
	if bytes <= max(Small, held) {
		return nil
	}
	return a.Reserve(bytes + bytes/16 - held)
}

// BeforeRead is called before one document of so many bytes is read into memory. Whoever
// reads a batch reserves it afterwards, which is too late for a document that is larger than
// a batch. So this reserves such a document, and its first copy. A nil Account grants it.
func (a *Account) BeforeRead(bytes int) error {
	if a == nil || a.Pool == nil || bytes <= a.Pool.budget.batchBytes {
		return nil
	}
	return a.Ensure(2 * bytes)
}

// LimitError reports a reservation that would pass a limit.
type LimitError struct {
	Pool, Label   string
	Wanted, Limit int64 // for the whole pool
	Permanent     bool  // it would not fit on an idle node either
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("with %s, the memory of [%s] would be %d bytes, and may be %d", e.Label, e.Pool, e.Wanted, e.Limit)
}

// CircuitBreak describes the error to the layers that report it, without their importing this package.
func (e *LimitError) CircuitBreak() (breaker, label string, wanted, limit int64, permanent bool) {
	return e.Pool, e.Label, e.Wanted, e.Limit, e.Permanent
}
