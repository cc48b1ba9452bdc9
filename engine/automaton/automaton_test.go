package automaton

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func randomWord(rng *rand.Rand, longest int) string {
	word := make([]rune, rng.IntN(longest+1))
	for i := range word {
		word[i] = []rune("abcé😀")[rng.IntN(5)]
	}
	return string(word)
}

func dictionary(rng *rand.Rand) (terms []string) {
	for range 1500 {
		terms = append(terms, randomWord(rng, 6))
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// checkWalk follows a Walker's leaps, which must pass over nothing that matches.
func checkWalk(t *testing.T, name string, m Machine, terms []string, want func(term string) bool) {
	t.Helper()
	w, target, ended := NewWalker(m), []byte{}, false
	for _, term := range terms {
		accepted := false
		if !ended && term >= string(target) {
			s, next := w.Visit([]byte(term))
			accepted, target, ended = s != Dead && m.Accepts(s), bytes.Clone(next), s == Dead && next == nil
		}
		if accepted != want(term) {
			t.Fatalf("%s on %q: %v", name, term, accepted)
		}
	}
}

func randomRegexp(rng *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"a", "b", "é", ".", "[a-c]", "[^b😀]", "()", `\w`}[rng.IntN(8)]
	}
	a, b := randomRegexp(rng, depth-1), randomRegexp(rng, rng.IntN(depth))
	return []string{
		a + b, a + b, "(" + a + "|" + b + ")", "(" + a + ")*", "(" + a + ")+", "(" + a + ")?", "(" + a + "){1,2}", "(" + a + "){2,}",
	}[rng.IntN(8)]
}

func TestRegexpsAgreeWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	terms := dictionary(rng)
	for range 200 {
		a, b := randomRegexp(rng, 3), randomRegexp(rng, 2)
		inA, inB := regexp.MustCompile("^(?:"+a+")$"), regexp.MustCompile("^(?:"+b+")$")
		for pattern, want := range map[string]func(string) bool{
			a:                   inA.MatchString,
			a + "&~(" + b + ")": func(term string) bool { return inA.MatchString(term) && !inB.MatchString(term) },
		} {
			d, err := Regexp(pattern, Options{Syntax: AllSyntax})
			if err != nil {
				t.Fatalf("%s: %v", pattern, err)
			}
			checkWalk(t, pattern, d, terms, want)
		}
	}
}

func TestLucenesOwnSyntax(t *testing.T) {
	for _, c := range []struct{ pattern, accepted, rejected string }{
		{"<8-112>", "8 09 0099 112", "7 113 1120"},
		{"<008-112>", "008 099 112", "8 0099 113"},
		{`"a.b"@`, "a.b a.bc A.B", "axb"},
		{"#|x", "x X", "#"},
		{`a\.\d`, "a.1", "a.d ab1"},
	} {
		d, err := Regexp(c.pattern, Options{Syntax: AllSyntax, FoldCase: true})
		if err != nil {
			t.Fatal(err)
		}
		for term := range strings.FieldsSeq(c.accepted + " " + c.rejected) {
			if d.Matches([]byte(term)) != slices.Contains(strings.Fields(c.accepted), term) {
				t.Errorf("%s is wrong about %s", c.pattern, term)
			}
		}
	}
}

func TestExplodingPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{
		"[ab]*a[ab]{30}", "((a{999}){999}){999}", "a{2000000000}", strings.Repeat("(", 5000), "a" + strings.Repeat("*", 5000),
	} {
		if _, err := Regexp(pattern, Options{MaxStates: 1 << 30}); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%.20s gave %v", pattern, err)
		}
	}
	if _, err := Wildcard("*a"+strings.Repeat("?", 30), Options{}); !errors.Is(err, ErrTooComplex) {
		t.Errorf("a wildcard gave %v", err)
	}
}

func editDistance(a, b []rune, swaps bool) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			rows[i][j] = i + j
			if i == 0 || j == 0 {
				continue
			}
			rows[i][j] = min(rows[i-1][j], rows[i][j-1], rows[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-1][j-1])
			}
			if swaps && i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}

func TestLevenshteinAgreesWithTheTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	terms := dictionary(rng)
	for range 300 {
		word, edits, swaps := []rune(randomWord(rng, 6)), rng.IntN(3), rng.IntN(2) == 0
		prefix := min(len(word), rng.IntN(3))
		l := NewLevenshtein(string(word), edits, prefix, swaps)
		checkWalk(t, string(word), l, terms, func(term string) bool {
			rest, ok := strings.CutPrefix(term, string(word[:prefix]))
			distance := editDistance(word[prefix:], []rune(rest), swaps)
			if ok = ok && distance <= edits; ok && l.Distance(Run(l, []byte(term))) != distance {
				t.Fatalf("%q is not %d from %q", term, distance, string(word))
			}
			return ok
		})
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add(`(a|~b)*&[^c-e\d]{1,3}<1-20>"x"`, "ab7x")
	f.Fuzz(func(t *testing.T, pattern, term string) {
		if d, err := Regexp(pattern, Options{Syntax: AllSyntax, MaxStates: 200}); err == nil {
			if s, _ := NewWalker(d).Visit([]byte(term)); d.Accepts(s) != d.Matches([]byte(term)) {
				t.Fatal("walking and running disagree")
			}
		}
		if d, err := Wildcard(EscapeWildcard(term), Options{}); err == nil && !d.Matches([]byte(term)) {
			t.Fatal("a term does not match itself")
		}
	})
}
