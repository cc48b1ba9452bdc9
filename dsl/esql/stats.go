package esql

import (
	"slices"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

type stats struct {
	figures []figure
	keys    []assignment
}

// figure is an expression over aggregate functions, and the condition on the rows that those see.
type figure struct {
	assignment
	where node // may be nil
}

func parseStats(p *parser) command {
	s := new(stats)
	if !p.seesKeyword("by") {
		s.figures = separated(p, func() figure {
			f := figure{assignment: p.assignment()}
			if p.keyword("where") {
				f.where = p.expression()
			}
			return f
		})
	}
	if p.keyword("by") {
		s.keys = separated(p, p.assignment)
	}
	return s
}

// statsScope is what names mean in a figure. Inside an aggregate function they are the columns of
// the rows, and the keys with all their values. Around it they can only be keys.
type statsScope struct {
	keys     []assignment
	values   []functions.Argument // of the keys, in the rows
	grouping *table.Grouping
	where    *functions.Argument
	inside   bool
	used     *bool // set once the figure has used a key or an aggregate function
}

func (s *stats) check(c *checker) error {
	in := statsScope{}
	for i, key := range s.keys {
		value, err := c.groupKey(key.value)
		if err != nil {
			return err
		}
		// Of two keys with one name, only the last counts.
		if !slices.ContainsFunc(s.keys[i+1:], func(later assignment) bool { return later.name == key.name }) {
			in.keys, in.values = append(in.keys, key), append(in.values, value)
		}
	}
	cells := make([]table.Expr, len(in.values))
	for i := range in.values {
		if _, constant := in.values[i].Expr.(*table.Constant); !constant {
			in.values[i].Expr = c.Plan.Compute(in.values[i].Expr)
		}
		cells[i] = in.values[i].Expr
	}
	in.grouping = c.Plan.Group(cells...)
	figures := make([]functions.Argument, len(s.figures))
	for i, f := range s.figures {
		var err error
		if figures[i], err = c.figure(f, in); err != nil {
			return err
		}
	}
	in.grouping.Close()
	c.columns, c.noSearchAfter = nil, "STATS"
	for i, f := range s.figures {
		c.evaluate(f.name, figures[i])
	}
	for i, key := range in.keys {
		c.define(column{name: key.name, cells: in.grouping.Key(i)})
	}
	return nil
}

func (c *checker) groupKey(n node) (functions.Argument, error) {
	if a, is := n.(*application); is && functions.Lookup(a.name) != nil && functions.Lookup(a.name).Role == functions.Aggregate {
		return functions.Argument{}, tabular.Problemf(a.Origin, "cannot use an aggregate [%s] for grouping", a.Text)
	}
	value, err := c.expression(n, scope{key: true})
	if err != nil {
		return value, err
	}
	if t := value.Type(); tabular.IsCounter(t) || t == tabular.Source {
		return value, tabular.Problemf(value.Origin, "cannot group by on [%s] type for grouping [%s]", t, value.Origin.Text)
	}
	return value, checkShowable(value)
}

func (c *checker) figure(f figure, in statsScope) (functions.Argument, error) {
	in.used = new(bool)
	if f.where != nil {
		ofRows := in
		ofRows.inside = true
		where, err := c.condition(f.where, scope{stats: &ofRows})
		if err != nil {
			return where, err
		}
		in.where = &where
	}
	value, err := c.expression(f.value, scope{stats: &in})
	if err == nil && !*in.used {
		err = tabular.Problemf(value.Origin, "expected an aggregate function but found [%s]", value.Origin.Text)
	}
	return value, err
}

// resolve checks an expression if it is a key or an aggregate function, or cannot stand in a figure.
func (s *statsScope) resolve(c *checker, n node, in scope) (value functions.Argument, handled bool, err error) {
	value.Origin = n.origin()
	if at := s.keyAt(n); at >= 0 && s.inside {
		value.Expr, value.Field = s.values[at].Expr, s.values[at].Field
		return value, true, nil
	} else if at >= 0 {
		value.Expr, *s.used = s.grouping.Key(at), true
		return value, true, nil
	}
	switch n := n.(type) {
	case *reference:
		if !s.inside && c.find(n.name) >= 0 {
			return value, true, tabular.Problemf(n.Origin,
				"column [%s] must appear in the STATS BY clause or be used in an aggregate function", n.name)
		}
	case *application:
		switch d := functions.Lookup(n.name); {
		case d == nil:
		case d.Role == functions.GroupKey:
			return value, true, tabular.Problemf(n.Origin, "can only use grouping function [%s] as part of the BY clause", n.Text)
		case d.Role == functions.Aggregate && s.inside:
			return value, true, tabular.Problemf(n.Origin,
				"nested aggregations [%s] not allowed inside other aggregations or their WHERE", n.Text)
		case d.Role == functions.Aggregate:
			value.Expr, err = s.aggregate(c, d, n, in)
			return value, true, err
		}
	}
	return value, false, nil
}

// keyAt returns the position of the key that an expression names or repeats, or -1.
func (s *statsScope) keyAt(n node) int {
	if r, is := n.(*reference); is {
		if at := slices.IndexFunc(s.keys, func(key assignment) bool { return key.name == r.name }); at >= 0 {
			return at
		}
	}
	if _, is := n.(*literal); is {
		return -1
	}
	return slices.IndexFunc(s.keys, func(key assignment) bool { return sameSyntax(key.value, n) })
}

func (s *statsScope) aggregate(c *checker, d *functions.Definition, a *application, in scope) (table.Expr, error) {
	ofRows := *s
	ofRows.inside, in.stats = true, &ofRows
	call, err := c.call(a, in)
	if err != nil {
		return nil, err
	}
	call.Grouping, call.Where, *s.used = s.grouping, s.where, true
	return d.Apply(call)
}
