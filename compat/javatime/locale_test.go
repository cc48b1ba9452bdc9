package javatime

import (
	"strings"
	"testing"
	"time"
)

func TestLocales(t *testing.T) {
	at := time.Date(2021, time.January, 2, 15, 0, 0, 0, time.UTC).UnixMilli()
	for _, c := range []struct{ tag, pattern, text, former string }{
		{"es", "d MMM yyyy H", "2 ene 2021 15", "2 ene. 2021 15"},
		{"ko", "yyyy-MM-dd a h", "2021-01-02 오후 3", "2021-01-02 PM 3"},
		{"de_AT", "d MMMM yyyy H", "2 Jänner 2021 15", "2 Januar 2021 15"},
		{"ru", "d LLLL yyyy H", "2 январь 2021 15", "2 января 2021 15"},
		{"uk-UA", "EEEE d MMMM yyyy H", "субота 2 січня 2021 15", ""},
		{"de-DE", "YYYY-ww-e H", "2020-53-6 15", ""},
		{"ar-EG", "YYYY-ww-e H", "2021-02-1 15", ""},
	} {
		f, err := CompileIn(c.pattern, c.tag)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(f.AppendTime(nil, time.UnixMilli(at).UTC())); got != c.text {
			t.Errorf("%s prints %q, want %q", c.tag, got, c.text)
		}
		for _, text := range []string{c.text, c.former} {
			if got, err := f.Parse(text); text != "" && (got != at || err != nil) {
				t.Errorf("%s reads %q as %d, %v", c.tag, text, got, err)
			}
		}
	}
}

func TestEveryLocaleHasEveryName(t *testing.T) {
	if localeLines()["en"] != englishNames {
		t.Error("the names of English differ from its line")
	}
	for tag, line := range localeLines() {
		if strings.Count(line, "\t") != strings.Count(englishNames, "\t") || strings.Count(line, "|") != strings.Count(englishNames, "|") {
			t.Errorf("%s has too few or too many names", tag)
		}
	}
}
