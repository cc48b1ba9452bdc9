package table

import "slices"

// expandStage repeats each row for each value of a column.
type expandStage struct {
	from, column *Column
	distinct     bool // a value that a cell has twice counts once
}

func (s *expandStage) String() string {
	return "expand " + s.from.String() + " as " + s.column.String()
}
func (s *expandStage) reads() []*Column { return []*Column{s.from} }
func (s *expandStage) makes() []*Column { return []*Column{s.column} }
func (s *expandStage) effect() effect   { return repeatsRows }

// without returns what is carried, apart from the columns that a stage makes itself.
func (c carried) without(made []*Column) carried {
	c.columns = slices.DeleteFunc(slices.Clone(c.columns), func(column *Column) bool { return slices.Contains(made, column) })
	return c
}

func (s *expandStage) open(w *worker, keep carried, next operator) operator {
	return &expander{
		expandStage: s, operator: next, worker: w, in: w.slot(s.from), out: w.slot(s.column),
		repeated: w.newSelection(keep.without(s.makes())), values: w.newBuilder(forBatch),
	}
}

type expander struct {
	*expandStage
	operator // the next
	worker   *worker
	in, out  int
	repeated *selection

	// The rows that wait to be passed on:
	rows   []int32
	values *Builder

	spelled []string
	seen    map[Value]bool
}

func (e *expander) push(b *batch) {
	v := b.vectors[e.in]
	if !v.several {
		b.set(e.out, v)
		e.operator.push(b)
		return
	}
	_, stored := v.terms.(*storedTerms) // A document has each of those once.
	mayRepeat := e.distinct && !stored
	if mayRepeat && v.terms != nil {
		e.spelled = v.AppendTerms(e.spelled[:0])
	}
	for row := 0; row < b.rows && !e.worker.enough; row++ {
		first, end := v.Span(row)
		if first == end {
			e.emit(b, row)
		}
		for at := first; at < end && !e.worker.enough; at++ {
			if !mayRepeat || !e.repeats(v, first, at) {
				e.values.AddNumber(v.Values[at])
				e.emit(b, row)
			}
		}
	}
	e.flush(b)
}

// repeats reports whether a cell has had the value at a position before. It is asked about each in turn.
func (e *expander) repeats(v *Vector, first, at int) bool {
	const few = 16 // values, among which a search is quicker than a map
	valueAt := func(at int) Value {
		if v.terms != nil {
			return Value{Term: e.spelled[at]}
		}
		return Value{Number: v.Values[at]}
	}
	for before := first; before < min(at, first+few); before++ {
		if valueAt(before) == valueAt(at) {
			return true
		}
	}
	if at < first+few {
		e.seen = nil
		return false
	}
	if e.seen == nil {
		e.seen = map[Value]bool{}
	}
	known := len(e.seen)
	e.seen[valueAt(at)] = true
	return len(e.seen) == known
}

func (e *expander) emit(b *batch, row int) {
	e.values.EndRow()
	e.rows = append(e.rows, int32(row))
	if len(e.rows) == batchRows {
		e.flush(b)
	}
}

func (e *expander) flush(b *batch) {
	if len(e.rows) == 0 {
		return
	}
	e.worker.checkCancelled()
	out := e.repeated.take(b, e.rows)
	e.values.terms = b.vectors[e.in].terms
	out.set(e.out, &e.values.Vector)
	e.operator.push(out)
	e.rows = e.rows[:0]
	e.values.reset()
}
