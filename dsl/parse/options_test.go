package parse

import (
	"fmt"
	"strings"
	"testing"
)

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		input, want string
		strict      bool
	}{
		{input: `{}`, want: "10 true [] false unset"},
		{input: `{"size":"5","keyed":"false","fields":"a","limit":"1.5"}`, want: "5 false [a] true unset"},
		{input: `{"size":5,"fields":["a",2]}`, want: "5 true [a 2] false unset"},
		{input: `{"size":null,"keyed":null,"fields":null,"limit":null}`, want: "10 true [] false unset"},
		{input: `{"bound":null}`, want: "10 true [] false null"},
		{input: `{"sizes":5}`, want: "[test] unknown field [sizes] did you mean [size]?"},
		{input: `{"other":null}`, want: "[test] unknown field [other]"},
		{input: `{"":1}`, want: "[test] unknown field []"},
		{input: `{"size":null,"size":1}`, want: "Duplicate field 'size'"},
		{input: `{"fields":[null]}`, want: "VALUE_NULL"},
		{input: `{"size":null}`, strict: true, want: "[size] expected [a value] but found [VALUE_NULL]"},
		{input: `{"keyed":null}`, strict: true, want: "10 true [] false unset"},
		{input: `{"limit":null}`, strict: true, want: "10 true [] false unset"},
	} {
		size, keyed, bound := 10, true, Text("unset")
		var fields []string
		var limit *float64
		read := Read
		if c.strict {
			read = ReadStrict
		}
		err := read([]byte(c.input), func(r *Reader) error {
			return r.Options("test", Options{
				Var("size", r.Int, &size),
				Var("keyed", r.Bool, &keyed).NullIsAbsent(),
				Var("fields", r.Strings, &fields),
				Optional("limit", r.Float64, &limit),
				Var("bound", r.Scalar, &bound).Nullable(),
			})
		})
		got := fmt.Sprintf("%v %v %v %v %v", size, keyed, fields, limit != nil, bound.Text)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestLaterEntriesWin(t *testing.T) {
	var seen []string
	err := Read([]byte(`{"a":1,"b":1,"c":null}`), func(r *Reader) error {
		note := func(text string) error {
			seen = append(seen, text)
			return r.Skip()
		}
		first := Options{
			Func("a", func() error { return note("first a") }),
			Func("b", func() error { return note("first b") }),
			Func("c", func() error { return note("first c") }),
		}
		return r.Options("test", first.Without("c"), Options{Func("a", func() error { return note("second a") }), Others(note)})
	})
	if got, want := fmt.Sprint(seen, err), "[second a first b c] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTablesDoNotAllocate(t *testing.T) {
	r, size, data := new(Reader), new(int), []byte(`{"size":5,"skipped":null}`)
	allocations := testing.AllocsPerRun(10, func() {
		err := r.Read(data, func() error { return r.Options("test", Options{Var("size", r.Int, size), Func("skipped", r.Skip)}) })
		if err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 && testing.CoverMode() == "" {
		t.Errorf("reading a table allocated %v times", allocations)
	}
}

func TestPull(t *testing.T) {
	for value, want := range map[string]string{`5`: "5 false", `"5"`: "5 false", `null`: "10 false", `[5]`: "10 true"} {
		size := 10
		err := Pull("size", []byte(value), (*Reader).Int, &size)
		if got := fmt.Sprint(size, err != nil); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}
