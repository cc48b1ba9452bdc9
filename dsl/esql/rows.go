package esql

import (
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// The commands in this file choose and order rows, and add columns to them.

type where struct{ condition node }

func parseWhere(p *parser) command { return where{p.expression()} }

func (w where) check(c *checker) error {
	scored := &scoring{plain: &c.score}
	c.scoring, c.score.Otherwise = scored, 0
	c.environment.Filtering = c.noSearchAfter == ""
	condition, err := c.condition(w.condition, scope{})
	c.scoring, c.environment.Filtering = nil, false
	if err == nil {
		c.Plan.Filter(condition.Origin, condition.Expr)
		c.rescore(condition.Origin, scored)
	}
	return err
}

// assignment is an expression with the name of its column. One that is given none is called by its text.
type assignment struct {
	name  string
	value node
}

func (p *parser) assignment() (a assignment) {
	named := (p.peekWord() != "" || p.sees("`") || p.sees("?")) && p.attempt(func() bool {
		if p.sees("?") && p.valueParameter() != nil {
			return false
		}
		a.name = p.name().name
		return !p.sees("==") && !p.sees("=~") && p.accept("=")
	})
	start := p.mark
	a.value = p.expression()
	if r, plain := a.value.(*reference); plain && !named {
		a.name = r.name
	} else if !named {
		a.name = p.since(start).Text
	}
	return a
}

type eval struct{ assignments []assignment }

func parseEval(p *parser) command { return &eval{separated(p, p.assignment)} }

func (e *eval) check(c *checker) error {
	for _, a := range e.assignments {
		value, err := c.expression(a.value, scope{})
		if err == nil {
			err = checkShowable(value)
		}
		if err != nil {
			return err
		}
		c.evaluate(a.name, value)
	}
	return nil
}

func checkShowable(value functions.Argument) error {
	if tabular.IsSpan(value.Type()) {
		return tabular.Problemf(value.Origin, "[%s] is of type [%s], which no column can have: add it to a date", value.Origin.Text,
			value.Type())
	}
	return nil
}

type sortKey struct {
	value                  node
	descending, nullsFirst bool
}

type sortBy []sortKey

func parseSort(p *parser) command {
	return sortBy(separated(p, func() sortKey {
		key := sortKey{value: p.expression()}
		key.descending = !p.keyword("asc") && p.keyword("desc")
		key.nullsFirst = key.descending // Null is the largest.
		if p.keyword("nulls") {
			key.nullsFirst = p.keyword("first")
			if !key.nullsFirst {
				p.expectKeyword("last")
			}
		}
		return key
	}))
}

func (s sortBy) check(c *checker) error {
	keys := make([]table.SortKey, len(s))
	for i, key := range s {
		value, err := c.expression(key.value, scope{})
		if err != nil {
			return err
		}
		if t := value.Type(); tabular.IsSpatial(t) || tabular.IsCounter(t) || t == tabular.Source {
			return tabular.Problemf(value.Origin, "cannot sort on %s", t)
		}
		keys[i] = table.SortKey{Expr: value.Expr, Descending: key.descending, NullsFirst: key.nullsFirst}
	}
	c.Plan.Sort(keys...)
	return nil
}

type limit int

func parseLimit(p *parser) command {
	start := p.mark
	rows := p.constant()
	if rows == nil {
		p.expected("a number of rows")
		return nil
	}
	if rows.Type() != table.Integer || len(rows.Values) != 1 || rows.Values[0].Number < 0 {
		p.fail(start, "Invalid value for LIMIT [%s], expecting a non negative integer", p.since(start).Text)
		return nil
	}
	return limit(rows.Values[0].Number)
}

func (l limit) check(c *checker) error {
	c.Plan.Limit(int(l))
	c.limited, c.noSearchAfter = true, "LIMIT"
	return nil
}

type expand struct{ column *reference }

func parseExpand(p *parser) command { return expand{p.name()} }

func (e expand) check(c *checker) error {
	value, err := c.expression(e.column, scope{})
	if err == nil {
		c.columns[c.find(e.column.name)] = column{name: e.column.name, cells: c.Plan.Expand(e.column.name, value.Expr)}
	}
	return err
}
