package mapping

import (
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

// Analyzer returns the built-in or custom analyzer with a name.
func (m *Mapping) Analyzer(name string) (*analysis.Analyzer, error) { return Analyzer(name) }

// Similarity returns how a field's matches are scored.
func (m *Mapping) Similarity(string) search.Similarity { return search.Similarity{K1: 1.2, B: 0.75} }

func (f *Field) text() *Text {
	switch v := f.Values.(type) {
	case *Text:
		return v
	case Keywords:
		return &Text{Search: analysis.Keyword, Quote: analysis.Keyword, index: analysis.Keyword}
	}
	return &Text{}
}

// IndexAnalyzer returns what makes terms of the field's values, or nil if they are not text.
func (f *Field) IndexAnalyzer() *analysis.Analyzer { return f.text().index }

// SearchAnalyzer is IndexAnalyzer for the text of a query.
func (f *Field) SearchAnalyzer() *analysis.Analyzer { return f.text().Search }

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

// Scored reports whether a match on a term of the field is scored, rather than counting 1.
func (f *Field) Scored() bool { return f.Indexed }
