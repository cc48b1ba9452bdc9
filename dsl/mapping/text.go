package mapping

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/document"
)

var (
	indexAnalyzer  = &parameter{name: "analyzer", fallback: `"default"`, read: readString}
	searchAnalyzer = &parameter{name: "search_analyzer", read: readString, mayChange: freely}
	quoteAnalyzer  = &parameter{name: "search_quote_analyzer", read: readString, mayChange: freely}
	textOptions    = choice("index_options", `"positions"`, "docs", "freqs", "positions", "offsets")
	textNorms      = flag("norms", true).changing(offOnly)
	positionGap    = &parameter{name: "position_increment_gap", read: readCount}
	// Fielddata is a column written with the documents. For those from before it was switched on, it is built in memory.
	fielddata = flag("fielddata", false).changing(freely)
	// Term vectors and offsets come from analysing the source again, and prefixes
	// and phrases are matched without a field of their own. So these options are stored and echoed, but change nothing on disk.
	termVector = choice("term_vector", `"no"`, "no", "yes", "with_positions", "with_offsets", "with_positions_offsets",
		"with_positions_payloads", "with_positions_offsets_payloads")
	indexPhrases  = flag("index_phrases", false)
	indexPrefixes = &parameter{name: "index_prefixes", fallback: "null", read: readPrefixSizes}

	textType = &fieldType{name: "text", build: buildText, parameters: []*parameter{
		index, store, textOptions, textNorms, termVector, eagerOrdinals, copyTo, meta, indexAnalyzer, searchAnalyzer, quoteAnalyzer,
		positionGap, similarity, fielddata, missing("fielddata_frequency_filter", "null"), indexPrefixes, indexPhrases,
	}}
	matchOnlyTextType = &fieldType{name: "match_only_text", build: buildMatchOnlyText, parameters: []*parameter{copyTo, meta}}

	postingsByOption = map[string]document.Postings{
		"docs": document.Docs, "freqs": document.Freqs, "positions": document.Positions, "offsets": document.Positions,
	}
)

func readPrefixSizes(r *parse.Reader) (string, error) {
	least, most := 2, 5
	err := r.Options("index_prefixes", parse.Options{parse.Var("min_chars", r.Int, &least), parse.Var("max_chars", r.Int, &most)})
	if err == nil && (least < 1 || least > most || most >= 20) {
		err = compat.IllegalArgument("min_chars [%d] and max_chars [%d] must be in order, from 1 to 19", least, most)
	}
	return fmt.Sprintf(`{"min_chars":%d,"max_chars":%d}`, least, most), err
}

// Text is the Values of a field of analysed text.
type Text struct {
	Search, Quote *analysis.Analyzer // for queries, and for phrases in them
	index         *analysis.Analyzer
	named         *analyzer.Analyzer // what index was made from
	gap           uint32             // positions between values, so that phrases do not span them
}

func buildText(d *definition, f *Field, m *Mapping) (Values, error) {
	f.DocValues = d.flag(fielddata)
	f.engine.Postings, f.engine.Norms, f.engine.Ordinals = postingsByOption[d.text(textOptions)], d.flag(textNorms), f.DocValues
	for _, p := range []*parameter{fielddata, indexPhrases, indexPrefixes} {
		if !f.Indexed && d.value(p) != p.fallback {
			return nil, compat.IllegalArgument("Cannot set %s on unindexed field [%s]", p.name, f.Name)
		}
	}
	if !f.HasPositions() && (d.flag(indexPhrases) || d.value(positionGap) != "") {
		return nil, compat.IllegalArgument("Cannot set index_phrases or position_increment_gap on field [%s] without positions enabled",
			f.Name)
	}
	return m.newText(d, d.text(indexAnalyzer))
}

// buildMatchOnlyText keeps positions, where Elasticsearch would read the source to match a phrase.
func buildMatchOnlyText(d *definition, f *Field, m *Mapping) (Values, error) {
	f.DocValues, f.unscored, f.engine.Postings = false, true, document.Positions
	return m.newText(d, d.text(indexAnalyzer))
}

// newText finds a field's analyzers. Each defaults to the one before it, or if
// that was not named either, to the index's default for its use.
func (m *Mapping) newText(d *definition, indexName string) (*Text, error) {
	searchName, quoteName := d.text(searchAnalyzer), d.text(quoteAnalyzer)
	if searchName == "" && indexName == "default" && m.analyzers.Defines("default_search") {
		searchName = "default_search"
	}
	if quoteName == "" && d.text(searchAnalyzer) == "" && indexName == "default" && m.analyzers.Defines("default_search_quoted") {
		quoteName = "default_search_quoted"
	}
	forIndex, indexErr := m.analyzers.ForIndexing(indexName)
	forSearch, searchErr := m.analyzers.Analyzer(cmp.Or(searchName, indexName))
	forQuote, quoteErr := m.analyzers.Analyzer(cmp.Or(quoteName, searchName, indexName))
	if err := cmp.Or(indexErr, searchErr, quoteErr); err != nil {
		return nil, parsingError("Failed to parse mapping: %s", compat.AsError(err).Reason).CausedBy(err)
	}
	t := &Text{
		Search: forSearch.Analyzer, Quote: forQuote.Analyzer, index: forIndex.Analyzer, named: forIndex, gap: uint32(forIndex.PositionGap),
	}
	if d.value(positionGap) != "" {
		t.gap = uint32(d.count(positionGap))
	}
	return t, nil
}

func (t *Text) add(w *writer, f *Field, value parse.Scalar) error {
	if !f.Indexed {
		return nil
	}
	if err := t.index.Analyze(value.Text, &w.tokens); err != nil {
		return compat.IllegalArgument("%v", err)
	}
	var base uint32
	distinct := f.countsDistinctTerms()
	if !distinct {
		base = w.advance(f, w.tokens.Positions+t.gap)
	}
	if uint64(base)+uint64(w.tokens.Positions) > math.MaxInt32 {
		return compat.IllegalArgument("position overflowed Integer.MAX_VALUE for field '%s'", f.Name)
	}
	w.doc.Begin(&f.engine)
	for i := range w.tokens.List {
		token := &w.tokens.List[i]
		switch term := w.tokens.Term(*token); {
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

func (*Text) column() Column { return Column{Kind: Keyword} }

func (*Text) Term(value parse.Scalar) ([]byte, error) { return termOf(value), nil }

// TermVector returns the field's term_vector, such as "no" or "with_positions".
func (f *Field) TermVector() string {
	if f.definition == nil {
		return unquote(termVector.fallback)
	}
	return f.definition.text(termVector)
}

// HasOffsets reports whether the mapping asks for term vectors with positions and offsets.
func (f *Field) HasOffsets() bool { return strings.Contains(f.TermVector(), "positions_offsets") }

// IndexesOffsets reports whether the mapping asks for offsets, in term vectors or in the postings.
func (f *Field) IndexesOffsets() bool {
	return strings.Contains(f.TermVector(), "offsets") || f.definition != nil && f.definition.text(textOptions) == "offsets"
}

// IndexesPrefixes reports whether the mapping asks for quick prefix queries.
func (f *Field) IndexesPrefixes() bool {
	return f.definition != nil && f.definition.value(indexPrefixes) != indexPrefixes.fallback
}
