package query

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// minShouldMatch is a value such as "2", "-25%" or "2<75% 9<-3". Nil means none.
type minShouldMatch []matchRule

// matchRule says how many clauses must match when there are more than above.
type matchRule struct {
	above   int
	amount  int // if negative, how many may fail
	percent bool
}

func (p *parser) minShouldMatch(m *minShouldMatch) error {
	var value parse.Scalar
	if err := p.Scalar(&value); err != nil || !value.Given() {
		return err
	}
	*m = nil
	invalid := func() error {
		return compat.Errorf(http.StatusBadRequest, "number_format_exception", "invalid [minimum_should_match]: [%s]", value.Text)
	}
	spec := strings.Join(strings.Fields(value.Text), " ")
	spec = strings.ReplaceAll(strings.ReplaceAll(spec, " <", "<"), "< ", "<")
	for part := range strings.SplitSeq(spec, " ") {
		above, amount, conditional := strings.Cut(part, "<")
		if !conditional {
			above, amount = "-1", part
		}
		amount, percent := strings.CutSuffix(amount, "%")
		bound, boundErr := strconv.ParseInt(above, 10, 32)
		n, amountErr := strconv.ParseInt(amount, 10, 32)
		if boundErr != nil || amountErr != nil || !conditional && part != spec {
			return invalid()
		}
		*m = append(*m, matchRule{int(bound), int(n), percent})
	}
	return nil
}

// of returns how many of so many optional clauses must match.
func (m minShouldMatch) of(clauses int) int {
	if m == nil {
		return 0
	}
	required := clauses
	for _, rule := range m {
		if clauses <= rule.above {
			break
		}
		amount := float32(rule.amount)
		if rule.percent {
			amount = float32(clauses*rule.amount) * (float32(1) / 100) // rounds as Elasticsearch's does
		}
		required = int(amount)
		if amount < 0 {
			required += clauses
		}
	}
	return max(required, 0)
}

// apply sets the minimum on a query of several clauses, and leaves any other alone.
func (m minShouldMatch) apply(q search.Query) search.Query {
	if b, ok := q.(search.Bool); ok && m != nil {
		b.MinShouldMatch = m.of(len(b.Should))
		return b
	}
	return q
}
