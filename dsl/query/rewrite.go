package query

import (
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/search"
)

// rewrite says how the terms of a pattern score. Its zero value gives every
// match the score 1.
type rewrite struct {
	terms   int // how many are scored
	whole   bool
	scoring search.Scoring
}

func (p *parser) rewrite(into *rewrite) error {
	var name string

	if err := p.String(&name); err != nil {
		return err
	}
	switch name {
	case "constant_score", "constant_score_blended", "constant_score_boolean":
		*into = rewrite{}
		return nil
	case "scoring_boolean":
		*into = rewrite{terms: MaxClauses, whole: true}
		return nil
	}
	method := strings.TrimRight(name, "0123456789")
	size, err := strconv.Atoi(name[len(method):])
	scoring, known := map[string]search.Scoring{
		"top_terms_": search.AsTerm, "top_terms_boost_": search.AsConstant, "top_terms_blended_freqs_": search.AsCommonest,
	}[method]
	if err != nil || !known || size == 0 {
		return compat.IllegalArgument("Failed to parse rewrite_method [%s]", name)
	}
	*into = rewrite{terms: min(size, MaxClauses), scoring: scoring}
	return nil
}

// apply leaves any query but a pattern as it is.
func (r rewrite) apply(q search.Query, err error) (search.Query, error) {
	if pattern, ok := q.(search.TermPattern); ok && r.terms > 0 {
		return search.Expanded{Expansion: search.Expansion{Pattern: pattern, Limit: r.terms, Whole: r.whole}, Scoring: r.scoring}, err
	}
	return q, err
}
