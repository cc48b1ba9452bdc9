package perdoc

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/bounds"
	enginedoc "github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Values returns the values of a field that has a mapping.Column. This is the only
// place that asks whether they are stored or computed by a runtime field.
func (s *Session) Values(f *mapping.Field) values.Source { return s.values(f, nil) }

// values is like Values, and also takes the names of the runtime fields that are being computed.
func (s *Session) values(f *mapping.Field, chain []string) values.Source {
	if s.unindexed != nil && f.Scripted != nil { // its script may not have run yet
		return s.scriptedValues(f, chain)
	}
	column, _ := f.Column() // callers have checked that there is one
	if f.Runtime != nil {
		return values.PerDoc(column.Kind.Type(), func(leaf *search.Leaf) values.OfDoc {
			own := s.forReader()
			compute := own.openRuntime(f, leaf, chain).compute
			if own == s {
				return compute
			}
			return func(doc uint32) (numbers []int64, terms []string, err error) {
				numbers, terms, _ = compute(doc)
				return numbers, terms, own.takeErr()
			}
		}).WithShortcut(func(leaf *search.Leaf) func(*values.Batch) bool {
			return s.forReader().openRuntime(f, leaf, chain).fillAll
		})
	}
	if s.unindexed != nil {
		return s.unindexed.values(f.Name, column.Kind.Type())
	}
	if f.UsesFieldData() {
		if err := s.loadFieldData(f); err != nil {
			s.Fail(err)
			return values.Empty(values.Terms)
		}
	}
	source := values.Column(f.Name, column.Kind.Type())
	switch f.Name { // no document stores these
	case mapping.IndexField:
		source.Missing = &values.Value{Term: []byte(s.Index)}
	case mapping.TierField:
		source.Missing = &values.Value{Term: []byte(s.Tier)}
	}
	return source
}

func (s *Session) loadFieldData(f *mapping.Field) error {
	if s.Memory == nil {
		return s.Reader.LoadOrdinals(f.Name, nil)
	}
	return s.Reader.LoadOrdinals(f.Name, &s.Memory.Budget().Fielddata)
}

// source returns the values that a function adds to each batch, with the help of a Runner.
func (s *Script) source(t values.Type, fill func(r *Runner, b *values.Batch)) values.Source {
	return values.Computed(t, func(leaf *search.Leaf) values.Fill { return s.openFill(leaf, fill) })
}

func (s *Script) openFill(leaf *search.Leaf, fill func(r *Runner, b *values.Batch)) values.Fill {
	own := *s
	own.session = s.session.forReader()
	r := own.Open(leaf)
	return func(b *values.Batch) error {
		fill(r, b)
		return own.session.takeErr()
	}
}

// Doubles returns the results of a script that gives a number for each document.
func (s *Script) Doubles() values.Source {
	shared := &sharedFormulas{script: s}
	source := values.Computed(values.Doubles, func(leaf *search.Leaf) values.Fill {
		var byRunner values.Fill
		return func(b *values.Batch) error {
			if shared.fill(b) {
				return nil
			}
			if byRunner == nil {
				byRunner = s.openFill(leaf, (*Runner).fillDoubles)
			}
			return byRunner(b)
		}
	})
	return source.WithBound(func(leaf *search.Leaf) func(int, float32) bounds.Range {
		return func(block int, maxScore float32) bounds.Range { return shared.bounds(leaf, block, maxScore) }
	})
}

func (r *Runner) fillDoubles(b *values.Batch) {
	if r.AddAllDoubles(b) {
		return
	}
	out := b.OneEach()
	for i := range out {
		out[i] = enginedoc.EncodeFloat64(r.OnBatch(b, i).Double())
	}
}

// Booleans returns the results of a script that gives a boolean for each document, as 0 or 1.
func (s *Script) Booleans() values.Source {
	return s.source(values.Integers, func(r *Runner, b *values.Batch) {
		if r.runFormula(b, (*painless.Program).Condition) {
			return
		}
		out := b.OneEach()
		clear(out)
		for i := range out {
			if r.OnBatch(b, i).Bool() {
				out[i] = 1
			}
		}
	})
}

// Ints returns a script's results cast to int. A result that is no number gives no value.
func (s *Script) Ints() values.Source {
	return s.source(values.Integers, func(r *Runner, b *values.Batch) {
		for i := range b.Rows {
			if v := r.OnBatch(b, i); v.IsNumber() {
				b.Add(i, int64(v.Int()))
			}
		}
	})
}

// Strings returns a script's results as text. A null gives no value.
func (s *Script) Strings() values.Source {
	return s.source(values.Terms, func(r *Runner, b *values.Batch) {
		if r.AddAllStrings(b) {
			return
		}
		for i := range b.Rows {
			if v := r.OnBatch(b, i); !v.IsNull() {
				b.Add(i, b.Intern(parse.Text(r.Text(v)).Bytes()))
			}
		}
	})
}

// OnBatch is On for the i-th document of a batch, with its score if the batch has scores.
func (r *Runner) OnBatch(b *values.Batch, i int) painless.Value {
	if r.usesScore && b.Scores() != nil {
		r.SetScore(b.Scores()[i])
	}
	return r.On(b.Doc(i))
}

// AddAllDoubles gives each document of a batch the script's result, if the script can
// be run on all of them at once. It reports whether it could.
func (r *Runner) AddAllDoubles(b *values.Batch) bool {
	return r.runFormula(b, (*painless.Program).Formula)
}

// AddAllStrings is AddAllDoubles for a script that gives a string.
func (r *Runner) AddAllStrings(b *values.Batch) bool {
	return r.runFormula(b, (*painless.Program).Text)
}

// formulaBuilder is a method of painless.Program, such as Formula.
type formulaBuilder func(*painless.Program, *painless.Map, painless.Inputs) *painless.Formula

// runFormula reports false unless the script is a formula that can answer for the batch.
// A Runner must be given the same builder each time.
func (r *Runner) runFormula(b *values.Batch, build formulaBuilder) bool {
	if !r.triedFormula {
		r.triedFormula, r.formula = true, build(r.program, r.Params, formulaInputs{r})
	}
	return r.formula.Fill(b)
}
