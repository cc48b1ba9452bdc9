package aggs

import (
	"math"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// heuristic scores how significant a term is, from its documents and all documents.
type heuristic func(term, all aggs.Population) float64

func (p *parser) heuristics(chosen *heuristic) parse.Options {
	plain := func(h heuristic) func() error {
		return func() error {
			*chosen = h
			return p.fields(nil)
		}
	}
	tabulated := func(score func(contingency) float64, signed bool) func() error {
		return func() error {
			superset, negatives := true, !signed
			table := parse.Options{parse.Var("background_is_superset", p.Bool, &superset)}
			if signed {
				table = append(table, parse.Var("include_negatives", p.Bool, &negatives))
			}
			*chosen = func(term, all aggs.Population) float64 {
				c := newContingency(term, all, superset)
				if !negatives && c[1][1]/c.inSubset(1) < c[1][0]/c.inSubset(0) {
					return math.Inf(-1)
				}
				return score(c)
			}
			return p.fields(table)
		}
	}
	return parse.Options{
		parse.Func("jlh", plain(jlh)),
		parse.Func("percentage", plain(percentage)),
		parse.Func("gnd", tabulated(googleDistance, false)),
		parse.Func("chi_square", tabulated(chiSquare, true)),
		parse.Func("mutual_information", tabulated(mutualInformation, true)),
		parse.Func("script_heuristic", unsupported("A [script_heuristic]")),
		parse.Func("p_value", unsupported("The [p_value] heuristic")),
	}
}

func jlh(term, all aggs.Population) float64 {
	if all.Subset == 0 || all.Superset == 0 {
		return 0
	}
	here, everywhere := float64(term.Subset)/float64(all.Subset), float64(max(term.Superset, 1))/float64(all.Superset)
	return max(here-everywhere, 0) * (here / everywhere)
}

func percentage(term, _ aggs.Population) float64 {
	if term.Superset == 0 {
		return 0
	}
	return float64(term.Subset) / float64(term.Superset)
}

// contingency counts documents by whether they have the term, and whether they are in the subset.
type contingency [2][2]float64

func newContingency(term, all aggs.Population, superset bool) contingency {
	if superset {
		term.Superset, all.Superset = term.Superset-term.Subset, all.Superset-all.Subset
	}
	return contingency{
		{float64(all.Superset - term.Superset), float64(all.Subset - term.Subset)}, {float64(term.Superset), float64(term.Subset)},
	}
}

func (c contingency) withTerm(i int) float64 { return c[i][0] + c[i][1] }
func (c contingency) inSubset(j int) float64 { return c[0][j] + c[1][j] }
func (c contingency) total() float64         { return c.withTerm(0) + c.withTerm(1) }

func chiSquare(c contingency) float64 {
	difference := c[1][1]*c[0][0] - c[0][1]*c[1][0]
	return c.total() * difference * difference / (c.inSubset(1) * c.withTerm(1) * c.withTerm(0) * c.inSubset(0))
}

func mutualInformation(c contingency) (bits float64) {
	for i := range c {
		for j, n := range c[i] {
			if n != 0 {
				bits += math.Abs(n/c.total()) * math.Log2(math.Abs(c.total()*n/(c.withTerm(i)*c.inSubset(j))))
			}
		}
	}
	return bits
}

func googleDistance(c contingency) float64 {
	x, y, both := math.Log(c.withTerm(1)), math.Log(c.inSubset(1)), math.Log(c[1][1])
	if both == max(x, y) { // the term and the subset always go together
		return 1
	}
	return math.Exp(-(max(x, y) - both) / (math.Log(c.total()) - min(x, y)))
}
