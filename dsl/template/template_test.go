package template

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/compat"
)

func FuzzWhatIsShownReadsBack(f *testing.F) {
	f.Add(`{"index_patterns":"a*","order":-1,"settings":{"a":{"b":[1]},"c":null},` +
		`"mappings":{"_doc":{"properties":{"a.b":{"type":"ip"}}}},"aliases":{"x":{}}}`)
	f.Add(`{"index_patterns":["a"],"data_stream":{},"composed_of":["c"],"priority":1,"template":{"lifecycle":null,` +
		`"mappings":{"dynamic_templates":[{}]}}}`)
	f.Add(`{"template":{"lifecycle":{"data_retention":"1d"},"mappings":{"_meta":{"a":null},"subobjects":false}},"version":3,"_meta":{},` +
		`"deprecated":true}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, kind := range []Kind{Index, Component, Legacy} {
			parsed, err := Parse(kind, "t", []byte(body))
			if err != nil {
				continue
			}
			shown, _ := parsed.JSON(true)
			again, err := Parse(kind, "t", shown)
			if err != nil {
				t.Fatalf("%s: %v", shown, err)
			} else if twice, _ := again.JSON(true); !bytes.Equal(twice, shown) {
				t.Fatalf("%s became %s", shown, twice)
			}
			stack := Stack{parsed, []*Content{&parsed.Content, &again.Content}}
			_, _ = stack.Mapping(nil) // these must not panic
			_, _ = stack.Lifecycle()
		}
	})
}

func TestOverlapAgreesWithTryingEveryName(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 6; i++ {
		names = append(names, names[i]+"a", names[i]+"b")
	}
	random := rand.New(rand.NewPCG(1, 1))
	pattern := func() (p string) {
		for range 1 + random.IntN(4) {
			p += string("ab*"[random.IntN(3)])
		}
		return p
	}
	for range 2000 {
		a, b := pattern(), pattern()
		want := slices.ContainsFunc(names, func(name string) bool { return compat.Match(a, name) && compat.Match(b, name) })
		if compat.PatternsOverlap(a, b) != want {
			t.Errorf("%s and %s overlap: %v", a, b, want)
		}
	}
}
