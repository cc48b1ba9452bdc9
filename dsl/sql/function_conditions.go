package sql

import "github.com/taut-search/taut/engine/table"

var conditionalFunctions = []*function{
	define("CASE", "any any…", "`CASE [x] WHEN … THEN … [ELSE …] END`: the result of the first branch that applies.", choose),
	define("COALESCE", "any…", "The first argument that is not null.", coalesce),
	define("GREATEST", "any…", "The greatest argument that is not null.", func(c *call) table.Expr { return extreme(c, 1) }),
	define("IFNULL ISNULL NVL", "any any", "The first argument, or the second if that is null.", coalesce),
	define("IIF", "boolean any any?", "The second argument if the first is true, and else the third.", choose),
	define("LEAST", "any…", "The least argument that is not null.", func(c *call) table.Expr { return extreme(c, -1) }),
	define("NULLIF", "any any", "Null if the arguments are equal, and else the first.", nullIf),
}

// choose takes conditions and results in turn, and perhaps a last result. Only branches that can be reached give its type.
func choose(c *call) table.Expr {
	var branches []table.Branch
	var results, reached []value
	decided := false
	for args := c.args; len(args) > 0; args = args[min(2, len(args)):] {
		branch, result := table.Branch{Origin: args[0].at}, args[min(1, len(args)-1)]
		if len(args) > 1 {
			branch.When = asTruth(args[0])
		}
		verdict, constant := table.SingleValue(branch.When)
		if !decided && !table.IsNullConstant(branch.When) && (!constant || verdict.Number != 0) {
			branches, reached, decided = append(branches, branch), append(reached, result), constant
		}
		results = append(results, result)
	}
	t, _ := c.unify(c.at, results)
	narrowest, cells := c.unify(c.at, reached)
	if !isNull(narrowest) {
		t = narrowest
	}
	for i := range branches {
		branches[i].Then = cells[i]
	}
	return table.Choose(t, branches...)
}

func coalesce(c *call) table.Expr {
	t, cells := c.unify(c.at, c.args)
	return table.Coalesce(t, cells...)
}

func extreme(c *call, sign int) table.Expr {
	t, cells := c.unify(c.at, c.args)
	return table.Call(c.at, &table.Function{Name: c.name, Type: t, Takes: table.WholeCells, Row: func(r *table.Row) error {
		best := -1
		for i := range r.Len() {
			if r.Count(i) > 1 {
				return table.ErrSeveralValues
			}
			if r.Count(i) == 1 && (best < 0 || r.Value(i, 0).Compare(r.Value(best, 0)) == sign) {
				best = i
			}
		}
		if best < 0 {
			return nil
		}
		return r.Add(t.Kind, r.Value(best, 0))
	}}, cells...)
}

func nullIf(c *call) table.Expr {
	t, cells := c.unify(c.at, c.args)
	return table.Call(c.at, &table.Function{Name: c.name, Type: t, Takes: table.WholeCells, Row: func(r *table.Row) error {
		switch {
		case r.Count(0) > 1 || r.Count(1) > 1:
			return table.ErrSeveralValues
		case r.Count(0) == 0 || areEqual(r):
			return nil
		}
		return r.Add(t.Kind, r.Value(0, 0))
	}}, cells...)
}
