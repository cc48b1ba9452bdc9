package painless

import (
	"slices"
	"strings"
)

// evaluator computes an expression.
type evaluator func(m *Machine) Value

// typed is a compiled expression.
type typed struct {
	eval     evaluator
	class    *Class
	constant *Value // if it is known already
}

func constantOf(v Value) typed {
	class := nullClass
	if v.kind != kindNull {
		class = staticClass(v)
	}
	return typed{func(*Machine) Value { return v }, class, &v}
}

// function is the code of a definition. Its frame holds its parameters, then
// its locals and captured variables.
type function struct {
	parameters []*Class
	returns    *Class
	body       action
	slots      int
	steps      int // in one pass through its body
	depth      int // of its closures
}

// call runs the function on a frame whose arguments are in place.
func (f *function) call(m *Machine, frame []Value) Value {
	m.Spend(f.steps)
	m.descend(f.depth)
	caller, result := m.locals, f.returns.zero()
	m.locals = frame
	if f.body(m) == returned {
		result = m.result
	}
	m.locals = caller
	m.depth -= f.depth
	return result
}

type local struct {
	name     string
	class    *Class
	slot     int
	readOnly bool
}

// capture copies a variable from the frame that makes a lambda into the lambda's.
type capture struct{ from, to int }

// scope is what is known while one function is compiled.
type scope struct {
	*function
	outer    *scope // of a lambda
	visible  []local
	captured []local
	captures []capture
	loops    int
	nesting  int
}

type compiler struct {
	*scope
	context   *Context
	provided  map[memberKey]*member
	functions map[memberKey]*function
	used      map[string]bool
}

func newCompiler(context *Context) *compiler {
	return &compiler{
		context: context, provided: readMethods(nil, context.Functions, context.Classes),
		functions: map[memberKey]*function{}, used: map[string]bool{},
	}
}

func (c *compiler) class(name string) *Class { return lookUpClass(name, c.context.Classes) }

// script compiles the functions, which may call each other, and then the script.
func (c *compiler) script(definitions []*definition) *function {
	main, definitions := definitions[len(definitions)-1], definitions[:len(definitions)-1]
	for _, d := range definitions {
		key := memberKey{name: d.name, arity: len(d.parameters)}
		if c.functions[key] != nil {
			fail(d.offset(), "invalid function definition: found duplicate function [%s/%d].", d.name, key.arity)
		}
		c.functions[key] = d.signature()
	}
	for _, d := range definitions {
		if d.returns != voidClass && !alwaysReturns(withReturns(d.body)) {
			fail(d.offset(), "invalid function definition: not all paths provide a return value for function [%s] with [%d] parameters",
				d.name, len(d.parameters))
		}
		c.define(d, &scope{function: c.functions[memberKey{name: d.name, arity: len(d.parameters)}]})
	}
	main.returns = c.class(c.context.Returns)
	s := &scope{function: main.signature()}
	for slot, declared := range c.context.Variables {
		class, name, _ := strings.Cut(declared, " ")
		s.visible, s.slots = append(s.visible, local{name: name, class: c.class(class), slot: slot, readOnly: true}), slot+1
	}
	c.define(main, s)
	return s.function
}

func (d *definition) signature() *function {
	f := &function{returns: d.returns}
	for _, p := range d.parameters {
		f.parameters = append(f.parameters, p.class)
	}
	return f
}

func (c *compiler) define(d *definition, s *scope) {
	defer func(outer *scope) { c.scope = outer }(c.scope)
	c.scope = s
	for i := range d.parameters {
		c.declare(&d.parameters[i])
	}
	if d.returns == voidClass {
		s.body = c.statement(d.body)
	} else {
		s.body = c.statement(withReturns(d.body))
	}
}

// withReturns makes a return of each expression that can be the last statement.
func withReturns(s statement) statement {
	switch s := s.(type) {
	case *evaluation:
		return &returning{position(s.offset()), s.expression}
	case *branch:
		return &branch{position: s.position, condition: s.condition, then: withReturns(s.then), otherwise: withReturns(s.otherwise)}
	case *attempt:
		changed := &attempt{s.position, withReturns(s.body), slices.Clone(s.handlers)}
		for i, h := range s.handlers {
			changed.handlers[i].body = withReturns(h.body)
		}
		return changed
	case *block:
		if last := len(s.statements) - 1; last >= 0 {
			return &block{s.position, append(s.statements[:last:last], withReturns(s.statements[last]))}
		}
	}
	return s
}

// alwaysReturns reports whether every path ends in a return. It assumes that a loop does.
func alwaysReturns(s statement) bool {
	switch s := s.(type) {
	case *returning, *throwing, *loop:
		return true
	case *branch:
		return alwaysReturns(s.then) && alwaysReturns(s.otherwise)
	case *attempt:
		return alwaysReturns(s.body)
	case *block:
		return slices.ContainsFunc(s.statements, alwaysReturns)
	}
	return false
}

func (c *compiler) declare(d *declaration) (slot int) {
	if c.class(d.name) != nil || d.class == voidClass {
		fail(d.offset(), "invalid declaration: [%s] cannot be a variable of type [%s]", d.name, d.class)
	}
	for s := c.scope; s != nil; s = s.outer {
		if findLocal(s.visible, d.name) != nil {
			fail(d.offset(), "variable [%s] is already defined", d.name)
		}
	}
	c.visible = append(c.visible, local{name: d.name, class: d.class, slot: c.slots})
	c.slots++
	return c.slots - 1
}

func findLocal(locals []local, name string) *local {
	if i := slices.IndexFunc(locals, func(l local) bool { return l.name == name }); i >= 0 {
		return &locals[i]
	}
	return nil
}

// resolve finds a variable, and captures it if it lies outside a lambda.
func (s *scope) resolve(name string) *local {
	for _, locals := range [][]local{s.visible, s.captured} {
		if l := findLocal(locals, name); l != nil {
			return l
		}
	}
	if s.outer == nil {
		return nil
	}
	outside := s.outer.resolve(name)
	if outside == nil {
		return nil
	}
	s.captures = append(s.captures, capture{outside.slot, s.slots})
	s.captured = append(s.captured, local{name: name, class: outside.class, slot: s.slots, readOnly: true})
	s.slots++
	return &s.captured[len(s.captured)-1]
}

// enter counts a node towards the function's steps and depth.
func (s *scope) enter() (leave func()) {
	s.steps++
	s.nesting++
	s.depth = max(s.depth, s.nesting)
	return func() { s.nesting-- }
}

func (c *compiler) statement(s statement) action {
	if s == nil {
		return func(*Machine) flow { return proceeded }
	}
	defer c.enter()()
	return s.compile(c)
}

// effect compiles an expression that may have no value.
func (c *compiler) effect(e expression) typed {
	defer c.enter()()
	return e.compile(c)
}

func (c *compiler) expression(e expression) typed {
	compiled := c.effect(e)
	if compiled.class == voidClass {
		failCast(e.offset(), "Cannot cast from [void] to [def].")
	}
	return compiled
}

// as compiles an expression with an implicit conversion to a type.
func (c *compiler) as(class *Class, e expression) evaluator {
	if choice, ok := e.(*conditional); ok { // where a type is expected, its branches are not promoted to each other's
		return choose(c.as(booleanType, choice.condition), c.as(class, choice.then), c.as(class, choice.otherwise))
	}
	return convert(c.expression(e), class, false, e.offset()).eval
}

func (c *compiler) each(class *Class, expressions []expression) []evaluator {
	compiled := make([]evaluator, len(expressions))
	for i, e := range expressions {
		compiled[i] = c.as(class, e)
	}
	return compiled
}
