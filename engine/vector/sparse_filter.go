package vector

// rowCost is about how many codes can be scanned in the time that one row takes.
const rowCost = 8

// allowedByList sorts the matches of a narrow filter by list. A list that has none is skipped, and
// in one that has few, their rows are compared, which takes less time than scanning all its codes.
type allowedByList struct {
	counts []uint32 // by list
	last   []uint32 // by list: the entry that was added last
	// The entries 2i and 2i+1 stand for the i-th match in its two lists. Each holds the list's entry before it.
	before []uint32
	docs   []uint32 // by match; taken once it has been queued
}

const taken = ^uint32(0)

func (a *allowedByList) sort(p *Part) {
	counts, last := resize(&a.counts, len(p.lists)), resize(&a.last, len(p.lists))
	clear(counts)
	a.docs = p.appendAllowed(a.docs[:0], 0, len(p.Allowed))
	before := resize(&a.before, 2*len(a.docs))
	for i, doc := range a.docs { // a loop of its own, in which many loads can wait for memory at once
		*(*membership)(before[2*i:]) = p.memberships[p.docs.rank(doc)]
	}
	for entry, list := range before {
		before[entry], last[list] = last[list], uint32(entry)
		counts[list]++
	}
}

// take appends the matches in a list that it has not appended before.
func (a *allowedByList) take(list uint32, to queue) queue {
	entry := a.last[list]
	for range a.counts[list] {
		if doc := &a.docs[entry/2]; *doc != taken {
			to, *doc = append(to, rank(endless, *doc)), taken
		}
		entry = a.before[entry]
	}
	return to
}
