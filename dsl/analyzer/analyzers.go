package analyzer

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/chinese"
	"github.com/taut-search/taut/engine/analysis/icu"
	"github.com/taut-search/taut/engine/analysis/lang"
)

var (
	lowercase    = normalizing(analysis.Lowercase)
	decimalDigit = evening(analysis.EachCharacter(analysis.DecimalDigit))
	possessive   = plain(analysis.Map(lang.Possessive))
	apostrophe   = plain(analysis.Map(analysis.BeforeApostrophe))
	cjkTypes     = []analysis.Type{analysis.Ideographic, analysis.Hiragana, analysis.Katakana, analysis.Hangul}
)

const frenchArticles = "l m t qu n s j d c jusqu quoiqu lorsqu puisqu"

var analyzers = map[string]func(*options) *chain{
	"default":    standardAnalyzer,
	"standard":   standardAnalyzer,
	"keyword":    func(*options) *chain { return of(analysis.KeywordTokenizer) },
	"simple":     func(*options) *chain { return of(analysis.LetterTokenizer, lowercase) },
	"whitespace": func(o *options) *chain { return of(analysis.RunsOf(analysis.IsNotSpace, o.tokenLength())) },
	"stop":       func(o *options) *chain { return of(analysis.LetterTokenizer, lowercase, o.stop("english")) },
	"chinese":    func(o *options) *chain { return of(analysis.StandardTokenizer, lowercase, o.stop("english")) },
	"classic": func(o *options) *chain {
		return of(analysis.Classic(o.tokenLength()), plain(analysis.TidyClassic), lowercase, o.stop("english"))
	},
	"fingerprint": func(o *options) *chain {
		return of(analysis.StandardTokenizer, lowercase, evening(lang.FoldToASCII), o.stop("none"), fingerprint(o))
	},
	"cjk": func(o *options) *chain {
		return of(analysis.StandardTokenizer, normalizer("cjk_width"), lowercase, plain(analysis.CJKBigrams(cjkTypes, false)),
			o.stop("cjk"))
	},
	"thai":         func(o *options) *chain { return of(icu.ThaiTokenizer, lowercase, decimalDigit, o.stop("thai")) },
	"icu_analyzer": icuAnalyzer,
	"pattern":      patternAnalyzer,
	"snowball":     snowballAnalyzer,
	"persian":      persianAnalyzer,
	"ik_smart": func(o *options) *chain {
		return of(chineseTokenizer(o, chinese.Options{}), lowercaseIf(o, "enable_lowercase"), o.stop("none"))
	},
	"ik_max_word": func(o *options) *chain {
		return of(chineseTokenizer(o, chinese.Options{Exhaustive: true}), lowercaseIf(o, "enable_lowercase"), o.stop("none"))
	},
	"smartcn": func(o *options) *chain {
		return of(chineseTokenizer(o, chinese.Options{Plain: true}), lowercase, stemming(lang.Porter), o.stop("none"))
	},

	"arabic": language("arabic", "arabic", lowercase, decimalDigit, stopHere, normalizer("arabic_normalization")),
	"bengali": language("bengali", "bengali", lowercase, decimalDigit, normalizer("indic_normalization"),
		normalizer("bengali_normalization"), stopHere),
	"armenian":   language("armenian", "armenian", lowercase, stopHere),
	"basque":     language("basque", "basque", lowercase, stopHere),
	"catalan":    language("catalan", "catalan", elision("d l m n s t"), lowercase, stopHere),
	"estonian":   language("estonian", "estonian", lowercase, stopHere),
	"greek":      language("greek", "greek", evening(lang.Lowercasers["greek"]), stopHere),
	"lithuanian": language("lithuanian", "lithuanian", lowercase, stopHere),
	"serbian": func(o *options) *chain {
		c := language("serbian", "serbian", lowercase, stopHere)(o)
		c.filters = append(c.filters, normalizer("serbian_normalization"))
		return c
	},
	"brazilian": language("brazilian", "brazilian", lowercase, stopHere),
	"bulgarian": language("bulgarian", "bulgarian", lowercase, stopHere),
	"czech":     language("czech", "czech", lowercase, stopHere),
	"danish":    language("danish", "danish", lowercase, stopHere),
	"dutch":     language("dutch", "dutch", lowercase, stopHere, plain(analysis.OverrideStems(dutchStems))),
	"english":   language("english", "english", possessive, lowercase, stopHere),
	"finnish":   language("finnish", "finnish", lowercase, stopHere),
	"french":    language("french", "light_french", elision(frenchArticles), lowercase, stopHere),
	"galician":  language("galician", "galician", lowercase, stopHere),
	"german":    language("german", "light_german", lowercase, stopHere, normalizer("german_normalization")),
	"hindi": language("hindi", "hindi", lowercase, decimalDigit, normalizer("indic_normalization"),
		normalizer("hindi_normalization"), stopHere),
	"hungarian":  language("hungarian", "hungarian", lowercase, stopHere),
	"indonesian": language("indonesian", "indonesian", lowercase, stopHere),
	"irish":      language("irish", "irish", irishPrefixes, elision("d m b"), evening(lang.Lowercasers["irish"]), stopHere),
	"italian":    language("italian", "light_italian", elision(italianArticles), lowercase, stopHere),
	"latvian":    language("latvian", "latvian", lowercase, stopHere),
	"norwegian":  language("norwegian", "norwegian", lowercase, stopHere),
	"portuguese": language("portuguese", "light_portuguese", lowercase, stopHere),
	"romanian":   language("romanian", "romanian", lowercase, stopHere),
	"russian":    language("russian", "russian", lowercase, stopHere),
	"sorani":     language("sorani", "sorani", normalizer("sorani_normalization"), lowercase, decimalDigit, stopHere),
	"spanish":    language("spanish", "light_spanish", lowercase, stopHere),
	"swedish":    language("swedish", "swedish", lowercase, stopHere),
	"turkish":    language("turkish", "turkish", apostrophe, evening(lang.Lowercasers["turkish"]), stopHere),
}

const italianArticles = "c l all dall dell nell sull coll pell gl agl dagl degl negl sugl un m t s v d"

var (
	dutchStems    = map[string]string{"fiets": "fiets", "bromfiets": "bromfiets", "ei": "eier", "kind": "kinder"}
	irishPrefixes = plain(analysis.Stop(analysis.NewWords([]string{"h", "n", "t"}, true), false))
	// stopHere holds the place of the stop filter in a language's chain.
	stopHere = filter{name: "stop"}
)

// of builds the chain, and leaves out filters that do nothing.
func of(tokenizer analysis.Tokenizer, filters ...filter) *chain {
	return &chain{tokenizer: tokenizer, filters: slices.DeleteFunc(filters, func(f filter) bool { return f.apply == nil })}
}

func (o *options) stop(language string) filter {
	if language == "none" && !o.has("stopwords") && !o.has("stopwords_path") {
		return filter{}
	}
	return plain(analysis.Stop(o.words("stopwords", "stopwords_case", "_"+language+"_"), false))
}

func lowercaseIf(o *options, key string) filter {
	if o.flag(key, true) {
		return lowercase
	}
	return filter{}
}

// normalizer returns one of lang.Normalizers. Those for Indic languages leave keywords unchanged.
func normalizer(name string) filter {
	if name == "hindi_normalization" || name == "bengali_normalization" {
		return normalizing(analysis.Stem(lang.Normalizers[name]))
	}
	return evening(lang.Normalizers[name])
}

func elision(articles string) filter {
	return evening(analysis.Elide(analysis.NewWords(strings.Fields(articles), true)))
}

// language puts the standard tokenizer before some filters, and a stemmer after
// them. Words are kept from the stemmer as they stand before any normaliser.
func language(name, stemmer string, filters ...filter) func(*options) *chain {
	return func(o *options) *chain {
		var all []filter
		for _, f := range filters {
			if f.name != stopHere.name {
				all = append(all, f)
				continue
			}
			all = append(all, o.stop(name))
			if o.has("stem_exclusion") {
				all = append(all, plain(analysis.MarkKeywords(o.words("stem_exclusion", "stem_exclusion_case").Has)))
			}
		}
		return of(analysis.StandardTokenizer, append(all, stemming(lang.Stemmers[stemmer]))...)
	}
}

func standardAnalyzer(o *options) *chain {
	c := of(standardTokenizer(o), lowercase, o.stop("none"))
	c.plainWords = len(c.filters) == 1 && o.tokenLength() == analysis.MaxTokenLength
	return c
}

func patternAnalyzer(o *options) *chain {
	return of(o.pattern(o.text("pattern", `\W+`)).Split, lowercaseIf(o, "lowercase"), o.stop("none"))
}

func persianAnalyzer(o *options) *chain {
	c := of(analysis.StandardTokenizer, lowercase, decimalDigit, normalizer("arabic_normalization"),
		normalizer("persian_normalization"), o.stop("persian"))
	c.charFilters = []charFilter{{apply: analysis.Mappings(map[string]string{"\u200C": " "})}}
	return c
}

func snowballAnalyzer(o *options) *chain {
	name, stopWords := strings.ToLower(o.text("language", o.text("name", "english"))), "none"
	if slices.Contains([]string{"english", "dutch", "german", "german2", "french"}, name) {
		stopWords = strings.TrimSuffix(name, "2")
	}
	first, lower := filter{}, lowercase
	switch name {
	case "english", "porter":
		first = possessive
	case "turkish":
		lower = evening(lang.Lowercasers[name])
	}
	return of(analysis.StandardTokenizer, first, lower, o.stop(stopWords), snowball(o))
}
