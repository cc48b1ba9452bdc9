package painless

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// Formula is a script that is a plain expression, run on a block of documents at once by the kernels
// of engine/table. With the parameters and the fields at hand, the type of every part is known. It
// is for one goroutine, and for one leaf if its Inputs are.
//
// Where the kernels could give another result than a Machine, as when an integer overflows or a
// number is not finite, they fail, and the Formula gives up on that block.
type Formula struct {
	root        *vector
	computation *table.Computation
	// What the current call of Fill or Bounds is about:
	batch    *values.Batch
	leaf     *search.Leaf
	block    int
	maxScore float32
}

// vector is a part of a Formula: a value for each document.
type vector struct {
	kind kind
	// expr has floats as doubles, and small integers as ints.
	expr table.Expr
	// bounds returns a range that holds its numbers.
	bounds func() bounds.Range
}

func unbounded() bounds.Range { return bounds.Unknown }

// typeOf returns the type in which values of a kind are computed.
func typeOf(k kind) table.Type {
	switch {
	case k == kindBool:
		return table.Boolean
	case k == kindString:
		return table.Keyword
	case k == kindLong:
		return table.Long
	case k.integral():
		return table.Integer
	}
	return table.Double
}

// as returns the numbers in a kind that is at least as wide.
func (v *vector) as(k kind) table.Expr {
	widened := table.Convert(table.Origin{}, v.expr, typeOf(k))
	if k == kindFloat && v.kind != kindFloat {
		return roundedToFloat(widened)
	}
	return widened
}

func roundedToFloat(e table.Expr) table.Expr {
	return table.MapFloats("float", func(x float64) float64 { return float64(float32(x)) }, e)
}

// Inputs are what a Formula reads of documents. It may read them for documents
// that a Machine would not, so doing that must have no effects.
type Inputs interface {
	// Numbers returns those of doc[name], if a Formula may read them.
	Numbers(name string) (_ values.Source, ok bool)
	// Strings is Numbers for a field of strings.
	Strings(name string) (_ values.Source, ok bool)
	// Property returns the "size" or the "magnitude" of a doc[name] that has no Numbers, or nil.
	Property(name, property string) OfDoc
	// Call returns a function of the context that gives a double, bound to constant arguments, or nil.
	Call(function string, args []Value) OfDoc
}

// OfDoc computes a number for a document of the leaf. It reports false where a Machine would throw.
type OfDoc func(doc uint32) (_ float64, ok bool)

func newFormulaBuilder(params *Map, inputs Inputs) *formulaBuilder {
	return &formulaBuilder{Formula: new(Formula), params: params, inputs: inputs}
}

// Formula returns the script as a Formula of doubles, or nil if it is not a plain expression of a number.
func (p *Program) Formula(params *Map, inputs Inputs) *Formula {
	c := newFormulaBuilder(params, inputs)
	return c.finish(widenedTo(kindDouble, c.number(p.only)))
}

// Condition is Formula for a script that gives a boolean, as 0 or 1.
func (p *Program) Condition(params *Map, inputs Inputs) *Formula {
	c := newFormulaBuilder(params, inputs)
	return c.finish(c.condition(p.only))
}

// Text is Formula for a script that gives a string.
func (p *Program) Text(params *Map, inputs Inputs) *Formula {
	c := newFormulaBuilder(params, inputs)
	return c.finish(c.text(p.only))
}

func widenedTo(k kind, v *vector) *vector {
	if v == nil {
		return nil
	}
	return &vector{kind: k, expr: v.as(k), bounds: v.bounds}
}

// Fill gives each document of a batch its result, or reports that a Machine must. The Formula may be nil.
func (f *Formula) Fill(b *values.Batch) bool {
	if f == nil {
		return false
	}
	f.batch = b
	return f.computation.Fill(b)
}

// Bounds returns the range of the results for those documents of a block that score at
// most maxScore. The Formula may be nil.
func (f *Formula) Bounds(leaf *search.Leaf, block int, maxScore float32) bounds.Range {
	if f == nil {
		return bounds.Unknown
	}
	f.leaf, f.block, f.maxScore = leaf, block, maxScore
	return f.root.bounds()
}

// onlyExpression returns the one expression that the whole script amounts to, or nil.
func onlyExpression(definitions []*definition) expression {
	if len(definitions) > 1 {
		return nil
	}
	body := definitions[0].body.statements
	if len(body) > 0 {
		if last, ok := body[len(body)-1].(*evaluation); ok { // which is the script's result
			body = append(slices.Clip(body[:len(body)-1]), &returning{value: last.expression})
		}
	}
	return outcome(body)
}

// kindVaries is that of a number whose type depends on the document. It is never a float.
const kindVaries = kindNull

// promotion returns the kind in which an operator works on two numbers.
func promotion(a, b kind) (_ kind, known bool) {
	k := max(a, b, kindInt)
	return k, k == kindDouble || a != kindVaries && b != kindVaries
}

// formulaBuilder builds a Formula from a script's expression.
type formulaBuilder struct {
	*Formula
	params  *Map
	inputs  Inputs
	parts   int
	columns map[string]*table.Column // the fields that are read, by name
}

func (c *formulaBuilder) finish(root *vector) *Formula {
	if root == nil {
		return nil
	}
	c.root, c.computation = root, table.NewComputation(root.expr)
	return c.Formula
}

// maxParts bounds a Formula's memory, as each part may hold a block of numbers.
const maxParts = 200

func (c *formulaBuilder) tooLarge() bool {
	c.parts++
	return c.parts > maxParts
}

// number returns nil unless the expression is arithmetic that a Formula can do.
func (c *formulaBuilder) number(e expression) *vector {
	if c.tooLarge() {
		return nil
	} else if v := c.constant(e); v.IsNumber() && !math.IsNaN(v.Double()) {
		return exact(always(v))
	}
	switch e := e.(type) {
	case *variable:
		if e.name == "_score" {
			return c.score()
		}
	case *field:
		if name, ok := c.member(e.object, "doc"); ok && e.name == "value" {
			return c.column(name)
		} else if ok && e.name == "magnitude" {
			return c.eachDoc(kindFloat, c.inputs.Property(name, e.name))
		}
	case *functionCall:
		return c.contextCall(e)
	case *unary:
		if f := c.number(e.operand); f != nil && f.kind != kindVaries && e.operator == "-" {
			return exact(&vector{kind: max(f.kind, kindInt), expr: table.Negate(table.Origin{}, f.expr), bounds: func() bounds.Range {
				return f.bounds().Through(func(x float64) float64 { return -x })
			}})
		}
	case *binary:
		return arithmeticOf(e.operator, c.number(e.left), c.number(e.right))
	case *parameterNumber, *fieldNumber:
		return c.expressionInput(e)
	case *staticUse:
		return c.call(e)
	case *conditional:
		return choice(c.condition(e.condition), c.number(e.then), c.number(e.otherwise))
	case *methodCall:
		if e.name == "size" && len(e.arguments) == 0 {
			return c.size(e.object)
		}
		return c.stringMethod(e, kindInt)
	}
	return nil
}

// always returns a constant boolean, number or string.
func always(v Value) *vector {
	var value table.Value
	x := math.NaN()
	switch {
	case v.IsBool():
		value = table.BoolValue(v.Bool())
		x = float64(value.Number)
	case v.IsString():
		value = table.TermValue(v.Text())
	case v.IsInteger():
		value, x = table.IntValue(v.Long()), v.Double()
	default:
		value, x = table.FloatValue(v.Double()), v.Double()
	}
	return &vector{kind: v.kind, expr: table.Const(typeOf(v.kind), value), bounds: func() bounds.Range { return bounds.Exactly(x) }}
}

// constant returns a literal or a parameter, and otherwise null.
func (c *formulaBuilder) constant(e expression) (v Value) {
	if l, ok := e.(*literal); ok {
		return l.value
	} else if name, ok := c.member(e, "params"); ok && c.params != nil {
		v, _ = c.params.Get(name)
	}
	return v
}

// member returns the name in of.name or of['name'].
func (c *formulaBuilder) member(e expression, of string) (name string, ok bool) {
	var object expression
	switch e := e.(type) {
	case *field:
		object, name = e.object, e.name
	case *index:
		object, name = e.object, c.constant(e.key).Text()
	}
	v, ok := object.(*variable)
	return name, ok && v.name == of && name != ""
}

func (c *formulaBuilder) call(e *staticUse) *vector {
	if e.class != classes["Math"] || len(e.arguments) == 0 {
		return nil
	}
	first := c.number(e.arguments[0])
	if f := mathOfOne[e.name]; f != nil && first != nil {
		bound := rangeOfOne(e.name)
		return &vector{
			kindDouble, table.MapFloats(e.name, f, first.as(kindDouble)), func() bounds.Range { return bound(first.bounds(), f) },
		}
	}
	f := mathOfTwo[e.name]
	if f == nil || first == nil {
		return nil
	}
	if second := c.number(e.arguments[1]); second != nil {
		expr := table.JoinFloats(e.name, f, first.as(kindDouble), second.as(kindDouble))
		return joined(kindDouble, expr, first, second, f, rangeOfTwo(e.name))
	}
	return nil
}

// These give the range of a function from those of its arguments.
type (
	unaryRange  func(bounds.Range, func(float64) float64) bounds.Range
	binaryRange func(a, b bounds.Range, f func(a, b float64) float64) bounds.Range
)

func rangeOfOne(name string) unaryRange {
	switch name {
	case "abs", "ceil", "floor", "rint", "signum", "sqrt":
		return bounds.Range.Through
	case "atan", "cbrt", "exp", "expm1", "log", "log10", "log1p", "tanh":
		return func(r bounds.Range, f func(float64) float64) bounds.Range { return r.Through(f).Padded() }
	}
	return func(bounds.Range, func(float64) float64) bounds.Range { return bounds.Unknown }
}

func rangeOfTwo(name string) binaryRange {
	switch name {
	case "+", "-", "*", "/", "max", "min":
		return bounds.Range.With
	case "pow":
		return func(a, b bounds.Range, f func(a, b float64) float64) bounds.Range {
			return a.NotNegative().With(b, f).Padded()
		}
	}
	return func(_, _ bounds.Range, _ func(a, b float64) float64) bounds.Range { return bounds.Unknown }
}

// joined returns a part that is made of two others. Its bounds come from a function that does the same to single numbers.
func joined(k kind, expr table.Expr, left, right *vector, apply func(a, b float64) float64, bound binaryRange) *vector {
	return &vector{kind: k, expr: expr, bounds: func() bounds.Range { return bound(left.bounds(), right.bounds(), apply) }}
}

var realOperators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b }, "%": math.Mod,
}

func arithmeticOf(symbol string, left, right *vector) *vector {
	apply, bound := realOperators[symbol], rangeOfTwo(symbol)
	if left == nil || right == nil || apply == nil {
		return nil
	}
	k, known := promotion(left.kind, right.kind)
	if !known {
		return nil
	}
	expr := table.Arithmetic(table.Origin{}, table.Operator(symbol), left.as(k), right.as(k))
	switch {
	case k == kindFloat:
		return joined(k, roundedToFloat(expr), left, right, func(a, b float64) float64 {
			return float64(float32(apply(float64(float32(a)), float64(float32(b)))))
		}, bound)
	case k.integral() && symbol == "/":
		return exact(joined(k, expr, left, right, quotient, bound))
	default:
		return exact(joined(k, expr, left, right, apply, bound))
	}
}

func quotient(a, b float64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return float64(int64(a) / int64(b))
}

// exact leaves integers unbounded if they may be more than their type, or a float64, can hold.
func exact(f *vector) *vector {
	limit := float64(1 << 53)
	if !f.kind.integral() {
		return f
	} else if f.kind < kindLong {
		limit = 1 << 31
	}
	return &vector{kind: f.kind, expr: f.expr, bounds: func() bounds.Range {
		if r := f.bounds(); r.Within(limit) {
			return r
		}
		return bounds.Unknown
	}}
}
