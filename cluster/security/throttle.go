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

// Each new wrong password is a debt of one second. An address may owe so much for one
// name, and so much for all names, before it is refused.
const (
	failureCost              = time.Second
	nameCredit, sourceCredit = 10 * failureCost, 100 * failureCost
)

var (
	errTooManyFailures = compat.Errorf(http.StatusTooManyRequests, "security_exception",
		"too many failed attempts to authenticate from this address: wait, and try again")
	nameSeed = maphash.MakeSeed()
)

// throttle limits the rate of wrong passwords.
type throttle struct {
	mu     sync.RWMutex
	paidAt map[debtor]time.Time
	swept  time.Time
}

type debtor struct {
	source netip.Addr
	name   uint64 // 0 for all names
}

// debtors takes an IPv6 network as one source, since one machine has all of its addresses.
func debtors(from netip.Addr, name string) (named, source debtor) {
	from = from.Unmap()
	if from.Is6() {
		from = netip.PrefixFrom(from, 64).Masked().Addr()
	}
	return debtor{from, maphash.String(nameSeed, name) | 1}, debtor{source: from}
}

func (t *throttle) exhausted(d debtor, credit time.Duration) bool {
	paidAt, owes := t.paidAt[d]
	return owes && time.Until(paidAt) > credit-failureCost
}

func (t *throttle) spent(named, source debtor) bool {
	return t.exhausted(named, nameCredit) || t.exhausted(source, sourceCredit)
}

// bars reports whether a source has run out of attempts at a name.
func (t *throttle) bars(from netip.Addr, name string) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.paidAt) > 0 && t.spent(debtors(from, name))
}

// charge reports whether an attempt may be made, and counts it if so.
func (t *throttle) charge(from netip.Addr, name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.swept) > nameCredit {
		t.swept = now
		maps.DeleteFunc(t.paidAt, func(_ debtor, paidAt time.Time) bool { return paidAt.Before(now) })
	}
	named, source := debtors(from, name)
	if t.spent(named, source) {
		return false
	}
	t.add(named, now)
	t.add(source, now)
	return true
}

func (t *throttle) add(d debtor, now time.Time) {
	if t.paidAt == nil {
		t.paidAt = map[debtor]time.Time{}
	}
	t.paidAt[d] = now.Add(max(t.paidAt[d].Sub(now), 0) + failureCost)
}

func (t *throttle) refund(from netip.Addr, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	named, source := debtors(from, name)
	for _, d := range []debtor{named, source} {
		t.paidAt[d] = t.paidAt[d].Add(-failureCost)
		if time.Until(t.paidAt[d]) <= 0 {
			delete(t.paidAt, d)
		}
	}
}
