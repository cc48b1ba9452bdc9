package analyzer

import (
	"cmp"
	"regexp"
	"strings"

	tags "golang.org/x/text/language"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/icu"
)

func icuTokenizer(o *options) analysis.Tokenizer {
	if o.has("rule_files") {
		o.refuse(compat.Unsupported("[rule_files] in the [icu_tokenizer]"))
	}
	return icu.Tokenizer
}

func icuAnalyzer(o *options) *chain {
	c := of(icu.Tokenizer, evening(icu.Form(icu.Fold).Term))
	c.charFilters = []charFilter{{apply: o.normalForm("method").Text, normalizes: true}}
	return c
}

func (o *options) normalForm(key string) icu.Form {
	forms := icu.Forms[o.choice(key, "nfkc_cf", "nfc", "nfkc")]
	if o.choice("mode", "compose", "decompose") == "decompose" {
		return o.limitedToSet(forms[1])
	}
	return o.limitedToSet(forms[0])
}

// limitedToSet reads ICU's UnicodeSet, as far as it is a list of characters, ranges, scripts and categories.
func (o *options) limitedToSet(form icu.Form) icu.Form {
	set := o.text("unicode_set_filter", o.text("unicodeSetFilter", ""))
	if set == "" {
		return form
	}
	class := strings.NewReplacer(`\ `, `\x20`, " ", "", "[:^", `\P{`, "[:", `\p{`, ":]", "}").Replace(set)
	class = regexp.MustCompile(`\\u(\w{4})`).ReplaceAllString(class, `\x{$1}`)
	isPlain := regexp.MustCompile(`^(\\[pP]\{\w+\}|\[(\\[pPx]\{\w+\}|\\.|[^\[\]{}&\\])+\])$`).MatchString(class)
	pattern, err := regexp.Compile(class)
	if err != nil || !isPlain {
		o.refuse(compat.Unsupported("The [unicode_set_filter] [%s], which is no plain list of characters, scripts or categories,", set))
		return form
	}
	return form.Only(func(r rune) bool { return pattern.MatchString(string(r)) })
}

// Collation holds the options that the field type icu_collation_keyword and the filter icu_collation share.
type Collation struct {
	Language, Country, Variant string
	Strength, Alternate        string
	CaseLevel, Numeric         bool
}

var (
	collationLevels = map[string]string{"": "level3", "primary": "level1", "secondary": "level2", "tertiary": "level3",
		"quaternary": "level4", "identical": "identic"}
	collationAlternates = map[string]string{"": "noignore", "non-ignorable": "noignore", "shifted": "shifted"}
	collationVariants   = map[string]string{
		"": "standard", "standard": "standard", "phonebook": "phonebk", "traditional": "trad", "pinyin": "pinyin", "stroke": "stroke",
	}
)

// Keys returns the filter that replaces each term by its key.
func (c Collation) Keys() (analysis.Filter, error) {
	level, alternate := collationLevels[strings.ToLower(c.Strength)], collationAlternates[strings.ToLower(c.Alternate)]
	variant := collationVariants[strings.TrimPrefix(c.Variant, "@collation=")]
	switch {
	case level == "":
		return nil, compat.IllegalArgument("Invalid strength: %s", c.Strength)
	case alternate == "":
		return nil, compat.IllegalArgument("Invalid alternate: %s", c.Alternate)
	case variant == "":
		return nil, compat.Unsupported("The collation variant [%s]", c.Variant)
	}
	name := strings.TrimSuffix(cmp.Or(c.Language, "und")+"-"+c.Country, "-") + "-u"
	if variant != "standard" {
		name += "-co-" + variant
	}
	name += "-ka-" + alternate + "-ks-" + level
	if c.CaseLevel {
		name += "-kc-true"
	}
	if c.Numeric {
		name += "-kn-true"
	}
	tag, err := tags.Parse(name)
	if err != nil {
		return nil, compat.IllegalArgument("Unknown language [%s] or country [%s]", c.Language, c.Country)
	}
	return analysis.Map(icu.CollationKeys(tag)), nil
}

func icuCollation(o *options) filter {
	for _, key := range []string{"rules", "caseFirst", "variableTop", "hiraganaQuaternaryMode"} {
		if o.has(key) {
			o.refuse(compat.Unsupported("[%s] in the filter [icu_collation]", key))
		}
	}
	keys, err := Collation{
		Language: o.text("language", ""), Country: o.text("country", ""), Variant: o.text("variant", ""), Strength: o.text("strength", ""),
		Alternate: o.text("alternate", ""), CaseLevel: o.flag("caseLevel", false), Numeric: o.flag("numeric", false),
	}.Keys()
	o.refuse(err)
	return plain(keys)
}
