package analyzer

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
)

// chain is an analyzer as a list of named character filters, a tokenizer and token filters.
type chain struct {
	charFilters   []charFilter
	tokenizerName string
	tokenizer     analysis.Tokenizer
	filters       []filter
	plainWords    bool // see analysis.Analyzer
}

type charFilter struct {
	name       string
	apply      analysis.CharFilter
	normalizes bool
}

type filter struct {
	name  string
	apply analysis.Filter
	// normalize, if not nil, is what the filter does to a piece of a term, such as a prefix.
	normalize  analysis.Filter
	inRules    ruleUse
	updateable bool
	noGraph    bool // see analysis.Analyzer
	shingles   *analysis.Shingles
	// after, if not nil, makes apply from the parts that come before the filter.
	after func(before *chain) (analysis.Filter, error)
}

// ruleUse says what a filter does to the rules of a synonym filter after it.
type ruleUse uint8

const (
	appliesToRules ruleUse = iota
	normalizesRules
	skipsRules
	barsRules // it stacks tokens, so a rule would not be one phrase
)

func plain(f analysis.Filter) filter       { return filter{apply: f} }
func normalizing(f analysis.Filter) filter { return filter{apply: f, normalize: f} }
func stacking(f analysis.Filter) filter    { return filter{apply: f, inRules: barsRules} }
func stemming(m analysis.Mapper) filter    { return plain(analysis.Stem(m)) }
func evening(m analysis.Mapper) filter     { return normalizing(analysis.Map(m)) }

func (c *chain) analyzer() *analysis.Analyzer {
	a := &analysis.Analyzer{Tokenizer: c.tokenizer, Normalizer: &analysis.Analyzer{Tokenizer: analysis.KeywordTokenizer}}
	a.PlainWords = c.plainWords
	for _, f := range c.charFilters {
		a.CharFilters = append(a.CharFilters, f.apply)
		if f.normalizes {
			a.Normalizer.CharFilters = append(a.Normalizer.CharFilters, f.apply)
		}
	}
	for _, f := range c.filters {
		a.Filters = append(a.Filters, f.apply)
		a.NoGraph = a.NoGraph || f.noGraph
		if f.normalize != nil {
			a.Normalizer.Filters = append(a.Normalizer.Filters, f.normalize)
		}
	}
	return a
}

// chain finds the parts with some names. With no tokenizer, the text is one token.
func (r *Registry) chain(charFilters []string, tokenizer string, filters []string) (c *chain, err error) {
	c = &chain{tokenizerName: cmp.Or(tokenizer, "keyword"), tokenizer: analysis.KeywordTokenizer}
	if tokenizer != "" {
		if c.tokenizer, err = r.tokenizer(tokenizer); err != nil {
			return nil, err
		}
	}
	for _, name := range charFilters {
		f, err := r.charFilter(name)
		if err != nil {
			return nil, err
		}
		c.charFilters = append(c.charFilters, f)
	}
	return r.extend(c, filters)
}

func (r *Registry) extend(c *chain, filters []string) (*chain, error) {
	longer := *c
	longer.filters = slices.Clip(c.filters)
	for _, name := range filters {
		f, err := r.filter(name, &longer)
		if err != nil {
			return nil, err
		}
		longer.filters = append(longer.filters, f)
	}
	return &longer, nil
}

func build[T any](r *Registry, kind, name string, table map[string]func(*options) T) (part T, err error) {
	o, typeName := r.options(kind, name), name
	if o.defined {
		typeName = o.text("type", "")
	}
	switch builder := table[typeName]; {
	case builder != nil:
		part = builder(o)
		return part, o.err
	case missing[kind][typeName] != "":
		return part, unsupported(kind, typeName)
	case !o.defined:
		return part, compat.IllegalArgument("failed to find %s under name [%s]", kind, name)
	case typeName == "":
		return part, compat.IllegalArgument("%s [%s] must have a type associated with it", kind, name)
	}
	return part, compat.IllegalArgument("Unknown %s type [%s] for [%s]", kind, typeName, name)
}

func (r *Registry) tokenizer(name string) (analysis.Tokenizer, error) {
	return build(r, "tokenizer", name, tokenizers)
}

func (r *Registry) charFilter(name string) (charFilter, error) {
	f, err := build(r, "char_filter", name, charFilters)
	f.name = name
	return f, err
}

// filter builds a filter to follow some parts. With none, it only checks the options.
func (r *Registry) filter(name string, before *chain) (filter, error) {
	f, err := build(r, "filter", name, filters)
	f.name = name
	if err == nil && f.after != nil && before != nil {
		f.apply, err = f.after(before)
	}
	return f, err
}

// missing lists the components of Elasticsearch that taut lacks, each with the reason.
var missing = map[string]map[string]string{
	"analyzer":    {"kuromoji": ofJapanese, "nori": ofKorean},
	"char_filter": {"kuromoji_iteration_mark": ofJapanese},
	"tokenizer":   {"kuromoji_tokenizer": ofJapanese, "nori_tokenizer": ofKorean},
	"filter": {
		"icu_transform": "which needs ICU's rules of transliteration", "nori_part_of_speech": ofKorean,
		"ja_stop": ofJapanese, "kuromoji_part_of_speech": ofJapanese, "kuromoji_readingform": ofJapanese, "kuromoji_stemmer": ofJapanese,
	},
}

const ofJapanese, ofKorean = "which is part of the plugin for Japanese", "which is part of the plugin for Korean"

func unsupported(kind, name string) error {
	return compat.Unsupported("The %s [%s], %s,", kind, name, missing[kind][name])
}
