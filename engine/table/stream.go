package table

// passing is an operator that holds no rows back.
type passing struct {
	pushed func(b *batch)
	next   operator
}

func (p passing) push(b *batch) { p.pushed(b) }
func (p passing) finish()       { p.next.finish() }

type evalStage struct {
	column *Column
	expr   Expr
	inputs []*Column
}

func (s *evalStage) String() string   { return "eval " + s.column.String() + " = " + s.expr.String() }
func (s *evalStage) reads() []*Column { return s.inputs }
func (s *evalStage) makes() []*Column { return []*Column{s.column} }
func (s *evalStage) effect() effect   { return keepsRows }

func (s *evalStage) open(w *worker, _ carried, next operator) operator {
	e, slot := s.expr.open(w), w.slot(s.column)
	return passing{next: next, pushed: func(b *batch) {
		b.set(slot, e.evaluate(b))
		next.push(b)
	}}
}

type filterStage struct {
	condition Expr
	origin    Origin
}

func (s *filterStage) String() string   { return "filter " + s.condition.String() }
func (s *filterStage) reads() []*Column { return ColumnsOf(s.condition) }
func (s *filterStage) makes() []*Column { return nil }
func (s *filterStage) effect() effect   { return dropsRows }

func (s *filterStage) open(w *worker, keep carried, next operator) operator {
	condition, reporter, kept := s.condition.open(w), w.newReporter(s.origin), w.newSelection(keep)
	var rows []int32
	return passing{next: next, pushed: func(b *batch) {
		if chosen := reporter.trueRows(w, &rows, condition.evaluate(b), b.rows); len(chosen) > 0 {
			next.push(kept.subset(b, chosen))
		}
	}}
}
