package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/fault"
)

// Expr computes a cell for each row. It is immutable. The functions that make one work it out at
// once if all its arguments are constants, unless that fails.
type Expr interface {
	Type() Type
	// String is the same for two expressions of a Plan only if they compute the same.
	String() string
	arguments() []Expr
	open(w *worker) evaluator
}

// evaluator is an Expr for one worker.
type evaluator interface {
	// evaluate returns a Vector that is valid until the next call.
	evaluate(b *batch) *Vector
}

func openAll(w *worker, expressions []Expr) []evaluator {
	evaluators := make([]evaluator, len(expressions))
	for i, e := range expressions {
		evaluators[i] = e.open(w)
	}
	return evaluators
}

// ColumnsOf returns the columns that expressions read, each once.
func ColumnsOf(expressions ...Expr) (columns []*Column) {
	seen := map[Expr]bool{}
	var visit func(expressions []Expr)
	visit = func(expressions []Expr) {
		for _, e := range expressions {
			if seen[e] {
				continue
			}
			seen[e] = true
			if c, isColumn := e.(*Column); isColumn {
				columns = append(columns, c)
			}
			visit(e.arguments())
		}
	}
	visit(expressions)
	return columns
}

func printCall(name string, arguments []Expr) string {
	texts := make([]string, len(arguments))
	for i, e := range arguments {
		texts[i] = e.String()
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// Column is what a shard or a stage gives the rows. It is never changed: a stage that seems to
// change one makes another. So stages can be moved freely, and names are the language's affair.
type Column struct {
	// Field, if not nil, says to a Shard what the column is.
	Field any
	id    int // ascends in the order in which a Plan makes its columns
	name  string
	typ   Type
}

func (c *Column) Type() Type               { return c.typ }
func (c *Column) String() string           { return c.name + "#" + strconv.Itoa(c.id) }
func (c *Column) arguments() []Expr        { return nil }
func (c *Column) open(w *worker) evaluator { return slotEvaluator(w.slot(c)) }

type slotEvaluator int

func (slot slotEvaluator) evaluate(b *batch) *Vector { return b.vectors[slot] }

// Constant is the same cell for all rows.
type Constant struct {
	Values []Value
	typ    Type
	terms  *interned // has all the Values, if they are terms
}

// Const returns a Constant, which is null if there are no values.
func Const(t Type, values ...Value) *Constant { return constantIn(nil, t, values) }

// constantIn takes the dictionary for the terms, or nil for a new one.
func constantIn(terms *interned, t Type, values []Value) *Constant {
	c := &Constant{Values: values, typ: t}
	if t.Kind != Bytes {
		return c
	}
	c.terms = terms
	if terms == nil {
		c.terms = newInterned()
	}
	unaccounted := new(worker) // The query's text has paid for them.
	for _, v := range values {
		c.terms.add(unaccounted, v.Term)
	}
	return c
}

// SingleValue returns the value of an expression that is a Constant with exactly one.
func SingleValue(e Expr) (_ Value, ok bool) {
	if c, isConstant := e.(*Constant); isConstant && len(c.Values) == 1 {
		return c.Values[0], true
	}
	return Value{}, false
}

// IsNullConstant reports whether an expression is a Constant without a value.
func IsNullConstant(e Expr) bool {
	c, isConstant := e.(*Constant)
	return isConstant && len(c.Values) == 0
}

func isConstant(e Expr) bool {
	_, is := e.(*Constant)
	return is
}

func (c *Constant) Type() Type        { return c.typ }
func (c *Constant) arguments() []Expr { return nil }

func (c *Constant) String() string {
	texts := make([]string, len(c.Values))
	for i, v := range c.Values {
		switch c.typ.Kind {
		case Bytes:
			texts[i] = strconv.Quote(v.Term)
		case Float64:
			texts[i] = fmt.Sprint(v.Float())
		case Uint64:
			texts[i] = fmt.Sprint(v.Uint())
		default:
			texts[i] = fmt.Sprint(v.Number)
		}
	}
	return c.typ.Name + "[" + strings.Join(texts, ", ") + "]"
}

func (c *Constant) open(w *worker) evaluator {
	return &constantEvaluator{Constant: c, repeated: w.newBuilder(forBatch)}
}

// constantEvaluator repeats the cell for as many rows as a batch has ever had.
type constantEvaluator struct {
	*Constant
	repeated *Builder
	view     Vector
}

func (e *constantEvaluator) evaluate(b *batch) *Vector {
	for e.repeated.rows < b.rows {
		for _, v := range e.Values {
			if e.terms != nil {
				v.Number = int64(e.terms.handles[v.Term])
			}
			e.repeated.AddNumber(v.Number)
		}
		e.repeated.EndRow()
		if e.repeated.OneEach() {
			e.repeated.repeatFirst(b.rows)
		}
	}
	e.view = e.repeated.Vector
	e.view.Values = e.view.Values[:b.rows*len(e.Values)]
	e.view.Starts = e.view.Starts[:min(len(e.view.Starts), b.rows+1)]
	if e.terms != nil {
		e.view.terms = e.terms
	}
	return &e.view
}

// maxFoldedBytes bounds a constant that is worked out from others. A larger one is left to the
// Run, which accounts for it.
const maxFoldedBytes = 64 << 10

// folded returns the Constant that an expression of constants amounts to, and otherwise the expression.
func folded(e Expr) Expr {
	if slices.ContainsFunc(e.arguments(), func(argument Expr) bool { return !isConstant(argument) }) {
		return e
	}
	if c, err := evaluateOnce(e, nil); err == nil {
		return c
	}
	return e
}

// Evaluate works out an expression that reads no column, or says why it fails.
func Evaluate(e Expr) (*Constant, error) { return evaluateOnce(e, nil) }

// evaluateOnce works an expression out for one row, which has the given constants in its columns.
func evaluateOnce(e Expr, row map[*Column]*Constant) (c *Constant, err error) {
	w := looseWorker()
	w.failures.fatal, w.limit = true, maxFoldedBytes
	err = fault.Guard(func() error {
		b := &batch{rows: 1}
		for column, cell := range row {
			b.set(w.slot(column), cell.open(w).evaluate(b))
		}
		c = Const(e.Type(), valuesOf(e.Type().Kind, e.open(w).evaluate(b))...)
		return nil
	})
	return c, err
}

// valuesOf returns all the values of a Vector.
func valuesOf(kind Kind, v *Vector) []Value {
	values := make([]Value, len(v.Values))
	if kind == Bytes {
		for i, term := range v.AppendTerms(nil) {
			values[i].Term = term
		}
		return values
	}
	for i, n := range v.Values {
		values[i].Number = n
	}
	return values
}

// Retype returns the same values under another type. They must be fit for it, as an Int32 is for an Int64.
func Retype(e Expr, t Type) Expr {
	if e.Type() == t {
		return e
	}
	if inner, is := e.(*retyped); is {
		return Retype(inner.Expr, t)
	}
	return folded(&retyped{Expr: e, typ: t})
}

type retyped struct {
	Expr
	typ Type
}

func (e *retyped) Type() Type        { return e.typ }
func (e *retyped) String() string    { return e.Expr.String() + "::" + e.typ.Name }
func (e *retyped) arguments() []Expr { return []Expr{e.Expr} }
