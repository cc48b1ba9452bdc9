package esql

import (
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// scoring collects what the searches of a condition add to _score. As in a bool query, those under
// a NOT add nothing, and those under an AND add only to the rows for which all of it is true.
type scoring struct {
	// plain has the searches that count wherever they match. The index can sort by their sum.
	plain *tabular.Score
	// branches has the score of each AND that a row can fail and still be kept.
	branches []table.Expr
	// optional is set under an OR.
	optional bool
}

// connective checks an AND, an OR or a NOT whose searches are scored.
func (c *checker) connective(d *functions.Definition, a *application, in scope) (table.Expr, error) {
	outer, wasOptional := c.scoring, c.scoring.optional
	defer func() { c.scoring, outer.optional = outer, wasOptional }()
	switch {
	case d.Name == "not":
		c.scoring = nil
	case d.Name == "or":
		outer.optional = true
	case outer.optional:
		c.scoring = &scoring{plain: new(tabular.Score)}
	}
	inner := c.scoring
	condition, err := c.apply(d, a, in)
	if err != nil || inner == nil || inner == outer || len(inner.plain.Of)+len(inner.branches) == 0 {
		return condition, err
	}
	score := inner.addBranches(a.Origin, c.Plan.Field("_score", table.Double, inner.plain))
	outer.branches = append(outer.branches, table.Choose(table.Double,
		table.Branch{When: condition, Then: score, Origin: a.Origin}, table.Branch{Then: table.Const(table.Double, table.FloatValue(0))}))
	return condition, nil
}

func (s *scoring) addBranches(origin table.Origin, sum table.Expr) table.Expr {
	for _, branch := range s.branches {
		sum = table.Arithmetic(origin, table.Add, sum, branch)
	}
	return sum
}

// rescore adds the branches of a condition to _score, under whatever names that has by now.
func (c *checker) rescore(origin table.Origin, s *scoring) {
	if c.scoreCells == nil || len(s.branches) == 0 {
		return
	}
	before := c.scoreCells
	c.scoreCells = c.Plan.Eval("_score", s.addBranches(origin, before))
	for i := range c.columns {
		if c.columns[i].cells == table.Expr(before) {
			c.columns[i].cells = c.scoreCells
		}
	}
}
