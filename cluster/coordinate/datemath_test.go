package coordinate

import (
	"testing"
	"time"
)

func lateInMarch() time.Time { return time.Date(2024, 3, 31, 23, 30, 0, 0, time.UTC) }

func TestResolveDates(t *testing.T) {
	for name, want := range map[string]string{
		"logs-{now}":                     "logs-{now}",
		"<logs-{now/d}>":                 "logs-2024.03.31",
		"<logs-{now/M-1M{yyyy.MM}}-a>":   "logs-2024.02-a",
		"<{now/d{yyyy.MM.dd|+12:00}}>":   "2024.04.01",
		`<a\{b\}-{now{yyyy}}-{now{MM}}>`: "a{b}-2024-03",
		"<logs-{now/d>":                  "",
		"<logs-{now{yyyy}>":              "",
		"<logs}>":                        "",
		"<{soon}>":                       "",
	} {
		if got, err := ResolveDates(name, lateInMarch); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func FuzzResolveDates(f *testing.F) {
	f.Add(`a\{-{now/d-1M{yyyy.MM|CET}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ResolveDates("<"+text+">", lateInMarch); err != nil && err.Status != 400 {
			t.Fatal(err)
		}
	})
}
