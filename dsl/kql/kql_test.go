package kql

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func show(n *Node) string {
	if n.Value.Pieces != nil {
		return fmt.Sprintf("%s(%s %s)", n.Kind, n.Field, n.Value.Pattern(strconv.Quote))
	}
	var parts []string
	for _, child := range n.Children {
		parts = append(parts, show(child))
	}
	return fmt.Sprintf("%s(%s)", n.Kind, strings.Join(parts, " "))
}

var cases = map[string]string{
	``:                          `and()`,
	`quick  fox`:                `is( "quick fox")`,
	`a:1 AND b:2 or not c >= 3`: `or(and(is(a "1") is(b "2")) not(gte(c "3")))`,
	`a:(x or not "y \" z")`:     `or(is(a "x") not(is(a "y \" z")))`,
	`u:{ n: a* and v:{w < 1} }`: `nested(and(is(u.n "a"*"") nested(lt(u.v.w "1"))))`,
	`a.*: \*b\:\u00e9*`:         `is(a.* "*b:é"*"")`,
	`state: OR`:                 `is(state "OR")`,
	`android or notes`:          `or(is( "android") is( "notes"))`,
	`a:`:                        `expected a field or a value at character 3`,
	`(a`:                        `expected ) at character 3`,
	`a: "b`:                     `expected a closing quote at character 6`,
	`a:b c:d`:                   `expected AND, OR or the end at character 6`,
	strings.Repeat("(", 1000):   `at most [30] deep`,
}

func TestParse(t *testing.T) {
	for text, want := range cases {
		n, err := Parse(text)
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		} else if err == nil && show(n) != want {
			t.Errorf("%s: got %s, want %s", text, show(n), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := Parse(text); err == nil && show(n) == "" {
			t.Errorf("%q gave no query", text)
		}
	})
}
