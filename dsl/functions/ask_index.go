package functions

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// changedByIndex reports whether only each index knows what a field would store for a constant: it has
// a normalizer, or some indices round it and others do not.
func changedByIndex(f *tabular.Field) bool {
	rounds := func(v tabular.Variant) bool { return narrowings[v.Mapped] != nil }
	return f.Normalized && f.Type == table.Keyword || len(f.Variants) > 1 && slices.ContainsFunc(f.Variants, rounds)
}

// askIndex answers a filter's comparison of a field that is changedByIndex with constants by a query. It
// returns nil for any other. Equal may have several constants, as IN does.
func (c *Call) askIndex(op table.Comparison, compared Argument, constants []table.Expr) (table.Expr, error) {
	if !c.Filtering || compared.Field == nil || !changedByIndex(compared.Field) {
		return nil, nil
	}
	var values []byte
	for _, e := range constants {
		value, isConstant := table.SingleValue(e)
		switch {
		case !isConstant:
			return nil, nil
		case e.Type().Kind == table.Bytes:
			values = compat.AppendString(append(values, ','), value.Term)
		default:
			values = strconv.AppendFloat(append(values, ','), value.Float(), 'g', -1, 64)
		}
	}
	q, err := query.ParseJSON(fmt.Appendf(nil, queryFormats[op], compat.AppendString(nil, compared.Field.Name), values[1:]))
	if err != nil {
		return nil, err
	}
	// Like any comparison, it is null unless the row has exactly one value.
	hasOne := table.Compare(c.Origin, table.Equal, compared.Expr, compared.Expr)
	return table.Choose(table.Boolean, table.Branch{When: hasOne, Then: c.Matches(c.Origin, q), Origin: c.Origin}), nil
}

// queryFormats take a field and its values, as JSON.
var queryFormats = map[table.Comparison]string{
	table.Equal:          `{"terms":{%s:[%s]}}`,
	table.NotEqual:       `{"bool":{"must_not":{"terms":{%s:[%s]}}}}`,
	table.Less:           `{"range":{%s:{"lt":%s}}}`,
	table.LessOrEqual:    `{"range":{%s:{"lte":%s}}}`,
	table.Greater:        `{"range":{%s:{"gt":%s}}}`,
	table.GreaterOrEqual: `{"range":{%s:{"gte":%s}}}`,
}

// compareByIndex is askIndex for a comparison with the field on either side.
func (c *Call) compareByIndex(op table.Comparison) (table.Expr, error) {
	if c.Arguments[0].Field == nil {
		return c.askIndex(op.Mirrored(), c.Arguments[1], c.expressions()[:1])
	}
	return c.askIndex(op, c.Arguments[0], c.expressions()[1:])
}
