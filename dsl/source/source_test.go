package source

import (
	"encoding/json"
	"testing"

	"github.com/taut-search/taut/dsl/parse"
)

const sample = `{ "n": 9007199254740993, "f": 1.50, "a": {"b": 1, "c": [{"d": 1}, {"e": 2}, 3]}, "x.y": "\u00e9", "none": {} }`

func TestFilter(t *testing.T) {
	for spec, want := range map[string]string{
		`true`:                                sample,
		`["n","f"]`:                           `{"n":9007199254740993,"f":1.50}`,
		`"a.c.d"`:                             `{"a":{"c":[{"d":1}]}}`,
		`"*.e"`:                               `{"a":{"c":[{"e":2}]}}`,
		`["x","none"]`:                        `{"x.y":"\u00e9","none":{}}`,
		`"missing"`:                           `{}`,
		`{"includes":"a","excludes":"a.*"}`:   `{"a":{}}`,
		`{"excludes":["n*","f","x","a.c.d"]}`: `{"a":{"b":1,"c":[{"e":2},3]}}`,
	} {
		var f Filter
		if err := parse.Read([]byte(spec), f.Parse); err != nil {
			t.Fatal(err)
		}
		if got, err := f.Append(nil, []byte(sample)); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v, want %s", spec, got, err, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	f.Add(sample, "a.*", "*.d")
	f.Fuzz(func(t *testing.T, src, include, exclude string) {
		filter := Filter{Includes: []string{include}, Excludes: []string{exclude}}
		if got, err := filter.Append(nil, []byte(src)); err == nil && !json.Valid(got) {
			t.Fatalf("invalid JSON: %s", got)
		}
	})
}
