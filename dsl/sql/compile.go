// Package sql compiles Elasticsearch's SQL into plans of the table engine.
//
// The parser makes a tree of nodes. The compiler checks each and lowers it to a table.Expr in one
// pass. Conditions on plain fields become Query DSL instead, as they do in Elasticsearch, and so treat
// nulls and several values as a search does. See where.go.
//
// Inside the package, the first mistake in a statement is raised with fault.Raise.
package sql

import (
	"math"
	"net/http"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/table"
)

// Language names SQL in a tabular.Statement, whose Body is that of the request.
const Language = "sql"

// compiler compiles one statement, which reads at most one list of indices.
type compiler struct {
	*Request
	statement *tabular.Statement
	catalog   tabular.Catalog
	clock

	plan    *table.Plan
	from    string
	schema  *tabular.Schema
	loaded  map[string]*table.Column // by field
	score   tabular.Score
	scores  *table.Column
	nested  *nestedRows // nil unless there is a row for each nested object
	search  searchBody
	steps   int
	depth   int
	program *tabular.Program
}

// Compile is the tabular.Compiler of SQL.
func Compile(s *tabular.Statement, catalog tabular.Catalog) (*tabular.Program, error) {
	c, err := compile(s, catalog)
	if err != nil {
		return nil, err
	}
	return c.program, nil
}

func compile(s *tabular.Statement, catalog tabular.Catalog) (*compiler, error) {
	request, err := ParseRequest(s.Body)
	if err != nil {
		return nil, err
	}
	c := &compiler{Request: request, statement: s, catalog: catalog, clock: newClock(request.Zone, s.Now)}
	c.loaded = map[string]*table.Column{}
	c.program = &tabular.Program{Runtime: request.runtime, Filter: request.filter, Fatal: true, Zone: request.zoneID}
	return c, fault.Guard(func() error {
		c.checkCatalog(request.catalog)
		if parsed := parseStatement(request.Query, request.params); parsed.show != nil {
			c.show(parsed.show)
		} else {
			c.finish(c.query(parsed.query), parsed.query.limit)
		}
		c.program.Plan, c.program.From = c.plan, c.from
		return nil
	})
}

// problem ends the compilation with a mistake in a statement that could be parsed.
func problem(at table.Origin, format string, args ...any) {
	found := tabular.Problemf(at, format, args...)
	fault.Raise(compat.Errorf(http.StatusBadRequest, "verification_exception", "Found 1 problem\n%s", found))
}

func check(err error) {
	if err != nil {
		fault.Raise(err)
	}
}

func (c *compiler) checkCatalog(name string) {
	if name != "" && name != c.statement.Cluster {
		refuse("the catalog [%s] of another cluster", name)
	}
}

// maxSteps bounds the work on a statement. An alias is lowered again at each use, so a short one could ask for any amount.
const maxSteps = 1 << 19

// step counts the visit of a node, which lasts until leave is called.
func (c *compiler) step(n *node) {
	const maxDepth = 5 * MaxDepth // The columns of subqueries add to that of the parser.
	c.steps++
	c.depth++
	if c.steps > maxSteps || c.depth > maxDepth {
		problem(n.at, "SQL statement is too complex once its aliases and subqueries are written out")
	}
}

func (c *compiler) leave() { c.depth-- }

// finish ends the Plan with the rows of the outermost query. Documents are read a page at a time, and groups all at once.
func (c *compiler) finish(r *relation, limit int) {
	cells := make([]table.Expr, len(r.columns))
	for i, column := range r.columns {
		v := c.read(column, &scope{relation: r})
		cells[i] = c.single(v)
		c.program.Headings = append(c.program.Headings, tabular.Heading{Name: column.name, Type: v.shownType()})
	}
	if limit == noLimit {
		limit = math.MaxInt
	}
	c.search.rows, c.search.size, c.search.cells = r, min(limit, c.FetchSize), cells
	switch {
	case r.documents && !r.limited && limit > c.FetchSize:
		c.program.Paged, c.program.Limit = true, limit
		c.sort(r, c.nested != nil)
		c.plan.Limit(c.FetchSize)
	case limit != math.MaxInt:
		c.sort(r, false)
		c.plan.Limit(limit)
	default:
		c.sort(r, false)
	}
	c.plan.Output(cells...)
}

// sort puts rows in their order. With byObject, it also tells apart those of one document.
func (c *compiler) sort(r *relation, byObject bool) {
	var keys []table.SortKey
	for _, key := range r.order {
		keys = append(keys, table.SortKey{Expr: key.Expr, Descending: key.descending, NullsFirst: key.nullsFirst})
	}
	if byObject {
		keys = append(keys, table.SortKey{Expr: c.plan.Position()}, table.SortKey{Expr: c.nested.objects})
	}
	c.plan.Sort(keys...)
}

// clock is how a request tells time.
type clock struct {
	zone *time.Location
	now  time.Time
	// offset is the zone's at present, which a time of day without a date has.
	offset *time.Location
}

func newClock(zone *time.Location, now time.Time) clock {
	now = now.In(zone)
	_, seconds := now.Zone()
	return clock{zone: zone, now: now, offset: time.FixedZone("", seconds)}
}
