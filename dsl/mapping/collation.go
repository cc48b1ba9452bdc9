package mapping

import (
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/engine/analysis"
)

var (
	collationLanguage  = &parameter{name: "language", fallback: "null", read: readString}
	collationCountry   = &parameter{name: "country", fallback: "null", read: readString}
	collationVariant   = &parameter{name: "variant", fallback: "null", read: readString}
	collationStrength  = &parameter{name: "strength", fallback: "null", read: readString}
	collationAlternate = &parameter{name: "alternate", fallback: "null", read: readString}
	collationCaseLevel = flag("case_level", false)
	collationNumeric   = flag("numeric", false)

	// A collation field is a keyword whose terms are keys that sort in the order of a language.
	collationType = &fieldType{name: "icu_collation_keyword", build: buildCollation, parameters: []*parameter{
		index, docValues, store, nullValue, ignoreAbove, keywordOptions, keywordNorms, copyTo, meta,
		collationLanguage, collationCountry, collationVariant, collationStrength, collationAlternate, collationCaseLevel, collationNumeric,
		choice("decomposition", "null", "no", "canonical"), // texts are always compared as if decomposed
		missing("rules", "null"), missing("case_first", "null"), missing("variable_top", "null"),
		missing("hiragana_quaternary_mode", "false"),
	}}
)

func buildCollation(d *definition, f *Field, m *Mapping) (Values, error) {
	keys, err := analyzer.Collation{
		Language: d.text(collationLanguage), Country: d.text(collationCountry), Variant: d.text(collationVariant),
		Strength: d.text(collationStrength), Alternate: d.text(collationAlternate),
		CaseLevel: d.flag(collationCaseLevel), Numeric: d.flag(collationNumeric),
	}.Keys()
	if err != nil {
		return nil, err
	}
	values, err := buildKeyword(d, f, m)
	if err != nil {
		return nil, err
	}
	keywords, collating := values.(Keywords), analysis.Keyword.With(keys)
	collating.Normalizer = collating
	keywords.analyzers = &Text{Search: collating, Quote: collating, index: collating}
	return keywords, nil
}
