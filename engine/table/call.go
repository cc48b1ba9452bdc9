package table

import "slices"

// Call applies a Function. Its failures are reported as those of the origin.
func Call(origin Origin, f *Function, arguments ...Expr) Expr {
	if f.Takes != WholeCells && slices.ContainsFunc(arguments, IsNullConstant) {
		return Const(f.Type)
	}
	return folded(&call{Function: f, origin: origin, args: arguments})
}

type call struct {
	*Function
	origin Origin
	args   []Expr
}

func (c *call) Type() Type        { return c.Function.Type }
func (c *call) String() string    { return printCall(c.Name, c.args) }
func (c *call) arguments() []Expr { return c.args }

// onlyVariable returns the position of the one argument that is not a Constant with one value, or -1.
func (c *call) onlyVariable() int {
	variable := -1
	for i, e := range c.args {
		if _, single := SingleValue(e); single {
			continue
		}
		if variable >= 0 {
			return -1
		}
		variable = i
	}
	return variable
}

func (c *call) open(w *worker) evaluator {
	e := &callEvaluator{call: c, worker: w, inputs: openAll(w, c.args), out: w.newBuilder(forBatch), reporter: w.newReporter(c.origin)}
	e.row.arguments = make([]argument, len(c.args))
	for i, arg := range c.args {
		e.row.arguments[i].kind = arg.Type().Kind
	}
	if at := c.onlyVariable(); at >= 0 && c.args[at].Type().Kind == Bytes {
		e.memo = &memo{argument: at}
	}
	return e
}

type callEvaluator struct {
	*call
	reporter
	worker *worker
	inputs []evaluator
	row    Row
	out    *Builder
	memo   *memo // nil unless the only variable is terms

	// For Block:
	numbers  [][]int64
	gathered [][]int64
	complete []int32
}

func (e *callEvaluator) evaluate(b *batch) *Vector {
	for i, input := range e.inputs {
		e.row.arguments[i].use(input.evaluate(b))
	}
	if e.memo != nil && e.memo.covers(e) {
		return e.memo.evaluate(e, b.rows)
	}
	if e.Block == nil || !e.runBlock(b.rows) {
		e.out.reset()
		e.runRows(b.rows, e.out)
	}
	return &e.out.Vector
}

func (a *argument) use(v *Vector) {
	clear(a.spelled)
	a.Vector, a.spelled = v, a.spelled[:0]
}

// runRows calls the function for each row, and appends the results to a Builder.
func (e *callEvaluator) runRows(rows int, out *Builder) {
	const checkEvery = 256 // rows, as a pattern can take long on each
	r := &e.row
	r.out = out
	for row := range rows {
		if row%checkEvery == checkEvery-1 {
			e.worker.checkCancelled()
		}
		fewest, most := 1, 1
		for i := range r.arguments {
			a := &r.arguments[i]
			a.first, a.end = a.Span(row)
			fewest, most = min(fewest, a.end-a.first), max(most, a.end-a.first)
		}
		switch {
		case e.Takes == WholeCells || fewest == 1 && most == 1:
			e.callOnce()
		case fewest == 0:
		case e.Takes == OneValue:
			e.fail(ErrSeveralValues)
		default:
			e.callForEachValue(&r.arguments[0])
		}
		out.EndRow()
	}
}

func (e *callEvaluator) callOnce() {
	out := e.row.out
	before := len(out.Values)
	if err := e.Row(&e.row); err != nil {
		out.Values = out.Values[:before]
		e.fail(err)
	}
}

func (e *callEvaluator) callForEachValue(a *argument) {
	for end := a.end; a.first < end; a.first++ {
		a.end = a.first + 1
		e.callOnce()
	}
}

// runBlock reports whether Block has given all rows their results.
func (e *callEvaluator) runBlock(rows int) bool {
	e.numbers = e.numbers[:0]
	hasNulls := false
	for i := range e.row.arguments {
		a := &e.row.arguments[i]
		if a.several || e.Takes == WholeCells && !a.OneEach() {
			return false
		}
		hasNulls = hasNulls || !a.OneEach()
		e.numbers = append(e.numbers, a.Values)
	}
	if hasNulls {
		return e.runBlockAroundNulls(rows)
	}
	return e.Block(e.out.oneEach(rows), e.numbers)
}

// runBlockAroundNulls runs Block on the rows that have a value in each argument.
func (e *callEvaluator) runBlockAroundNulls(rows int) bool {
	w, complete := e.worker, sized(e.worker, &e.complete, rows)
	copy(complete, w.firstRows(rows))
	for i := range e.row.arguments {
		if starts := e.row.arguments[i].Starts; len(starts) > 0 {
			n := 0
			for _, row := range complete {
				complete[n] = row
				n += int(starts[row+1] - starts[row])
			}
			complete = complete[:n]
		}
	}
	grow(w, &e.gathered, len(e.numbers))
	for i := range e.numbers {
		a := &e.row.arguments[i]
		e.numbers[i] = sized(w, &e.gathered[i], len(complete))
		for j, row := range complete {
			first, _ := a.Span(int(row))
			e.numbers[i][j] = a.Values[first]
		}
	}
	if results := e.out.oneEach(len(complete)); len(complete) > 0 && !e.Block(results, e.numbers) {
		return false
	}
	e.out.spreadOver(rows, complete)
	return true
}

// spreadOver turns rows of one value each into the given ones of more rows. The others are null.
func (b *Builder) spreadOver(rows int, filled []int32) {
	b.rows = rows
	if len(filled) == rows {
		return
	}
	starts := sized(b.worker, &b.Starts, rows+1)
	clear(starts)
	for _, row := range filled {
		starts[row+1] = 1
	}
	for i := range rows {
		starts[i+1] += starts[i]
	}
}
