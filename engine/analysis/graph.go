package analysis

import (
	"iter"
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
				if path = append(path, token); !walk(token.end()) {
					return false
				}
				path = path[:len(path)-1]
			}
			return true
		}
		walk(0)
	}
}
