package mapping

import (
	"math"
	"strings"
	"unicode/utf16"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/document"
)

var (
	ignoreAbove    = &parameter{name: "ignore_above", read: readCount, mayChange: freely}
	keywordOptions = choice("index_options", `"docs"`, "docs", "freqs")
	keywordNorms   = flag("norms", false).changing(offOnly)
	normalizer     = &parameter{name: "normalizer", fallback: "null", read: readString}
	splitQueries   = flag("split_queries_on_whitespace", false).changing(freely)

	keywordType = &fieldType{name: "keyword", build: buildKeyword, parameters: []*parameter{
		index, docValues, store, nullValue, eagerOrdinals, ignoreAbove, keywordOptions, keywordNorms, copyTo, meta,
		similarity, normalizer, splitQueries, indexScript, onScriptError, dimension,
	}}
	// A wildcard field is a keyword that does not score: patterns run on the term dictionary, and skip by its trigrams.
	wildcardType = &fieldType{name: "wildcard", parameters: []*parameter{ignoreAbove, nullValue, docValues, copyTo, meta},
		build: func(d *definition, f *Field, m *Mapping) (Values, error) {
			f.unscored = true
			return buildKeyword(d, f, m)
		},
	}

	plainKeywords = Keywords{math.MaxInt32, &Text{Search: analysis.Keyword, Quote: analysis.Keyword, index: analysis.Keyword}}
)

// Keywords is the Values of a field whose values are each one term.
type Keywords struct {
	ignoreAbove int // UTF-16 code units
	analyzers   *Text
}

func buildKeyword(d *definition, f *Field, m *Mapping) (Values, error) {
	f.indexTerms(postingsByOption[d.text(keywordOptions)])
	f.engine.Norms = d.flag(keywordNorms)
	return m.newKeywords(d)
}

func (m *Mapping) newKeywords(d *definition) (Keywords, error) {
	k := Keywords{m.settings.IgnoreAbove, new(*plainKeywords.analyzers)}
	if d.value(ignoreAbove) != "" {
		k.ignoreAbove = d.count(ignoreAbove)
	}
	if name := d.text(normalizer); name != "" {
		found, err := m.analyzers.Normalizer(name)
		if err != nil {
			return k, parsingError("normalizer [%s] not found for field [%s]", name, d.path).CausedBy(err)
		}
		k.analyzers = &Text{Search: found.Analyzer, Quote: found.Analyzer, index: found.Analyzer}
	}
	if d.flag(splitQueries) {
		splitting := *k.analyzers.index
		splitting.Tokenizer = analysis.WhitespaceTokenizer
		k.analyzers.Search = &splitting
	}
	return k, nil
}

func (k Keywords) ignores(text string) bool {
	return len(text) > k.ignoreAbove && longerThan(text, k.ignoreAbove)
}

func (k Keywords) add(w *writer, f *Field, value parse.Scalar) error {
	switch {
	case k.ignores(value.Text):
		return errIgnored
	case !f.Indexed && !f.DocValues:
		return nil
	}
	term := value.Bytes()
	if k.analyzers.index != analysis.Keyword {
		if err := k.analyzers.index.Analyze(value.Text, &w.tokens); err != nil || len(w.tokens.List) != 1 {
			return compat.IllegalArgument("The normalizer of field [%s] must produce exactly one token", f.Name)
		}
		term = w.tokens.Term(w.tokens.List[0])
	}
	if len(term) > document.MaxTermLength {
		return immenseTerm(f)
	}
	w.doc.Begin(&f.engine)
	switch {
	case f.countsDistinctTerms():
		w.addDistinct(f, term)
	case f.engine.Norms:
		w.doc.AddTerm(term, w.advance(f, 1)) // so that each value counts towards the length
	default:
		w.doc.AddTerm(term, 0)
	}
	return nil
}

func longerThan(text string, units int) bool {
	for _, r := range text {
		units -= utf16.RuneLen(r)
		if units < 0 {
			return true
		}
	}
	return false
}

func immenseTerm(f *Field) error {
	return compat.IllegalArgument(`Document contains at least one immense term in field="%s" `+
		"(whose UTF8 encoding is longer than the max length %d)", f.Name, document.MaxTermLength)
}

func (k Keywords) appendStored(dst []byte, value parse.Scalar) []byte {
	return compat.AppendString(dst, k.analyzers.index.Normalize(value.Text))
}

func (Keywords) column() Column { return Column{Kind: Keyword} }

func (k Keywords) Term(value parse.Scalar) ([]byte, error) {
	if k.analyzers.index == analysis.Keyword {
		return termOf(value), nil
	}
	return []byte(k.analyzers.index.Normalize(string(termOf(value)))), nil
}

// termOf returns a request's value as text. Elasticsearch reads a number with
// a fraction as a double first, so 1.50 finds "1.5".
func termOf(value parse.Scalar) []byte {
	if value.Kind == parse.Number && strings.ContainsAny(value.Text, ".eE") {
		if f, err := parse.ToFloat64(value.Text); err == nil {
			return []byte(compat.FormatDouble(f))
		}
	}
	return append([]byte{}, value.Text...)
}

// SplitsQueries reports whether a keyword field takes a query's words one by one.
func (f *Field) SplitsQueries() bool { return f.definition != nil && f.definition.flag(splitQueries) }

// Ignores reports whether a text is too long for a keyword field.
func (f *Field) Ignores(text string) bool {
	k, isKeyword := f.Values.(Keywords)
	return isKeyword && k.ignores(text)
}
