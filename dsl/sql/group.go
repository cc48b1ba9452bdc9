package sql

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/table"
)

// grouping is a table.Grouping that is being built.
type grouping struct {
	*table.Grouping
	rows  *scope
	keys  []value        // as the groups have them
	keyAt map[string]int // by the String of their expressions in the rows
	// only, if not nil, chooses the rows that aggregates see.
	only table.Expr
}

// group starts a grouping, and returns the scope of its groups.
func (c *compiler) group(keys []*node, from *relation) *scope {
	g := &grouping{rows: &scope{relation: from, exact: true, forKeys: true}, keyAt: map[string]int{}}
	var cells []table.Expr
	for _, n := range keys {
		if n.aggregates {
			problem(n.at, "Cannot use an aggregate [%s] for grouping", n.at.Text)
		}
		key := c.lower(n, g.rows)
		if isGeometry(key.Type()) {
			problem(n.at, "geo shapes and points cannot be used in grouping")
		}
		if _, repeated := g.keyAt[key.String()]; !repeated {
			g.keyAt[key.String()], g.keys, cells = len(g.keys), append(g.keys, key), append(cells, inMillis(key))
		}
	}
	g.Grouping = c.plan.Group(cells...)
	for i, key := range g.keys {
		g.keys[i] = value{Expr: g.Key(i), at: key.at, key: true, text: key.text, bucketing: bucketingOf(key)}
	}
	c.search.addGrouping(g, from)
	return &scope{relation: from, exact: true, grouping: g}
}

// inMillis drops what a field of date_nanos has beyond milliseconds, as the aggregations of a search do.
func inMillis(v value) table.Expr {
	if v.field == nil || v.Type() != nanosType {
		return v.Expr
	}
	f := unary("in_millis", datetimeType, func(nanos int64) (int64, error) { return floorDiv(nanos, 1e6), nil })
	f.Takes, f.Ascending = table.EachValue, true
	return table.Call(v.at, f, v.Expr)
}

// asKey returns what a node without aggregates is in a group, if that is a key or a constant.
func (c *compiler) asKey(n *node, g *grouping) (_ value, is bool) {
	v := c.lower(n, g.rows)
	if at, is := g.keyAt[v.String()]; is {
		return g.keys[at], true
	}
	if len(table.ColumnsOf(v.Expr)) == 0 {
		return v, true
	}
	if n.kind == nameNode || n.name == "SCORE" {
		texts := make([]string, len(g.keys))
		for i, key := range g.keys {
			texts[i] = key.at.Text
		}
		problem(n.at, "Cannot use non-grouped column [%s], expected [%s]", strings.Trim(n.name, `"`), strings.Join(texts, ", "))
	}
	return v, false
}

// close ends a grouping, whose rows come in the order of their keys unless they have another.
func (c *compiler) close(g *grouping, r *relation) {
	if c.nested != nil {
		problem(c.nested.at, "Grouping isn't (yet) compatible with nested fields [%s]", c.nested.at.Text)
	}
	g.Close()
	for _, key := range g.keys {
		r.order = append(r.order, sortKey{value: key, nullsFirst: true})
	}
}

// groups lowers a SELECT that has a GROUP BY or an aggregate.
func (c *compiler) groups(q *clauses, from *relation) *relation {
	s, r := c.group(q.groupBy, from), new(relation)
	for _, item := range q.items {
		r.columns = append(r.columns, &column{name: item.alias, value: c.lower(item.node, s)})
	}
	r.order = c.order(q.orderBy, s)
	if q.having == nil {
		c.close(s.grouping, r)
		return r
	}
	having := c.truth(q.having, s)
	c.close(s.grouping, r)
	c.plan.Filter(q.having.at, having)
	c.search.refuse("HAVING")
	return r
}

// pivot groups by all the columns that a PIVOT does not name, and adds one for each of its values and aggregates.
func (c *compiler) pivot(p *pivot, from *relation) *relation {
	c.search.refuse("PIVOT")
	among := &node{kind: operatorNode, at: p.column.at, name: "IN", args: []*node{p.column}}
	for _, v := range p.values {
		if _, single := table.SingleValue(c.lower(v.node, &scope{relation: from}).Expr); !single {
			problem(v.at, "Non-literal or null [%s] found inside PIVOT values", v.at.Text)
		}
		among.args = append(among.args, v.node)
	}
	c.filter(among, from)
	keys := c.unnamed(p, from)
	s, r := c.group(keys, from), new(relation)
	for _, key := range keys {
		r.columns = append(r.columns, &column{name: key.name, value: c.lower(key, s)})
	}
	g := s.grouping
	for _, v := range p.values {
		g.only = c.lower(&node{kind: operatorNode, at: v.at, name: "=", args: []*node{p.column, v.node}}, g.rows).Expr
		occurs := table.Compare(v.at, table.Greater, g.count(v.at, integerConstant(1)), table.Const(table.Long, table.IntValue(0)))
		for _, aggregate := range p.aggregates {
			name, cell := nameOf(v), c.lower(aggregate.node, s)
			if len(p.aggregates) > 1 {
				name += "_" + nameOf(aggregate)
			}
			cell.Expr = table.Choose(cell.Type(), table.Branch{When: occurs, Then: cell.Expr, Origin: v.at})
			r.columns = append(r.columns, &column{name: name, value: cell})
		}
	}
	c.close(g, r)
	return r
}

func nameOf(i item) string {
	if i.alias != "" {
		return i.alias
	}
	return i.at.Text
}

// unnamed returns the columns that a PIVOT does not name.
func (c *compiler) unnamed(p *pivot, from *relation) (columns []*node) {
	var named []*column
	var visit func(n *node)
	visit = func(n *node) {
		c.step(n)
		defer c.leave()
		if n.kind == nameNode {
			named = append(named, from.resolve(n))
		}
		for _, arg := range n.args {
			visit(arg)
		}
	}
	visit(p.column)
	for _, aggregate := range p.aggregates {
		if !aggregate.aggregates {
			problem(aggregate.at, "No aggregate function found in PIVOT at [%s]", aggregate.at.Text)
		}
		visit(aggregate.node)
	}
	for _, column := range from.star(&node{at: p.column.at}) {
		if !slices.Contains(named, column) {
			columns = append(columns, &node{kind: nameNode, at: p.column.at, name: column.name, column: column})
		}
	}
	return columns
}

func (g *grouping) reduce(at table.Origin, r *table.Reducer, e table.Expr) table.Expr {
	if g.only != nil {
		e = table.Choose(e.Type(), table.Branch{When: g.only, Then: e, Origin: at})
	}
	return g.Reduce(at, r, e)
}

// count counts the rows in which an expression is not null.
func (g *grouping) count(at table.Origin, e table.Expr) table.Expr {
	if _, always := table.SingleValue(e); always && g.only == nil {
		return g.Rows()
	}
	return g.reduce(at, table.Count(), table.Call(at, presence, e))
}

// presence has one value for a cell that has any.
var presence = &table.Function{
	Name: "presence", Type: table.Boolean, Takes: table.WholeCells,
	Row: func(r *table.Row) error {
		if r.Count(0) == 0 {
			return nil
		}
		return r.AddBool(false)
	},
	Block: func(out []int64, _ [][]int64) bool {
		clear(out)
		return true
	},
}
