package analysis

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// leaving returns the tokens that start at a position, or if none do, at the next that has any.
func leaving(list []Token, position uint32) []Token {
	list = list[sort.Search(len(list), func(i int) bool { return list[i].Position >= position }):]
	n := 0
	for n < len(list) && list[n].Position == list[0].Position {
		n++
	}
	return list[:n]
}

// Paths visits each way through the tokens, from the first position to the
// last. There can be exponentially many. The slice is reused.
func (t *Tokens) Paths() iter.Seq[[]Token] {
	return func(yield func([]Token) bool) {
		var path []Token
		var walk func(position uint32) bool
		walk = func(position uint32) bool {
			next := leaving(t.List, position)
			if len(next) == 0 {
				return len(path) == 0 || yield(path)
			}
			for _, token := range next {
				path = append(path, token)
				if !walk(token.end()) {
					return false
				}
				path = path[:len(path)-1]
			}
			return true
		}
		walk(0)
	}
}

// Flatten lays the side paths of a graph over each other, as an index must hold them.
func Flatten(t *Tokens) {
	if len(t.List) == 0 {
		return
	}
	// Each node moves to the length of the longest path that reaches it.
	moved, furthest, last := map[uint32]uint32{}, uint32(0), uint32(0)
	for _, token := range t.List {
		from, reached := moved[token.Position]
		if !reached { // after a gap, which shrinks to one position
			from = furthest + min(token.Position-min(last, token.Position), 1)
			moved[token.Position] = from
		}
		moved[token.end()] = max(moved[token.end()], from+1)
		furthest, last = max(furthest, from+1), max(last, token.end())
	}
	starts, ends := map[uint32]uint32{}, map[uint32]uint32{}
	for i, token := range t.List {
		from, to := moved[token.Position], moved[token.end()]
		t.List[i].Position, t.List[i].PositionLength = from, to-from
		starts[from] = max(starts[from], token.Start)
		if end, known := ends[to]; !known || token.End < end {
			ends[to] = token.End
		}
	}
	slices.SortStableFunc(t.List, func(a, b Token) int { return cmp.Compare(a.Position, b.Position) })
	start := uint32(0)
	for i, token := range t.List {
		start = max(start, starts[token.Position])
		t.List[i].Start, t.List[i].End = start, max(start, ends[token.end()])
	}
	t.Positions = furthest + max(t.Positions, last) - last
}
