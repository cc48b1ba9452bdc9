package analyzer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/hunspell"
)

// The lists of a Source in the format Hunspell are under its Setting and these.
const (
	HunspellAffixes = ".aff"
	HunspellWords   = ".dic"
	HunspellOptions = ".options" // it holds HunspellIgnoreCase, or nothing

	HunspellIgnoreCase = "ignore_case"
)

// hunspellDictionaries holds those in use by a hash of their files, so that indices and versions of a mapping share them.
var hunspellDictionaries sync.Map

func sharedDictionary(affixes, words []string, ignoreCase bool) (*hunspell.Dictionary, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, ignoreCase, len(affixes))
	hash.Write([]byte(strings.Join(slices.Concat(affixes, words), "\n")))
	key := string(hash.Sum(nil))
	if known, found := hunspellDictionaries.Load(key); found {
		if d := known.(weak.Pointer[hunspell.Dictionary]).Value(); d != nil {
			return d, nil
		}
	}
	d, err := hunspell.Parse(affixes, words, ignoreCase)
	if err == nil {
		pointer := weak.Make(d)
		hunspellDictionaries.Store(key, pointer)
		runtime.AddCleanup(d, func(key string) { hunspellDictionaries.CompareAndDelete(key, pointer) }, key)
	}
	return d, err
}

func hunspellFilter(o *options) filter {
	lists, setting := o.registry.config.Lists, o.prefix+"locale"
	affixes, loaded := lists[setting+HunspellAffixes]
	if !loaded {
		o.fail("missing [locale | language | lang] configuration for hunspell token filter")
		return filter{}
	}
	d, err := sharedDictionary(affixes, lists[setting+HunspellWords], slices.Contains(lists[setting+HunspellOptions], HunspellIgnoreCase))
	if err != nil {
		o.fail("failed to load the hunspell dictionary of [%s]: %v", o.name, err)
	}
	distinct, longestOnly := o.flag("dedup", true), o.flag("longest_only", false)
	return plain(analysis.StackStems(func(term string) []string {
		stems := d.Stems(term)
		switch {
		case len(stems) < 2:
		case longestOnly:
			return []string{slices.MaxFunc(stems, func(a, b string) int {
				return cmp.Or(analysis.Length([]byte(a))-analysis.Length([]byte(b)), strings.Compare(a, b))
			})}
		case distinct:
			seen := map[string]bool{}
			return slices.DeleteFunc(stems, func(stem string) bool {
				repeated := seen[stem]
				seen[stem] = true
				return repeated
			})
		}
		return stems
	}))
}

func hyphenationDecompounder(o *options) filter {
	lines, given := o.entries("hyphenation_patterns")
	if !given {
		o.fail("hyphenation_patterns_path is a required setting.")
	}
	hyphenator, err := analysis.ParseHyphenator(strings.Join(lines, "\n"))
	if err != nil {
		o.fail("Exception while reading hyphenation_patterns_path: %v", err)
	}
	return filter{inRules: skipsRules, apply: analysis.SyllableDecompounder{
		Decompounder: o.decompounder(), Hyphenator: hyphenator,
		NoSubMatches: o.flag("no_sub_matches", false), NoOverlapping: o.flag("no_overlapping_matches", false),
	}.Filter}
}
