package parse

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRefusals(t *testing.T) {
	var wide strings.Builder
	for i := range 100 {
		fmt.Fprintf(&wide, `"k%d":1,`, i)
	}
	for input, want := range map[string]string{
		`{"a":1,"a":2}`:                  "Duplicate field 'a'",
		`[{"b":{"a":1,"\u0061":2}}]`:     "Duplicate field 'a'",
		`{` + wide.String() + `"k7":1}`:  "Duplicate field 'k7'",
		"{\n \"a\":\"\xff\"}":            "[2:7] Invalid UTF-8 byte 0xff",
		`{} {}`:                          "after the end",
		`{} x`:                           "after the end",
		`{"a":`:                          "Unexpected end of file",
		``:                               "Unexpected end of file",
		`{"a":1,}`:                       "Invalid JSON",
		strings.Repeat("[", MaxDepth+10): "nesting depth",
	} {
		err := Read([]byte(input), (*Reader).Skip)
		if !IsMalformed(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestValuesAreCoerced(t *testing.T) {
	var (
		n     int
		b     bool
		names []string
		raw   []byte
	)
	err := Read([]byte("\uFEFF"+`{"n":"5.9","b":"true","names":[1.0,"\u00e9"],"raw": {"a": [1]} }`), func(r *Reader) error {
		return r.Options("test", Options{
			Var("n", r.Int, &n),
			Var("b", r.Bool, &b),
			Var("names", r.Strings, &names),
			Var("raw", r.Raw, &raw),
		})
	})
	if got, want := fmt.Sprint(n, b, names, string(raw), err), `5 true [1.0 é]{"a": [1]}<nil>`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,null,true,{"b":"\ud83d\ude00\n"}]}`, `[1,]`, `1e`, `-`, `"\ud800"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := Read(data, (*Reader).Skip)
		valid := json.Valid(TrimBOM(data)) && utf8.Valid(data)
		ownRule := err != nil && (strings.Contains(err.Error(), "Duplicate") || strings.Contains(err.Error(), "depth"))
		if valid != (err == nil) && !ownRule {
			t.Fatalf("valid = %v, but got %v", valid, err)
		}
	})
}
