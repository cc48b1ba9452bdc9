package javaregex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomPattern(rng *rand.Rand, depth int) string {
	atoms := strings.Fields(`a b ab ba A c 1 \. . \d \w \W \s \S [ab] [^a] [a-c&&[^b]] \n é ^ $ \A \z \Z \b \B (?i) (?m) (?s) (?<=a) (?<![ab])`)
	opens := strings.Fields(`( ( (?<n> (?<m> (?: (?: (?> (?= (?! (?i: (?-i: (?x:`)
	repeats := append(strings.Fields(`* + ? *? +? ?? *+ ++ {2} {1,2} {0,2}? {2,}`), make([]string, 16)...)
	var pattern strings.Builder
	for range 1 + rng.IntN(4) {
		switch choice := rng.IntN(10); {
		case choice == 0:
			pattern.WriteString("|")
			continue
		case choice < 4 && depth > 0:
			pattern.WriteString(opens[rng.IntN(len(opens))] + randomPattern(rng, depth-1) + ")")
		default:
			pattern.WriteString(atoms[rng.IntN(len(atoms))])
		}
		pattern.WriteString(repeats[rng.IntN(len(repeats))])
	}
	return pattern.String()
}

// agreesWithRegexp2 returns whether the fast path has decided.
func agreesWithRegexp2(t *testing.T, pattern string, r *Regexp, filter *Filter, text string) bool {
	want, err := r.findInRunes(nil, text)
	if err != nil {
		return false
	}
	got, decided := r.findInASCII(nil, text)
	if decided && !slices.Equal(got, want) {
		t.Fatalf("%q, translated to %q, finds %v in %q, want %v", pattern, r, got, text, want)
	}
	if all, slowly := allMatches(text, r.Each), allMatches(text, func(text string, visit func([]int) bool) error {
		return r.eachInRunes(text, 0, visit)
	}); r.program() == nil && !slices.Equal(all, slowly) {
		t.Fatalf("%q finds all of %v in %q, want %v", pattern, all, text, slowly)
	}
	if want != nil && filter.Candidates(nil, text) == nil {
		t.Fatalf("%q matches %q, which the filter rules out", pattern, text)
	}
	return decided
}

func allMatches(text string, each func(string, func([]int) bool) error) (all []int) {
	_ = each(text, func(match []int) bool {
		all = append(all, match...)
		return true
	})
	return all
}

func TestEachGoesOnWhereTheFastPathGivesUp(t *testing.T) {
	r, _ := Compile(`(?:(a)|b)+`, "")
	const long = 2 * maxASCIIText
	for text, want := range map[string][]int{
		"a " + strings.Repeat("b", long) + " a": {0, 1, 0, 1, 2, 2 + long, -1, -1, 3 + long, 4 + long, 3 + long, 4 + long},
		"éab€a":                                 {2, 4, 2, 3, 7, 8, 7, 8},
	} {
		if got := allMatches(text, r.Each); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

var compilers = []func(string) (*Regexp, error){CompileRuby, func(pattern string) (*Regexp, error) { return Compile(pattern, "") }}

func TestTheASCIIPathAgreesWithRegexp2(t *testing.T) {
	rng, decided, tried := rand.New(rand.NewPCG(1, 2)), 0, 0
	for i := range 6000 {
		pattern := randomPattern(rng, 2)
		r, err := compilers[i%2](pattern)
		if err != nil {
			continue
		}
		filter := NewFilter([]*Regexp{r})
		for range 20 {
			text := make([]byte, rng.IntN(9))
			for j := range text {
				text[j] = "aaabbAc1. \n"[rng.IntN(11)]
			}
			tried++
			if agreesWithRegexp2(t, pattern, r, filter, string(text)) {
				decided++
			}
		}
	}
	if decided < tried/2 {
		t.Errorf("the fast path decided only %d of %d", decided, tried)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`(?<word>\w+) (?:\d{1,3}\.){2}\b`, "host 10.0.1")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		for _, compile := range compilers {
			if r, err := compile(pattern); err == nil {
				agreesWithRegexp2(t, pattern, r, NewFilter([]*Regexp{r}), text)
			}
		}
	})
}

func TestFindCountsBytes(t *testing.T) {
	r, _ := Compile(`(ü+)(x)?(.)`, "")
	if got, _ := r.Find(nil, "éüüß"); !slices.Equal(got, []int{2, 8, 2, 6, -1, -1, 6, 8}) {
		t.Error(got)
	}
}
