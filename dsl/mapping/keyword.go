package mapping

import (
	"strings"
	"unicode/utf16"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	ignoreAbove    = &parameter{name: "ignore_above", fallback: "2147483647", read: readCount, mayChange: freely}
	keywordOptions = choice("index_options", `"docs"`, "docs", "freqs")
	keywordNorms   = flag("norms", false).changing(offOnly)

	keywordType = &fieldType{name: "keyword", build: buildKeyword, parameters: []*parameter{
		index, docValues, store, nullValue, eagerOrdinals, ignoreAbove, keywordOptions, keywordNorms, copyTo, meta,
		similarity, script, dimension, missing("normalizer", "null"), missing("split_queries_on_whitespace", "false"),
	}}
)

// Keywords is the Values of a keyword field.
type Keywords struct {
	ignoreAbove int // UTF-16 code units
}

func buildKeyword(d *definition, f *Field, _ Settings) (Values, error) {
	f.indexTerms(postingsByOption[d.text(keywordOptions)])
	f.engine.Norms = d.flag(keywordNorms)
	return Keywords{d.count(ignoreAbove)}, nil
}

func (k Keywords) add(w *writer, f *Field, value parse.Scalar) error {
	switch {
	case len(value.Text) > k.ignoreAbove && longerThan(value.Text, k.ignoreAbove):
		return errIgnored
	case !f.Indexed && !f.DocValues:
		return nil
	case len(value.Text) > document.MaxTermLength:
		return immenseTerm(f)
	}
	w.doc.Begin(&f.engine)
	switch {
	case f.countsDistinctTerms():
		w.addDistinct(f, value.Bytes())
	case f.engine.Norms:
		w.doc.AddTerm(value.Bytes(), w.advance(f, 1)) // so that each value counts towards the length
	default:
		w.doc.AddTerm(value.Bytes(), 0)
	}
	return nil
}

func longerThan(text string, units int) bool {
	for _, r := range text {
		if units -= utf16.RuneLen(r); units < 0 {
			return true
		}
	}
	return false
}

func immenseTerm(f *Field) error {
	return compat.IllegalArgument(`Document contains at least one immense term in field="%s" `+
		"(whose UTF8 encoding is longer than the max length %d)", f.Name, document.MaxTermLength)
}

func (Keywords) appendStored(dst []byte, value parse.Scalar) []byte {
	return compat.AppendString(dst, value.Text)
}

func (Keywords) column() Column { return Column{Kind: Keyword} }

func (Keywords) Term(value parse.Scalar) ([]byte, error) { return termOf(value), nil }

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
