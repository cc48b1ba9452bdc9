package javatime

import (
	"slices"
	"strings"
	"sync"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/ja"
	"github.com/go-playground/locales/ko"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/zh"

	"github.com/taut-search/taut/compat"
)

// locale is a language's names for months and weekdays, as CLDR has them.
type locale struct {
	months, weekdays [3][]string // abbreviated, in full and narrow; weekdays start on Monday
	sundayWeeks      bool
}

var (
	english = language(en.New, true)

	languages = map[string]func() *locale{
		"": english, "root": english, "english": english, "en": english,
		"cs": language(cs.New, false), "da": language(da.New, false), "de": language(de.New, false),
		"es": language(es.New, false), "fi": language(fi.New, false), "fr": language(fr.New, false),
		"it": language(it.New, false), "ja": language(ja.New, true), "ko": language(ko.New, true),
		"nb": language(nb.New, false), "no": language(nb.New, false), "nl": language(nl.New, false),
		"pl": language(pl.New, false), "pt": language(pt.New, true), "ru": language(ru.New, false),
		"sv": language(sv.New, false), "tr": language(tr.New, false), "zh": language(zh.New, false),
	}
)

func language(load func() locales.Translator, sundayWeeks bool) func() *locale {
	fromMonday := func(days []string) []string { return slices.Concat(days[1:], days[:1]) }
	twelve := func(months []string) []string { return months[len(months)-12:] }
	return sync.OnceValue(func() *locale {
		t := load()
		return &locale{
			[3][]string{twelve(t.MonthsAbbreviated()), twelve(t.MonthsWide()), twelve(t.MonthsNarrow())},
			[3][]string{fromMonday(t.WeekdaysAbbreviated()), fromMonday(t.WeekdaysWide()), fromMonday(t.WeekdaysNarrow())},
			sundayWeeks,
		}
	})
}

// findLocale returns the locale for the language of a tag such as "fr" or "de-CH".
func findLocale(tag string) (*locale, error) {
	name, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(tag), "_", "-"), "-")
	if load := languages[name]; load != nil {
		return load(), nil
	}
	return nil, compat.Unsupported("The locale [%s]", tag)
}
