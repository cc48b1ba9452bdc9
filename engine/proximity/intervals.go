package proximity

import (
	"cmp"
	"reflect"
	"slices"
)

// The rules here find minimal intervals: none of a rule's matches holds another.
// A match's Slack is the positions in it that its parts leave uncovered.

// appendMinimal adds a match to ascending ones, unless it holds the last, and
// drops those that hold it.
func appendMinimal(found []Match, m Match) []Match {
	for n := len(found); n > 0; n = len(found) {
		if last := found[n-1]; last.Start == m.Start && last.End <= m.End {
			return found
		} else if last.End < m.End {
			break
		}
		found = found[:n-1]
	}
	return append(found, m)
}

// AnyOf matches the minimal ones among its rules' matches.
type AnyOf []Rule

func (r AnyOf) Needs() Need { return Either(r).Needs() }

func (r AnyOf) find(t *Text) []Match {
	all := Either(r).find(t)
	found := all[:0]
	for _, m := range all {
		found = appendMinimal(found, m)
	}
	return found
}

// Ordered matches its rules one after another. If Adjacent, nothing may lie between.
type Ordered struct {
	Rules    []Rule
	Adjacent bool
}

func (r Ordered) Needs() Need { return Need{All: needsOf(r.Rules)} }

func (r Ordered) find(t *Text) []Match {
	lists, _ := t.findEach(r.Rules)
	found := t.room(len(lists[0]))
	for _, m := range (Near{Rules: r.Rules, Slop: noLimit}).inOrder(t, lists) {
		if !r.Adjacent || m.Slack == 0 {
			found = appendMinimal(found, m)
		}
	}
	return found
}

const noLimit = 1<<31 - 1

// Unordered matches its rules in any order. Their matches may overlap.
type Unordered []Rule

func (r Unordered) Needs() Need { return Need{All: needsOf(r)} }

func (r Unordered) find(t *Text) []Match {
	lists, total := t.findEach(r)
	found := t.room(total)
	for !anyEmpty(lists) {
		first := earliest(lists, func(a, b Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
		m, covered := Match{Start: lists[first][0].Start}, 0
		for i, list := range lists {
			m.End, covered = max(m.End, list[0].End), covered+list[0].End-list[0].Start
			if _, repeated := r[i].(Repeated); repeated {
				covered -= list[0].Slack
			}
		}
		m.Slack = m.End - m.Start - covered
		if last := len(found) - 1; last >= 0 && byPosition(found[last], m) == 0 {
			found[last].Slack = m.Slack // of several ways to fill an interval, Lucene measures the last
		}
		found, lists[first] = appendMinimal(found, m), lists[first][1:]
	}
	return found
}

// Repeated matches Times successive matches of a rule.
type Repeated struct {
	Rule
	Times int
}

func (r Repeated) find(t *Text) []Match {
	single := r.Rule.find(t)
	found := t.room(len(single))
	for i := 0; i+r.Times <= len(single); i++ {
		m := Match{Start: single[i].Start, End: single[i+r.Times-1].End}
		m.Slack = m.End - m.Start
		for _, part := range single[i : i+r.Times] {
			m.Slack -= part.End - part.Start
		}
		found = append(found, m)
	}
	return found
}

// MaxGaps keeps the matches with at most that much Slack.
type MaxGaps struct {
	Rule
	Gaps int
}

func (r MaxGaps) find(t *Text) []Match {
	return slices.DeleteFunc(r.Rule.find(t), func(m Match) bool { return m.Slack > r.Gaps })
}

// Where keeps the matches that pass a test.
type Where struct {
	Rule
	Keep func(Match) bool
}

func (r Where) find(t *Text) []Match {
	return slices.DeleteFunc(r.Rule.find(t), func(m Match) bool { return !r.Keep(m) })
}

// Extended starts each match earlier, over the place of removed words.
type Extended struct {
	Rule
	Before int
}

func (r Extended) find(t *Text) []Match {
	found := r.Rule.find(t)
	for i := range found {
		found[i].Start = max(0, found[i].Start-r.Before)
	}
	return found
}

// Extent returns the fewest positions that a match of an interval rule covers.
func Extent(rule Rule) int {
	sum := func(rules []Rule) (total int) {
		for _, part := range rules {
			total += Extent(part)
		}
		return total
	}
	switch r := rule.(type) {
	case AnyOf:
		least := 0
		for i, part := range r {
			if extent := Extent(part); i == 0 || extent < least {
				least = extent
			}
		}
		return least
	case Ordered:
		if r.Adjacent {
			return sum(r.Rules)
		}
		// Lucene counts a rule that repeats once, and scores depend on it.
		return sum(slices.CompactFunc(slices.Clone(r.Rules), func(a, b Rule) bool { return reflect.DeepEqual(a, b) }))
	case Unordered:
		return sum(r)
	case Repeated:
		return Extent(r.Rule)
	case MaxGaps:
		return Extent(r.Rule)
	case Where:
		return Extent(r.Rule)
	case Filtered:
		return Extent(r.Rule)
	case Extended:
		return Extent(r.Rule) + r.Before
	}
	return 1
}
