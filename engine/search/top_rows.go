package search

import "slices"

// topRows keeps the lowest rows that it is given. A row is a document's sortCode for each key,
// and then its number. Rows pile up and are sorted now and then, which is faster than a heap on
// the nearly sorted input that timestamps and document order give.
type topRows struct {
	size, width int
	groups      map[sortCode]bool // if not nil, a row ends with its group, and only the first of each is kept
	rows, spare []sortCode
	order       []int32
	sorted      int        // the rows that were there after the last trim
	limit       []sortCode // a row that size others do not exceed; nil until known
}

func (l *topRows) reset(size, keys int, grouped bool) {
	l.size, l.width, l.rows, l.sorted, l.limit = size, keys+1+oneIf(grouped), l.rows[:0], 0, nil
	const usualSize = 100 // up to which room is made at once, and not in many small steps
	pile := 2 * min(size, usualSize)
	l.rows = slices.Grow(l.rows, pile*l.width)
	l.spare = slices.Grow(l.spare[:0], pile*l.width)
	l.order = slices.Grow(l.order[:0], pile)
	if grouped && l.groups == nil {
		l.groups = map[sortCode]bool{}
	}
}

func (l *topRows) len() int             { return len(l.rows) / l.width }
func (l *topRows) row(i int) []sortCode { return l.rows[i*l.width : (i+1)*l.width] }

// draft returns room for a row, to be filled before submit.
func (l *topRows) draft() []sortCode {
	l.rows = slices.Grow(l.rows, l.width)
	return l.rows[len(l.rows):][:l.width]
}

func (l *topRows) submit() {
	if l.limit != nil && slices.Compare(l.draft(), l.limit) >= 0 {
		return
	}
	l.rows = l.rows[:len(l.rows)+l.width]
	if n := len(l.rows); n >= 2*l.size*l.width || l.limit == nil && l.sorted == 0 && n == l.size*l.width {
		l.trim()
	}
}

// settle tightens the limit, if enough has changed to pay for a sort.
func (l *topRows) settle() {
	if n := l.len(); n >= l.size && n-l.sorted > l.size/4 {
		l.trim()
	}
}

// trim sorts the rows and drops the surplus.
func (l *topRows) trim() {
	if l.len() == l.sorted {
		return
	}
	l.order = l.order[:0]
	for i := range l.len() {
		l.order = append(l.order, int32(i))
	}
	slices.SortFunc(l.order, func(a, b int32) int { return slices.Compare(l.row(int(a)), l.row(int(b))) })
	l.spare = l.spare[:0]
	clear(l.groups)
	for _, i := range l.order {
		if row := l.row(int(i)); len(l.spare) < l.size*l.width && !l.groups[row[l.width-1]] {
			l.spare = append(l.spare, row...)
			if l.groups != nil {
				l.groups[row[l.width-1]] = true
			}
		}
	}
	l.rows, l.spare = l.spare, l.rows
	l.sorted = l.len()
	if l.sorted == l.size {
		l.limit = append(l.limit[:0], l.row(l.size-1)...)
	}
}
