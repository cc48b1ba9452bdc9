// Package analysis turns text into terms, as Lucene's analyzers do.
//
// Character filters rewrite the text, a tokenizer marks spans of it, and token
// filters then rewrite the whole batch of tokens, so that no interface is
// called per token and a reused Tokens does not allocate.
package analysis

import "slices"

// MaxTokenLength is where tokenizers cut a long token, in UTF-16 code units.
const MaxTokenLength = 255

// Tokenizer adds the tokens of a text.
type Tokenizer func(text string, out *Tokens)

// Filter changes, adds or removes tokens. It leaves them in order of position.
type Filter func(*Tokens)

// Analyzer is a tokenizer and its filters. It is safe for concurrent use.
type Analyzer struct {
	CharFilters []CharFilter
	Tokenizer   Tokenizer
	Filters     []Filter
	// Normalizer, if not nil, is the part of the analyzer that also applies to
	// a piece of a term, such as a prefix or the bound of a range.
	Normalizer *Analyzer
	// NoGraph tells match queries to ignore how many positions a token spans. It is set for shingles
	// of several sizes, which overlap and so would make a path of every way to split a text.
	NoGraph bool
	// PlainWords says that it is the StandardTokenizer and lowercasing, and nothing else.
	PlainWords bool
}

// Analyzers that need no configuration.
var (
	Keyword  = &Analyzer{Tokenizer: KeywordTokenizer}
	Standard = &Analyzer{
		Tokenizer: StandardTokenizer, Filters: []Filter{Lowercase},
		Normalizer: &Analyzer{Tokenizer: KeywordTokenizer, Filters: []Filter{Lowercase}},
	}
)

// Analyze replaces out with the tokens of text. It fails only for a text that is at fault.
func (a *Analyzer) Analyze(text string, out *Tokens) error {
	out.limit, out.source, out.err = tokenLimit(len(text)), text, nil
	out.granted = fewTokens
	if len(text) > fewTokens && (out.Reserve != nil || len(text) > 4*cap(out.List)) {
		words := countWords(text)
		if out.Reserve != nil {
			out.reserve(words)
		}
		if out.err != nil {
			return out.err
		}
		// Growing by steps would allocate five times as much. The bound is for tokenizers that do not cut at words.
		out.List = slices.Grow(out.List[:0], min(words, 1<<18))
	}
	var rewrites []*Rewrite
	for _, filter := range a.CharFilters {
		rewrite := filter.Apply(text)
		if rewrite.err != nil {
			return rewrite.err
		}
		text, rewrites = rewrite.Text(), append(rewrites, rewrite)
	}
	out.reset(text)
	a.Tokenizer(text, out)
	if n := len(out.List); n > 0 {
		out.Positions = out.List[n-1].Position + 1
	}
	for _, rewrite := range slices.Backward(rewrites) {
		rewrite.correct(out)
	}
	for _, filter := range a.Filters {
		if out.full() {
			break
		}
		filter(out)
	}
	out.full()
	return out.err
}

// Normalize returns text as one term, with the Normalizer applied.
func (a *Analyzer) Normalize(text string) string {
	var out Tokens
	if a.Normalizer == nil || a.Normalizer.Analyze(text, &out) != nil || len(out.List) == 0 {
		return text
	}
	return string(out.Term(out.List[0]))
}

// With returns the analyzer with more filters at its end.
func (a *Analyzer) With(filters ...Filter) *Analyzer {
	longer := *a
	longer.Filters = slices.Concat(a.Filters, filters)
	return &longer
}
