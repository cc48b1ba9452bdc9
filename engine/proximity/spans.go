package proximity

import "slices"

// Near matches spans with at most Slop positions between them.
type Near struct {
	Rules   []Rule
	Slop    int
	InOrder bool
}

// Gap stands for that many positions of anything, within a Near in order.
type Gap int

func (Gap) Needs() Need        { return Need{Any: []Need{}} }
func (Gap) find(*Text) []Match { return nil }

func (r Near) Needs() Need { return Need{All: needsOf(r.Rules)} }

func (r Near) find(t *Text) []Match {
	lists, total := t.findEach(r.Rules)
	if r.InOrder {
		return r.inOrder(t, lists)
	}
	if anyEmpty(lists) {
		return nil
	}
	found, end, queue := t.room(total), 0, newSpanQueue(lists)
	for more := true; more; more = queue.advance() {
		covered := 0
		for _, list := range queue {
			covered, end = covered+list[0].End-list[0].Start, max(end, list[0].End)
		}
		if start := queue[0][0].Start; end-start-covered <= r.Slop {
			found = append(found, t.madeOf(Match{Start: start, End: end, Slack: end - start}, queue...))
		}
	}
	return found
}

// spanQueue is a binary heap of lists, by their first matches. Of two that start and end together, the one that is
// nearer the top advances. That decides which later matches are found, so the heap must move just as Lucene's does.
type spanQueue [][]Match

func newSpanQueue(lists [][]Match) spanQueue {
	q := spanQueue(lists)
	for added := range q {
		for i := added; i > 0 && q.less(i, (i-1)/2); i = (i - 1) / 2 {
			q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
		}
	}
	return q
}

func (q spanQueue) less(i, j int) bool { return byPosition(q[i][0], q[j][0]) < 0 }

// advance drops the earliest match, and reports whether its list has another.
func (q spanQueue) advance() bool {
	q[0] = q[0][1:]
	if len(q[0]) == 0 {
		return false
	}
	for i, child := 0, 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) && q.less(child+1, child) {
			child++
		}
		if !q.less(child, i) {
			break
		}
		q[i], q[child] = q[child], q[i]
	}
	return true
}

func (r Near) inOrder(t *Text, lists [][]Match) []Match {
	found := t.room(len(lists[0]))
	for ; len(lists[0]) > 0; lists[0] = lists[0][1:] {
		m := Match{Start: lists[0][0].Start, End: lists[0][0].End}
		for i := 1; i < len(lists); i++ {
			if gap, isGap := r.Rules[i].(Gap); isGap {
				m.End += int(gap)
				continue
			}
			lists[i] = from(lists[i], m.End)
			if len(lists[i]) == 0 {
				return found
			}
			m.End, m.Slack = lists[i][0].End, m.Slack+lists[i][0].Start-m.End
		}
		if m.Slack <= r.Slop {
			found = append(found, t.madeOf(m, lists...))
		}
	}
	return found
}

// from drops the matches that start before a position.
func from(list []Match, position int) []Match {
	for len(list) > 0 && list[0].Start < position {
		list = list[1:]
	}
	return list
}

// First keeps the matches that end by a position.
type First struct {
	Rule
	End int
}

func (r First) find(t *Text) []Match {
	return slices.DeleteFunc(r.Rule.find(t), func(m Match) bool { return m.End > r.End })
}

// Relation is how a match may lie towards another.
type Relation uint8

// Before and After hold however far away the other match is.
const (
	Containing Relation = iota
	ContainedBy
	Overlapping
	Before
	After
)

// Filtered keeps the matches that stand in a relation to a match of Other, or
// with Negate, to none.
type Filtered struct {
	Rule
	Relation Relation
	Other    Rule
	Negate   bool
	// Pre and Post widen a match for Overlapping.
	Pre, Post int
}

func (r Filtered) Needs() Need {
	if r.Negate {
		return r.Rule.Needs()
	}
	return Need{All: needsOf([]Rule{r.Rule, r.Other})}
}

func (r Filtered) find(t *Text) []Match {
	found, others := r.Rule.find(t), r.Other.find(t)
	kept := found[:0]
	for i, m := range found {
		// Both lists ascend, so an other that is ruled out stays so.
		for len(others) > 0 && r.passed(m, others[0]) {
			others = others[1:]
		}
		switch holds := len(others) > 0 && r.holds(m, others[0]); {
		case holds && !r.Negate:
			kept = append(kept, t.madeOf(m, found[i:], others))
		case !holds && r.Negate:
			kept = append(kept, m)
		}
	}
	return kept
}

func (r Filtered) passed(m, other Match) bool {
	switch r.Relation {
	case Containing:
		return other.Start < m.Start && (!r.Negate || other.End < m.End)
	case ContainedBy:
		return other.End < m.End
	case Overlapping:
		return other.End <= m.Start-r.Pre
	case Before:
		return max(other.Start, 1) < m.End // in Lucene, the first word is before itself
	}
	return false
}

func (r Filtered) holds(m, other Match) bool {
	switch r.Relation {
	case Containing: // Lucene's not_containing also drops a match that another begins in, or covers
		return other.End <= m.End || r.Negate && other.Start < m.End
	case ContainedBy:
		return other.Start <= m.Start
	case Overlapping:
		return other.Start < m.End+r.Post
	case After:
		return other.End <= m.Start
	}
	return true
}
