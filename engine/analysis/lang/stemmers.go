package lang

import (
	"bytes"
	"strings"
	"unicode/utf8"

	bleve "github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/ckb"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	porterstemmer "github.com/blevesearch/go-porterstemmer"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/porter"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"github.com/taut-search/taut/engine/analysis"
)

// Snowball holds Snowball's stemmers, by their names in lower case.
var Snowball = map[string]analysis.Mapper{
	"arabic": snowball(arabic.Stem), "danish": snowball(danish.Stem), "dutch": snowball(dutch.Stem),
	"english": snowball(english.Stem), "finnish": snowball(finnish.Stem), "french": snowball(french.Stem),
	"german": snowball(german.Stem), "hungarian": snowball(hungarian.Stem), "irish": snowball(irish.Stem),
	"italian": snowball(italian.Stem), "norwegian": snowball(norwegian.Stem), "porter": snowball(porter.Stem),
	"portuguese": snowball(portuguese.Stem), "romanian": snowball(romanian.Stem),
	"russian": chain(analysis.EachCharacter(replacing("ё", "е")), snowball(russian.Stem)),
	"spanish": snowball(spanish.Stem), "swedish": snowball(swedish.Stem), "tamil": snowball(tamil.Stem),
	"turkish": snowball(turkish.Stem), "german2": chain(ofText(umlautSpellings.Replace), snowball(german.Stem)),
	"armenian": ofText(armenian), "basque": ofText(basque), "catalan": ofText(catalan), "estonian": ofText(estonian),
	"lithuanian": ofText(lithuanian), "serbian": ofText(serbian), "kp": ofText(dutchKP), "lovins": ofText(lovins),
	"greek": ofText(snowballGreek), "hindi": ofText(snowballHindi), "indonesian": ofText(snowballIndonesian),
	"nepali": ofText(nepali), "yiddish": ofText(yiddish),
}

// Stemmers holds the stemmers under the names that Elasticsearch's stemmer filter gives them.
var Stemmers = map[string]analysis.Mapper{
	"english": Porter, "porter": Porter, "porter2": Snowball["english"],
	"minimal_english": ofText(minimalEnglish), "possessive_english": Possessive,

	"danish": Snowball["danish"], "dutch": Snowball["dutch"], "finnish": Snowball["finnish"],
	"french": Snowball["french"], "german": Snowball["german"], "german2": Snowball["german2"],
	"hungarian": Snowball["hungarian"], "irish": Snowball["irish"], "italian": Snowball["italian"],
	"norwegian": Snowball["norwegian"], "portuguese": Snowball["portuguese"], "romanian": Snowball["romanian"],
	"russian": Snowball["russian"], "spanish": Snowball["spanish"], "swedish": Snowball["swedish"],
	"turkish": Snowball["turkish"], "armenian": Snowball["armenian"], "basque": Snowball["basque"],
	"catalan": Snowball["catalan"], "estonian": Snowball["estonian"], "lithuanian": Snowball["lithuanian"],
	"serbian": Snowball["serbian"], "dutch_kp": Snowball["kp"], "dutchkp": Snowball["kp"], "kp": Snowball["kp"],
	"lovins": Snowball["lovins"],

	"kstem": ofText(kstem), "light_english": ofText(kstem), "greek": ofText(greek), "telugu": ofText(telugu),
	"light_finnish": ofText(lightFinnish), "light_finish": ofText(lightFinnish), "light_hungarian": ofText(lightHungarian),
	"spanish_plural": ofText(spanishPlural),

	"arabic":           ofBleve(ar.NewArabicStemmerFilter()),
	"hindi":            ofBleve(hi.NewHindiStemmerFilter()),
	"sorani":           ofBleve(ckb.NewSoraniStemmerFilter()),
	"light_french":     ofBleve(fr.NewFrenchLightStemmerFilter()),
	"minimal_french":   ofBleve(fr.NewFrenchMinimalStemmerFilter()),
	"light_german":     ofBleve(de.NewGermanLightStemmerFilter()),
	"light_italian":    ofBleve(it.NewItalianLightStemmerFilterFilter()),
	"light_portuguese": ofBleve(pt.NewPortugueseLightStemmerFilter()),
	"light_spanish":    ofText(lightSpanish),

	"galician": rslp("galician", false), "minimal_galician": rslp("galician", true),
	"portuguese_rslp": rslp("portuguese", false), "minimal_portuguese": rslp("portuguese", true),

	"bengali": ofText(bengali), "brazilian": ofText(brazilian), "bulgarian": ofText(bulgarian), "czech": ofText(czech),
	"indonesian": ofText(indonesian), "latvian": ofText(latvian), "persian": ofText(persian),
	"light_norwegian": ofText(lightBokmal), "minimal_norwegian": ofText(minimalBokmal),
	"light_nynorsk": ofText(lightNynorsk), "minimal_nynorsk": ofText(minimalNynorsk),
	"minimal_german": ofText(minimalGerman), "light_russian": ofText(lightRussian), "light_swedish": ofText(lightSwedish),
}

var umlautSpellings = strings.NewReplacer("que", "que", "aue", "aue", "eue", "eue", "ae", "ä", "oe", "ö", "ue", "ü")

// Porter is Martin Porter's first stemmer for English.
func Porter(dst, term []byte) []byte {
	// The library goes wrong on a word that is all ending, and takes a final Y for y.
	switch word := string(term); {
	case word == "ies" || word == "sses":
		return append(dst, term[:len(term)-2]...)
	case word == "eed" || strings.HasSuffix(word, "Y"):
		return append(dst, term...)
	}
	for _, r := range porterstemmer.StemWithoutLowerCasing(bytes.Runes(term)) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// Possessive drops a final 's.
func Possessive(dst, term []byte) []byte {
	if n := len(term); n >= 2 && term[n-1]|0x20 == 's' {
		if r, size := utf8.DecodeLastRune(term[:n-1]); r == '\'' || r == '’' || r == '＇' {
			term = term[:n-1-size]
		}
	}
	return append(dst, term...)
}

func snowball(stem func(*snowballstem.Env) bool) analysis.Mapper {
	return ofText(func(word string) string {
		env := snowballstem.NewEnv(word)
		stem(env)
		return env.Current()
	})
}

func ofText(change func(string) string) analysis.Mapper {
	return func(dst, term []byte) []byte { return append(dst, change(string(term))...) }
}

// ofBleve gives the filter a copy of the term, since some change it in place.
func ofBleve(filter bleve.TokenFilter) analysis.Mapper {
	return func(dst, term []byte) []byte {
		if len(term) == 0 {
			return dst
		}
		return append(dst, filter.Filter(bleve.TokenStream{{Term: bytes.Clone(term)}})[0].Term...)
	}
}

func chain(first, second analysis.Mapper) analysis.Mapper {
	return func(dst, term []byte) []byte { return second(dst, first(nil, term)) }
}
