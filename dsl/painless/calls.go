package painless

import "sync/atomic"

// callSite is a call whose method depends on the receiver. It remembers the last one.
type callSite struct {
	keys []memberKey
	last atomic.Pointer[member]
}

func (s *callSite) resolve(class *Class) *member {
	if last := s.last.Load(); last != nil && last.owner == class {
		return last
	}
	for _, key := range s.keys {
		if found := class.members()[key]; found != nil {
			s.last.Store(found)
			return found
		}
	}
	return nil
}

// dispatch calls the method of args[0].
func (s *callSite) dispatch(m *Machine, args []Value) Value {
	if args[0].IsNull() {
		Throw("NullPointerException", "cannot access method/field [%s] from a null def reference", s.keys[0].name)
	}
	method := s.resolve(args[0].Class())
	if method == nil {
		Throw("IllegalArgumentException", "dynamic method [%s, %s/%d] not found", args[0].TypeName(), s.keys[0].name, len(args)-1)
	}
	return method.invoke(m, args, 1)
}

func (m *Machine) invokeOn(method *member, object Value) Value {
	stack := m.stack
	args := m.push(1)
	args[0] = object
	result := method.body(m, args)
	m.stack = stack
	return result
}

// arguments checks what it can of the arguments to a known method.
func (c *compiler) arguments(known *member, expressions []expression) []evaluator {
	compiled := make([]evaluator, len(expressions))
	for i, e := range expressions {
		if known == nil || known.parameters[i].class.primitive == kindNull {
			compiled[i] = convert(c.expression(e), defClass, false, e.offset()).eval
		} else {
			compiled[i] = c.as(known.parameters[i].class, e)
		}
	}
	return compiled
}

func (e *methodCall) compile(c *compiler) typed {
	object, class := c.expression(e.object), defClass
	target := &callSite{keys: []memberKey{{name: e.name, arity: len(e.arguments)}}}
	if object.class.box != nil {
		object.class = object.class.box
	}
	known := target.resolve(object.class)
	if known != nil {
		class = known.returns
	} else if object.class != defClass {
		fail(e.offset(), "member method [%s, %s/%d] not found", object.class.FullName, e.name, len(e.arguments))
	}
	arguments := c.arguments(known, e.arguments)
	return typed{class: e.resultClass(class), eval: func(m *Machine) Value {
		this, stack := object.eval(m), m.stack
		if e.nullSafe && this.IsNull() {
			return Null
		}
		args := m.push(1 + len(arguments))
		args[0] = this
		for i, argument := range arguments {
			args[i+1] = argument(m)
		}
		m.at = e.offset()
		result := target.dispatch(m, args)
		m.stack = stack
		return result
	}}
}

func (c *compiler) staticCall(method *member, expressions []expression, at int) typed {
	arguments := c.arguments(method, expressions)
	return typed{class: method.returns, eval: func(m *Machine) Value {
		stack := m.stack
		args := m.push(len(arguments))
		for i, argument := range arguments {
			args[i] = argument(m)
		}
		m.at = at
		result := method.invoke(m, args, 0)
		m.stack = stack
		return result
	}}
}

func (e *staticUse) compile(c *compiler) typed {
	key := memberKey{e.name, len(e.arguments), true}
	if e.arguments == nil {
		key.arity = fieldArity
	}
	found := e.class.members()[key]
	switch {
	case found == nil && e.arguments == nil:
		fail(e.offset(), "static field [%s, %s] not found", e.class.FullName, e.name)
	case found == nil:
		fail(e.offset(), "static method [%s, %s/%d] not found", e.class.FullName, e.name, key.arity)
	case e.arguments == nil:
		return typed{eval: constantOf(found.body(nil, nil)).eval, class: found.returns}
	}
	return c.staticCall(found, e.arguments, e.offset())
}

func (e *functionCall) compile(c *compiler) typed {
	key := memberKey{name: e.name, arity: len(e.arguments)}
	f := c.functions[key]
	if f == nil {
		if c.provided[key] == nil {
			fail(e.offset(), "Unknown call [%s] with [%d] arguments.", e.name, key.arity)
		}
		c.used[e.name] = true
		return c.staticCall(c.provided[key], e.arguments, e.offset())
	}
	arguments := make([]evaluator, key.arity)
	for i, argument := range e.arguments {
		arguments[i] = c.as(f.parameters[i], argument)
	}
	return typed{class: f.returns, eval: func(m *Machine) Value {
		stack := m.stack
		frame := m.push(f.slots)
		for i, argument := range arguments {
			frame[i] = argument(m)
		}
		m.at = e.offset()
		result := f.call(m, frame)
		m.stack = stack
		return result
	}}
}
