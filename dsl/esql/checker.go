package esql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// checker builds a Program, one command after another.
type checker struct {
	*tabular.Program
	catalog     tabular.Catalog
	build       tabular.Build
	environment functions.Environment
	columns     []column // that the last command has left, in order
	schema      *tabular.Schema
	score       tabular.Score
	scoreCells  *table.Column // of _score, if that was asked for

	limited bool // the query has a LIMIT
	// noSearchAfter names the command since which rows cannot be searched, if there is one.
	noSearchAfter string
	// scoring is nil where searches add nothing to _score.
	scoring *scoring
}

// column is a name that the query can use.
type column struct {
	name  string
	cells table.Expr     // a *table.Column or a *table.Constant
	field *tabular.Field // if it is one of the indices, under any name
}

func (c *checker) find(name string) int {
	return slices.IndexFunc(c.columns, func(other column) bool { return other.name == name })
}

// position returns where the column of a reference is.
func (c *checker) position(r *reference) (int, error) {
	if at := c.find(r.name); at >= 0 {
		return at, nil
	}
	return 0, tabular.Problemf(r.Origin, "Unknown column [%s]%s", r.name, tabular.DidYouMean(r.name, c.names()))
}

func (c *checker) names() []string {
	names := make([]string, len(c.columns))
	for i, column := range c.columns {
		names[i] = column.name
	}
	return names
}

// define adds a column at the end, and drops any other of its name.
func (c *checker) define(defined column) {
	if at := c.find(defined.name); at >= 0 {
		c.columns = slices.Delete(c.columns, at, at+1)
	}
	c.columns = append(c.columns, defined)
}

// evaluate is define for an expression. A constant stays one, so that later commands can work with its value.
func (c *checker) evaluate(name string, value functions.Argument) {
	if _, constant := value.Expr.(*table.Constant); !constant {
		value.Expr = c.Plan.Eval(name, value.Expr)
	}
	c.define(column{name: name, cells: value.Expr, field: value.Field})
}

func (c *checker) output() {
	cells := make([]table.Expr, len(c.columns))
	for i, column := range c.columns {
		cells[i] = column.cells
		heading := tabular.Heading{Name: column.name, Type: column.cells.Type()}
		if heading.Type == tabular.Unsupported && column.field != nil {
			heading.Mapped = mappedTypes(column.field)
		}
		c.Headings = append(c.Headings, heading)
	}
	c.Plan.Output(cells...)
}

func mappedTypes(f *tabular.Field) (names []string) {
	for _, v := range f.Variants {
		names = append(names, v.Mapped)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// scope says what names and special functions mean in an expression. In the zero scope, names are
// the checker's columns, and there are only scalar functions.
type scope struct {
	condition bool // search functions are allowed
	key       bool // grouping functions are
	stats     *statsScope
}

// expression checks an expression.
func (c *checker) expression(n node, in scope) (functions.Argument, error) {
	if in.stats != nil {
		if value, handled, err := in.stats.resolve(c, n, in); handled {
			return value, err
		}
	}
	switch n := n.(type) {
	case *literal:
		return functions.Argument{Expr: n.Constant, Origin: n.Origin}, nil
	case *reference:
		at, err := c.position(n)
		if err != nil {
			return functions.Argument{}, err
		}
		found := &c.columns[at]
		return functions.Argument{Expr: found.cells, Origin: n.Origin, Field: found.field}, c.usable(n, found)
	}
	return c.application(n.(*application), in)
}

// usable refuses a field that cannot be read as it is.
func (c *checker) usable(r *reference, used *column) error {
	if used.cells.Type() != tabular.Unsupported || used.field == nil {
		return nil
	}
	types := used.field.Types()
	if len(types) == 1 {
		return tabular.Problemf(r.Origin, "Cannot use field [%s] with unsupported type [%s]", r.name,
			strings.Join(mappedTypes(used.field), ","))
	}
	const listedIndices = 3
	var where []string
	for _, v := range used.field.Variants {
		var names []string
		for _, index := range v.Indices[:min(len(v.Indices), listedIndices)] {
			names = append(names, c.schema.Indices[index])
		}
		where = append(where, fmt.Sprintf("[%s] in [%s]", v.Mapped, strings.Join(names, ", ")))
		if others := len(v.Indices) - listedIndices; others > 0 {
			where[len(where)-1] += fmt.Sprintf(" and [%d] other indices", others)
		}
	}
	slices.Sort(where)
	return tabular.Problemf(r.Origin, "Cannot use field [%s] due to ambiguities being mapped as [%d] incompatible types: %s",
		r.name, len(types), strings.Join(where, ", "))
}

func lookUp(a *application) (*functions.Definition, error) {
	if d := functions.Lookup(a.name); d != nil {
		return d, nil
	}
	return nil, tabular.Problemf(a.Origin, "Unknown function [%s]%s", a.name, tabular.DidYouMean(a.name, functions.Names()))
}

func (c *checker) application(a *application, in scope) (value functions.Argument, err error) {
	value.Origin = a.Origin
	d, err := lookUp(a)
	switch {
	case err != nil:
		return value, err
	case d.Role == functions.Aggregate:
		return value, tabular.Problemf(a.Origin, "aggregate function [%s] not allowed outside STATS command", a.Text)
	case d.Role == functions.GroupKey && !in.key:
		return value, tabular.Problemf(a.Origin, "cannot use grouping function [%s] outside of a STATS command", a.Text)
	case d.Role == functions.Search && !in.condition:
		return value, tabular.Problemf(a.Origin, "[%s] function is only supported in WHERE and STATS commands", strings.ToUpper(a.name))
	case c.scoring != nil && (d.Name == "and" || d.Name == "or" || d.Name == "not"):
		value.Expr, err = c.connective(d, a, in)
		return value, err
	case d.Converts && len(a.arguments) == 1:
		if f := c.ambiguous(a.arguments[0]); f != nil {
			value.Expr, err = c.convertEach(d, a, f)
			return value, err
		}
	}
	value.Expr, err = c.apply(d, a, in)
	return value, err
}

func (c *checker) apply(d *functions.Definition, a *application, in scope) (table.Expr, error) {
	call, err := c.call(a, in)
	if err != nil {
		return nil, err
	}
	if d.Role == functions.Search && len(a.arguments) > 0 && call.Arguments[0].Field == nil {
		call.Arguments[0].Field = c.convertedField(a.arguments[0])
	}
	return d.Apply(call)
}

// convertedField returns the field that a checked expression converts, or nil. A search reads it as each index has it.
func (c *checker) convertedField(n node) *tabular.Field {
	a, is := n.(*application)
	if !is || !functions.Lookup(a.name).Converts || len(a.arguments) != 1 {
		return nil
	}
	r, is := a.arguments[0].(*reference)
	if !is || c.find(r.name) < 0 {
		return nil
	}
	return c.columns[c.find(r.name)].field
}

// call checks the arguments of a function.
func (c *checker) call(a *application, in scope) (*functions.Call, error) {
	call := &functions.Call{Environment: &c.environment, Origin: a.Origin, Options: a.options}
	for _, argument := range a.arguments {
		checked, err := c.expression(argument, in)
		if err != nil {
			return nil, err
		}
		call.Arguments = append(call.Arguments, checked)
	}
	return call, nil
}

// ambiguous returns the field that an expression names, if the indices read it as several types.
func (c *checker) ambiguous(n node) *tabular.Field {
	r, is := n.(*reference)
	if !is || c.find(r.name) < 0 {
		return nil
	}
	f := c.columns[c.find(r.name)].field
	if f == nil || f.Type != tabular.Unsupported || slices.Contains(f.Types(), tabular.Unsupported) {
		return nil
	}
	return f
}

// convertEach converts a field from each of its types. On any shard, all but one of them are null.
func (c *checker) convertEach(d *functions.Definition, a *application, f *tabular.Field) (table.Expr, error) {
	var converted []table.Expr
	for _, t := range f.Types() {
		cells := c.Plan.Field(f.Name, t, tabular.Mapped{Name: f.Name, Type: t})
		arguments := []functions.Argument{{Expr: cells, Origin: a.arguments[0].origin()}}
		e, err := d.Apply(&functions.Call{Environment: &c.environment, Origin: a.Origin, Arguments: arguments, Options: a.options})
		if err != nil {
			return nil, err
		}
		converted = append(converted, e)
	}
	return table.Coalesce(converted[0].Type(), converted...), nil
}

// matches is functions.Environment.Matches.
func (c *checker) matches(origin table.Origin, q query.Query) table.Expr {
	return c.Plan.Field(origin.Text, table.Boolean, tabular.Matching{Query: q})
}

// search is functions.Environment.Search.
func (c *checker) search(origin table.Origin, q query.Query) (table.Expr, error) {
	if c.noSearchAfter != "" {
		return nil, tabular.Problemf(origin, "[%s] cannot be used after %s", origin.Text, c.noSearchAfter)
	}
	matches := c.Plan.Field(origin.Text, table.Boolean, tabular.Matching{Query: q})
	if c.scoring != nil {
		c.scoring.plain.Of = append(c.scoring.plain.Of, matches)
	}
	return matches, nil
}

// condition checks an expression that must be true or false.
func (c *checker) condition(n node, in scope) (functions.Argument, error) {
	in.condition = true
	value, err := c.expression(n, in)
	if err == nil && value.Type() != table.Boolean && value.Type() != table.NullType {
		err = tabular.Problemf(n.origin(), "Condition expression needs to be boolean, found [%s]", strings.ToUpper(value.Type().Name))
	}
	return value, err
}
