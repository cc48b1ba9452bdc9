package sql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// searchBody gathers, while a statement is compiled, the search that finds the same documents or groups.
type searchBody struct {
	obstacle string // the first part of the statement that a search cannot do
	queries  []string
	grouping *grouping
	metrics  []string // members of an object

	rows  *relation
	cells []table.Expr
	size  int
}

func (b *searchBody) refuse(part string) { b.obstacle = cmp.Or(b.obstacle, part) }

func (b *searchBody) addGrouping(g *grouping, from *relation) {
	if !from.documents {
		b.refuse("a grouping of groups")
	}
	b.grouping = g
}

// addMetric adds the aggregation of a type for an aggregate, with further options. There is none if the type is "".
func (b *searchBody) addMetric(c *call, metric, options string) {
	f := c.args[0].field
	if f == nil || metric == "" || f.Type.Kind == table.Bytes && metric != "cardinality" && metric != "exists" {
		b.refuse("the aggregate [" + c.at.Text + "]")
		return
	}
	body := fmt.Sprintf(`{%q:{"field":%s%s}}`, metric, quote(f.Name), options)
	if metric == "exists" {
		body = `{"filter":` + body + `}`
	}
	if !slices.ContainsFunc(b.metrics, func(member string) bool { return strings.HasSuffix(member, ":"+body) }) {
		b.metrics = append(b.metrics, fmt.Sprintf(`"aggregate%d":%s`, len(b.metrics)+1, body))
	}
}

// bucketBy notes the source of a composite aggregation that does what a call does.
func (c *call) bucketBy(source, options string) {
	if f := c.args[0].field; f != nil {
		c.bucketing = fmt.Sprintf(`{%q:{"field":%s,%s`, source, quote(f.Name), options)
	}
}

func bucketingOf(key value) string {
	if key.field != nil {
		return `{"terms":{"field":` + quote(key.field.Name)
	}
	return key.bucketing
}

// Translate returns the body of the search that finds the documents or the groups of a statement's first page.
// What the statement computes from those is left out.
func Translate(s *tabular.Statement, catalog tabular.Catalog) ([]byte, error) {
	c, err := compile(s, catalog)
	if err != nil {
		return nil, err
	}
	b := &c.search
	var members []string
	switch {
	case b.obstacle != "":
	case b.grouping != nil:
		members = b.groups()
	default:
		members = c.hits()
	}
	if b.obstacle != "" {
		return nil, compat.Unsupported("translating %s to Query DSL", b.obstacle)
	}
	if c.filterJSON != nil {
		b.queries = append(b.queries, `{"bool":{"filter":`+string(c.filterJSON)+`}}`)
	}
	if b.queries != nil {
		members = slices.Insert(members, 1, `"query":`+boolQuery("must", b.queries...))
	}
	if c.runtimeJSON != nil {
		members = append(members, `"runtime_mappings":`+string(c.runtimeJSON))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (k *sortKey) direction() string {
	if k.descending {
		return "desc"
	}
	return "asc"
}

func (k *sortKey) nulls() string {
	if k.nullsFirst {
		return "first"
	}
	return "last"
}

func (c *compiler) hits() []string {
	b := &c.search
	var fields, sort []string
	for _, column := range table.ColumnsOf(b.cells...) {
		if f, is := column.Field.(tabular.Mapped); is && isInstant(column.Type()) {
			fields = append(fields, `{"field":`+quote(f.Name)+`,"format":"strict_date_optional_time_nanos"}`)
		} else if is {
			fields = append(fields, `{"field":`+quote(f.Name)+`}`)
		}
	}
	for _, key := range b.rows.order {
		_, constant := key.Expr.(*table.Constant)
		switch {
		case key.field != nil && !isGeometry(key.Type()):
			sort = append(sort, fmt.Sprintf(`{%s:{"order":%q,"missing":"_%s","unmapped_type":%q}}`,
				quote(key.field.Name), key.direction(), key.nulls(), key.field.Variants[0].Mapped))
		case key.Expr == table.Expr(c.scores):
			sort = append(sort, fmt.Sprintf(`{"_score":{"order":%q}}`, key.direction()))
		case !constant:
			b.refuse("the computed order [" + key.at.Text + "]")
		}
	}
	if sort == nil {
		sort = []string{`{"_doc":{"order":"asc"}}`}
	}
	members := []string{
		fmt.Sprintf(`"size":%d`, b.size), `"_source":false`, `"fields":[` + strings.Join(fields, ",") + `]`,
		`"sort":[` + strings.Join(sort, ",") + `]`, `"track_total_hits":-1`,
	}
	if c.scores != nil {
		members = append(members, `"track_scores":true`)
	}
	return members
}

func (b *searchBody) groups() []string {
	members, metrics := []string{`"size":0`, `"_source":false`}, `"aggregations":{`+strings.Join(b.metrics, ",")+`}`
	if len(b.grouping.keys) == 0 {
		return append(members, `"track_total_hits":true`, metrics)
	}
	var sources []string
	var sorted []table.Expr
	for _, key := range b.rows.order {
		at := slices.IndexFunc(b.grouping.keys, func(other value) bool { return other.Expr == key.Expr })
		switch {
		case at < 0:
			b.refuse("the order of groups by [" + key.at.Text + "]")
		case key.bucketing == "":
			b.refuse("the computed key [" + key.at.Text + "]")
		case !slices.Contains(sorted, key.Expr):
			sorted = append(sorted, key.Expr)
			sources = append(sources, fmt.Sprintf(`{"key%d":%s,"missing_bucket":true,"missing_order":%q,"order":%q}}}`,
				at+1, key.bucketing, key.nulls(), key.direction()))
		}
	}
	if b.size == 0 {
		b.refuse("LIMIT 0 of groups")
	}
	composite := fmt.Sprintf(`"composite":{"size":%d,"sources":[%s]}`, b.size, strings.Join(sources, ","))
	return append(members, `"aggregations":{"groupby":{`+composite+","+metrics+`}}`, `"track_total_hits":-1`)
}
