package javatime

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/language"

	"github.com/taut-search/taut/compat"
)

// packedLocales holds what Java 25 prints in each locale, which is the data of Unicode's CLDR. A line has a tag in
// lower case, and then a column for each list of names: those of the letters in namedLetters, each abbreviated, in full
// and narrow, and last those of the halves of the day. Tabs part the columns and bars the names. A locale whose
// names are those of its tag without the last part has no line.
//
// A tag such as "former:es" holds the names that the first release had for a language. Stored documents are parsed
// again, so a date that is spelled with them must still be read.
//
//go:embed locales.tsv.gz
var packedLocales []byte

const namedLetters = "MLEcQqG"

// englishNames is the line for English, which needs no unpacking.
const englishNames = englishMonths + englishMonths + englishWeekdays + englishWeekdays + englishQuarters + englishQuarters +
	"BC|AD\tBefore Christ|Anno Domini\tB|A\tAM|PM"

const (
	englishMonths = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec\t" +
		"January|February|March|April|May|June|July|August|September|October|November|December\tJ|F|M|A|M|J|J|A|S|O|N|D\t"
	englishWeekdays = "Mon|Tue|Wed|Thu|Fri|Sat|Sun\tMonday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday\tM|T|W|T|F|S|S\t"
	englishQuarters = "Q1|Q2|Q3|Q4\t1st quarter|2nd quarter|3rd quarter|4th quarter\t1|2|3|4\t"
)

func unpack(packed []byte) string {
	reader, _ := gzip.NewReader(bytes.NewReader(packed)) // the tests prove it whole
	text, _ := io.ReadAll(reader)
	return string(text)
}

var localeLines = sync.OnceValue(func() map[string]string {
	lines := map[string]string{}
	for line := range strings.Lines(unpack(packedLocales)) {
		tag, names, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		lines[tag] = names
	}
	return lines
})

// locale is a line of packedLocales, and a way to count weeks.
type locale struct {
	line  string
	weeks weekRule
}

// names returns those that a letter prints if it is repeated count times. Weekdays start on Monday.
func (l *locale) names(letter byte, count int) []string {
	column := 3 * len(namedLetters)
	if i := strings.IndexByte(namedLetters, letter); i >= 0 {
		column = 3*i + max(count, 3) - 3
	}
	return strings.Split(strings.Split(l.line, "\t")[column], "|")
}

func (l *locale) isEnglish() bool {
	return l.names('E', 4)[0] == "Monday" || l.line == localeLines()["und"]
}

// weekRule says on which day a week starts, and how many days of a year or month make its first week.
type weekRule struct {
	firstDay  time.Weekday
	leastDays int
}

var (
	isoWeeks    = weekRule{time.Monday, 4}
	sundayWeeks = weekRule{time.Sunday, 1} // also of a locale without a country
)

// weekRules lists the countries whose weeks do not start on the Monday on or before 1 January.
var weekRules = []struct {
	weekRule
	countries string
}{
	{weekRule{time.Monday, 4}, "ad at ax be bg ch cz de dk ee es fi fj fo fr gb gf gg gi gp gr hu ie im is it je li lt lu mc mq " +
		"nl no pl re ru se sj sk sm va"},
	{weekRule{time.Friday, 1}, "mv"},
	{weekRule{time.Saturday, 1}, "af bh dj dz eg iq ir jo kw ly om qa sd sy"},
	{weekRule{time.Sunday, 1}, "ag as bd br bs bt bw bz ca co dm do et gt gu hk hn id il in jm jp ke kh kr la mh mm mo mt mx mz " +
		"ni np pa pe ph pk pr py sa sg sv th tt tw um us ve vi ws ye za zw"},
	{weekRule{time.Sunday, 4}, "pt"},
}

func weeksOf(subtags []string) weekRule {
	for _, subtag := range subtags {
		if len(subtag) != 2 && len(subtag) != 3 {
			continue
		}
		for _, rule := range weekRules {
			if len(subtag) == 2 && strings.Contains(rule.countries, subtag) {
				return rule.weekRule
			}
		}
		return weekRule{time.Monday, 1}
	}
	return sundayWeeks
}

// findLocales returns the locale of a tag such as "fr", "de-CH" or "zh_Hant_TW", and then any with its former names.
func findLocales(tag string) ([]*locale, error) {
	subtags := strings.Split(strings.ReplaceAll(strings.ToLower(tag), "_", "-"), "-")
	weeks := weeksOf(subtags[1:])
	switch strings.Join(subtags, "-") {
	case "", "root", "english", "en", "en-us":
		return []*locale{{englishNames, weeks}}, nil
	}
	base, err := language.ParseBase(subtags[0])
	if err != nil {
		if subtags[0] != "" && subtags[0] != "root" && subtags[0] != "english" {
			return nil, compat.IllegalArgument("Unknown language: %s", subtags[0])
		}
		base = language.MustParseBase("en")
	}
	subtags[0] = base.String()
	found := []*locale{{localeLines()["und"], weeks}}
	for i := range min(len(subtags), 3) {
		if line, known := localeLines()[strings.Join(subtags[:i+1], "-")]; known {
			found[0].line = line
		}
	}
	if line, known := localeLines()["former:"+subtags[0]]; known {
		found = append(found, &locale{line, weeks})
	}
	return found, nil
}
