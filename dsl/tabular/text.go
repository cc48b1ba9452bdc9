package tabular

import (
	"bytes"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
)

// bindText binds a text field, which has no column. Each use decompresses sources, so the index narrows them down first.
func (s *Shard) bindText(f *mapping.Field, c *table.Column) table.Binding {
	binding := s.BindSource(f, c, func() func(*parse.Reader, *table.Builder) error { return addTexts })
	if f.Indexed && s.Mapping.InSource(f) {
		binding.Exists = search.Exists{Field: f.Name}
	}
	binding.Candidates = func(test *table.Test) search.Query {
		if q := s.keywordCandidates(f, test); q != nil {
			return q
		}
		return wordCandidates(f, test)
	}
	return binding
}

func addTexts(r *parse.Reader, out *table.Builder) error {
	switch r.Kind() {
	case parse.Array:
		return r.Array(func() error { return addTexts(r, out) })
	case parse.Object, parse.Null:
		return r.Skip()
	}
	var value parse.Scalar
	err := r.Borrow(&value)
	out.AddBytes(value.Bytes())
	return err
}

// keywordCandidates finds listed texts through the usual multi-field, if that has them unchanged.
func (s *Shard) keywordCandidates(text *mapping.Field, test *table.Test) search.Query {
	f := s.Mapping.Field(text.Name + ".keyword")
	if test.OneOf == nil || !text.Indexed || f == nil || f.Type != "keyword" || f.Runtime != nil || !f.Indexed || f.HasNormalizer() {
		return nil
	}
	for _, value := range test.OneOf {
		if f.Ignores(value) {
			return nil
		}
	}
	// The multi-field may have been added after some documents, or have had a lower ignore_above.
	lacking := search.Bool{
		Filter: []search.Query{search.Exists{Field: text.Name}}, MustNot: []search.Query{search.TermRange{Field: f.Name}},
	}
	return search.Bool{Should: []search.Query{test.Terms(f.Name), lacking}}
}

// wordCandidates finds texts by the parts that they must contain. The standard analyzer never divides
// a run of ASCII letters and digits, except in a word that is too long. So the run is within a term.
func wordCandidates(f *mapping.Field, test *table.Test) search.Query {
	const shortestRun, mostRuns = 2, 4 // shorter runs are everywhere, and more add little
	if !f.Indexed || !f.IndexAnalyzer().PlainWords {
		return nil
	}
	var all search.Bool
	for _, part := range test.Parts {
		for run := range strings.FieldsFuncSeq(part, func(r rune) bool { return !isLetterOrDigit(r) }) {
			if len(run) >= shortestRun && len(all.Filter) < mostRuns {
				all.Filter = append(all.Filter, termsAround(f.Name, strings.ToLower(run)))
			}
		}
	}
	if all.Filter == nil {
		return nil
	}
	return all
}

func isLetterOrDigit(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }

// termsAround matches the terms that contain a run, and those that are pieces of a longer word.
func termsAround(field, run string) search.Query {
	wanted := []byte(run)
	return search.TermFilter{Field: field, Accept: func(term []byte) bool {
		return len(term) >= analysis.MaxTokenLength-1 || bytes.Contains(term, wanted)
	}}
}

// idCandidates finds listed ids.
func (s *Shard) idCandidates(test *table.Test) search.Query {
	if test.OneOf == nil {
		return nil
	}
	compiled, err := s.Compile(query.IDs(test.OneOf), nil)
	if err != nil {
		return nil
	}
	return compiled.Query
}
