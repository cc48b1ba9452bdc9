package mapping

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/document"
)

var (
	analyzer       = &parameter{name: "analyzer", fallback: `"default"`, read: readString, mayChange: bothStandard}
	searchAnalyzer = &parameter{name: "search_analyzer", read: readString, mayChange: freely}
	quoteAnalyzer  = &parameter{name: "search_quote_analyzer", read: readString, mayChange: freely}
	textOptions    = choice("index_options", `"positions"`, "docs", "freqs", "positions", "offsets")
	textNorms      = flag("norms", true).changing(offOnly)
	positionGap    = &parameter{name: "position_increment_gap", fallback: "100", read: readCount}

	textType = &fieldType{name: "text", build: buildText, parameters: []*parameter{
		index, store, textOptions, textNorms, eagerOrdinals, copyTo, meta, analyzer, searchAnalyzer, quoteAnalyzer, positionGap,
		similarity, missing("term_vector", `"no"`), missing("fielddata", "false"), missing("fielddata_frequency_filter", "null"),
		missing("index_phrases", "false"), missing("index_prefixes", "null"),
	}}

	postingsByOption = map[string]document.Postings{
		"docs": document.Docs, "freqs": document.Freqs, "positions": document.Positions, "offsets": document.Positions,
	}

	missingAnalyzers = strings.Fields(`stop pattern fingerprint snowball classic arabic armenian basque bengali brazilian
		bulgarian catalan chinese cjk czech danish dutch english estonian finnish french galician german greek hindi hungarian
		indonesian irish italian latvian lithuanian norwegian persian portuguese romanian russian serbian sorani spanish
		swedish thai turkish`)
)

func bothStandard(from, to string) bool {
	return from == `"default"` && to == `"standard"` || to == `"default"` && from == `"standard"`
}

// Analyzer returns the analyzer with a name.
func Analyzer(name string) (*analysis.Analyzer, error) {
	if a := analysis.Named(name); a != nil {
		return a, nil
	}
	if slices.Contains(missingAnalyzers, name) {
		return nil, compat.Unsupported("The analyzer [%s]", name)
	}
	return nil, compat.IllegalArgument("analyzer [%s] has not been configured in mappings", name)
}

// Text is the Values of a text field.
type Text struct {
	Search, Quote *analysis.Analyzer // for queries, and for phrases in them
	index         *analysis.Analyzer
	gap           uint32 // positions between values, so that phrases do not span them
}

func buildText(d *definition, f *Field, _ Settings) (Values, error) {
	t := &Text{gap: uint32(d.count(positionGap))}
	f.DocValues = false
	f.engine.Postings, f.engine.Norms = postingsByOption[d.text(textOptions)], d.flag(textNorms)
	name := ""
	for _, use := range []struct {
		parameter *parameter
		analyzer  **analysis.Analyzer
	}{{analyzer, &t.index}, {searchAnalyzer, &t.Search}, {quoteAnalyzer, &t.Quote}} {
		name = cmp.Or(d.text(use.parameter), name) // each defaults to the one before
		var err error
		if *use.analyzer, err = Analyzer(name); err != nil {
			return nil, parsingError("Failed to parse mapping: %s", compat.AsError(err).Reason).CausedBy(err)
		}
	}
	return t, nil
}

func (t *Text) add(w *writer, f *Field, value parse.Scalar) error {
	if !f.Indexed {
		return nil
	}
	t.index.Analyze(value.Text, &w.tokens)
	var length uint32
	if n := len(w.tokens.List); n > 0 {
		length = w.tokens.List[n-1].Position + 1
	}
	base := w.positions[f.ordinal]
	if uint64(base)+uint64(length) > math.MaxInt32 {
		return compat.IllegalArgument("position overflowed Integer.MAX_VALUE for field '%s'", f.Name)
	}
	distinct := f.countsDistinctTerms()
	if !distinct {
		w.advance(f, length+t.gap)
	}
	w.doc.Begin(&f.engine)
	for _, token := range w.tokens.List {
		switch term := w.tokens.Term(token); {
		case len(term) > document.MaxTermLength:
			return immenseTerm(f)
		case distinct:
			w.addDistinct(f, term)
		default:
			w.doc.AddTerm(term, base+token.Position)
		}
	}
	return nil
}

func (*Text) appendStored(dst []byte, value parse.Scalar) []byte {
	return compat.AppendString(dst, value.Text)
}

func (*Text) column() Column { return Column{} }

func (*Text) Term(value parse.Scalar) ([]byte, error) { return termOf(value), nil }
