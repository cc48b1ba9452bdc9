package analyzer

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/icu"
	"github.com/taut-search/taut/engine/analysis/lang"
)

// filters is filled in by init, since the multiplexer refers back to it.
var filters map[string]func(*options) filter

func init() {
	filters = map[string]func(*options) filter{
		"apostrophe":               fixed(apostrophe),
		"asciifolding":             asciiFolding,
		"cjk_bigram":               cjkBigram,
		"classic":                  fixed(plain(analysis.TidyClassic)),
		"common_grams":             commonGrams,
		"condition":                conditionFilter,
		"decimal_digit":            fixed(decimalDigit),
		"delimited_payload":        delimitedPayload,
		"dictionary_decompounder":  decompounder,
		"edge_ngram":               func(o *options) filter { return nGramFilter(o, true) },
		"elision":                  elisionFilter,
		"fingerprint":              fingerprint,
		"flatten_graph":            fixed(plain(analysis.Flatten)),
		"hunspell":                 hunspellFilter,
		"hyphenation_decompounder": hyphenationDecompounder,
		"icu_collation":            icuCollation,
		"icu_folding":              func(o *options) filter { return evening(o.limitedToSet(icu.Fold).Term) },
		"icu_normalizer":           func(o *options) filter { return evening(o.normalForm("name").Term) },
		"keep":                     keepWords,
		"keep_types":               keepTypes,
		"keyword_marker":           keywordMarker,
		"keyword_repeat":           fixed(stacking(analysis.RepeatKeywords)),
		"kstem":                    fixed(stemming(lang.Stemmers["kstem"])),
		"length":                   lengthFilter,
		"limit":                    func(o *options) filter { return plain(analysis.Limit(o.number("max_token_count", 1, 1))) },
		"lowercase":                lowercaseFilter,
		"min_hash":                 minHash,
		"multiplexer":              multiplexer,
		"ngram":                    func(o *options) filter { return nGramFilter(o, false) },
		"pattern_capture":          patternCapture,
		"pattern_replace":          func(o *options) filter { return normalizing(o.replacer(o.flag("all", true)).InTerms) },
		"phonetic":                 phoneticFilter,
		"predicate_token_filter":   predicateFilter,
		"remove_duplicates":        fixed(plain(analysis.Unique(true))),
		"reverse":                  fixed(plain(analysis.Map(analysis.Reverse))),
		"shingle":                  shingle,
		"smartcn_stop":             func(o *options) filter { return stop(o, "_none_") },
		"snowball":                 snowball,
		"stemmer":                  stemmer,
		"stemmer_override":         stemmerOverride,
		"stop":                     func(o *options) filter { return stop(o, "_english_") },
		"synonym":                  func(o *options) filter { return synonyms(o, false) },
		"synonym_graph":            func(o *options) filter { return synonyms(o, true) },
		"trim":                     fixed(evening(analysis.Trim)),
		"truncate":                 func(o *options) filter { return stemming(analysis.Truncate(o.number("length", 10, 1))) },
		"type_as_payload":          fixed(plain(analysis.TypesAsPayloads)),
		"unique":                   func(o *options) filter { return plain(analysis.Unique(o.flag("only_on_same_position", false))) },
		"uppercase":                fixed(evening(analysis.EachCharacter(unicode.ToUpper))),
		"word_delimiter":           func(o *options) filter { return wordDelimiter(o, false) },
		"word_delimiter_graph":     func(o *options) filter { return wordDelimiter(o, true) },

		"german_stem": fixed(stemming(lang.CaumannsGerman)),
	}
	for _, name := range strings.Fields("arabic bengali brazilian czech dutch french persian porter russian") {
		filters[name+"_stem"] = fixed(stemming(lang.Stemmers[name]))
	}
	for name := range lang.Normalizers {
		filters[name] = fixed(normalizer(name))
	}
}

func fixed(f filter) func(*options) filter { return func(*options) filter { return f } }

func asciiFolding(o *options) filter {
	f := evening(lang.FoldToASCII)
	if o.flag("preserve_original", false) {
		f.apply, f.inRules = analysis.MapKeepingOriginal(lang.FoldToASCII), normalizesRules
	}
	return f
}

func cjkBigram(o *options) filter {
	var types []analysis.Type
	for i, script := range []string{"han", "hiragana", "katakana", "hangul"} {
		if !slices.Contains(o.list("ignored_scripts"), script) {
			types = append(types, cjkTypes[i])
		}
	}
	if o.flag("output_unigrams", false) {
		f := stacking(analysis.CJKBigrams(types, true))
		f.noGraph = true
		return f
	}
	return plain(analysis.CJKBigrams(types, false))
}

func commonGrams(o *options) filter {
	if o.defined {
		o.required("common_words")
	}
	grams := analysis.CommonGrams(o.words("common_words", "ignore_case"))
	if !o.flag("query_mode", false) {
		return stacking(grams)
	}
	return stacking(func(t *analysis.Tokens) {
		grams(t)
		analysis.OnlyCommonGrams(t)
	})
}

var payloadEncodings = map[string]func(text string) ([]byte, error){
	"identity": func(text string) ([]byte, error) { return []byte(text), nil },
	"float": func(text string) ([]byte, error) {
		value, err := parse.ToFloat64(text)
		return binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(value))), err
	},
	"int": func(text string) ([]byte, error) {
		value, err := parse.ToInt(text)
		return binary.BigEndian.AppendUint32(nil, uint32(value)), err
	},
}

func delimitedPayload(o *options) filter {
	return plain(analysis.DelimitedPayloads(o.character("delimiter", "|"),
		payloadEncodings[o.choice("encoding", "float", "int", "identity")]))
}

func decompounder(o *options) filter {
	return filter{inRules: skipsRules, apply: o.decompounder().Filter}
}

func (o *options) decompounder() analysis.Decompounder {
	o.required("word_list")
	return analysis.Decompounder{
		Dictionary: o.words("word_list", "word_list_case"), MinWord: o.number("min_word_size", 5, 0),
		MinSubword: o.number("min_subword_size", 2, 0), MaxSubword: o.between("max_subword_size", 15, 0, analysis.MaxTokenLength),
		OnlyLongest: o.flag("only_longest_match", false),
	}
}

func nGramFilter(o *options, edge bool) filter {
	g := o.nGrams(edge, "Tokenizer")
	g.KeepOriginal = o.flag("preserve_original", false)
	if edge && !o.defined {
		g.Max = 1
	}
	if !edge || o.choice("side", "front", "back") == "front" {
		return stacking(g.Filter)
	}
	reverse := analysis.Map(analysis.Reverse)
	return stacking(func(t *analysis.Tokens) {
		reverse(t)
		g.Filter(t)
		reverse(t)
	})
}

func elisionFilter(o *options) filter {
	if !o.defined {
		return elision(frenchArticles)
	}
	o.required("articles")
	return evening(analysis.Elide(o.words("articles", "articles_case")))
}

func fingerprint(o *options) filter {
	return stacking(analysis.Fingerprints(o.character("separator", " "), o.number("max_output_size", 255, 0)))
}

func keepWords(o *options) filter {
	o.required("keep_words")
	words := o.words("keep_words", "keep_words_case")
	return plain(analysis.Remove(func(t *analysis.Tokens, token analysis.Token) bool { return !words.Has(t.Term(token)) }))
}

func keepTypes(o *options) filter {
	types, exclude := o.required("types"), o.choice("mode", "include", "exclude") == "exclude"
	return plain(analysis.Remove(func(_ *analysis.Tokens, token analysis.Token) bool {
		return slices.Contains(types, token.Type.String()) == exclude
	}))
}

func keywordMarker(o *options) filter {
	if !o.has("keywords_pattern") {
		o.required("keywords")
		return plain(analysis.MarkKeywords(o.words("keywords", "ignore_case").Has))
	}
	if _, given := o.entries("keywords"); given {
		o.fail("cannot specify both `keywords_pattern` and `keywords` or `keywords_path`")
	}
	return plain(o.pattern(`\A(?:` + o.text("keywords_pattern", "") + `)\z`).MarkKeywords)
}

func lengthFilter(o *options) filter {
	least := o.number("min", 0, 0)
	most := o.number("max", math.MaxInt32, least)
	return plain(analysis.Remove(func(t *analysis.Tokens, token analysis.Token) bool {
		length := analysis.Length(t.Term(token))
		return length < least || length > most
	}))
}

func lowercaseFilter(o *options) filter {
	if !o.has("language") {
		return lowercase
	}
	return evening(lang.Lowercasers[o.choice("language", "greek", "irish", "turkish")])
}

func minHash(o *options) filter {
	const most = 1 << 16
	m := analysis.MinHashes{
		Hashes: o.between("hash_count", 1, 1, most), Buckets: o.between("bucket_count", 512, 1, most),
		PerBucket: o.between("hash_set_size", 1, 1, most),
	}
	m.Rotate = o.flag("with_rotation", m.Buckets > 1)
	return plain(m.Filter)
}

func multiplexer(o *options) filter {
	keepOriginal := o.flag("preserve_original", true)
	f := filter{inRules: barsRules}
	for _, name := range compat.SplitList(o.text("filters", "")) {
		inner := o.registry.options("filter", strings.TrimSpace(name))
		f.updateable = f.updateable || inner.flag("updateable", false)
		o.refuseNested(inner.name)
	}
	f.after = func(before *chain) (analysis.Filter, error) {
		var chains [][]analysis.Filter
		if keepOriginal || len(o.list("filters")) == 0 {
			chains = append(chains, nil)
		}
		for _, names := range o.list("filters") {
			longer, err := o.registry.extend(before, strings.Fields(strings.ReplaceAll(names, ",", " ")))
			if err != nil {
				return nil, err
			}
			chains = append(chains, longer.analyzer().Filters[len(before.filters):])
		}
		return analysis.Multiplex(chains), nil
	}
	return f
}

func patternCapture(o *options) filter {
	var patterns []analysis.Pattern
	for text := range o.rules("patterns", o.required("patterns")) {
		patterns = append(patterns, o.pattern(text))
	}
	return plain(analysis.Capture(patterns, o.flag("preserve_original", true)))
}

func shingle(o *options) filter {
	s := analysis.Shingles{
		Min: o.number("min_shingle_size", 2, 2), Max: o.number("max_shingle_size", 2, 2),
		Separator: o.text("token_separator", " "), Filler: o.text("filler_token", "_"),
		Unigrams: o.flag("output_unigrams", true), UnigramsIfNone: o.flag("output_unigrams_if_no_shingles", false),
	}
	spread := s.Max - s.Min
	if s.Unigrams {
		spread++
	}
	if limit := settings.MaxShingleDiff.Get(o.registry.config.Settings); s.Min > s.Max {
		o.fail("Min shingle size must be <= max shingle size")
	} else if spread > limit {
		o.fail("In Shingle TokenFilter the difference between max_shingle_size and min_shingle_size (and +1 if outputting "+
			"unigrams) must be "+
			"less than or equal to: [%d] but was [%d]. This limit can be set by changing the [index.max_shingle_diff] index level setting.",
			limit, spread)
	}
	f := stacking(s.Filter)
	f.shingles = &s
	f.noGraph = spread > 0
	return f
}

func snowball(o *options) filter {
	return o.stemmerOf(lang.Snowball, strings.ToLower(o.text("language", o.text("name", "english"))))
}

// stemmer reads the names light_german and lightGerman alike.
func stemmer(o *options) filter {
	if o.has("language") && o.has("name") {
		o.fail("Invalid stemmer settings: [language] and [name] cannot both be set")
	}
	name := strings.ToLower(o.text("language", o.text("name", "porter")))
	for _, degree := range []string{"light", "minimal", "possessive"} {
		if rest, found := strings.CutPrefix(name, degree); found {
			name = degree + "_" + strings.TrimPrefix(rest, "_")
		}
	}
	if name == "possessive_english" {
		return possessive
	}
	return o.stemmerOf(lang.Stemmers, name)
}

func (o *options) stemmerOf(table map[string]analysis.Mapper, name string) filter {
	if table[name] == nil {
		o.refuse(compat.Unsupported("The stemmer [%s]", name))
	}
	return stemming(table[name])
}

func stemmerOverride(o *options) filter {
	stems := map[string]string{}
	for rule := range o.rules("rules", o.required("rules")) {
		words, stem := o.arrow(rule)
		for word := range strings.SplitSeq(words, ",") {
			word = compat.Trim(word)
			if word == "" || stem == "" || strings.Contains(stem, ",") || strings.Contains(word, "=>") {
				o.fail("Invalid Keyword override Rule:%s", rule)
			}
			stems[word] = cmp.Or(stems[word], stem)
		}
	}
	return plain(analysis.OverrideStems(stems))
}

func stop(o *options, fallback string) filter {
	return plain(analysis.Stop(o.words("stopwords", "ignore_case", fallback), !o.flag("remove_trailing", true)))
}

var delimiterClasses = map[string]analysis.Class{
	"LOWER": analysis.Lower, "UPPER": analysis.Upper, "ALPHA": analysis.Alpha, "DIGIT": analysis.Digit,
	"ALPHANUM": analysis.Alpha | analysis.Digit, "SUBWORD_DELIM": analysis.Delimiter,
}

func wordDelimiter(o *options, graph bool) filter {
	w := &analysis.WordDelimiter{
		WordParts: o.flag("generate_word_parts", true), NumberParts: o.flag("generate_number_parts", true),
		JoinWords: o.flag("catenate_words", false), JoinNumbers: o.flag("catenate_numbers", false), JoinAll: o.flag("catenate_all", false),
		AtCaseChange: o.flag("split_on_case_change", true), AtDigits: o.flag("split_on_numerics", true),
		DropPossessive: o.flag("stem_english_possessive", true), KeepOriginal: o.flag("preserve_original", false),
		Graph: graph, SkipKeywords: graph && o.flag("ignore_keywords", false), AdjustOffsets: !graph || o.flag("adjust_offsets", true),
		Protected: o.words("protected_words", "protected_words_case"), Classes: map[rune]analysis.Class{},
	}
	rules, _ := o.entries("type_table")
	for rule := range o.rules("type_table", rules) {
		from, to := o.arrow(rule)
		if character := []rune(o.unescape(from)); len(character) == 1 && delimiterClasses[to] != 0 {
			w.Classes[character[0]] = delimiterClasses[to]
		} else {
			o.fail("Invalid Mapping Rule : [%s]. It must give a single character one of the types", rule)
		}
	}
	return stacking(w.Filter)
}
