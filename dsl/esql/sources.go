package esql

import (
	"net/http"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// from starts with the documents of indices.
type from struct {
	table.Origin
	indices  string
	metadata []*reference
}

func parseFrom(p *parser) command {
	f := &from{indices: strings.Join(separated(p, p.indexName), ",")}
	f.Origin = p.since(p.command)
	bracketed := p.accept("[")
	if bracketed || p.seesKeyword("metadata") {
		p.expectKeyword("metadata")
		f.metadata = separated(p, p.name)
	}
	if bracketed {
		p.expect("]")
	}
	return f
}

func (f *from) check(c *checker) (err error) {
	c.schema, err = c.catalog.Indices(f.indices, nil)
	if err == nil && len(c.schema.Indices) == 0 || err != nil && f.namesNothing(c.catalog, err) {
		return tabular.Problemf(f.Origin, "Unknown index [%s]", f.indices)
	}
	if err != nil {
		return err
	}
	c.Plan, c.From, c.score.Otherwise = table.FromShards(), f.indices, 1
	for _, field := range c.schema.Fields {
		if field.Nested != "" {
			continue
		}
		var cells table.Expr = table.Const(tabular.Unsupported)
		if field.Type != tabular.Unsupported {
			cells = c.Plan.Field(field.Name, field.Type, tabular.Mapped{Name: field.Name, Type: field.Type})
		}
		c.columns = append(c.columns, column{name: field.Name, cells: cells, field: field})
	}
	if len(c.columns) == 0 && f.metadata == nil {
		c.define(column{name: "<no-fields>", cells: table.Const(table.NullType)})
	}
	for _, r := range f.metadata {
		if err := c.addMetadata(r); err != nil {
			return err
		}
	}
	return nil
}

// namesNothing says whether the indices failed to resolve because none exists. One that is missing among others stays a 404.
func (f *from) namesNothing(catalog tabular.Catalog, failure error) bool {
	lister, canList := catalog.(tabular.Lister)
	if !canList || compat.AsError(failure).Status != http.StatusNotFound {
		return false
	}
	indices, views, err := lister.Names(f.indices)
	return err == nil && len(indices)+len(views) == 0
}

func (c *checker) addMetadata(r *reference) error {
	t, known := tabular.MetadataTypes[tabular.Metadata(r.name)]
	switch {
	case c.find(r.name) >= 0:
		return tabular.Problemf(r.Origin, "metadata field [%s] already declared", r.name)
	case r.name == "_score":
		c.scoreCells = c.Plan.Field(r.name, table.Double, &c.score)
		c.define(column{name: r.name, cells: c.scoreCells})
	case known:
		c.define(column{name: r.name, cells: c.Plan.Field(r.name, t, tabular.Metadata(r.name))})
	default:
		return tabular.Problemf(r.Origin, "unsupported metadata field [%s]", r.name)
	}
	return nil
}

// row starts with one row.
type row struct{ eval }

func parseRow(p *parser) command { return &row{eval{separated(p, p.assignment)}} }

func (c *checker) startWithOneRow(command string) {
	c.Plan, _ = table.FromTable(&table.Table{Rows: 1})
	c.noSearchAfter = command
}

func (r *row) check(c *checker) error {
	c.startWithOneRow("ROW")
	return r.eval.check(c)
}

// show is SHOW INFO.
type show struct{}

func parseShow(p *parser) command {
	p.expectKeyword("info")
	return show{}
}

func (show) check(c *checker) error {
	c.startWithOneRow("SHOW")
	for _, fact := range [][2]string{{"version", c.build.Version}, {"date", c.build.Date}, {"hash", c.build.Hash}} {
		c.define(column{name: fact[0], cells: table.Const(table.Keyword, table.TermValue(fact[1]))})
	}
	return nil
}
