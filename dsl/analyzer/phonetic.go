package analyzer

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/phonetic"
)

// The names of encoders are compared in lower case, and without underscores.
var (
	phoneticEncoders = map[string]func(term string) string{
		"metaphone": phonetic.Metaphone, "soundex": phonetic.Soundex, "refinedsoundex": phonetic.RefinedSoundex,
		"cologne": phonetic.Cologne, "nysiis": phonetic.NYSIIS,
	}
	missingEncoders = strings.Fields("beidermorse bm caverphone caverphone1 caverphone2 daitchmokotoff haasephonetik koelnerphonetik")
)

// phoneticFilter puts the codes for a term's sound in its place, or beside it. A term without a code stays.
func phoneticFilter(o *options) filter {
	given, replace := o.text("encoder", "metaphone"), o.flag("replace", true)
	name := strings.ReplaceAll(strings.ToLower(given), "_", "")
	encode := phoneticEncoders[name]
	switch {
	case name == "doublemetaphone":
		return doubleMetaphone(o.number("max_code_len", 4, 1), replace)
	case slices.Contains(missingEncoders, name):
		o.refuse(compat.Unsupported("The phonetic encoder [%s]", given))
	case encode == nil:
		o.fail("unknown encoder [%s] for phonetic token filter", given)
	}
	return stacking(analysis.Stack(func(term string) []string {
		switch code := encode(term); {
		case code == "" || code == term:
			return nil
		case replace:
			return []string{code}
		default:
			return []string{code, term}
		}
	}))
}

func doubleMetaphone(length int, replace bool) filter {
	return stacking(analysis.Stack(func(term string) (terms []string) {
		primary, alternate := phonetic.DoubleMetaphone(term, length)
		if primary == term {
			return nil
		}
		if !replace {
			terms = append(terms, term)
		}
		return slices.DeleteFunc(slices.Compact(append(terms, primary, alternate)), func(code string) bool { return code == "" })
	}))
}
