package sql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

func (c *compiler) show(s *showStatement) {
	c.search.refuse("SHOW or DESCRIBE")
	c.checkCatalog(s.catalog)
	switch s.subject {
	case "TABLES":
		c.list("catalog name type kind", c.tables(s))
	case "COLUMNS":
		c.list("column type mapping", c.columns(s))
	case "FUNCTIONS":
		c.list("name type", listFunctions(s.like))
	case "CATALOGS":
		c.list("name type", [][]string{{c.statement.Cluster, "local"}})
	default:
		c.list("schema", nil)
	}
}

// list makes the Program give rows of strings.
func (c *compiler) list(headings string, rows [][]string) {
	given, types := &table.Table{Rows: len(rows)}, []table.Type(nil)
	for i, name := range strings.Fields(headings) {
		var cells table.Cells
		for _, row := range rows {
			cells.AddCell(table.Bytes, table.TermValue(row[i]))
		}
		given.Columns, types = append(given.Columns, cells), append(types, table.Keyword)
		c.program.Headings = append(c.program.Headings, tabular.Heading{Name: name, Type: table.Keyword})
	}
	plan, columns := table.FromTable(given, types...)
	cells := make([]table.Expr, len(columns))
	for i, column := range columns {
		cells[i] = column
	}
	plan.Output(cells...)
	c.plan = plan
}

// fits reports whether a name fits a pattern. All fit nil.
func (p *likePattern) fits(name string) bool {
	if p == nil {
		return true
	}
	f, err := functions.Like(p.wildcard)
	check(err)
	verdict, _ := table.SingleValue(table.Call(table.Origin{}, f, keywordConstant(name)))
	return verdict.Number != 0
}

func listFunctions(like *likePattern) (rows [][]string) {
	for _, family := range families {
		var names []string
		for _, f := range family.functions {
			names = append(names, strings.Fields(f.names)...)
		}
		if family.role != aggregateRole {
			slices.Sort(names)
		}
		for _, name := range names {
			if like.fits(name) {
				rows = append(rows, []string{name, string(family.role)})
			}
		}
	}
	return rows
}

func (c *compiler) tables(s *showStatement) (rows [][]string) {
	indices, views, err := c.catalog.(tabular.Lister).Names(cmp.Or(s.indices, "*"))
	check(err)
	add := func(names []string, kind ...string) {
		for _, name := range names {
			if s.like.fits(name) {
				rows = append(rows, append([]string{c.statement.Cluster, name}, kind...))
			}
		}
	}
	add(indices, "TABLE", "INDEX")
	add(views, "VIEW", "ALIAS")
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func (c *compiler) columns(s *showStatement) [][]string {
	name := s.tableName
	if s.like != nil {
		var names []string
		for _, row := range c.tables(s) {
			names = append(names, row[1])
		}
		name.indices = strings.Join(names, ",")
	}
	schema := c.schemaOf(name)
	if schema == nil {
		return nil
	}
	rows := map[string][]string{}
	for _, f := range schema.Fields {
		rows[f.Name] = []string{f.Name, "OTHER", "unsupported"}
		if f.Type != tabular.Unsupported {
			t := typeOf(name.at, f)
			rows[f.Name] = []string{f.Name, dataTypes[positionOf(t)].standard, typeName(t)}
		}
		for path := f.Name; strings.Contains(path, "."); {
			path = path[:strings.LastIndexByte(path, '.')]
			if path == f.Nested {
				rows[path] = []string{path, "STRUCT", "nested"}
			} else if rows[path] == nil {
				rows[path] = []string{path, "STRUCT", "object"}
			}
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b []string) int { // An object's fields follow it at once.
		return slices.Compare(strings.Split(a[0], "."), strings.Split(b[0], "."))
	})
}
