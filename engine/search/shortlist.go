package search

import "slices"

// shortlist keeps the lowest rows that it is given. A row is a document's places
// and then its number. It lets rows pile up and sorts now and then, which beats
// a heap on the nearly sorted input that times and document order give.
type shortlist struct {
	size, width int
	rows, spare []place
	order       []int32
	sorted      int     // the rows that were there after the last trim
	limit       []place // a row that size others do not exceed; nil until known
}

func (l *shortlist) reset(size, keys int) {
	l.size, l.width, l.rows, l.sorted, l.limit = size, keys+1, l.rows[:0], 0, nil
}

func (l *shortlist) len() int          { return len(l.rows) / l.width }
func (l *shortlist) row(i int) []place { return l.rows[i*l.width : (i+1)*l.width] }

// draft returns room for a row, to be filled before submit.
func (l *shortlist) draft() []place {
	l.rows = slices.Grow(l.rows, l.width)
	return l.rows[len(l.rows):][:l.width]
}

func (l *shortlist) submit() {
	if l.limit != nil && slices.Compare(l.draft(), l.limit) >= 0 {
		return
	}
	l.rows = l.rows[:len(l.rows)+l.width]
	if n := len(l.rows); n >= 2*l.size*l.width || l.limit == nil && n == l.size*l.width {
		l.trim()
	}
}

// settle tightens the limit, if enough has changed to pay for a sort.
func (l *shortlist) settle() {
	if n := l.len(); n >= l.size && n-l.sorted > l.size/4 {
		l.trim()
	}
}

// trim sorts the rows and drops the surplus.
func (l *shortlist) trim() {
	if l.len() == l.sorted {
		return
	}
	l.order = l.order[:0]
	for i := range l.len() {
		l.order = append(l.order, int32(i))
	}
	slices.SortFunc(l.order, func(a, b int32) int { return slices.Compare(l.row(int(a)), l.row(int(b))) })
	l.spare = l.spare[:0]
	for _, i := range l.order[:min(len(l.order), l.size)] {
		l.spare = append(l.spare, l.row(int(i))...)
	}
	l.rows, l.spare = l.spare, l.rows
	if l.sorted = l.len(); l.sorted == l.size {
		l.limit = append(l.limit[:0], l.row(l.size-1)...)
	}
}
