package mapping

import (
	"fmt"

	"github.com/taut-search/taut/engine/analysis"
)

// maxIndexedPrefix is the most characters of a prefix that is indexed.
const maxIndexedPrefix = 20

var (
	maxShingleSize = (&parameter{name: "max_shingle_size", fallback: "3", read: readCount}).alwaysShown()

	searchAsYouTypeType = &fieldType{name: "search_as_you_type", build: buildSearchAsYouType, parameters: []*parameter{
		index, store, missing("doc_values", "false").alwaysShown(), maxShingleSize, indexAnalyzer, searchAnalyzer, quoteAnalyzer,
		similarity, textOptions, textNorms, termVector, copyTo, meta,
	}}
)

// buildSearchAsYouType gives a text field multi-fields of its shingles of each
// size, and one of the prefixes of the longest.
func buildSearchAsYouType(d *definition, f *Field, m *Mapping) (Values, error) {
	longest := d.count(maxShingleSize)
	if longest < 2 || longest > 4 {
		return nil, parsingError("[max_shingle_size] must be at least [2] and at most [4], got [%d]", longest)
	}
	values, err := buildText(d, f, m)
	if err != nil {
		return nil, err
	}
	t, model := values.(*Text), *f
	model.parent, model.stored, model.copyTo = f, false, nil
	derive := func(suffix string, text *Text) *Field {
		derived := model
		derived.Name, derived.engine.Name, derived.Values = f.Name+suffix, f.Name+suffix, text
		f.multiFields = append(f.multiFields, &derived)
		return &derived
	}
	var shingles analysis.Filter
	for size := 2; size <= longest; size++ {
		shingles = analysis.FixedShingles(size, false)
		derive(fmt.Sprintf("._%dgram", size), &Text{
			Search: t.Search.With(shingles), Quote: t.Quote.With(shingles), index: t.index.With(shingles), named: nil, gap: t.gap,
		})
	}
	grams := analysis.NGrams{Min: 1, Max: maxIndexedPrefix, Edge: true, KeepOriginal: true}
	prefixes := t.index.With(analysis.FixedShingles(longest, true), grams.Filter)
	derive("._index_prefix", &Text{
		Search: t.Search.With(shingles), Quote: t.Quote.With(shingles), index: prefixes, named: nil, gap: t.gap,
	}).engine.Norms = false
	return t, nil
}
