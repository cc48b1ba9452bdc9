package painless

import (
	"strings"

	"github.com/taut-search/taut/compat"
)

const maxDimensions = 8

func (e *literal) compile(*compiler) typed { return constantOf(e.value) }

func (e *regexLiteral) compile(*compiler) typed {
	end := strings.LastIndexByte(e.text, '/')
	pattern, err := newPattern(e.text[1:end], e.text[end+1:])
	if err != nil {
		fail(e.offset(), "invalid regular expression: could not compile regular expression constant [%s]: %v", e.text, err)
	}
	return constantOf(Ref(pattern))
}

func evalAll(m *Machine, evaluators []evaluator) []Value {
	values := m.values(len(evaluators))
	for i, eval := range evaluators {
		values[i] = eval(m)
	}
	return values
}

func (e *listLiteral) compile(c *compiler) typed {
	items := c.each(defClass, e.items)
	return typed{class: arrayListClass, eval: func(m *Machine) Value { return Ref(NewList(evalAll(m, items))) }}
}

func (e *mapLiteral) compile(c *compiler) typed {
	parts := c.each(defClass, e.keysAndValues)
	return typed{class: hashMapClass, eval: func(m *Machine) Value {
		result := m.newMap(hashMapClass)
		for i := 0; i < len(parts); i += 2 {
			result.put(m, parts[i](m), parts[i+1](m))
		}
		return Ref(result)
	}}
}

func (e *newArray) compile(c *compiler) typed {
	sizes, items := c.each(intType, e.sizes), c.each(e.class.element, e.items)
	return typed{class: e.class, eval: func(m *Machine) Value {
		if len(sizes) == 0 {
			return Ref(&List{class: e.class, Values: evalAll(m, items)})
		}
		dimensions := evalAll(m, sizes)
		m.at = e.offset()
		return m.newArray(e.class, dimensions)
	}}
}

func (m *Machine) newArray(class *Class, sizes []Value) Value {
	if sizes[0].Int() < 0 {
		Throw("NegativeArraySizeException", "%d", sizes[0].Int())
	}
	items := m.values(sizes[0].Int())
	for i := range items {
		items[i] = class.element.zero()
		if len(sizes) > 1 {
			items[i] = m.newArray(class.element, sizes[1:])
		}
	}
	return Ref(&List{class: class, Values: items})
}

func (e *variable) find(c *compiler) *local {
	l := c.resolve(e.name)
	if l == nil {
		fail(e.offset(), "cannot resolve symbol [%s]", e.name)
	}
	c.used[e.name] = true
	return l
}

func (e *variable) compile(c *compiler) typed {
	l := e.find(c)
	slot := l.slot
	return typed{class: l.class, eval: func(m *Machine) Value { return m.locals[slot] }}
}

func (e *unary) compile(c *compiler) typed {
	if e.operator == "!" {
		operand := c.as(booleanType, e.operand)
		return typed{class: booleanType, eval: func(m *Machine) Value { return Bool(!operand(m).Bool()) }}
	}
	apply, operand := unaryOperators[e.operator], c.expression(e.operand)
	return fold(e.offset(), typed{class: promoted(operand.class, intType), eval: func(m *Machine) Value {
		v := operand.eval(m)
		m.at = e.offset()
		return apply(v)
	}}, operand)
}

// fold computes an operation on constant numbers at once, which lets "byte b = 1 + 1" compile.
func fold(at int, operation typed, operands ...typed) (folded typed) {
	for _, operand := range operands {
		if operand.constant == nil || !operand.class.primitive.numeric() {
			return operation
		}
	}
	if err := Guard(func(m *Machine) { folded = constantOf(operation.eval(m)) }); err != nil {
		panic(&compileError{at, compat.AsError(err)})
	}
	return folded
}

func (e *binary) compile(c *compiler) typed {
	if e.operator == "&&" || e.operator == "||" {
		left, right, decides := c.as(booleanType, e.left), c.as(booleanType, e.right), e.operator == "||"
		return typed{class: booleanType, eval: func(m *Machine) Value {
			if v := left(m); v.Bool() == decides {
				return v
			}
			return right(m)
		}}
	}
	left, right := c.expression(e.left), c.expression(e.right)
	if e.operator == "?:" {
		return e.elvis(left, right)
	}
	apply, class := resolveOperator(e.operator, left.class, right.class, e.offset())
	first, second, at := left.eval, right.eval, e.offset()
	return fold(at, typed{class: class, eval: func(m *Machine) Value {
		a, b := first(m), second(m)
		m.at = at
		return apply(m, a, b)
	}}, left, right)
}

// resolveOperator returns an operator with the static type of its result.
func resolveOperator(symbol string, a, b *Class, at int) (operator, *Class) {
	if symbol == "+" && (a == stringClass || b == stringClass) {
		return concatenate, stringClass
	}
	apply := operators[symbol]
	if strings.HasPrefix(symbol, "=") || strings.HasPrefix(symbol, "!") {
		return apply, booleanType
	}
	// A trial on values of the two types shows whether the operator takes them, and what it gives.
	sample := func(class, other *Class) Value {
		if class == defClass {
			class = other
		}
		if class == defClass {
			return Int(1)
		}
		return Value{kind: max(class.primitive, class.unboxed), bits: 1}
	}
	var result Value
	err := Guard(func(m *Machine) { result = apply(m, sample(a, b), sample(b, a)) })
	switch dynamic := a == defClass || b == defClass; {
	case err != nil && (!dynamic || symbol != "+"):
		failCast(at, "Cannot apply [%s] operation to types [%s] and [%s].", symbol, a, b)
	case dynamic && result.kind != kindBool:
		return apply, defClass
	}
	return apply, staticClass(result)
}

func (e *binary) elvis(left, right typed) typed {
	if left.class.primitive != kindNull {
		fail(e.offset(), "Extraneous elvis operator. LHS is a primitive.")
	}
	return typed{class: commonClass(left.class, right.class), eval: func(m *Machine) Value {
		if v := left.eval(m); !v.IsNull() {
			return v
		}
		return right.eval(m)
	}}
}

func commonClass(a, b *Class) *Class {
	switch {
	case a == b:
		return a
	case a.primitive.numeric() && b.primitive.numeric():
		if wider := max(a.primitive, b.primitive); wider != kindChar {
			return primitiveOfKind[wider]
		}
		return intType
	}
	return defClass
}

func (e *conditional) compile(c *compiler) typed {
	condition, a, b := c.as(booleanType, e.condition), c.expression(e.then), c.expression(e.otherwise)
	class := commonClass(a.class, b.class)
	then, otherwise := convert(a, class, true, e.offset()).eval, convert(b, class, true, e.offset()).eval
	return typed{class: class, eval: choose(condition, then, otherwise)}
}

func choose(condition, then, otherwise evaluator) evaluator {
	return func(m *Machine) Value {
		if condition(m).Bool() {
			return then(m)
		}
		return otherwise(m)
	}
}

func (e *conversion) compile(c *compiler) typed {
	converted := convert(c.expression(e.operand), e.class, true, e.offset())
	if e.class.primitive == kindNull {
		converted.constant = nil
	}
	return converted
}

func (e *instanceOf) compile(c *compiler) typed {
	operand, class := c.expression(e.operand).eval, e.class
	if class.box != nil {
		class = class.box
	}
	return typed{class: booleanType, eval: func(m *Machine) Value {
		v := operand(m)
		return Bool(!v.IsNull() && v.Class().extends(class))
	}}
}
