package table

import (
	"math"
	"strings"
)

// Plan says how to compute a table. A language builds it by calling a method for each stage, in
// order, and ends with Output. From then on it is immutable, and can be run any number of times.
//
// Each stage means what it would if it ran on all the rows of the one before. The Plan moves them
// where they cost less; see arrange.go.
type Plan struct {
	input        *Table // nil if the rows are the documents of shards
	inputColumns []*Column
	stages       []stage
	output       []*Column

	columns  int
	position *Column
	computed map[string]*Column // by the String of their expressions, since the last grouping
}

// stage is one step of a Plan.
type stage interface {
	String() string
	reads() []*Column
	makes() []*Column
	// open returns the stage for one worker. If it makes batches of its own, they need what is carried.
	open(w *worker, keep carried, next operator) operator
}

// operator is a stage on one worker.
type operator interface {
	// push takes a batch that has rows.
	push(b *batch)
	// finish is called after the last batch.
	finish()
}

// carried is what later stages need of a batch.
type carried struct {
	columns []*Column
	docs    bool // more columns will be loaded
}

// FromShards starts a Plan with a row for each document.
func FromShards() *Plan {
	p := new(Plan)
	p.position = p.Field("position", Long, positionField{})
	return p
}

// FromTable starts a Plan with given rows, and returns their columns.
func FromTable(t *Table, types ...Type) (*Plan, []*Column) {
	p := &Plan{input: t}
	for _, typ := range types {
		p.inputColumns = append(p.inputColumns, p.newColumn("given", typ))
	}
	return p, p.inputColumns
}

// ReadsShards reports whether the Plan needs any shard. It does not if it starts with a limit of zero.
func (p *Plan) ReadsShards() bool {
	if p.input != nil {
		return false
	}
	for _, s := range p.stages {
		if sort, is := s.(*sortStage); is && sort.limit == 0 {
			return false
		}
	}
	return true
}

func (p *Plan) newColumn(name string, t Type) *Column {
	p.columns++
	return &Column{id: p.columns, name: name, typ: t}
}

// Field returns a column that the shards give, which Shard.Bind will be asked about. It is read only
// if it is used, and then as late as can be. It must not be used after a grouping.
func (p *Plan) Field(name string, t Type, field any) *Column {
	c := p.newColumn(name, t)
	c.Field = field
	return c
}

// positionField is the Field of Plan.Position.
type positionField struct{}

// Position is the column that has a document's Shard.Ordinal in its upper half, and its number in
// the lower. Rows that a sort does not tell apart come in that order.
func (p *Plan) Position() *Column { return p.position }

// Eval returns a column with the cells of an expression.
func (p *Plan) Eval(name string, e Expr) *Column {
	if c, is := e.(*Column); is {
		return c
	}
	c := p.newColumn(name, e.Type())
	p.add(&evalStage{column: c, expr: e, inputs: ColumnsOf(e)})
	return c
}

// Compute is Eval for a column that the user does not see, and that can be shared.
func (p *Plan) Compute(e Expr) *Column {
	if c, is := e.(*Column); is {
		return c
	}
	text := e.Type().Name + " " + e.String()
	if p.computed[text] == nil {
		if p.computed == nil {
			p.computed = map[string]*Column{}
		}
		p.computed[text] = p.Eval("computed", e)
	}
	return p.computed[text]
}

// Filter keeps the rows for which a condition is true. The origin is the condition's.
func (p *Plan) Filter(origin Origin, condition Expr) {
	if j, is := condition.(*junction); is && j.all {
		for _, part := range j.conditions {
			p.Filter(j.origin, part)
		}
		return
	}
	if verdict, decided := SingleValue(condition); !decided || verdict.Number == 0 {
		p.add(&filterStage{condition: condition, origin: origin})
	}
}

// Expand repeats each row for each value of a cell, and returns the column with that value. A null keeps its one row.
func (p *Plan) Expand(name string, cell Expr) *Column {
	s := &expandStage{from: p.Compute(cell), column: p.newColumn(name, cell.Type())}
	p.add(s)
	return s.column
}

// SortKey is one criterion of a sort. A cell of several values counts as the one that would come first.
type SortKey struct {
	Expr
	Descending, NullsFirst bool
}

// unbounded is the limit of a sort that has none.
const unbounded = math.MaxInt32

// Sort orders the rows. Rows that tie do not keep the order of an earlier sort.
func (p *Plan) Sort(keys ...SortKey) {
	s := &sortStage{limit: unbounded}
	for _, key := range keys {
		if !isConstant(key.Expr) {
			s.keys = append(s.keys, sortKey{p.Compute(key.Expr), key.Descending, key.NullsFirst})
		}
	}
	if len(s.keys) > 0 {
		p.add(s)
	}
}

// Limit keeps the first rows.
func (p *Plan) Limit(rows int) { p.add(&sortStage{limit: min(rows, unbounded-1)}) }

// Output ends the Plan, with the columns of its result.
func (p *Plan) Output(cells ...Expr) {
	p.output = make([]*Column, len(cells))
	for i, cell := range cells {
		p.output[i] = p.Compute(cell)
	}
	p.stages = prune(p.stages, p.output)
}

// String lists the stages. Two nodes that print the same can work on one Run.
func (p *Plan) String() string {
	var text strings.Builder
	for _, s := range p.stages {
		text.WriteString(s.String() + "\n")
	}
	return text.String() + printColumns("output", p.output)
}

func printColumns(verb string, columns []*Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.String()
	}
	return verb + " " + strings.Join(names, ", ")
}
