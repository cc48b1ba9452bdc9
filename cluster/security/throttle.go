package security

import (
	"hash/maphash"
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/taut-search/taut/compat"
)

// Wrong passwords are limited by leaky buckets. Each adds failureCost to two of them, which drain
// in real time. An address is refused while it has nameBurst outstanding for one user name, or
// sourceBurst for all names.
const (
	failureCost            = time.Second
	nameBurst, sourceBurst = 10 * failureCost, 100 * failureCost
)

var (
	errTooManyFailures = compat.Errorf(http.StatusTooManyRequests, "security_exception",
		"too many failed attempts to authenticate from this address: wait, and try again")
	nameSeed = maphash.MakeSeed()
)

// throttle limits the rate of wrong passwords. It is safe for concurrent use. mu guards clearsAt,
// which holds the time at which each bucket will be empty, and swept.
type throttle struct {
	mu       sync.RWMutex
	clearsAt map[throttleKey]time.Time
	swept    time.Time
}

type throttleKey struct {
	source netip.Addr
	name   uint64 // 0 for all names
}

// throttleKeys returns the two buckets of an attempt. An IPv6 /64 network counts as one source,
// because one machine may have all of its addresses.
func throttleKeys(from netip.Addr, name string) (named, source throttleKey) {
	from = from.Unmap()
	if from.Is6() {
		from = netip.PrefixFrom(from, 64).Masked().Addr()
	}
	return throttleKey{from, maphash.String(nameSeed, name) | 1}, throttleKey{source: from}
}

func (t *throttle) exhausted(d throttleKey, burst time.Duration) bool {
	clearsAt, found := t.clearsAt[d]
	return found && time.Until(clearsAt) > burst-failureCost
}

func (t *throttle) eitherExhausted(named, source throttleKey) bool {
	return t.exhausted(named, nameBurst) || t.exhausted(source, sourceBurst)
}

// isBlocked reports whether a source has run out of attempts at a name.
func (t *throttle) isBlocked(from netip.Addr, name string) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.clearsAt) > 0 && t.eitherExhausted(throttleKeys(from, name))
}

// tryAttempt reports whether an attempt may be made, and counts it if so.
func (t *throttle) tryAttempt(from netip.Addr, name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.swept) > nameBurst {
		t.swept = now
		maps.DeleteFunc(t.clearsAt, func(_ throttleKey, clearsAt time.Time) bool { return clearsAt.Before(now) })
	}
	named, source := throttleKeys(from, name)
	if t.eitherExhausted(named, source) {
		return false
	}
	t.add(named, now)
	t.add(source, now)
	return true
}

func (t *throttle) add(d throttleKey, now time.Time) {
	if t.clearsAt == nil {
		t.clearsAt = map[throttleKey]time.Time{}
	}
	t.clearsAt[d] = now.Add(max(t.clearsAt[d].Sub(now), 0) + failureCost)
}

func (t *throttle) undoAttempt(from netip.Addr, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	named, source := throttleKeys(from, name)
	for _, d := range []throttleKey{named, source} {
		t.clearsAt[d] = t.clearsAt[d].Add(-failureCost)
		if time.Until(t.clearsAt[d]) <= 0 {
			delete(t.clearsAt, d)
		}
	}
}
