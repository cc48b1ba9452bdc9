package table

import "slices"

// Logic has three values. With null between false and true, And is the least and Or the greatest.
type truth = int8

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

// And is true if all conditions are, false if any is, and else null.
func And(origin Origin, conditions ...Expr) Expr { return joinConditions(origin, true, conditions) }

// Or is true if any condition is, false if all are, and else null.
func Or(origin Origin, conditions ...Expr) Expr { return joinConditions(origin, false, conditions) }

type junction struct {
	origin     Origin
	all        bool
	conditions []Expr
}

func joinConditions(origin Origin, all bool, conditions []Expr) Expr {
	if len(conditions) == 1 {
		return Retype(conditions[0], Boolean)
	}
	j := &junction{origin: origin, all: all}
	for _, condition := range conditions {
		if inner, is := condition.(*junction); is && inner.all == all {
			j.conditions = append(j.conditions, inner.conditions...)
		} else {
			j.conditions = append(j.conditions, condition)
		}
	}
	return folded(j)
}

func (j *junction) Type() Type        { return Boolean }
func (j *junction) arguments() []Expr { return j.conditions }

func (j *junction) String() string {
	if j.all {
		return printCall("and", j.conditions)
	}
	return printCall("or", j.conditions)
}

func (j *junction) open(w *worker) evaluator {
	return &junctionEvaluator{all: j.all, inputs: openAll(w, j.conditions), out: w.newBuilder(forBatch), reporter: w.newReporter(j.origin)}
}

type junctionEvaluator struct {
	reporter
	all    bool
	inputs []evaluator
	truths []truth
	out    *Builder
}

func (e *junctionEvaluator) evaluate(b *batch) *Vector {
	truths := sized(e.out.worker, &e.truths, b.rows)
	for i := range truths {
		truths[i] = isTrue * truth(oneIf(e.all))
	}
	for _, input := range e.inputs {
		v := input.evaluate(b)
		for row := range truths {
			if t := e.truthAt(v, row); e.all {
				truths[row] = min(truths[row], t)
			} else {
				truths[row] = max(truths[row], t)
			}
		}
	}
	if !slices.Contains(truths, isUnknown) {
		for i, out := 0, e.out.oneEach(b.rows); i < len(out); i++ {
			out[i] = int64(truths[i] / isTrue)
		}
		return &e.out.Vector
	}
	e.out.reset()
	for _, t := range truths {
		if t != isUnknown {
			e.out.AddNumber(int64(t / isTrue))
		}
		e.out.EndRow()
	}
	return &e.out.Vector
}

// truthAt takes a cell of several values as a failure.
func (r *reporter) truthAt(v *Vector, row int) truth {
	if v.OneEach() {
		return isTrue * truth(v.Values[row])
	}
	return r.truthOfCell(v.Values[v.Starts[row]:v.Starts[row+1]])
}

func (r *reporter) truthOfCell(cell []int64) truth {
	if len(cell) == 1 {
		return isTrue * truth(cell[0])
	}
	if len(cell) > 1 {
		r.fail(ErrSeveralValues)
	}
	return isUnknown
}

// trueRows returns those of so many rows for which a condition is true, in the memory of dst.
func (r *reporter) trueRows(w *worker, dst *[]int32, condition *Vector, rows int) []int32 {
	chosen, n := sized(w, dst, rows), 0
	for row := range rows {
		chosen[n] = int32(row)
		n += int(r.truthAt(condition, row) / isTrue)
	}
	return chosen[:n]
}

var negation = &Function{
	Name: "not", Type: Boolean,
	Row: func(r *Row) error { return r.AddBool(!r.Bool(0)) },
	Block: func(out []int64, in [][]int64) bool {
		for i, n := range in[0][:len(out)] {
			out[i] = n ^ 1
		}
		return true
	},
}

// Not is the opposite of a condition, and null if that is.
func Not(origin Origin, condition Expr) Expr { return Call(origin, negation, condition) }

var nullness = &Function{
	Name: "is_null", Type: Boolean, Takes: WholeCells,
	Row: func(r *Row) error { return r.AddBool(r.Count(0) == 0) },
	Block: func(out []int64, _ [][]int64) bool {
		clear(out)
		return true
	},
}

// IsNull is true of a cell without a value, and false of any other.
func IsNull(e Expr) Expr { return Call(Origin{}, nullness, e) }
