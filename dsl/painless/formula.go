package painless

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Formula is a script that is only arithmetic and conditions, run on a block of documents
// at once. With the parameters and the fields at hand, the type of every part is known.
// It is for one goroutine.
//
// Numbers of every type are held as float64. Where that could give another result
// than a Machine, as when an integer overflows, the Formula gives up.
type Formula struct {
	root *vector

	// What the current call of Run or Bounds is about:
	batch    *values.Batch
	leaf     *search.Leaf
	block    int
	maxScore float32
	skipped  []bool // the documents whose branch is not the one being computed; nil for none

	list values.List // of the field that was read last
}

// vector is a part of a Formula: a number for each document.
type vector struct {
	kind kind
	// fill computes the numbers, or reports false to give up.
	fill func(out []float64) bool
	// bounds returns a range that holds what fill would give.
	bounds func() bounds.Range
}

// Inputs are what a Formula reads of documents. It may read them for documents
// that a Machine would not, so doing that must have no effects.
type Inputs interface {
	// Numbers returns those of doc[name], if a Formula may read them.
	Numbers(name string) (_ values.Source, ok bool)
	// Property returns the "size" or the "magnitude" of a doc[name] that has no Numbers, or nil.
	Property(name, property string) OfDoc
	// Call returns a function of the context that gives a double, bound to constant arguments, or nil.
	Call(function string, args []Value) OfDoc
}

// OfDoc computes a number for a document of the leaf. It reports false where a Machine would throw.
type OfDoc func(doc uint32) (_ float64, ok bool)

// Formula returns nil if the script is anything more than arithmetic and conditions.
func (p *Program) Formula(params *Map, inputs Inputs) *Formula {
	c := &formulaBuilder{Formula: new(Formula), params: params, inputs: inputs}
	return c.finish(c.number(p.only))
}

// Condition is Formula for a script that gives a boolean, as 0 or 1.
func (p *Program) Condition(params *Map, inputs Inputs) *Formula {
	c := &formulaBuilder{Formula: new(Formula), params: params, inputs: inputs}
	return c.finish(c.condition(p.only))
}

// Run fills in a result for each document of a batch, or reports that a Machine must.
// The Formula may be nil.
func (f *Formula) Run(b *values.Batch, out []float64) bool {
	if f == nil {
		return false
	}
	f.batch = b
	return f.root.fill(out)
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

func sized(values []float64, n int) []float64 { return slices.Grow(values[:0], n)[:n] }

// formulaBuilder builds a Formula from a script's expression.
type formulaBuilder struct {
	*Formula
	params *Map
	inputs Inputs
	parts  int
}

func (c *formulaBuilder) finish(root *vector) *Formula {
	if root == nil {
		return nil
	}
	c.root = root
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
	} else if v := c.constant(e); v.IsNumber() {
		return exact(always(v.kind, v.Double()))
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
			return exact(f.mapped(max(f.kind, kindInt), func(x float64) float64 { return -x }, bounds.Range.Through))
		}
	case *binary:
		return arithmeticOf(e.operator, c.number(e.left), c.number(e.right))
	case *parameterNumber, *fieldNumber:
		return c.expressionInput(e)
	case *staticUse:
		return c.call(e)
	case *conditional:
		return c.choice(c.condition(e.condition), c.number(e.then), c.number(e.otherwise))
	case *methodCall:
		if e.name == "size" && len(e.arguments) == 0 {
			return c.size(e.object)
		}
	}
	return nil
}

func always(k kind, x float64) *vector {
	fill := func(out []float64) bool {
		for i := range out {
			out[i] = x
		}
		return true
	}
	return &vector{kind: k, fill: fill, bounds: func() bounds.Range { return bounds.Exactly(x) }}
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
		return first.mapped(kindDouble, f, rangeOfOne(e.name))
	} else if f := mathOfTwo[e.name]; f != nil {
		return joined(kindDouble, first, c.number(e.arguments[1]), f, rangeOfTwo(e.name))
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

func (f *vector) mapped(k kind, apply func(float64) float64, bound unaryRange) *vector {
	fill := func(out []float64) bool {
		ok := f.fill(out)
		for i, x := range out {
			out[i] = apply(x)
		}
		return ok
	}
	return &vector{kind: k, fill: fill, bounds: func() bounds.Range { return bound(f.bounds(), apply) }}
}

func joined(k kind, left, right *vector, apply func(a, b float64) float64, bound binaryRange) *vector {
	if left == nil || right == nil {
		return nil
	}
	var others []float64
	fill := func(out []float64) bool {
		others = sized(others, len(out))
		if !left.fill(out) || !right.fill(others) {
			return false
		}
		for i, other := range others {
			out[i] = apply(out[i], other)
		}
		return true
	}
	return &vector{kind: k, fill: fill, bounds: func() bounds.Range { return bound(left.bounds(), right.bounds(), apply) }}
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
	switch k, known := promotion(left.kind, right.kind); {
	case !known:
		return nil
	case k == kindFloat:
		return joined(k, left, right, func(a, b float64) float64 {
			return float64(float32(apply(float64(float32(a)), float64(float32(b)))))
		}, bound)
	case k.integral() && symbol == "/":
		return exact(joined(k, left, right, quotient, bound))
	default:
		return exact(joined(k, left, right, apply, bound))
	}
}

func quotient(a, b float64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return float64(int64(a) / int64(b))
}

// exact makes a Formula of integers give up on any that its type, or a float64, cannot hold.
func exact(f *vector) *vector {
	limit := float64(1 << 53)
	if !f.kind.integral() {
		return f
	} else if f.kind < kindLong {
		limit = 1 << 31
	}
	fill := func(out []float64) bool {
		ok := f.fill(out)
		for i, x := range out {
			ok = ok && math.Abs(x) < limit
			if x == 0 {
				out[i] = 0 // and not -0.0
			}
		}
		return ok
	}
	return &vector{kind: f.kind, fill: fill, bounds: func() bounds.Range {
		if r := f.bounds(); r.Within(limit) {
			return r
		}
		return bounds.Unknown
	}}
}
