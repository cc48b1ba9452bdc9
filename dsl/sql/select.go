package sql

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// clauses is a SELECT whose stars, aliases and ordinals are written out.
type clauses struct {
	items         []item // each has its name as its alias
	where, having *node
	groupBy       []*node
	orderBy       []ordering
}

// query lowers a SELECT, apart from its limit.
func (c *compiler) query(s *selectStatement) *relation {
	from := c.source(s.from)
	q := c.writeOut(s, from)
	if q.isGrouped() {
		c.filter(q.where, from)
		return c.groups(q, from)
	}
	if q.having != nil {
		problem(q.having.at, "HAVING needs a GROUP BY or an aggregate; use WHERE instead")
	}
	r := &relation{documents: from.documents, limited: from.limited}
	for _, item := range q.items {
		c.lower(item.node, &scope{relation: from}) // An outer query may not use it, but it must be right.
		r.columns = append(r.columns, &column{name: item.alias, node: item.node, of: from})
	}
	r.order = append(c.order(q.orderBy, &scope{relation: from, exact: true}), from.order...)
	c.filter(q.where, from)
	return r
}

func (q *clauses) isGrouped() bool {
	return len(q.groupBy) > 0 || q.having != nil && q.having.aggregates ||
		slices.ContainsFunc(q.items, func(i item) bool { return i.aggregates }) ||
		slices.ContainsFunc(q.orderBy, func(o ordering) bool { return o.aggregates })
}

func (c *compiler) writeOut(s *selectStatement, from *relation) *clauses {
	q, aliases := new(clauses), map[string]*node{}
	for _, given := range s.items {
		name := given.at.Text
		switch {
		case given.kind == starNode:
			for _, column := range from.star(given.node) {
				c.step(given.node)
				c.leave()
				q.items = append(q.items, item{&node{kind: nameNode, at: given.at, name: column.name, column: column}, column.name})
			}
			continue
		case given.alias != "" && aliases[given.alias] == nil:
			aliases[given.alias] = given.node
		case given.kind == nameNode:
			name = from.resolve(given.node).name
		case given.kind == castNode && given.args[0].kind == nameNode:
			name = from.resolve(given.args[0]).name
		}
		q.items = append(q.items, item{given.node, cmp.Or(given.alias, name)})
	}
	if s.where != nil {
		q.where = c.withAliases(s.where, aliases, from, false)
	}
	if s.having != nil {
		q.having = c.withAliases(s.having, aliases, from, true)
	}
	for _, key := range s.groupBy {
		q.groupBy = append(q.groupBy, cmp.Or(q.numbered(key), c.withAliases(key, aliases, from, false)))
	}
	for _, key := range s.orderBy {
		key.node = cmp.Or(q.numbered(key.node), c.withAliases(key.node, aliases, from, true))
		q.orderBy = append(q.orderBy, key)
	}
	return q
}

// numbered returns the item that an ordinal stands for, or nil if the node is none.
func (q *clauses) numbered(n *node) *node {
	if n.kind != literalNode || n.constant.Type() != table.Integer {
		return nil
	}
	ordinal := n.constant.Values[0].Number
	if ordinal < 1 || ordinal > int64(len(q.items)) {
		problem(n.at, "Invalid ordinal [%d] specified (valid range is [1, %d])", ordinal, len(q.items))
	}
	return q.items[ordinal-1].node
}

// order lowers an ORDER BY. Unless it says otherwise, null is the greatest of a field or an aggregate, and the
// least of a key. What is computed from a document sorts as by a script, for which null is 0 or the empty string.
func (c *compiler) order(orderings []ordering, s *scope) (keys []sortKey) {
	for _, o := range orderings {
		key := sortKey{value: c.lower(o.node, s), descending: o.descending}
		scripted := s.documents && s.grouping == nil && key.field == nil && key.Expr != table.Expr(c.scores)
		if scripted && isGeometry(key.Type()) {
			key.Expr = c.convert(o.at, key.Expr, table.Keyword)
		}
		key.nullsFirst = (key.key || scripted) != o.descending
		if t := key.Type(); o.nullsFirst != nil {
			key.nullsFirst = *o.nullsFirst
		} else if scripted && isNumber(t) {
			key.Expr = table.Coalesce(t, key.Expr, table.Convert(o.at, integerConstant(0), t))
		}
		keys = append(keys, key)
	}
	return keys
}

// source lowers a FROM. Without one, there is one row with no columns.
func (c *compiler) source(from *source) (r *relation) {
	switch {
	case from == nil:
		c.plan, _ = table.FromTable(&table.Table{Rows: 1})
		c.search.refuse("a query without FROM")
		return new(relation)
	case from.subquery == nil:
		r = c.indices(from.tableName)
	default:
		r = c.query(from.subquery)
		if limit := from.subquery.limit; limit != noLimit {
			c.sort(r, false)
			c.plan.Limit(limit)
			c.search.refuse("LIMIT in a subquery")
			r.limited = true
		}
	}
	r.name = cmp.Or(from.alias, from.indices)
	if from.pivot != nil {
		return c.pivot(from.pivot, r)
	}
	return r
}

func (c *compiler) indices(name tableName) *relation {
	c.plan, c.from, c.schema = table.FromShards(), name.indices, c.schemaOf(name)
	if c.schema == nil {
		problem(name.at, "Unknown index [%s]", name.indices)
	}
	r := &relation{documents: true}
	for _, f := range c.schema.Fields {
		r.columns = append(r.columns, &column{name: f.Name, field: f})
	}
	return r
}

// schemaOf returns nil if there is no such index.
func (c *compiler) schemaOf(name tableName) *tabular.Schema {
	c.checkCatalog(name.catalog)
	if len(compat.SplitList(name.indices)) == 0 {
		return nil
	}
	schema, err := c.catalog.Indices(name.indices, c.runtime)
	if err != nil && compat.AsError(err).Status == http.StatusNotFound {
		return nil
	}
	check(err)
	if len(schema.Indices) == 0 {
		return nil
	}
	return schema
}
