package perdoc

import (
	"sync"

	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// sharedFormulas lends out Formulas of a script that serve any leaf. So one is built for each goroutine,
// and not for each leaf, which can cost more than all its documents do. It is safe for concurrent use.
type sharedFormulas struct {
	script *Script

	mu   sync.Mutex
	idle []*painless.Formula // of nils, if the script is no such formula
}

// columnInputs offers a Formula nothing that is bound to one leaf.
type columnInputs struct{ formulaInputs }

func (columnInputs) Property(_, _ string) painless.OfDoc          { return nil }
func (columnInputs) Call(string, []painless.Value) painless.OfDoc { return nil }

func (s *sharedFormulas) fill(b *values.Batch) bool {
	formula := s.borrow(b.Leaf)
	filled := formula.Fill(b)
	s.giveBack(formula)
	return filled
}

func (s *sharedFormulas) bounds(leaf *search.Leaf, block int, maxScore float32) bounds.Range {
	formula := s.borrow(leaf)
	within := formula.Bounds(leaf, block, maxScore)
	s.giveBack(formula)
	return within
}

func (s *sharedFormulas) borrow(leaf *search.Leaf) *painless.Formula {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		r := s.script.Open(leaf)
		return s.script.Formula(r.Params, columnInputs{formulaInputs{r}})
	}
	formula := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return formula
}

func (s *sharedFormulas) giveBack(formula *painless.Formula) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, formula)
}
