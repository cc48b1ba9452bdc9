package functions

import (
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// Definition is a function or an operator.
type Definition struct {
	Name    string
	Aliases []string
	Role    Role
	// Converts is set for a function that gives its argument another type.
	Converts bool
	// Options says that a map may follow the arguments.
	Options    bool
	Parameters []Parameter

	// Doc is one sentence. Example is an expression, and Result the JSON of its value.
	Doc, Example, Result string

	// build is given arguments that suit the Parameters.
	build builder
}

type builder func(c *Call) (table.Expr, error)

// Parameter says what one argument may be. Null is fit for any that need not be constant.
type Parameter struct {
	Name  string
	Types Types
	// Optional parameters come last, or else one comes first. A Repeated one takes all remaining arguments.
	Optional, Repeated bool
	// Constant asks for one value that is the same for all rows.
	Constant bool
}

func (p Parameter) optional() Parameter { p.Optional = true; return p }
func (p Parameter) repeated() Parameter { p.Repeated = true; return p }
func (p Parameter) constant() Parameter { p.Constant = true; return p }

func takes(parameters ...Parameter) []Parameter { return parameters }

// Section is the definitions of one kind.
type Section struct {
	Title       string
	Definitions []*Definition
}

// Sections holds all definitions, in the order of the reference.
var Sections = []Section{
	{"Operators", operators},
	{"Aggregates", aggregates},
	{"Conditions", conditionals},
	{"Conversions", conversions},
	{"Dates", dateFunctions},
	{"Geometries", spatialFunctions},
	{"IP addresses", ipFunctions},
	{"Numbers", numberFunctions},
	{"Search", searchFunctions},
	{"Several values", multivalueFunctions},
	{"Strings", stringFunctions},
}

// refused names the functions that need a model, or that Elasticsearch only previews.
var refused = []string{"categorize", "sample", "term", "knn", "multi_match"}

var byName = func() map[string]*Definition {
	all := map[string]*Definition{}
	for _, section := range Sections {
		for _, d := range section.Definitions {
			for _, name := range append([]string{d.Name}, d.Aliases...) {
				all[name] = d
			}
		}
	}
	return all
}()

// Lookup returns the function or operator with a name in lower case, or nil.
func Lookup(name string) *Definition {
	if !slices.Contains(refused, name) {
		return byName[name]
	}
	return &Definition{Name: name, Options: true, Parameters: takes(anything.named("arguments").optional().repeated()),
		build: func(c *Call) (table.Expr, error) {
			return nil, c.problemf("function [%s] is not supported", strings.ToUpper(name))
		}}
}

// Names returns the names of all functions, in order.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(name string) bool { return byName[name].IsOperator() })
}

// IsOperator reports whether the definition has a syntax of its own.
func (d *Definition) IsOperator() bool { return d.Name == ":" || slices.Contains(operators, d) }

// Apply checks a call, and returns what computes it. Its error is a *tabular.Problem.
func (d *Definition) Apply(call *Call) (table.Expr, error) {
	if err := d.checkCount(call); err != nil {
		return nil, err
	}
	c := *call
	c.Arguments = slices.Clone(c.Arguments)
	for i := range c.Arguments {
		if err := d.checkArgument(&c, i); err != nil {
			return nil, err
		}
	}
	return d.build(&c)
}

func (d *Definition) checkCount(c *Call) error {
	least, most, repeats := 0, len(d.Parameters), false
	for _, p := range d.Parameters {
		if !p.Optional {
			least++
		}
		repeats = p.Repeated
	}
	counts := [...]string{"no", "one", "two", "three", "four"}
	var expected string
	switch n := len(c.Arguments); {
	case c.Options != nil && !d.Options:
		return c.problemf("error building [%s]: it takes no map of options", d.Name)
	case n >= least && (n <= most || repeats):
		return nil
	case repeats:
		expected = "at least " + counts[least]
	case most == 0:
		expected = counts[0]
	case least == most:
		expected = "exactly " + counts[least]
	default:
		expected, least = counts[least]+" or "+counts[most], most
	}
	if least == 1 {
		return c.problemf("error building [%s]: expects %s argument", d.Name, expected)
	}
	return c.problemf("error building [%s]: expects %s arguments", d.Name, expected)
}

// checkArgument also casts a string literal to the type that its parameter wants.
func (d *Definition) checkArgument(c *Call, i int) (err error) {
	parameters := d.Parameters
	if parameters[0].Optional && len(c.Arguments) < len(parameters) {
		parameters = parameters[1:]
	}
	p, a := parameters[min(i, len(parameters)-1)], &c.Arguments[i]
	if p.Types.literal != (table.Type{}) && !d.IsOperator() && d.Role != Aggregate {
		if *a, err = castLiteral(*a, p.Types.literal); err != nil {
			return err
		}
	}
	position := ordinal(i)
	if len(parameters) == 1 && !p.Repeated {
		position = ""
	}
	if a.Type() != table.NullType && !p.Types.has(a.Type()) {
		return c.wrongType(position, *a, p.Types.Label)
	}
	if !p.Constant {
		return nil
	}
	if table.IsNullConstant(a.Expr) {
		return c.problemf("%sargument of [%s] cannot be null, received [%s]", position, c.Origin.Text, a.Origin.Text)
	}
	if _, single := table.SingleValue(a.Expr); !single {
		return c.problemf("%sargument of [%s] must be a constant, received [%s]", position, c.Origin.Text, a.Origin.Text)
	}
	return nil
}

// ordinal names a position at the start of a message.
func ordinal(i int) string {
	return [...]string{"first ", "second ", "third ", "fourth ", "fifth ", ""}[min(i, 5)]
}

func (c *Call) problemf(format string, args ...any) error {
	return tabular.Problemf(c.Origin, format, args...)
}

func (c *Call) wrongType(position string, a Argument, wanted string) error {
	return c.problemf("%sargument of [%s] must be [%s], found value [%s] type [%s]",
		position, c.Origin.Text, wanted, a.Origin.Text, typeName(a.Type()))
}

// mustBe is the error of an argument whose type does not go with the others.
func (c *Call) mustBe(i int, wanted string) error {
	return c.wrongType(ordinal(i), c.Arguments[i], wanted)
}

func (c *Call) arg(i int) table.Expr    { return c.Arguments[i].Expr }
func (c *Call) typeOf(i int) table.Type { return c.arg(i).Type() }

// value returns that of an argument which is a constant.
func (c *Call) value(i int) table.Value {
	v, _ := table.SingleValue(c.arg(i))
	return v
}

func (c *Call) expressions() []table.Expr {
	all := make([]table.Expr, len(c.Arguments))
	for i := range all {
		all[i] = c.arg(i)
	}
	return all
}

// apply gives all arguments to a function.
func (c *Call) apply(f *table.Function) (table.Expr, error) {
	return table.Call(c.Origin, f, c.expressions()...), nil
}

// calling is the builder of a function that is the same for all types.
func calling(f *table.Function) builder {
	return func(c *Call) (table.Expr, error) { return c.apply(f) }
}
