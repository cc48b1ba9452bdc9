package painless

import (
	"strconv"
	"strings"
)

// Keyed is an object that scripts read as object[key] and object.key.
type Keyed interface {
	Object
	Lookup(m *Machine, key Value) Value
}

// lvalue is something that can be read and assigned: a variable, a field or an element.
type lvalue struct {
	class       *Class
	object, key evaluator // evaluated once, also by a compound assignment
	load        func(m *Machine, object, key Value) Value
	store       func(m *Machine, object, key, v Value)
}

func nothing(*Machine) Value { return Null }

func (c *compiler) lvalue(target expression) lvalue {
	switch e := target.(type) {
	case *index:
		return e.lvalue(c)
	case *field:
		if !e.nullSafe {
			return e.lvalue(c)
		}
	case *variable:
		l := e.find(c)
		if l.readOnly {
			fail(e.offset(), "Variable [%s] is read-only.", e.name)
		}
		slot := l.slot
		return lvalue{
			class: l.class, object: nothing, key: nothing,
			load: func(m *Machine, _, _ Value) Value {
				return m.locals[slot]
			}, store: func(m *Machine, _, _, v Value) { m.locals[slot] = v },
		}
	}
	fail(target.offset(), "invalid assignment: cannot assign a value to this expression")
	return lvalue{}
}

func (e *index) lvalue(c *compiler) lvalue {
	object, class := c.expression(e.object), defClass
	if object.class.element != nil {
		class = object.class.element
	} else if object.class.primitive != kindNull || object.class == stringClass {
		fail(e.offset(), "Illegal array access on type [%s].", object.class)
	}
	return lvalue{class: class, object: object.eval, key: c.expression(e.key).eval, load: loadElement, store: storeElement}
}

func (e *index) compile(c *compiler) typed {
	p, at := e.lvalue(c), e.offset()
	return typed{class: p.class, eval: func(m *Machine) Value {
		object, key := p.object(m), p.key(m)
		m.at = at
		return loadElement(m, object, key)
	}}
}

func loadElement(m *Machine, object, key Value) Value {
	if keyed, ok := object.ref.(Keyed); ok {
		return keyed.Lookup(m, key)
	}
	return throwElements(object)
}

func storeElement(m *Machine, object, key, v Value) {
	switch o := object.ref.(type) {
	case *Map:
		o.put(m, key, v)
	case *List:
		o.set(m, Position(key, o.Len()), v)
	case Keyed:
		Throw("UnsupportedOperationException", "[%s] cannot be changed", object.TypeName())
	default:
		throwElements(object)
	}
}

func throwElements(object Value) Value {
	if object.IsNull() {
		throwNull()
	}
	Throw("IllegalArgumentException", "Attempting to address a non-array type [%s] as an array.", object.TypeName())
	return Null
}

// Position returns an index into a sequence, where a negative one counts from the end.
func Position(key Value, size int) int {
	i := cast(key, intType, false).Int()
	if i < 0 {
		i += size
	}
	return checkIndex(i, size)
}

func checkIndex(i, size int) int {
	if i < 0 || i >= size {
		Throw("IndexOutOfBoundsException", "Index %d out of bounds for length %d", i, size)
	}
	return i
}

// lvalue makes object.name a key of a map, an index of a list, or a getter.
func (e *field) lvalue(c *compiler) lvalue {
	object, key := c.expression(e.object), String(e.name)
	title := strings.ToUpper(e.name[:1]) + e.name[1:]
	getter := &callSite{keys: []memberKey{{name: "get" + title}, {name: "is" + title}}}
	p := lvalue{class: defClass, object: object.eval}
	if n, err := strconv.Atoi(e.name); err == nil {
		key = Int(n)
	} else if static := getter.resolve(object.class); static != nil && !object.class.extends(mapClass) {
		p.class = static.returns
	}
	p.key = constantOf(key).eval
	setter := &callSite{keys: []memberKey{{name: "set" + title, arity: 1}}}
	p.store = func(m *Machine, object, key, v Value) {
		if object.Map() != nil {
			key = String(e.name)
		} else if object.kind == kindObject && setter.resolve(object.Class()) != nil {
			setter.dispatch(m, []Value{object, v})
			return
		}
		storeElement(m, object, key, v)
	}
	p.load = func(m *Machine, object, key Value) Value {
		if asMap, ok := object.ref.(*Map); ok {
			return asMap.Lookup(m, String(e.name))
		}
		if object.IsNull() {
			Throw("NullPointerException", "cannot access method/field [%s] from a null def reference", e.name)
		}
		if method := getter.resolve(object.Class()); method != nil {
			return m.invokeOn(method, object)
		}
		if _, isSequence := object.ref.(Collection); isSequence && key.IsString() || object.kind != kindObject {
			Throw("IllegalArgumentException", "dynamic getter [%s, %s] not found", object.TypeName(), e.name)
		}
		return loadElement(m, object, key)
	}
	return p
}

func (e *field) compile(c *compiler) typed {
	p, at := e.lvalue(c), e.offset()
	key := p.key(nil)
	return typed{class: e.resultClass(p.class), eval: func(m *Machine) Value {
		object := p.object(m)
		m.at = at
		if e.nullSafe && object.IsNull() {
			return Null
		}
		return p.load(m, object, key)
	}}
}

// resultClass is def after ?., as the result may be null.
func (e *field) resultClass(declared *Class) *Class {
	if e.nullSafe {
		return defClass
	}
	return declared
}

func (e *assignment) compile(c *compiler) typed {
	p, at := c.lvalue(e.target), e.offset()
	if e.operator == "" {
		value := c.as(p.class, e.value)
		return typed{class: p.class, eval: func(m *Machine) Value {
			object, key, v := p.object(m), p.key(m), value(m)
			m.at = at
			p.store(m, object, key, v)
			return v
		}}
	}
	value := c.expression(e.value)
	apply, _ := resolveOperator(e.operator, p.class, value.class, at)
	return typed{class: p.class, eval: func(m *Machine) Value {
		object, key := p.object(m), p.key(m)
		m.at = at
		old := p.load(m, object, key)
		operand := value.eval(m)
		m.at = at
		// The result goes back to the type that was there, also in a def.
		v := apply(m, old, operand)
		if v.kind != old.kind && v.kind.numeric() {
			v = v.as(old.kind)
		}
		p.store(m, object, key, cast(v, p.class, false))
		if e.yieldsOld {
			return old
		}
		return v
	}}
}
