package analyzer

import (
	"cmp"
	"iter"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/lang"
)

// options are the settings of one analyzer or part. Reading them follows the rules of
// package parse, and keeps the first error, so that a builder needs no check after each one.
type options struct {
	registry *Registry
	name     string
	prefix   string
	defined  bool // the settings define it; false for a built-in one that is used by name
	err      error

	// While an entry of a file is being read, inFile is the error to give in place of any that might quote it.
	inFile func() error
}

func (o *options) refuse(err error) {
	if err != nil && o.inFile != nil {
		err = o.inFile()
	}
	o.err = cmp.Or(o.err, err)
}

func (o *options) fail(format string, args ...any) { o.refuse(compat.IllegalArgument(format, args...)) }

func (o *options) has(key string) bool {
	_, found := o.registry.config.Settings[o.prefix+key]
	return found
}

// pull reads a setting that holds one value. As in all settings, a list stands for its items joined by commas.
func pull[T any](o *options, key string, fallback T, read func(*parse.Reader, *T) error) (T, error) {
	var value []byte
	if o.has(key) {
		value = compat.AppendString(nil, o.registry.config.Settings[o.prefix+key].String())
	}
	err := parse.Pull(key, value, read, &fallback)
	return fallback, err
}

func (o *options) text(key, fallback string) string {
	value, err := pull(o, key, fallback, (*parse.Reader).String)
	o.refuse(err)
	return value
}

func (o *options) flag(key string, fallback bool) bool {
	value, err := pull(o, key, fallback, (*parse.Reader).Bool)
	o.refuse(err)
	return value
}

func (o *options) number(key string, fallback, least int) int {
	return o.between(key, fallback, least, math.MaxInt32)
}

func (o *options) between(key string, fallback, least, most int) int {
	if !o.has(key) {
		return fallback
	}
	value, err := pull(o, key, fallback, (*parse.Reader).Int)
	if err != nil || value < least || value > most {
		o.fail("[%s] of [%s] must be a whole number from %d to %d, but is [%s]", key, o.name, least, most, o.text(key, ""))
		return fallback
	}
	return value
}

// choice returns one of some words, by default the first.
func (o *options) choice(key string, words ...string) string {
	word := strings.ToLower(o.text(key, words[0]))
	if _, found := parse.ToChoice(word, words); !found {
		o.fail("[%s] of [%s] must be one of %v, but is [%s]", key, o.name, words, word)
	}
	return word
}

func (o *options) character(key, fallback string) string {
	text := o.text(key, fallback)
	if utf8.RuneCountInString(text) != 1 {
		o.fail("[%s] of [%s] must be a one char value", key, o.name)
	}
	return text
}

// list reads an array, or a text with commas.
func (o *options) list(key string) []string {
	value := o.registry.config.Settings[o.prefix+key]
	if value.List != nil {
		return value.List
	}
	return compat.SplitList(value.Text)
}

// entries reads a list that may instead be in the file that key_path names.
func (o *options) entries(key string) (list []string, given bool) {
	if !o.has(key + "_path") {
		return o.list(key), o.has(key)
	}
	list, loaded := o.registry.config.Lists[o.prefix+key+"_path"]
	if !loaded {
		o.fail("the file that [%s_path] of [%s] names has not been read", key, o.name)
	}
	return list, true
}

// rules visits entries that have a syntax. The error for one from a file gives its number, and not its text.
func (o *options) rules(key string, entries []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		defer func() { o.inFile = nil }()
		for i, entry := range entries {
			if o.has(key + "_path") {
				o.inFile = func() error { return o.invalidEntry(key, i) }
			}
			if !yield(entry) {
				return
			}
		}
	}
}

func (o *options) invalidEntry(key string, i int) error {
	return compat.IllegalArgument("entry %d of the file [%s] is not valid for [%s] of [%s]; comments and blank lines are not counted",
		i+1, o.text(key+"_path", ""), key, o.name)
}

func (o *options) required(key string) []string {
	list, given := o.entries(key)
	if !given {
		o.fail("[%s] requires either `%s` or `%s_path` to be configured", o.name, key, key)
	}
	return list
}

// words reads entries, among which a name such as _french_ stands for that language's stop words.
func (o *options) words(key, caseKey string, fallback ...string) analysis.Words {
	list, given := o.entries(key)
	if !given {
		list = fallback
	}
	var words []string
	for _, word := range list {
		if len(word) > 2 && word[0] == '_' && word[len(word)-1] == '_' {
			if named, found := lang.StopWords(word[1 : len(word)-1]); found {
				words = append(words, named...)
				continue
			}
		}
		words = append(words, word)
	}
	return analysis.NewWords(words, o.flag(caseKey, false))
}

// tokenLength reads max_token_length, whose limit is Lucene's.
func (o *options) tokenLength() int {
	return o.between("max_token_length", analysis.MaxTokenLength, 1, 1<<20)
}
