package tables

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// In SQL an overflow or a cell of several values is an error, so its queries avoid both.

func sqlColumn(name, kind string) expression {
	return expression{`"` + name + `"`, kind, func(r row) cell { return r[name] }}
}

func (g *generator) sqlValue() expression {
	number := pick(g.Rand, sqlColumn("n", "long"), sqlColumn("small", "integer"), sqlColumn("big", "long"))
	word := pick(g.Rand, sqlColumn("color", "keyword"), sqlColumn("user", "keyword"))
	operator, divisor := pick(g.Rand, "/", "%"), int64(2+g.IntN(9))
	format := fmt.Sprintf("(%%s %s %d)", strings.ReplaceAll(operator, "%", "%%"), divisor)
	return pick(g.Rand, number, word, word,
		call("long", format, func(v []any) any { return arithmetic(operator, "long", v[0], divisor) }, number),
		call("keyword", "UCASE(LEFT(%s, 2))", func(v []any) any { return strings.ToUpper(v[0].(string)[:2]) }, word),
		whole("keyword", "COALESCE(%s, 'none')", func(c []cell) cell { return append(slices.Clip(c[0]), "none")[:1] }, word))
}

func (g *generator) sqlCondition(depth int) expression {
	value := g.sqlValue()
	constant := g.constant(value)
	constant.text = strings.NewReplacer(`"`, "'", "TO_LONG", "").Replace(constant.text)
	switch choice := g.IntN(7); {
	case choice < 2 && depth > 0:
		return junction(choice == 0, g.sqlCondition(depth-1), g.sqlCondition(depth-1))
	case choice == 2 && depth > 0:
		return call("boolean", "(NOT %s)", func(v []any) any { return !v[0].(bool) }, g.sqlCondition(depth-1))
	case choice == 3:
		return whole("boolean", "(%s IS NULL)", func(c []cell) cell { return cell{len(c[0]) == 0} }, value)
	case choice == 4 && value.kind == "keyword":
		return asQuery(value, false, call("boolean", "(%s LIKE '_%%1%%')", func(v []any) any { return like(v[0].(string), "?*1*") }, value))
	}
	operator := pick(g.Rand, "==", "!=", "<", "<=", ">", ">=")
	e := comparison(operator, value, constant)
	e.text = strings.ReplaceAll(e.text, "==", "=")
	if operator == "==" || operator == "!=" {
		return asQuery(value, operator == "!=", e)
	}
	return e
}

// asQuery gives a test of a plain field a truth where the field is missing, as Elasticsearch's term and wildcard queries do.
func asQuery(value expression, ifMissing bool, test expression) expression {
	if !strings.HasPrefix(value.text, `"`) {
		return test
	}
	return whole("boolean", "%s", func(c []cell) cell { return append(c[0], ifMissing)[:1] }, test)
}

// selectFrom returns a statement with @ for its index, and leaves the rows that it should give.
func (g *generator) selectFrom() string {
	var items []string
	g.columns = nil
	show := func(text string, c column) {
		items, g.columns = append(items, text+" AS "+c.name), append(g.columns, c)
	}
	where := g.sqlCondition(2)
	g.rows = slices.DeleteFunc(slices.Clone(g.rows), func(r row) bool { return !isTrue(where.of(r)) })
	var names []string
	for range 1 + g.IntN(2) {
		e := g.sqlValue()
		show(e.text, g.add(e))
		names = append(names, g.columns[len(g.columns)-1].name)
	}
	rest := " WHERE " + where.text
	if g.IntN(2) == 0 {
		show("n", column{"id", "long"})
		for i, r := range g.rows {
			g.rows[i] = r.with("id", r["n"])
		}
		names = append(names, "id")
	} else {
		least := g.IntN(3)
		show("COUNT(*)", column{"members", "long"})
		show("SUM(big)", column{"total", "long"})
		rest += fmt.Sprintf(" GROUP BY %s HAVING members > %d", strings.Join(names, ", "), least)
		g.rows = sqlGroups(grouped(g.rows, names), least)
		names = slices.Insert(names, 0, []string{"total"}[:g.IntN(2)]...)
	}
	keys, texts := g.sortKeys(names)
	limit := pick(g.Rand, 1, 20, 500)
	g.rows = sorted(g.rows, keys)[:min(limit, len(g.rows))]
	return fmt.Sprintf("SELECT %s FROM @%s ORDER BY %s LIMIT %d", strings.Join(items, ", "), rest, texts, limit)
}

func sqlGroups(groups [][]row, moreThan int) (results []row) {
	for _, rows := range groups {
		var values []any
		for _, r := range rows {
			values = append(values, r["big"]...)
		}
		if len(rows) > moreThan {
			results = append(results, rows[0].with("members", cell{int64(len(rows))}).with("total", cell{sum(values)}))
		}
	}
	return results
}

func TestRandomStatements(t *testing.T) {
	t.Parallel()
	nodes := nodetest.StartCluster(t, 3)
	r := rand.New(rand.NewPCG(*seed, 2))
	rows := loadSmall(nodes[0].Client, r)
	for range *queries / 2 {
		g := newGenerator(r, rows)
		statement := g.selectFrom()
		for _, index := range []string{"one", "five", "computed"} {
			query := strings.Replace(statement, "@", index, 1)
			var got [][]any
			for request := (map[string]any{"query": query, "fetch_size": pick(r, 37, 1000)}); request != nil; {
				body, _ := json.Marshal(request)
				page := readTable(t, query, pick(r, nodes...).Do("POST", "/_sql", string(body)))
				got, request = append(got, page.Rows...), nil
				if page.Cursor != "" {
					request = map[string]any{"cursor": page.Cursor}
				}
			}
			g.expect(t, query, got)
		}
	}
}
