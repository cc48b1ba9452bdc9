package table

import (
	"slices"
	"strings"
)

// Grouping is a stage that is being built. It will give a row for each distinct combination of its
// keys, in no certain order, or exactly one if it has no keys. Null is a key like any other. A row
// with several values in a key is in the group of each.
type Grouping struct {
	plan  *Plan
	stage *groupStage
}

// Group starts a Grouping. Until that is closed, the Plan must be given nothing but Eval and Compute.
func (p *Plan) Group(keys ...Expr) *Grouping {
	s := &groupStage{rows: p.newColumn("rows", Long)}
	for _, key := range keys {
		from := p.Compute(key)
		s.keys = append(s.keys, groupKey{from: from, column: p.newColumn(from.name, key.Type())})
	}
	return &Grouping{plan: p, stage: s}
}

// Key returns the column with a group's value of the i-th key.
func (g *Grouping) Key(i int) *Column { return g.stage.keys[i].column }

// Rows returns the column with the number of rows in a group.
func (g *Grouping) Rows() *Column { return g.stage.rows }

// Reduce returns the column with what a Reducer makes of all the values that an expression has in a group.
func (g *Grouping) Reduce(origin Origin, r *Reducer, e Expr) *Column {
	m := measure{Reducer: r, origin: origin, of: g.plan.Compute(e), column: g.plan.newColumn(r.name, r.Type)}
	g.stage.measures = append(g.stage.measures, m)
	return m.column
}

// Close adds the stage to the Plan. Only its columns, and constants, can be used from then on.
func (g *Grouping) Close() {
	for _, key := range g.stage.keys {
		g.plan.add(&expandStage{from: key.from, column: key.column, distinct: true})
	}
	g.plan.add(g.stage)
	g.plan.computed = nil
}

// groupStage is given rows that have at most one value in each key.
type groupStage struct {
	keys     []groupKey
	rows     *Column
	measures []measure
	states   []measure // one of each set of measures that share an accumulator
}

type groupKey struct {
	from   *Column // with all its values
	column *Column // with one, both before the stage and after it
}

type measure struct {
	*Reducer
	origin     Origin
	of, column *Column
	state      int // its position in groupStage.states
}

func (s *groupStage) String() string {
	parts := []string{printColumns("group by", s.keyColumns())}
	for _, m := range s.measures {
		parts = append(parts, m.column.String()+" of "+m.of.String())
	}
	return strings.Join(parts, "; ")
}

func (s *groupStage) keyColumns() (columns []*Column) {
	for _, key := range s.keys {
		columns = append(columns, key.column)
	}
	return columns
}

func (s *groupStage) reads() []*Column {
	columns := s.keyColumns()
	for _, m := range s.measures {
		columns = append(columns, m.of)
	}
	return columns
}

func (s *groupStage) makes() []*Column {
	columns := []*Column{s.rows}
	for _, m := range s.measures {
		columns = append(columns, m.column)
	}
	return columns
}

// only returns the stage with the measures that are used, and finds those that can share their work.
func (s *groupStage) only(live columnSet) stage {
	pruned := &groupStage{keys: s.keys, rows: s.rows}
	for _, m := range s.measures {
		if !live[m.column] {
			continue
		}
		m.state = slices.IndexFunc(pruned.states, func(other measure) bool { return other.of == m.of && other.keeps == m.keeps })
		if m.state < 0 {
			m.state = len(pruned.states)
			pruned.states = append(pruned.states, m)
		}
		pruned.measures = append(pruned.measures, m)
	}
	return pruned
}

func (s *groupStage) open(w *worker, _ carried, next operator) operator {
	return &groupOperator{aggregator: s.newAggregator(w, nil), next: next}
}

type groupOperator struct {
	*aggregator
	next operator
}

func (o *groupOperator) finish() {
	o.emitResults(o.worker, o.next)
	o.next.finish()
}
