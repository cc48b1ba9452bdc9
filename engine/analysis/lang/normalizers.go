package lang

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis/char/asciifolding"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/cjk"
	"github.com/blevesearch/bleve/v2/analysis/lang/ckb"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/in"

	"github.com/taut-search/taut/engine/analysis"
)

// Normalizers even out spellings. Each has the name of its filter in Elasticsearch.
var Normalizers = map[string]analysis.Mapper{
	"arabic_normalization":       ofBleve(ar.NewArabicNormalizeFilter()),
	"bengali_normalization":      normalizeBengali,
	"cjk_width":                  beyondASCII(ofBleve(cjk.NewCJKWidthFilter())),
	"german_normalization":       ofBleve(de.NewGermanNormalizeFilter()),
	"hindi_normalization":        ofBleve(hi.NewHindiNormalizeFilter()),
	"indic_normalization":        ofBleve(in.NewIndicNormalizeFilter()),
	"persian_normalization":      ofBleve(fa.NewPersianNormalizeFilter()),
	"sorani_normalization":       ofBleve(ckb.NewSoraniNormalizeFilter()),
	"serbian_normalization":      ofText(serbianSpellings.Replace),
	"scandinavian_folding":       ofText(scandinavianFolding.Replace),
	"scandinavian_normalization": ofText(scandinavianSpellings.Replace),
}

// Lowercasers are for the languages that have rules of their own.
var Lowercasers = map[string]analysis.Mapper{
	"greek": analysis.EachCharacter(func(r rune) rune { return withoutGreekMarks(unicode.ToLower(r)) }),
	"irish": ofText(lowerIrish),
	"turkish": ofText(func(word string) string {
		return strings.ToLowerSpecial(unicode.TurkishCase, strings.ReplaceAll(word, "I\u0307", "i"))
	}),
}

// FoldToASCII replaces letters, digits and signs by their nearest in ASCII.
var FoldToASCII = beyondASCII(func(dst, term []byte) []byte { return append(dst, asciifolding.New().Filter(term)...) })

func beyondASCII(m analysis.Mapper) analysis.Mapper {
	return func(dst, term []byte) []byte {
		if slices.ContainsFunc(term, func(c byte) bool { return c >= utf8.RuneSelf }) {
			return m(dst, term)
		}
		return append(dst, term...)
	}
}

func pairs(list string) *strings.Replacer { return strings.NewReplacer(strings.Fields(list)...) }

var (
	withoutGreekMarks = replacing("ςάέήίϊΐύϋΰόώ", "σαεηιιιυυυοω")
	serbianSpellings  = pairs(`а a б b в v г g д d ђ dj đ dj е e ж z з z ž z и i ј j к k л l љ lj м m н n њ nj о o п p р r с s т t
		ћ c ц c ч c č c ć c у u ф f х h џ dz ш s š s`)
	scandinavianFolding = pairs(`å a ä a æ a Å A Ä A Æ A ø o ö o Ø O Ö O aa a aA a ae a aE a ao a aO a Aa A AA A Ae A AE A Ao A AO A
		oe o oE o oo o oO o Oe O OE O Oo O OO O`)
	scandinavianSpellings = pairs(`ä æ Ä Æ ö ø Ö Ø aa å aA å ao å aO å Aa Å AA Å Ao Å AO Å ae æ aE æ Ae Æ AE Æ
		oe ø oE ø oo ø oO ø Oe Ø OE Ø Oo Ø OO Ø`)
)

// lowerIrish keeps the n or t before a capital vowel apart: nAthair is n-athair.
func lowerIrish(word string) string {
	if len(word) > 1 && (word[0] == 'n' || word[0] == 't') && strings.IndexAny(word[1:], "AEIOUÁÉÍÓÚ") == 0 {
		word = word[:1] + "-" + word[1:]
	}
	return strings.ToLower(word)
}

var bengaliSpellings = replacing("ীূঙশষণ\u09DC\u09DDৎঁ", "িুংসসনররত")

// normalizeBengali spells alike what sounds alike.
func normalizeBengali(dst, term []byte) []byte {
	const hasanta = '\u09CD'
	in := bytes.Runes(term)
	out := make([]rune, 0, len(in))
	for i := 0; i < len(in); i++ {
		n, rest := len(out), in[i+1:]
		joined := n > 0 && out[n-1] == hasanta
		switch r := in[i]; {
		case r == 'ক' && len(rest) >= 2 && rest[0] == hasanta && rest[1] == 'ি':
			i += 2
			if n > 0 {
				out = append(out, 'ক')
			}
			out = append(out, 'খ')
		case r == 'য' && joined && n == 2:
			out[1] = 'ে'
			if len(rest) > 0 && rest[0] == 'া' {
				i++
			}
		case r == 'য' && joined, r == 'ব' && joined && (n <= 2 || n >= 5 && out[n-3] == hasanta):
			out = out[:n-1]
		case r == 'ব' && joined:
			out[n-1] = out[n-2]
		case r == 'ঃ':
			if len(rest) > 0 {
				out = append(out, rest[0])
			} else if n < 3 {
				out = append(out, 'হ')
			}
		case bengaliSpellings(r) >= 0:
			out = append(out, bengaliSpellings(r))
		}
	}
	return append(dst, string(out)...)
}
