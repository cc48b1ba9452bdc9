package parse

import (
	"strings"
	"testing"
)

func TestFootprintCountsValuesAndNotText(t *testing.T) {
	const count = 10_000
	text := []byte(`["` + strings.Repeat(`{a:1},\"\\`, count) + `"]`)
	if got := Footprint(text); got > len(text)+100 {
		t.Errorf("one string of %d bytes counts as %d", len(text), got)
	}
	objects := []byte(`["\\",` + strings.Repeat(`{"a":1},`, count) + `1]`)
	if got := Footprint(objects); got < 200*count {
		t.Errorf("%d objects count as %d", count, got)
	}
}

func FuzzFootprint(f *testing.F) {
	f.Add(`{"a":["\`)
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(strings.Repeat(" ", 5000) + text)
		if got := Footprint(data); got < len(data) {
			t.Errorf("%d bytes count as %d", len(data), got)
		}
	})
}
