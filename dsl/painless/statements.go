package painless

import "slices"

// flow is how a statement ended.
type flow uint8

const (
	proceeded flow = iota
	continued
	broken
	returned // the value is in Machine.result
)

// action runs a statement.
type action func(m *Machine) flow

// scoped forgets, when its result is called, the variables declared from now on.
func (c *compiler) scoped() (end func()) {
	s, visible := c.scope, len(c.visible)
	return func() { s.visible = s.visible[:visible] }
}

func (s *block) compile(c *compiler) action {
	defer c.scoped()()
	return s.sequence(c)
}

func (s *declarations) compile(c *compiler) action { return s.sequence(c) }

func (s *block) sequence(c *compiler) action {
	actions := make([]action, len(s.statements))
	for i, statement := range s.statements {
		actions[i] = c.statement(statement)
	}
	if len(actions) == 1 {
		return actions[0]
	}
	return func(m *Machine) flow {
		for _, run := range actions {
			if f := run(m); f != proceeded {
				return f
			}
		}
		return proceeded
	}
}

func (s *evaluation) compile(c *compiler) action {
	switch s.expression.(type) {
	case *assignment, *methodCall, *functionCall, *staticUse:
	default:
		fail(s.offset(), "not a statement: the result of this expression is not used")
	}
	eval := c.effect(s.expression).eval
	return func(m *Machine) flow {
		eval(m)
		return proceeded
	}
}

func (s *declaration) compile(c *compiler) action {
	value := constantOf(s.class.zero()).eval
	if s.value != nil {
		value = c.as(s.class, s.value)
	}
	slot := c.declare(s)
	return func(m *Machine) flow {
		v := value(m)
		m.locals[slot] = v
		return proceeded
	}
}

func (s *branch) compile(c *compiler) action {
	condition, then, otherwise := c.as(booleanType, s.condition), c.statement(s.then), c.statement(s.otherwise)
	return func(m *Machine) flow {
		if condition(m).Bool() {
			return then(m)
		}
		return otherwise(m)
	}
}

func (c *compiler) loopBody(body statement) action {
	c.loops++
	defer func() { c.loops-- }()
	return c.statement(body)
}

func (s *loop) compile(c *compiler) action {
	defer c.scoped()()
	start, before, condition := c.statement(s.start), c.steps, constantOf(Bool(true)).eval
	if s.condition != nil {
		condition = c.as(booleanType, s.condition)
	}
	step, body := c.statement(s.step), c.loopBody(s.body)
	steps := c.steps - before
	return func(m *Machine) flow {
		start(m)
		for more := s.bodyFirst || condition(m).Bool(); more; more = condition(m).Bool() {
			m.at = s.offset()
			m.iterate(steps)
			switch body(m) {
			case broken:
				return proceeded
			case returned:
				return returned
			}
			step(m)
		}
		return proceeded
	}
}

func (s *forEach) compile(c *compiler) action {
	defer c.scoped()()
	source, before := c.expression(s.value).eval, c.steps
	slot := c.declare(&s.declaration)
	body := c.loopBody(s.body)
	steps := c.steps - before
	return func(m *Machine) flow {
		v := source(m)
		m.at = s.value.offset()
		items, ok := v.ref.(Collection)
		if !ok {
			Throw("IllegalArgumentException", "Cannot iterate over [%s]", v.TypeName())
		}
		size := items.Len()
		for _, item := range items.Items(m) {
			m.iterate(steps)
			if items.Len() != size {
				Throw("ConcurrentModificationException", "the collection changed during a loop over it")
			}
			m.locals[slot] = cast(item, s.class, true)
			switch body(m) {
			case broken:
				return proceeded
			case returned:
				return returned
			}
		}
		return proceeded
	}
}

func (s *jump) compile(c *compiler) action {
	if c.loops == 0 {
		fail(s.offset(), "invalid statement: break and continue must be inside a loop")
	}
	return func(*Machine) flow { return s.flow }
}

func (s *returning) compile(c *compiler) action {
	value := constantOf(c.returns.zero()).eval
	if s.value != nil {
		if result := c.effect(s.value); result.class == voidClass || c.returns == voidClass {
			none := c.returns.zero()
			value = func(m *Machine) Value {
				result.eval(m)
				return none
			}
		} else {
			value = convert(result, c.returns, false, s.value.offset()).eval
		}
	}
	return func(m *Machine) flow {
		m.result = value(m)
		return returned
	}
}

func (s *throwing) compile(c *compiler) action {
	value := c.as(exceptionClass, s.value)
	return func(m *Machine) flow {
		thrown := value(m)
		m.at = s.offset()
		if thrown.IsNull() {
			throwNull()
		}
		panic(thrown.ref)
	}
}

func (s *attempt) compile(c *compiler) action {
	body, slots, bodies := c.statement(s.body), make([]int, len(s.handlers)), make([]action, len(s.handlers))
	for i := range s.handlers {
		h, end := &s.handlers[i], c.scoped()
		if !h.class.extends(exceptionClass) {
			failCast(h.offset(), "Cannot cast from [%s] to [Exception].", h.class)
		}
		slots[i] = c.declare(&h.declaration)
		bodies[i] = c.statement(h.body)
		end()
	}
	return func(m *Machine) flow {
		f, caught := m.try(body)
		if caught == nil {
			return f
		}
		i := slices.IndexFunc(s.handlers, func(h handler) bool { return caught.class != nil && caught.class.extends(h.class) })
		if i < 0 {
			panic(caught)
		}
		m.locals[slots[i]] = Ref(caught)
		return bodies[i](m)
	}
}

func (m *Machine) try(body action) (_ flow, caught *exception) {
	const stepsPerThrow = 100
	defer func(locals, stack []Value, depth int) {
		if failure := recover(); failure != nil {
			caught = asException(failure)
			m.steps += stepsPerThrow + (m.depth-depth)*2
			m.locals, m.stack, m.depth = locals, stack, depth
		}
	}(m.locals, m.stack, m.depth)
	return body(m), nil
}
