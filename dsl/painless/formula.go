package painless

import (
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/bounds"
)

// Formula is a script that is only arithmetic and conditions, run on many documents at
// once. With the parameters and the mapping at hand, every operand's type is known.
//
// Numbers of every type are held as float64. Where that could give another result
// than a Machine, as when an integer overflows, the Formula gives up.
type Formula struct {
	kind kind
	Operand
}

// Operand is a number that differs from one document to the next.
type Operand struct {
	// Fill reports false to give up.
	Fill func(out []float64) bool
	// Range bounds what Fill gives.
	Range func() bounds.Range
}

// Operands are those that a script can name.
type Operands interface {
	// Score returns _score.
	Score() Operand
	// Column returns doc[name].value, or nil.
	Column(name string) (_ *Operand, isLong bool)
	// Size returns doc[name].size(), or nil.
	Size(name string) *Operand
}

// Formula returns nil if the script is anything more.
func (p *Program) Formula(params *Map, operands Operands) *Formula {
	return (&formulator{params: params, operands: operands}).number(p.only)
}

// Condition is Formula for a script that gives a boolean, as 0 or 1.
func (p *Program) Condition(params *Map, operands Operands) *Formula {
	return (&formulator{params: params, operands: operands}).condition(p.only)
}

// Run fills in a result for each document, or reports that a Machine must.
func (f *Formula) Run(out []float64) bool { return f != nil && f.Fill(out) }

// Bounds returns the range of the results, given those of the operands.
func (f *Formula) Bounds() bounds.Range {
	if f == nil {
		return bounds.Unknown
	}
	return f.Range()
}

// onlyExpression returns nil unless the script is nothing else.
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

type formulator struct {
	params   *Map
	operands Operands
	parts    int
}

// maxParts bounds a Formula's memory, as each part may hold a block of numbers.
const maxParts = 200

func (c *formulator) tooLarge() bool {
	c.parts++
	return c.parts > maxParts
}

// number returns nil for an expression that is none.
func (c *formulator) number(e expression) *Formula {
	if c.tooLarge() {
		return nil
	} else if v := c.constant(e); v.IsNumber() {
		return exact(&Formula{v.kind, always(v.Double())})
	}
	switch e := e.(type) {
	case *variable:
		if e.name == "_score" {
			return &Formula{kindDouble, c.operands.Score()}
		}
	case *field:
		if name, ok := c.member(e.object, "doc"); ok && e.name == "value" {
			return c.column(name)
		}
	case *unary:
		if f := c.number(e.operand); f != nil && f.kind != kindVaries && e.operator == "-" {
			return exact(f.mapped(max(f.kind, kindInt), func(x float64) float64 { return -x }, bounds.Range.Through))
		}
	case *binary:
		return arithmeticOf(e.operator, c.number(e.left), c.number(e.right))
	case *staticUse:
		return c.call(e)
	case *conditional:
		return choice(c.condition(e.condition), c.number(e.then), c.number(e.otherwise))
	case *methodCall:
		if e.name == "size" && len(e.arguments) == 0 {
			return c.size(e.object)
		}
	}
	return nil
}

func always(x float64) Operand {
	fill := func(out []float64) bool {
		for i := range out {
			out[i] = x
		}
		return true
	}
	return Operand{fill, func() bounds.Range { return bounds.Exactly(x) }}
}

// constant returns a literal or a parameter, and otherwise null.
func (c *formulator) constant(e expression) (v Value) {
	if l, ok := e.(*literal); ok {
		return l.value
	} else if name, ok := c.member(e, "params"); ok && c.params != nil {
		v, _ = c.params.Get(name)
	}
	return v
}

// member returns the name in of.name or of['name'].
func (c *formulator) member(e expression, of string) (name string, ok bool) {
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

func (c *formulator) column(name string) *Formula {
	switch operand, isLong := c.operands.Column(name); {
	case operand == nil:
		return nil
	case isLong:
		return exact(&Formula{kindLong, *operand})
	default:
		return &Formula{kindDouble, *operand}
	}
}

func (c *formulator) size(of expression) *Formula {
	if name, ok := c.member(of, "doc"); ok {
		if operand := c.operands.Size(name); operand != nil {
			return &Formula{kindInt, *operand}
		}
	}
	return nil
}

func (c *formulator) call(e *staticUse) *Formula {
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

func (f *Formula) mapped(k kind, apply func(float64) float64, bound unaryRange) *Formula {
	fill := func(out []float64) bool {
		ok := f.Fill(out)
		for i, x := range out {
			out[i] = apply(x)
		}
		return ok
	}
	return &Formula{k, Operand{fill, func() bounds.Range { return bound(f.Range(), apply) }}}
}

func joined(k kind, left, right *Formula, apply func(a, b float64) float64, bound binaryRange) *Formula {
	if left == nil || right == nil {
		return nil
	}
	var others []float64
	fill := func(out []float64) bool {
		others = sized(others, len(out))
		if !left.Fill(out) || !right.Fill(others) {
			return false
		}
		for i, other := range others {
			out[i] = apply(out[i], other)
		}
		return true
	}
	return &Formula{k, Operand{fill, func() bounds.Range { return bound(left.Range(), right.Range(), apply) }}}
}

var realOperators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b }, "%": math.Mod,
}

func arithmeticOf(symbol string, left, right *Formula) *Formula {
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
func exact(f *Formula) *Formula {
	limit := float64(1 << 53)
	if !f.kind.integral() {
		return f
	} else if f.kind < kindLong {
		limit = 1 << 31
	}
	fill := func(out []float64) bool {
		ok := f.Fill(out)
		for i, x := range out {
			ok = ok && math.Abs(x) < limit
			if x == 0 {
				out[i] = 0 // and not -0.0
			}
		}
		return ok
	}
	return &Formula{f.kind, Operand{fill, func() bounds.Range {
		if r := f.Range(); r.Within(limit) {
			return r
		}
		return bounds.Unknown
	}}}
}
