package cron

import (
	"testing"
	"time"
)

var thursday = time.Date(2024, time.February, 1, 12, 0, 0, 0, time.UTC)

func TestNext(t *testing.T) {
	for expression, want := range map[string]string{
		"0 30 1 * * ?":          "2024-02-02 01:30:00",
		"0 0 12 * * ?":          "2024-02-02 12:00:00",
		"5/20 * * * * ?":        "2024-02-01 12:00:05",
		"0 0/15 22-2 * * ?":     "2024-02-01 22:00:00",
		"0 0 0 ? * 1":           "2024-02-04 00:00:00",
		"0 0 0 ? * sat-mon":     "2024-02-03 00:00:00",
		"0 0 0 ? * 6L":          "2024-02-23 00:00:00",
		"0 0 0 ? * 5#5":         "2024-02-29 00:00:00",
		"0 0 0 L * ?":           "2024-02-29 00:00:00",
		"0 0 0 L-2 * ?":         "2024-02-27 00:00:00",
		"0 0 0 LW MAR ?":        "2024-03-29 00:00:00",
		"0 0 0 1W JUN ?":        "2024-06-03 00:00:00",
		"0 0 0 29 2 ? 2025/1":   "2028-02-29 00:00:00",
		"0 0 0 31 FEB,APR ?":    "0001-01-01 00:00:00",
		"0 0 0 1 1 ? 2020-2023": "0001-01-01 00:00:00",
	} {
		s, err := Parse(expression)
		if err != nil {
			t.Fatal(expression, err)
		}
		if got := s.Next(thursday).Format(time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
	for _, expression := range []string{
		"", "* * * * *", "0 0 0 * * *", "0 0 0 ? * ?", "60 0 0 * * ?", "0/0 0 0 * * ?", "0 0 0 ? * 8", "0 0 0 L5 * ?",
	} {
		if _, err := Parse(expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}

func FuzzNextIsLater(f *testing.F) {
	f.Add("0/5 1,2 3-4 L-2W JAN-MAR ? 2030")
	f.Add("0 0 0 ? * FRI#3")
	f.Fuzz(func(t *testing.T, expression string) {
		if s, err := Parse(expression); err == nil {
			if next := s.Next(thursday); !next.IsZero() && !next.After(thursday) {
				t.Errorf("%q gives %v", expression, next)
			}
		}
	})
}
