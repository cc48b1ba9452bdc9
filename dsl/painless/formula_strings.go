package painless

import "github.com/taut-search/taut/engine/table"

// The strings in a Formula come from keywords, so the kernels compute each function once for each distinct term.

// plainMethods are those of String that a Formula may call, with the kinds of their results.
var plainMethods = map[string]kind{
	"substring": kindString, "toUpperCase": kindString, "toLowerCase": kindString, "trim": kindString, "concat": kindString,
	"length": kindInt, "indexOf": kindInt, "lastIndexOf": kindInt, "compareTo": kindInt, "hashCode": kindInt,
	"startsWith": kindBool, "endsWith": kindBool, "contains": kindBool, "equals": kindBool, "equalsIgnoreCase": kindBool,
	"isEmpty": kindBool,
}

// text returns nil unless the expression is a string that a Formula can compute.
func (c *formulaBuilder) text(e expression) *vector {
	if c.tooLarge() {
		return nil
	}
	if v := c.constant(e); v.IsString() {
		return always(v)
	}
	switch e := e.(type) {
	case *field:
		if name, ok := c.member(e.object, "doc"); ok && e.name == "value" {
			return c.terms(name)
		}
	case *methodCall:
		return c.stringMethod(e, kindString)
	case *conditional:
		return choice(c.condition(e.condition), c.text(e.then), c.text(e.otherwise))
	case *binary:
		if e.operator == "+" {
			return callOnString("concat", c.text(e.left), c.text(e.right))
		}
	}
	return nil
}

func (c *formulaBuilder) terms(name string) *vector {
	if source, ok := c.inputs.Strings(name); ok {
		return &vector{kindString, table.Required(c.input(name, source)), unbounded}
	}
	return nil
}

// equalTexts returns nil unless an operator asks whether two strings are equal, or not.
func (c *formulaBuilder) equalTexts(e *binary) *vector {
	if e.operator != "==" && e.operator != "!=" {
		return nil
	}
	left := c.text(e.left)
	if left == nil {
		return nil
	}
	if right := c.text(e.right); right != nil {
		return &vector{kindBool, table.Compare(table.Origin{}, comparisons[e.operator], left.expr, right.expr), unbounded}
	}
	return nil
}

// stringMethod returns a call of one of the plainMethods that gives a kind, or nil.
func (c *formulaBuilder) stringMethod(e *methodCall, k kind) *vector {
	if plainMethods[e.name] != k {
		return nil
	}
	arguments := []*vector{c.text(e.object)}
	for i := 0; i < len(e.arguments) && arguments[i] != nil; i++ {
		argument := c.text(e.arguments[i])
		if argument == nil {
			argument = c.number(e.arguments[i])
		}
		arguments = append(arguments, argument)
	}
	return callOnString(e.name, arguments...)
}

// longestText bounds the strings of a Formula, which holds a block of them. It leaves longer ones to a Machine.
const longestText = 4 << 10

// callOnString calls the method that a Machine would, on the first argument.
func callOnString(name string, arguments ...*vector) *vector {
	expressions, args := make([]table.Expr, len(arguments)), make([]Value, len(arguments))
	for i, argument := range arguments {
		if argument == nil || argument.kind != kindString && argument.kind != kindInt {
			return nil
		}
		expressions[i] = argument.expr
	}
	k, site, m := plainMethods[name], &callSite{keys: []memberKey{{name: name, arity: len(args) - 1}}}, new(Machine)
	f := &table.Function{Name: name, Type: typeOf(k), Row: func(r *table.Row) error {
		for i := range args {
			if r.Kind(i) == table.Bytes {
				args[i] = String(r.Text(i))
			} else {
				args[i] = Int(int(r.Int(i)))
			}
		}
		var result Value
		m.steps, m.memory = 0, 0
		switch err := m.Try(func() { result = site.dispatch(m, args) }); {
		case err != nil || k == kindString && len(result.Text()) > longestText:
			return errLeftToMachine
		case k == kindString:
			return r.AddText(result.Text())
		case k == kindBool:
			return r.AddBool(result.Bool())
		}
		return r.AddInt(result.Long())
	}}
	return &vector{kind: k, expr: table.Call(table.Origin{}, f, expressions...), bounds: unbounded}
}
