package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

type column struct{ name, kind string }

// expression is the text of an expression, and what it means.
type expression struct {
	text, kind string
	of         func(r row) cell
}

// generator writes a query, and applies each command to the rows as it goes.
type generator struct {
	*rand.Rand
	columns  []column
	rows     []row
	unique   []string // columns that tell any two different rows apart
	commands []string
	names    int
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func literal(kind string, v any) expression {
	text := fmt.Sprint(v)
	switch kind {
	case "keyword":
		text = strconv.Quote(text)
	case "double":
		text = strconv.FormatFloat(v.(float64), 'f', 30, 64)
	case "long":
		text = "TO_LONG(" + text + ")"
	case "date":
		text = `TO_DATETIME("` + time.UnixMilli(v.(int64)).UTC().Format(time.RFC3339Nano) + `")`
	}
	return expression{text, kind, func(row) cell { return cell{v} }}
}

// constant returns, if it can, a value that an expression has in some row, so that comparisons meet their edges.
func (g *generator) constant(e expression) expression {
	for try := 0; try < 5 && len(g.rows) > 0; try++ {
		if c := e.of(pick(g.Rand, g.rows...)); len(c) > 0 {
			return literal(e.kind, pick(g.Rand, c...))
		}
	}
	return g.anyConstant(e.kind)
}

func (g *generator) anyConstant(kind string) expression {
	return literal(kind, map[string]any{
		"integer": int64(g.IntN(9) - 2), "long": pick[int64](g.Rand, 3, 1000, -7, 1<<40), "double": float64(g.IntN(17)-4) / 4,
		"keyword": pick(g.Rand, "", "ab", "Zz"), "boolean": g.IntN(2) == 0, "date": int64(firstMillis),
	}[kind])
}

func call(kind, format string, f func(v []any) any, arguments ...expression) expression {
	return whole(kind, format, func(cells []cell) cell { return scalar(f, cells...) }, arguments...)
}

func whole(kind, format string, f func(cells []cell) cell, arguments ...expression) expression {
	texts := make([]any, len(arguments))
	for i, a := range arguments {
		texts[i] = a.text
	}
	return expression{fmt.Sprintf(format, texts...), kind, func(r row) cell {
		cells := make([]cell, len(arguments))
		for i, a := range arguments {
			cells[i] = a.of(r)
		}
		return f(cells)
	}}
}

var kinds = []string{"integer", "long", "double", "keyword", "keyword", "boolean", "date"}

func (g *generator) column(kind string) expression {
	fitting := slices.DeleteFunc(slices.Clone(g.columns), func(c column) bool { return c.kind != kind })
	if len(fitting) == 0 {
		return g.anyConstant(kind)
	}
	name := pick(g.Rand, fitting...).name
	return expression{name, kind, func(r row) cell { return r[name] }}
}

func (g *generator) expression(kind string, depth int) expression {
	if kind == "boolean" && depth > 0 {
		return g.condition(depth)
	}
	if depth == 0 || g.IntN(3) == 0 {
		return g.column(kind)
	}
	inner := func(kind string) expression { return g.expression(kind, depth-1) }
	either := func(kind string) expression { return pick(g.Rand, inner(kind), g.anyConstant(kind)) }
	switch choice := g.IntN(10); {
	case choice == 0:
		return whole(kind, "CASE(%s, %s, %s)", func(c []cell) cell {
			if isTrue(c[0]) {
				return c[1]
			}
			return c[2]
		}, g.condition(depth-1), either(kind), either(kind))
	case choice == 1:
		return whole(kind, "COALESCE(%s, %s)", func(c []cell) cell { return c[1-min(1, len(c[0]))] }, inner(kind), either(kind))
	case choice == 2:
		return whole(kind, "MV_MAX(%s)", func(c []cell) cell {
			return slices.Clone(distinct(c[0])[max(0, len(distinct(c[0]))-1):])
		}, inner(kind))
	case kind == "keyword":
		return g.text(inner(kind), either(kind))
	case kind == "date":
		hours := pick[int64](g.Rand, 1, 3, 12) * 3_600_000
		return call(kind, fmt.Sprintf("DATE_TRUNC(%d hours, %%s)", hours/3_600_000), func(v []any) any {
			return v[0].(int64) / hours * hours
		}, inner(kind))
	case kind == "integer" && choice == 3:
		return call(kind, "LENGTH(%s)", func(v []any) any { return int64(len(v[0].(string))) }, inner("keyword"))
	}
	operator := pick(g.Rand, "+", "-", "*", "/", "%")
	if kind == "double" {
		operator = pick(g.Rand, "+", "-", "*")
	}
	format := "(%s " + strings.ReplaceAll(operator, "%", "%%") + " %s)"
	return call(kind, format, func(v []any) any { return arithmetic(operator, kind, v[0], v[1]) },
		inner(kind), either(pick(g.Rand, kind, "integer")))
}

func (g *generator) text(a, b expression) expression {
	switch n := g.IntN(4); n {
	case 0:
		return call("keyword", "TO_UPPER(MV_MIN(%s))", func(v []any) any { return strings.ToUpper(v[0].(string)) },
			whole("keyword", "%s", func(c []cell) cell { return distinct(c[0])[:min(1, len(c[0]))] }, a))
	case 1:
		return call("keyword", "CONCAT(%s, %s)", func(v []any) any { return v[0].(string) + v[1].(string) }, a, b)
	default:
		return call("keyword", fmt.Sprintf("LEFT(%%s, %d)", n-1), func(v []any) any {
			return v[0].(string)[:min(n-1, len(v[0].(string)))]
		}, a)
	}
}

func (g *generator) condition(depth int) expression {
	kind := pick(g.Rand, kinds...)
	value := g.expression(kind, max(depth-1, 0))
	switch choice := g.IntN(12); {
	case choice < 3 && depth > 0:
		return junction(choice == 0, g.condition(depth-1), g.condition(depth-1))
	case choice < 5 && depth > 0:
		return call("boolean", "(NOT %s)", func(v []any) any { return !v[0].(bool) }, g.condition(depth-1))
	case choice == 5:
		return whole("boolean", "(%s IS NULL)", func(c []cell) cell { return cell{len(c[0]) == 0} }, value)
	case choice == 6:
		return call("boolean", "(%s IN (%s, %s))", func(v []any) any { return compare(v[0], v[1]) == 0 || compare(v[0], v[2]) == 0 },
			value, g.constant(value), g.constant(value))
	case kind == "boolean":
		return value
	case choice < 9 && kind == "keyword":
		text := g.constant(value).of(nil)[0].(string) + "  "
		pattern := strings.TrimSpace(pick(g.Rand, "*", "?*", "") + text[g.IntN(2):min(len(text), 2+g.IntN(4))])
		pattern += pick(g.Rand, "*", "*", "")
		return call("boolean", "(%s LIKE "+strconv.Quote(pattern)+")", func(v []any) any { return like(v[0].(string), pattern) }, value)
	}
	operator := pick(g.Rand, "==", "!=", "<", "<=", ">", ">=")
	other := pick(g.Rand, g.constant(value), g.constant(value), g.column(kind))
	if kind == "integer" && g.IntN(4) == 0 {
		other = g.anyConstant("double")
	}
	return comparison(operator, value, other)
}

func comparison(operator string, value, other expression) expression {
	return call("boolean", "(%s "+operator+" %s)", func(v []any) any {
		c := compare(v[0], v[1])
		return map[string]bool{"==": c == 0, "!=": c != 0, "<": c < 0, "<=": c <= 0, ">": c > 0, ">=": c >= 0}[operator]
	}, value, other)
}

// junction is an OR if true decides it, and else an AND.
func junction(decides bool, a, b expression) expression {
	operator := map[bool]string{true: "OR", false: "AND"}[decides]
	return whole("boolean", "(%s "+operator+" %s)", func(c []cell) cell {
		if slices.Equal(c[0], cell{decides}) || slices.Equal(c[1], cell{decides}) {
			return cell{decides}
		}
		return scalar(func([]any) any { return !decides }, c...)
	}, a, b)
}

func (g *generator) newName() string {
	g.names++
	return fmt.Sprint("c", g.names)
}

func (g *generator) command(format string, args ...any) {
	g.commands = append(g.commands, fmt.Sprintf(format, args...))
}

func (g *generator) where() {
	condition := g.condition(g.IntN(3))
	g.command("WHERE %s", condition.text)
	g.rows = slices.DeleteFunc(slices.Clone(g.rows), func(r row) bool { return !isTrue(condition.of(r)) })
}

// add gives each row a column, without a command.
func (g *generator) add(e expression) column {
	added, rows := column{g.newName(), e.kind}, make([]row, len(g.rows))
	for i, r := range g.rows {
		rows[i] = r.with(added.name, e.of(r))
	}
	g.rows = rows
	return added
}

func (g *generator) eval() {
	e := g.expression(pick(g.Rand, kinds...), 2)
	added := g.add(e)
	g.command("EVAL %s = %s", added.name, e.text)
	g.columns = append(g.columns, added)
}

func (g *generator) expand() {
	name := pick(g.Rand, g.columns...).name
	if several := pick(g.Rand, "sizes", "tags"); slices.ContainsFunc(g.columns, func(c column) bool { return c.name == several }) {
		name = pick(g.Rand, name, several, several)
	}
	g.command("MV_EXPAND %s", name)
	g.rows, g.unique = expand(g.rows, name, false), append(g.unique, name)
}

// sortKeys chooses directions for some columns.
func (g *generator) sortKeys(names []string) (keys []sortKey, text string) {
	var texts []string
	for _, name := range names {
		key := sortKey{name, g.IntN(2) == 0, g.IntN(2) == 0}
		direction := map[bool]string{true: " DESC"}[key.descending]
		keys = append(keys, key)
		texts = append(texts, name+direction+" NULLS "+map[bool]string{true: "FIRST", false: "LAST"}[key.nullsFirst])
	}
	return keys, strings.Join(texts, ", ")
}

// sort leaves no tie between different rows. It may put a command before its limit.
func (g *generator) sort() {
	first := []string{pick(g.Rand, g.columns...).name, pick(g.Rand, g.columns...).name}[:1+g.IntN(2)]
	keys, text := g.sortKeys(slices.Concat(first, g.unique))
	g.command("SORT %s", text)
	g.rows = sorted(g.rows, keys)
	pick(g.Rand, g.where, g.eval, g.expand, func() {}, func() {}, func() {})()
	limit := pick(g.Rand, 1, 3, 20, 150, 5000)
	g.command("LIMIT %d", limit)
	g.rows = g.rows[:min(limit, len(g.rows))]
}

// figure is an aggregate function.
type figure struct {
	text, kind string
	of         func(rows []row) cell
}

func (g *generator) figure() figure {
	kind := pick(g.Rand, kinds...)
	e, where := g.expression(kind, g.IntN(2)), literal("boolean", true)
	f := figure{kind: kind}
	var reduce func(values []any) cell
	switch choice := g.IntN(7); {
	case choice == 0:
		f.text, f.kind, reduce = "COUNT(%s)", "long", func(values []any) cell { return cell{int64(len(values))} }
	case choice == 1:
		e = literal("boolean", true)
		f.text, f.kind, reduce = "COUNT(*%.0s)", "long", func(values []any) cell { return cell{int64(len(values))} }
	case choice == 2:
		f.text, reduce = "MV_SLICE(MV_SORT(VALUES(%s)), 0, 2)", func(values []any) cell {
			return distinct(values)[:min(3, len(distinct(values)))]
		}
	case choice == 3:
		f.text, reduce = `TOP(%s, 3, "asc")`, func(values []any) cell { return slices.SortedFunc(slices.Values(values), order)[:min(3, len(values))] }
	case choice == 4 || kind == "keyword" || kind == "boolean" || kind == "date":
		f.text, reduce = "MAX(%s)", func(values []any) cell { return distinct(values)[max(0, len(distinct(values))-1):] }
	default:
		f.text, f.kind = "SUM(%s)", strings.Replace(kind, "integer", "long", 1)
		reduce = func(values []any) cell {
			return scalar(func([]any) any { return sum(values) }, values[:min(1, len(values))])
		}
	}
	f.text = fmt.Sprintf(f.text, e.text)
	if g.IntN(4) == 0 {
		where = g.condition(1)
		f.text += " WHERE " + where.text
	}
	f.of = func(rows []row) cell {
		var values []any
		for _, r := range rows {
			if isTrue(where.of(r)) {
				values = append(values, e.of(r)...)
			}
		}
		return reduce(values)
	}
	return f
}

func (g *generator) stats() {
	var keys []expression
	for range g.IntN(4) {
		keys = append(keys, g.expression(pick(g.Rand, kinds...), g.IntN(3)/2))
	}
	g.statsBy(keys)
}

func (g *generator) statsBy(expressions []expression) {
	var columns []column
	var figures []figure
	var texts, keyTexts, keys []string
	for range 1 + g.IntN(3) {
		f := g.figure()
		figures, columns = append(figures, f), append(columns, column{g.newName(), f.kind})
		texts = append(texts, columns[len(columns)-1].name+" = "+f.text)
	}
	for _, e := range expressions {
		key := g.add(e)
		columns, keys, keyTexts = append(columns, key), append(keys, key.name), append(keyTexts, key.name+" = "+e.text)
		g.rows = expand(g.rows, key.name, true)
	}
	g.command("STATS %s", strings.TrimSuffix(strings.Join(texts, ", ")+" BY "+strings.Join(keyTexts, ", "), " BY "))
	groups := grouped(g.rows, keys)
	g.rows, g.columns, g.unique = nil, columns, keys
	for _, rows := range groups {
		result := row{}
		for i, f := range figures {
			result[columns[i].name] = f.of(rows)
		}
		for _, key := range keys {
			result[key] = rows[0][key]
		}
		g.rows = append(g.rows, result)
	}
}

// generate returns the commands after FROM, and leaves the rows that they should give.
func (g *generator) generate() string {
	for range g.IntN(5) {
		pick(g.Rand, g.where, g.where, g.where, g.eval, g.eval, g.expand, g.sort, g.stats, g.stats, g.stats)()
	}
	return g.finish()
}

func (g *generator) finish() string {
	g.sort()
	names := make([]string, len(g.columns))
	for i, c := range g.columns {
		names[i] = c.name
	}
	g.command("KEEP %s", strings.Join(names, ", "))
	return strings.Join(g.commands, "\n| ")
}
