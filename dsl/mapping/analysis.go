package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/engine/analysis"
)

// Analyzers returns the index's analyzers and their parts.
func (m *Mapping) Analyzers() *analyzer.Registry { return m.analyzers }

// Analyzer returns the built-in or custom analyzer with a name.
func (m *Mapping) Analyzer(name string) (*analysis.Analyzer, error) {
	a, err := m.analyzers.Analyzer(name)
	if err != nil {
		return nil, err
	}
	return a.Analyzer, nil
}

var notAnalysed = new(Text)

func (f *Field) text() *Text {
	switch v := f.Values.(type) {
	case *Text:
		return v
	case Keywords:
		return v.analyzers
	case *Completions:
		return v.analyzers
	}
	return notAnalysed
}

// IndexAnalyzer returns what makes terms of the field's values, or nil if they are not text.
func (f *Field) IndexAnalyzer() *analysis.Analyzer { return f.text().index }

// AnalyzerOf is a field's IndexAnalyzer, with the names of its parts if it has any.
func (m *Mapping) AnalyzerOf(f *Field) (*analyzer.Analyzer, error) {
	index := f.IndexAnalyzer()
	if index == nil {
		return nil, compat.IllegalArgument("Can't process field [%s], Analysis requests are only supported on tokenized fields", f.Name)
	}
	var a analyzer.Analyzer
	if named := f.text().named; named != nil && named.Analyzer == index {
		a = *named
	}
	a.Analyzer, a.PositionGap = index, int(f.PositionGap())
	return &a, nil
}

// SearchAnalyzer is IndexAnalyzer for the text of a query.
func (f *Field) SearchAnalyzer() *analysis.Analyzer { return f.text().Search }

// Shingles returns the options of the shingle filter in the field's index analyzer, or nil.
func (f *Field) Shingles() *analysis.Shingles {
	if named := f.text().named; named != nil {
		return named.Shingles()
	}
	return nil
}

// QuoteAnalyzer is SearchAnalyzer for a phrase.
func (f *Field) QuoteAnalyzer() *analysis.Analyzer { return f.text().Quote }

// PositionGap returns how many positions lie between the field's values.
func (f *Field) PositionGap() uint32 { return f.text().gap }

// Normalize returns a piece of a term, such as a prefix, as the field would hold it.
func (f *Field) Normalize(text string) string {
	if a := f.SearchAnalyzer(); a != nil {
		return a.Normalize(text)
	}
	return text
}

// HasNormalizer reports whether a keyword field changes its values when it indexes them.
func (f *Field) HasNormalizer() bool {
	a := f.IndexAnalyzer()
	return a != nil && len(a.CharFilters)+len(a.Filters) > 0
}

// Verbatim returns the field as a term-level query sees it: a keyword keeps its
// normalizer, but nothing of a text's analyzer applies.
func (f *Field) Verbatim() *Field {
	if _, isText := f.Values.(*Text); !isText {
		return f
	}
	verbatim := *f
	verbatim.Values = plainKeywords.analyzers
	return &verbatim
}
