package table

// Branch is one way in which a Choose can go.
type Branch struct {
	// When is the condition. If it is nil, the branch is taken wherever Then is not null.
	When Expr
	Then Expr
	// Origin is that of When.
	Origin Origin
}

// Choose gives each row the result of the first branch that it takes, and null if there is none. All
// results must have the Kind of the type, or be null. Nothing is evaluated for a row that does not reach it.
func Choose(t Type, branches ...Branch) Expr {
	c := &choice{typ: t}
	terms := newInterned() // With one dictionary for all constants, the result needs no other.
	for _, b := range branches {
		if constant, is := b.Then.(*Constant); is {
			b.Then = constantIn(terms, t, constant.Values)
		}
		verdict, decided := SingleValue(b.When)
		if decided && verdict.Number == 0 || IsNullConstant(b.When) || b.When == nil && IsNullConstant(b.Then) {
			continue
		}
		last := decided || b.When == nil && isConstant(b.Then)
		if last {
			b.When = nil
		}
		c.branches = append(c.branches, b)
		if last {
			break
		}
	}
	if len(c.branches) == 1 && c.branches[0].When == nil {
		return Retype(c.branches[0].Then, t)
	}
	return folded(c)
}

// Coalesce gives each row the first cell that is not null.
func Coalesce(t Type, cells ...Expr) Expr {
	branches := make([]Branch, len(cells))
	for i, cell := range cells {
		branches[i].Then = cell
	}
	return Choose(t, branches...)
}

type choice struct {
	typ      Type
	branches []Branch
}

func (c *choice) Type() Type { return c.typ }

func (c *choice) String() string {
	text := "choose"
	for _, b := range c.branches {
		if b.When != nil {
			text += "(" + b.When.String() + ")?"
		}
		text += "(" + b.Then.String() + ")"
	}
	return text
}

func (c *choice) arguments() (all []Expr) {
	for _, b := range c.branches {
		if b.When != nil {
			all = append(all, b.When)
		}
		all = append(all, b.Then)
	}
	return all
}

// partEvaluator evaluates an expression for some of a batch's rows.
type partEvaluator struct {
	evaluator
	selection *selection
}

func openPart(w *worker, e Expr) *partEvaluator {
	if e == nil {
		return nil
	}
	return &partEvaluator{evaluator: e.open(w), selection: w.newSelection(carried{columns: ColumnsOf(e)})}
}

func (p *partEvaluator) evaluateFor(b *batch, rows []int32) *Vector {
	return p.evaluate(p.selection.subset(b, rows))
}

type branchEvaluator struct {
	reporter
	when, then *partEvaluator
}

type choiceEvaluator struct {
	worker   *worker
	branches []branchEvaluator
	results  *Builder // those of the first branch, then those of the second, and so on
	out      *Builder

	pending []int32 // the rows that have taken no branch yet
	taking  []int32 // positions in pending
	rows    []int32
	sources []int32 // for each row, the one in results
}

func (c *choice) open(w *worker) evaluator {
	e := &choiceEvaluator{worker: w, results: w.newBuilder(forBatch), out: w.newBuilder(forBatch)}
	for _, b := range c.branches {
		e.branches = append(e.branches, branchEvaluator{w.newReporter(b.Origin), openPart(w, b.When), openPart(w, b.Then)})
	}
	return e
}

func (e *choiceEvaluator) evaluate(b *batch) *Vector {
	e.results.reset()
	copy(sized(e.worker, &e.pending, b.rows), e.worker.firstRows(b.rows))
	sized(e.worker, &e.sources, b.rows)
	for i := 0; i < len(e.branches) && len(e.pending) > 0; i++ {
		first := e.results.rows
		e.settle(e.tryBranch(&e.branches[i], b), first)
	}
	if len(e.pending) > 0 {
		for _, row := range e.pending {
			e.sources[row] = int32(e.results.rows)
		}
		e.results.EndRow()
	}
	return e.out.take(&e.results.Vector, e.sources)
}

// tryBranch appends the results of the pending rows that take a branch, and returns their positions.
func (e *choiceEvaluator) tryBranch(branch *branchEvaluator, b *batch) (taking []int32) {
	w := e.worker
	if branch.when == nil {
		v := branch.then.evaluateFor(b, e.pending)
		taking = sized(w, &e.taking, len(e.pending))[:0]
		for at := range e.pending {
			if v.count(at) > 0 {
				taking = append(taking, int32(at))
			}
		}
		e.results.appendRows(v, taking)
		return taking
	}
	taking = branch.trueRows(w, &e.taking, branch.when.evaluateFor(b, e.pending), len(e.pending))
	if len(taking) > 0 {
		gather(sized(w, &e.rows, len(taking)), e.pending, taking)
		e.results.appendRows(branch.then.evaluateFor(b, e.rows), w.firstRows(len(taking)))
	}
	return taking
}

// settle takes rows off the pending ones. Their results start at a row.
func (e *choiceEvaluator) settle(taking []int32, first int) {
	const settled = -1
	for i, at := range taking {
		e.sources[e.pending[at]] = int32(first + i)
		e.pending[at] = settled
	}
	n := 0
	for _, row := range e.pending {
		e.pending[n] = row
		n += int(oneIf(row != settled))
	}
	e.pending = e.pending[:n]
}
