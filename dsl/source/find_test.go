package source

import (
	"strings"
	"testing"
)

func TestFindValues(t *testing.T) {
	for source, want := range map[string]string{
		`{"a":1,"b":"x y","c":true,"d":null,"e":-1.5e+3}`: `a=1 b=x y e=-1.5e+3`,
		"\ufeff { \"a\" :\n[ 1 , \"\" ] }":                `a=1 a=`,
		`{"a":[{"b":1},2,{},{"c":{"d.e":3}},4],"f":5}`:    `a.b=1 a=2 a.c.d.e=3 a=4 f=5`,
		`{"a":"\":{\\","b":1}`:                            `a=\":{\\ b=1`,
		`{"\u0061":{"b":1},"c":2}`:                        `c=2`,
		`{"":{"a":1}}`:                                    `.a=1`,
		`{"vector":,"a":1}`:                               `a=1`,
		`{"a":1/*"b":2*/}`:                                `a=1`,
		`{"` + strings.Repeat("k", 300) + `":1,"a":2}`:    `a=2`,
		strings.Repeat(`{"a":`, 100) + "1":                ``,
	} {
		var got []string
		FindValues([]byte(source), nil, func(path []byte, start, end int) { got = append(got, string(path)+"="+source[start:end]) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %q", source, got)
		}
	}
}

func FuzzFindValues(f *testing.F) {
	f.Add([]byte(`{"a":[{"b":1},"\"",{"c":{"d":3.5}}]}`))
	f.Fuzz(func(t *testing.T, source []byte) {
		last := 0
		FindValues(source, nil, func(_ []byte, start, end int) {
			if start < last || end < start || end > len(source) {
				t.Fatalf("[%d, %d) follows %d", start, end, last)
			}
			last = end
		})
	})
}
