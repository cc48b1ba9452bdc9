// Package lang holds what is particular to each language: stop words, stemmers
// and normalisers. Most come from Snowball and bleve. Nothing is loaded until it is used.
package lang

import (
	"embed"
	"strings"

	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/bg"
	"github.com/blevesearch/bleve/v2/analysis/lang/ca"
	"github.com/blevesearch/bleve/v2/analysis/lang/ckb"
	"github.com/blevesearch/bleve/v2/analysis/lang/cs"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/el"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/eu"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/ga"
	"github.com/blevesearch/bleve/v2/analysis/lang/gl"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/hy"
	"github.com/blevesearch/bleve/v2/analysis/lang/id"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
)

//go:embed data/*.txt data/*.rslp data/*.rules data/*.dict
var data embed.FS

const englishStopWords = "a an and are as at be but by for if in into is it no not of on or such that the their then there these they " +
	"this to was will with"

var stopLists = map[string][]byte{
	"arabic": ar.ArabicStopWords, "armenian": hy.ArmenianStopWords, "basque": eu.BasqueStopWords, "bulgarian": bg.BulgarianStopWords,
	"catalan": ca.CatalanStopWords, "czech": cs.CzechStopWords, "danish": da.DanishStopWords, "dutch": nl.DutchStopWords,
	"galician": gl.GalicianStopWords, "german": de.GermanStopWords,
	"greek": el.GreekStopWords, "hindi": hi.HindiStopWords, "hungarian": hu.HungarianStopWords, "indonesian": id.IndonesianStopWords,
	"irish": ga.IrishStopWords, "italian": it.ItalianStopWords, "norwegian": no.NorwegianStopWords, "persian": fa.PersianStopWords,
	"portuguese": pt.PortugueseStopWords, "romanian": ro.RomanianStopWords, "russian": ru.RussianStopWords, "sorani": ckb.SoraniStopWords,
	"spanish": es.SpanishStopWords, "turkish": tr.TurkishStopWords,
	"english": []byte(englishStopWords), "cjk": []byte(strings.Replace(englishStopWords, " an ", " ", 1) + " s t www"), "none": {},
}

// StopWords returns the list of a language, such as "french".
func StopWords(language string) (words []string, found bool) {
	list, found := stopLists[language]
	if !found {
		var err error
		if list, err = data.ReadFile("data/" + language + ".txt"); err != nil {
			return nil, false
		}
	}
	for line := range strings.Lines(string(list)) {
		if comment := strings.IndexAny(line, "#|"); comment >= 0 {
			line = line[:comment]
		}
		words = append(words, strings.Fields(line)...)
	}
	return words, true
}
