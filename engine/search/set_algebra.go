package search

import (
	"cmp"
	"slices"
)

func byCost[F filter](a, b F) int { return cmp.Compare(a.cost(), b.cost()) }

// allOf returns the intersection of one or more filters.
func allOf[F filter](filters []F) filter {
	if len(filters) == 1 {
		return filters[0]
	}
	slices.SortStableFunc(filters, byCost)
	return intersectionFilter[F](filters)
}

type intersectionFilter[F filter] []F

func (f intersectionFilter[F]) cost() int { return f[0].cost() }

func (f intersectionFilter[F]) matcher(leaf *openLeaf) matcher {
	parts := make([]matcher, 0, len(f))
	for _, part := range f {
		switch m := part.matcher(leaf).(type) {
		case nil:
			return nil
		case matchAll:
		default:
			parts = append(parts, m)
		}
	}
	switch len(parts) {
	case 0:
		return matchAll(leaf.Segment.DocCount())
	case 1:
		return parts[0]
	}
	return &intersection{parts: parts}
}

// intersection takes the matches of its rarest part, and narrows them by the other parts.
type intersection struct {
	parts []matcher
	set   Bits
}

func (m *intersection) next(block int) int { return nextInAll(m.parts, block) }

func (m *intersection) add(block int, set *Bits) {
	m.set = Bits{}
	m.parts[0].add(block, &m.set)
	narrowByAll(m.parts[1:], block, &m.set)
	set.Or(&m.set)
}

func (m *intersection) narrow(block int, set *Bits) { narrowByAll(m.parts, block, set) }

func narrowByAll(parts []matcher, block int, set *Bits) {
	for _, part := range parts {
		if set.Empty() {
			return
		}
		part.narrow(block, set)
	}
}

type skipper interface{ next(block int) int }

// nextInAll leapfrogs to the first block in which every part may match.
func nextInAll[S skipper](parts []S, block int) int {
	for i := 0; i < len(parts) && block != noBlock; i++ {
		if next := parts[i].next(block); next != block {
			block = next
			if i > 0 {
				i = -1
			}
		}
	}
	return block
}

func nextInAny[S skipper](parts []S, block int) int {
	first := noBlock
	for _, part := range parts {
		first = min(first, part.next(block))
		if first == block {
			break
		}
	}
	return first
}

// anyOf returns the documents that match at least need of the filters, among
// which may be nils.
func anyOf[F filter](filters []F, need int) filter {
	filters = slices.DeleteFunc(filters, func(f F) bool { return filter(f) == nil })
	switch {
	case len(filters) < need:
		return nil
	case len(filters) == need:
		return allOf(filters)
	}
	slices.SortStableFunc(filters, byCost)
	f := &unionFilter[F]{parts: filters, need: need}
	for _, part := range filters[:len(filters)-need+1] { // a match is in one of these
		f.estimate += part.cost()
	}
	return f
}

type unionFilter[F filter] struct {
	parts          []F
	need, estimate int
}

func (f *unionFilter[F]) cost() int { return f.estimate }

func (f *unionFilter[F]) matcher(leaf *openLeaf) matcher {
	parts := make([]matcher, 0, len(f.parts))
	for _, part := range f.parts {
		if m := part.matcher(leaf); m != nil {
			parts = append(parts, m)
		}
	}
	return newUnion(parts, f.need)
}

func newUnion(parts []matcher, need int) matcher {
	switch {
	case len(parts) < need:
		return nil
	case len(parts) == 1:
		return parts[0]
	case need == 1:
		return &union{parts: parts}
	}
	return &minShouldMatcher{parts: parts, atLeast: make([]Bits, need)}
}

type union struct {
	parts           []matcher
	unmatched, part Bits
}

func (m *union) next(block int) int { return nextInAny(m.parts, block) }

func (m *union) add(block int, set *Bits) {
	for _, part := range m.parts {
		part.add(block, set)
	}
}

// narrow asks each part, the most common first, only about the documents that no part has
// matched yet.
func (m *union) narrow(block int, set *Bits) {
	m.unmatched = *set
	for _, part := range slices.Backward(m.parts) {
		m.part = m.unmatched
		part.narrow(block, &m.part)
		m.unmatched.AndNot(&m.part)
		if m.unmatched.Empty() {
			return
		}
	}
	set.AndNot(&m.unmatched)
}

// minShouldMatcher matches the documents that are in at least len(atLeast) parts.
type minShouldMatcher struct {
	parts   []matcher
	atLeast []Bits // atLeast[n] is in more than n of the parts so far
	part    Bits
}

func (m *minShouldMatcher) next(block int) int {
	return nextInAny(m.parts[:len(m.parts)-len(m.atLeast)+1], block)
}

func (m *minShouldMatcher) add(block int, set *Bits)    { set.Or(m.matches(block)) }
func (m *minShouldMatcher) narrow(block int, set *Bits) { set.And(m.matches(block)) }

func (m *minShouldMatcher) matches(block int) *Bits {
	clear(m.atLeast)
	for seen, part := range m.parts {
		m.part = Bits{}
		part.add(block, &m.part)
		for n := min(seen, len(m.atLeast)-1); n > 0; n-- {
			for i, word := range &m.part {
				m.atLeast[n][i] |= m.atLeast[n-1][i] & word
			}
		}
		m.atLeast[0].Or(&m.part)
	}
	return &m.atLeast[len(m.atLeast)-1]
}

// complement matches what a filter does not.
type complement struct {
	excluded filter
	docs     int
}

// cost is that of all documents, however few are left. Finding them takes a look at every
// document, so a complement should never lead.
func (f *complement) cost() int { return f.docs }

func (f *complement) matcher(leaf *openLeaf) matcher {
	all := matchAll(leaf.Segment.DocCount())
	excluded := f.excluded.matcher(leaf)
	if excluded == nil {
		return all
	}
	return &complementMatcher{all: all, excluded: excluded}
}

type complementMatcher struct {
	all        matchAll
	excluded   matcher
	kept, gone Bits
}

func (m *complementMatcher) next(block int) int { return m.all.next(block) }

func (m *complementMatcher) add(block int, set *Bits) {
	m.kept, m.gone = Bits{}, Bits{}
	m.all.add(block, &m.kept)
	m.excluded.add(block, &m.gone)
	m.kept.AndNot(&m.gone)
	set.Or(&m.kept)
}

func (m *complementMatcher) narrow(block int, set *Bits) {
	m.gone = *set
	m.excluded.narrow(block, &m.gone)
	set.AndNot(&m.gone)
}
