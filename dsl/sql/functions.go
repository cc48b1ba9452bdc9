package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// role is the type of a function in SHOW FUNCTIONS.
type role string

const (
	aggregateRole   role = "AGGREGATE"
	groupingRole    role = "GROUPING"
	conditionalRole role = "CONDITIONAL"
	scalarRole      role = "SCALAR"
	scoreRole       role = "SCORE"
)

// function is an entry of the table of functions, which also gives SHOW FUNCTIONS and the reference in docs/sql.md.
type function struct {
	names string // the first is the proper one
	// parameters names the class of each. One that ends in ? may be left out, and one that ends in … may be repeated.
	parameters string
	doc        string
	build      func(c *call) table.Expr
	role       role
}

// classes says what each name of a parameter accepts, beside null.
var classes = map[string]func(table.Type) bool{
	"any": func(table.Type) bool { return true }, "string": isString, "integer": isInteger, "number": isNumber,
	"datetime": isInstant, "temporal": isTemporal, "geometry": isGeometry,
	"boolean": func(t table.Type) bool { return t == table.Boolean },
}

// family is functions that the reference lists together.
type family struct {
	title     string
	role      role
	functions []*function
}

var (
	families        []family
	functionsByName = map[string]*function{}
)

// The functions lower their arguments, and so refer to this table. A plain initializer would be a cycle.
func init() {
	families = []family{
		{"Aggregates", aggregateRole, aggregateFunctions}, {"Grouping", groupingRole, groupingFunctions},
		{"Conditions", conditionalRole, conditionalFunctions}, {"Dates and times", scalarRole, dateFunctions},
		{"Numbers", scalarRole, mathFunctions}, {"Strings", scalarRole, stringFunctions},
		{"Types", scalarRole, typeFunctions}, {"System", scalarRole, systemFunctions},
		{"Geometry", scalarRole, geoFunctions}, {"Search", scoreRole, scoreFunctions},
	}
	for _, family := range families {
		for _, f := range family.functions {
			f.role = family.role
			for name := range strings.FieldsSeq(f.names) {
				functionsByName[name] = f
			}
		}
	}
}

// define returns an entry of the table.
func define(names, parameters, doc string, build func(c *call) table.Expr) *function {
	return &function{names: names, parameters: parameters, doc: doc, build: build}
}

// call is one use of a function.
type call struct {
	*compiler
	*node
	scope     *scope
	name      string // the function's proper one
	args      []value
	bucketing string // see value
}

func (c *compiler) call(n *node, s *scope) (_ table.Expr, bucketing string) {
	f := functionsByName[n.name]
	switch {
	case n.name == "MATCH" || n.name == "QUERY":
		problem(n.at, "Cannot use MATCH() or QUERY() full-text search functions outside the WHERE clause of a query on documents")
	case f == nil || f.build == nil:
		problem(n.at, "Unknown function [%s]%s", n.name, tabular.DidYouMean(n.name, slices.Sorted(maps.Keys(functionsByName))))
	case n.distinct && n.name != "COUNT":
		problem(n.at, "error building [%s]: does not support DISTINCT yet it was specified", n.name)
	case f.role == aggregateRole && s.grouping == nil:
		problem(n.at, "Nested aggregations in aggregation function [%s] not allowed", n.at.Text)
	case f.role == groupingRole && !s.forKeys:
		problem(n.at, "[%s] needs to be part of the grouping", n.at.Text)
	}
	use := &call{compiler: c, node: n, scope: s, name: strings.Fields(f.names)[0]}
	for _, arg := range n.args {
		switch {
		case arg.kind == starNode && n.name == "COUNT" && !n.distinct:
			use.args = append(use.args, value{Expr: integerConstant(1), at: arg.at})
		case f.role == aggregateRole || f.role == groupingRole:
			use.args = append(use.args, c.lower(arg, &scope{relation: s.relation, exact: true}))
		default:
			use.args = append(use.args, c.operandOf(arg, s))
		}
	}
	use.checkArguments(strings.Fields(f.parameters))
	e := f.build(use)
	return e, use.bucketing
}

func (c *call) checkArguments(parameters []string) {
	least := len(slices.DeleteFunc(slices.Clone(parameters), func(p string) bool { return strings.HasSuffix(p, "?") }))
	repeated := len(parameters) > 0 && strings.HasSuffix(parameters[len(parameters)-1], "…")
	if len(c.args) < least || len(c.args) > len(parameters) && !repeated {
		problem(c.at, "error building [%s]: expects the arguments (%s)", strings.ToLower(c.node.name), strings.Join(parameters, ", "))
	}
	for i, arg := range c.args {
		if class := strings.TrimRight(parameters[min(i, len(parameters)-1)], "?…"); !isNull(arg.Type()) && !classes[class](arg.Type()) {
			c.wrongType(i, class)
		}
	}
}

func (c *call) wrongType(i int, wanted string) {
	which := ""
	if len(c.args) > 1 {
		which = []string{"first ", "second ", "third ", "fourth ", ""}[min(i, 4)]
	}
	problem(c.at, "%sargument of [%s] must be [%s], found value [%s] type [%s]",
		which, c.at.Text, wanted, c.args[i].at.Text, typeName(c.args[i].Type()))
}

func (c *call) cells() []table.Expr {
	cells := make([]table.Expr, len(c.args))
	for i, arg := range c.args {
		cells[i] = arg.Expr
		if arg.Type() == table.Unsigned {
			cells[i] = table.Convert(c.at, arg.Expr, table.Long)
		}
	}
	return cells
}

// rows applies a function to each row of the arguments. If one of them is null, so is the result.
func (c *call) rows(t table.Type, row func(r *table.Row) error) table.Expr {
	return table.Call(c.at, &table.Function{Name: c.name, Type: t, Row: row}, c.cells()...)
}

// constant returns the value of an argument that must be the same for all rows.
func (c *call) constant(i int) table.Value {
	v, single := table.SingleValue(c.args[i].Expr)
	if !single {
		problem(c.at, "argument [%s] of [%s] must be a constant that is not null", c.args[i].at.Text, c.at.Text)
	}
	return v
}

func (c *call) number(i int) float64 {
	return c.args[i].Type().Kind.Encoding().Float(c.constant(i).Number)
}

func integerConstant(n int) *table.Constant {
	return table.Const(table.Integer, table.IntValue(int64(n)))
}

// The parser makes casts of these.
var typeFunctions = []*function{
	define("CAST", "any", "`CAST(x AS type)`, or `x::type`.", nil),
	define("CONVERT", "any", "`CONVERT(x, type)`, likewise.", nil),
}

var systemFunctions = []*function{
	define("DATABASE", "", "The name of the cluster.", func(c *call) table.Expr { return keywordConstant(c.statement.Cluster) }),
	define("USER", "", "The name of the user, or null without security.", func(c *call) table.Expr {
		if c.statement.User == "" {
			return table.Const(table.Keyword)
		}
		return keywordConstant(c.statement.User)
	}),
}

var scoreFunctions = []*function{
	define("SCORE", "", "How well the document matches the `WHERE`.", func(c *call) table.Expr {
		if !c.scope.documents || c.scope.forKeys {
			problem(c.at, "Cannot use [SCORE()] for grouping, or where rows are not documents")
		}
		if c.scores == nil {
			c.score.Otherwise = 1
			c.scores = c.plan.Field("score", floatType, &c.score)
		}
		return c.scores
	}),
}
