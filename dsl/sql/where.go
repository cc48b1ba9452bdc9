package sql

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// A condition on a plain field and constants is a query, as in Elasticsearch. So it holds if any of
// the field's values passes, != and NOT IN hold of a missing field, a date may have date math, and
// an address may be a network. Any other condition is computed, with three truth values.

// condition is a part of a WHERE: a query in JSON, or else an expression.
type condition struct {
	query string
	expr  table.Expr
}

func quote(text string) string { return string(compat.AppendString(nil, text)) }

func boolQuery(occur string, queries ...string) string {
	if len(queries) == 1 && occur != "must_not" {
		return queries[0]
	}
	return fmt.Sprintf(`{"bool":{%q:[%s]}}`, occur, strings.Join(queries, ","))
}

// filter adds a WHERE, which may be nil, to the Plan.
func (c *compiler) filter(n *node, from *relation) {
	if n == nil {
		return
	}
	if n.aggregates {
		problem(n.at, "Cannot use WHERE filtering on aggregate function [%s], use HAVING instead", n.at.Text)
	}
	s, nested := &scope{relation: from, exact: true}, c.nested
	if !from.documents {
		c.search.refuse("a condition on groups")
		c.plan.Filter(n.at, c.truth(n, s))
		return
	}
	found := c.condition(n, s, false)
	if nested != c.nested {
		problem(c.nested.at, "WHERE isn't (yet) compatible with scalar functions on nested fields [%s]", c.nested.at.Text)
	}
	if found.query != "" {
		c.search.queries = append(c.search.queries, found.query)
	}
	c.plan.Filter(n.at, c.asExpr(found))
}

// asExpr lets a query add to the score.
func (c *compiler) asExpr(found condition) table.Expr {
	if found.query == "" {
		return found.expr
	}
	q, err := query.ParseJSON([]byte(found.query))
	check(err)
	matches := c.plan.Field("matches", table.Boolean, tabular.Matching{Query: q})
	c.score.Of = append(c.score.Of, matches)
	return matches
}

// condition lowers a node or its opposite.
func (c *compiler) condition(n *node, s *scope, negated bool) condition {
	c.step(n)
	defer c.leave()
	if n.kind == operatorNode && n.name == "NOT" {
		return c.condition(n.args[0], s, !negated)
	}
	if n.kind == operatorNode && (n.name == "AND" || n.name == "OR") {
		return c.junction(n, s, negated)
	}
	if q := c.leafQuery(n, s, negated); q != "" {
		return condition{query: q}
	}
	e := c.truth(n, s)
	if negated {
		e = table.Not(n.at, e)
	}
	if verdict, decided := table.SingleValue(e); decided && verdict.Number != 0 {
		return condition{query: `{"match_all":{"boost":0}}`}
	} else if decided || table.IsNullConstant(e) {
		return condition{query: `{"match_none":{}}`}
	}
	c.search.refuse("the computed condition [" + n.at.Text + "]")
	return condition{expr: e}
}

func (c *compiler) junction(n *node, s *scope, negated bool) condition {
	var queries []string
	var computed []table.Expr
	for _, arg := range n.args {
		if part := c.condition(arg, s, negated); part.query != "" {
			queries = append(queries, part.query)
		} else {
			computed = append(computed, part.expr)
		}
	}
	occur, join := "should", table.Or
	if n.name == "AND" != negated {
		occur, join = "must", table.And
	}
	if computed == nil {
		return condition{query: boolQuery(occur, queries...)}
	}
	if queries != nil {
		computed = slices.Insert(computed, 0, c.asExpr(condition{query: boolQuery(occur, queries...)}))
	}
	return condition{expr: join(n.at, computed...)}
}

// leafQuery returns the query for a condition or its opposite, or "" if there is none.
func (c *compiler) leafQuery(n *node, s *scope, negated bool) string {
	if n.kind == callNode && (n.name == "MATCH" || n.name == "QUERY") {
		q, f := c.fullText(n, s)
		return within(f, q, negated)
	}
	name, args := n.name, n.args
	switch {
	case n.kind == nameNode:
		if f := s.fieldOf(n); f == nil || f.Type != table.Boolean {
			return ""
		}
		name, args = "=", []*node{n, {constant: table.Const(table.Boolean, table.BoolValue(!negated))}}
		negated = false
	case comparisons[name] != 0 && len(args) == 2 && s.fieldOf(args[0]) == nil:
		name, args = symbolOf(comparisons[name].Mirrored()), []*node{args[1], args[0]}
	case len(args) == 0 || n.kind == castNode || n.kind == callNode && (name != "STARTS_WITH" || len(args) != 2):
		return ""
	}
	f := s.fieldOf(args[0])
	if f == nil || f.Nested != "" && c.nested != nil {
		return ""
	}
	t := typeOf(args[0].at, f)
	if name == "IS NULL" {
		return within(f, `{"exists":{"field":`+quote(f.Name)+`}}`, !negated)
	}
	constants := c.constants(args[1:], s)
	if constants == nil || isGeometry(t) {
		return ""
	}
	f = c.exactField(args[0].at, f)
	switch comparison := comparisons[name]; {
	case name == "IN" || comparison == table.Equal || comparison == table.NotEqual:
		return within(f, c.equalsQuery(f, t, constants), negated != (comparison == table.NotEqual))
	case comparison != 0 && negated:
		return within(f, c.rangeQuery(f, t, constants[0], ^comparison), false)
	case comparison != 0:
		return within(f, c.rangeQuery(f, t, constants[0], comparison), false)
	case patternQueries[name] != "" && isString(t) && isString(constants[0].Type()):
		pattern := quote(constants[0].Values[0].Term)
		return within(f, fmt.Sprintf(`{%q:{%s:{"value":%s}}}`, patternQueries[name], quote(f.Name), pattern), negated)
	}
	return ""
}

var patternQueries = map[string]string{"LIKE": "wildcard", "RLIKE": "regexp", "STARTS_WITH": "prefix"}

// within completes a query, which may be "", for a field that may be nested, or nil.
func within(f *tabular.Field, q string, negated bool) string {
	if q != "" && negated {
		q = boolQuery("must_not", q)
	}
	if q == "" || f == nil || f.Nested == "" {
		return q
	}
	return fmt.Sprintf(`{"nested":{"path":%s,"query":%s}}`, quote(f.Nested), q)
}

// constants returns the values of those nodes that are not null, or nil unless all are constants.
func (c *compiler) constants(nodes []*node, s *scope) (constants []*table.Constant) {
	for _, n := range nodes {
		constant, is := c.lower(n, s).Expr.(*table.Constant)
		if !is {
			return nil
		}
		if len(constant.Values) > 0 {
			constants = append(constants, constant)
		}
	}
	return constants
}

func (c *compiler) equalsQuery(f *tabular.Field, t table.Type, constants []*table.Constant) string {
	parts := make([]string, len(constants))
	for i, constant := range constants {
		if isInstant(t) {
			parts[i] = c.rangeQuery(f, t, constant, table.Equal)
		} else {
			parts[i] = c.operand(t, constant)
		}
	}
	switch {
	case slices.Contains(parts, ""):
		return ""
	case isInstant(t):
		return boolQuery("should", parts...)
	case len(parts) == 1:
		return fmt.Sprintf(`{"term":{%s:{"value":%s}}}`, quote(f.Name), parts[0])
	}
	return fmt.Sprintf(`{"terms":{%s:[%s]}}`, quote(f.Name), strings.Join(parts, ","))
}

func (c *compiler) rangeQuery(f *tabular.Field, t table.Type, constant *table.Constant, comparison table.Comparison) string {
	bound, options := c.operand(t, constant), ""
	if bound == "" {
		return ""
	}
	if isInstant(constant.Type()) {
		options = `,"format":"strict_date_optional_time_nanos"`
	} else if isInstant(t) {
		options = `,"time_zone":` + quote(c.zoneID)
	}
	key := "gt"
	if comparison&table.Less != 0 {
		key = "lt"
	}
	if comparison&table.Equal != 0 {
		key += "e"
	}
	if comparison == table.Equal {
		options = `,"lte":` + bound + options
	}
	return fmt.Sprintf(`{"range":{%s:{%q:%s%s}}}`, quote(f.Name), key, bound, options)
}

// operand returns a constant as JSON, or "" if a query on a field of a type cannot take it.
func (c *compiler) operand(field table.Type, constant *table.Constant) string {
	t, v := constant.Type(), constant.Values[0]
	_, related := commonType(field, t)
	switch {
	case isString(t):
		return quote(v.Term)
	case isInstant(t) && related && !isString(field):
		return c.timeOf(t, v.Number).UTC().Format(`"2006-01-02T15:04:05.000000000Z"`)
	case isNumber(t) && related:
		limit := map[table.Kind]float64{table.Int32: math.MaxInt32, table.Int64: 1 << 63, table.Uint64: 1 << 64}[field.Kind]
		if x := math.Abs(t.Kind.Encoding().Float(v.Number)); x < limit || field.Kind == table.Float64 && x < math.MaxFloat32 {
			return string(c.appendText(nil, t, v))
		}
	case t == field:
		return quote(string(c.appendText(nil, t, v)))
	}
	return ""
}

// fullText returns the query of a MATCH or a QUERY, and its field if it has just one.
func (c *compiler) fullText(n *node, s *scope) (q string, f *tabular.Field) {
	args := n.args
	if n.name == "MATCH" && len(args) > 0 {
		f = s.fieldOf(args[0])
		if f != nil {
			args = args[1:]
		}
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		v := c.lower(arg, s)
		text, single := table.SingleValue(v.Expr)
		if !single || !isString(v.Type()) {
			problem(arg.at, "[%s] needs a field or a constant string in place of [%s]", n.name, arg.at.Text)
		}
		texts[i] = text.Term
	}
	switch {
	case len(texts) == 0 || n.name == "MATCH" && len(n.args) < 2:
		problem(n.at, "error building [%s]: too few arguments", strings.ToLower(n.name))
	case n.name == "QUERY":
		return fmt.Sprintf(`{"query_string":{"query":%s%s}}`, quote(texts[0]), searchOptions(n, texts[1:])), nil
	case f != nil:
		return fmt.Sprintf(`{"match":{%s:{"query":%s%s}}}`, quote(f.Name), quote(texts[0]), searchOptions(n, texts[1:])), f
	}
	fields := strings.Split(texts[0], ",")
	for i, field := range fields {
		fields[i] = quote(strings.TrimSpace(field))
	}
	options := searchOptions(n, texts[2:])
	return fmt.Sprintf(`{"multi_match":{"query":%s,"fields":[%s]%s}}`, quote(texts[1]), strings.Join(fields, ","), options), nil
}

// searchOptions turns lists such as 'operator=and;slop=2' into members of an object, each after a comma.
func searchOptions(n *node, lists []string) string {
	var members strings.Builder
	for option := range strings.FieldsFuncSeq(strings.Join(lists, ";"), func(r rune) bool { return r == ';' }) {
		key, setting, found := strings.Cut(option, "=")
		if !found {
			problem(n.at, "Cannot parse entry [%s] in the options of [%s]", option, n.name)
		}
		fmt.Fprintf(&members, ",%s:%s", quote(strings.TrimSpace(key)), quote(strings.TrimSpace(setting)))
	}
	return members.String()
}
