package values

import (
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/segment"
)

// List holds the values of the documents that were read together. Those documents
// are known by their indexes, from 0. Values come in the order of their documents.
// Owners has the index of each value's document, and is empty if every document has
// exactly one value. Reuse a List to avoid allocating.
type List segment.Values

// Reset empties the list.
func (l *List) Reset() { l.Values, l.Owners = l.Values[:0], l.Owners[:0] }

// Add appends a value of the i-th document.
func (l *List) Add(i int, value int64) {
	l.Values = append(l.Values, value)
	l.Owners = append(l.Owners, uint16(i))
}

// OneEach reports whether there are values, and every document has exactly one.
func (l *List) OneEach() bool { return len(l.Owners) < len(l.Values) }

// Owner returns the index of the document that has the value at a position.
func (l *List) Owner(at int) int {
	if len(l.Owners) == 0 {
		return at
	}
	return int(l.Owners[at])
}

// ByDoc yields the index and the values of each of count documents, also of those that have none.
func (l *List) ByDoc(count int) iter.Seq2[int, []int64] {
	return func(yield func(int, []int64) bool) {
		values, owners, step := l.Values, l.Owners, 0
		if l.OneEach() {
			step = 1
		}
		for i, end := 0, 0; i < count; i++ {
			first := end
			end += step
			for end < len(owners) && int(owners[end]) == i {
				end++
			}
			if !yield(i, values[first:end]) {
				return
			}
		}
	}
}

// FillMissing gives a value to each of count documents that has none. It trades
// memory with spare.
func (l *List) FillMissing(count int, missing int64, spare *List) {
	if l.OneEach() {
		return
	}
	room := count + len(l.Values)
	values, owners := slices.Grow(spare.Values[:0], room)[:room], slices.Grow(spare.Owners[:0], room)[:room]
	n := 0
	for i, own := range l.ByDoc(count) {
		values[n], owners[n] = missing, uint16(i)
		for j, v := range own {
			values[n+j], owners[n+j] = v, uint16(i)
		}
		n += max(len(own), 1)
	}
	spare.Values, spare.Owners = values[:n], owners[:n]
	*l, *spare = *spare, *l
	l.simplify(count)
}

// DropRepeats leaves each document its distinct values.
func (l *List) DropRepeats() {
	if len(l.Owners) == 0 {
		return
	}
	values, owners, n := l.Values, l.Owners, 1
	for i := n; i < len(values); i++ {
		values[n], owners[n] = values[i], owners[i]
		if (values[n]^values[n-1])|int64(owners[n]^owners[n-1]) != 0 {
			n++
		}
	}
	l.Values, l.Owners = values[:n], owners[:n]
}

// simplify drops Owners if each of count documents has exactly one value.
func (l *List) simplify(count int) {
	if len(l.Owners) != count {
		return
	}
	for i, owner := range l.Owners {
		if int(owner) != i {
			return
		}
	}
	l.Owners = l.Owners[:0]
}

// sortEach puts each document's values in ascending order.
func (l *List) sortEach() {
	for first, end := 0, 1; first < len(l.Owners); first, end = end, end+1 {
		for end < len(l.Owners) && l.Owners[end] == l.Owners[first] {
			end++
		}
		if end-first > 1 {
			slices.Sort(l.Values[first:end])
		}
	}
}
