package painless

// closure is a value of any functional interface.
type closure struct {
	run    Method
	object Object // if it stands for an object that implements the interface, such as a Collator
}

func (f *closure) Class() *Class {
	if f.object != nil {
		return f.object.Class()
	}
	return closureClass
}

// call is how the library calls a lambda.
func (f *closure) call(m *Machine, args ...Value) Value {
	const depthPerCall = 4 // comparators and functions can be composed without end
	m.Spend(1)
	m.descend(depthPerCall)
	stack := m.stack
	frame := m.push(len(args))
	copy(frame, args)
	result := f.run(m, frame)
	m.stack = stack
	m.depth -= depthPerCall
	return result
}

func (f *closure) test(m *Machine, args ...Value) bool {
	return cast(f.call(m, args...), booleanType, false).Bool()
}

func (m *Machine) closure(run Method) *closure {
	m.Allocate(4 * valueSize)
	return &closure{run: run}
}

// apply calls a function with the values that it captured.
func (f *function) apply(m *Machine, args []Value, captures []capture, captured []Value) Value {
	if len(args) != len(f.parameters) {
		Throw("IllegalArgumentException", "Incorrect number of parameters: the function takes [%d] but is given [%d]",
			len(f.parameters), len(args))
	}
	frame := m.push(f.slots)
	for i, class := range f.parameters {
		frame[i] = cast(args[i], class, false)
	}
	for i, c := range captures {
		frame[c.to] = captured[i]
	}
	return f.call(m, frame)
}

func (e *lambda) compile(c *compiler) typed {
	s := &scope{function: e.signature(), outer: c.scope}
	c.define(e.definition, s)
	f, captures := s.function, s.captures
	return typed{class: closureClass, eval: func(m *Machine) Value {
		captured := m.values(len(captures))
		for i, c := range captures {
			captured[i] = m.locals[c.from]
		}
		return Ref(m.closure(func(m *Machine, args []Value) Value { return f.apply(m, args, captures, captured) }))
	}}
}

// compile leaves the choice among overloads to the call, which knows the number of arguments.
func (e *reference) compile(c *compiler) typed {
	functions := c.functions
	switch {
	case e.class != nil:
		return constantOf(Ref(&closure{run: e.callOnClass}))
	case e.variable == nil:
		return constantOf(Ref(&closure{run: func(m *Machine, args []Value) Value {
			f := functions[memberKey{name: e.name, arity: len(args)}]
			if f == nil {
				Throw("IllegalArgumentException", "function reference [this::%s/%d] not found", e.name, len(args))
			}
			return f.apply(m, args, nil, nil)
		}}))
	}
	object := c.expression(e.variable).eval
	return typed{class: closureClass, eval: func(m *Machine) Value {
		this := object(m)
		return Ref(m.closure(func(m *Machine, args []Value) Value {
			all := m.push(len(args) + 1)
			all[0] = this
			copy(all[1:], args)
			return e.callOnFirst(m, all)
		}))
	}}
}

func (e *reference) callOnClass(m *Machine, args []Value) Value {
	if static := e.class.members()[memberKey{e.name, len(args), true}]; static != nil {
		return static.invoke(m, args, 0)
	}
	if len(args) == 0 {
		Throw("IllegalArgumentException", "function reference [%s::%s/0] not found", e.class, e.name)
	}
	return e.callOnFirst(m, args)
}

func (e *reference) callOnFirst(m *Machine, args []Value) Value {
	return (&callSite{keys: []memberKey{{name: e.name, arity: len(args) - 1}}}).dispatch(m, args)
}
