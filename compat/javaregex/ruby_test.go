package javaregex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// Where no round can be empty, the rules of Joni and of regexp2 are the same.
func TestProgramsAgreeWithRegexp2(t *testing.T) {
	rng, compared := rand.New(rand.NewPCG(3, 4)), 0
	for range 6000 {
		pattern := randomPattern(rng, 2) + []string{"", "", "", `(?<r>\w)\k<r>`, `(?<=é|ab)`}[rng.IntN(5)]
		r, err := CompileRuby(pattern)
		if err != nil || r.program() != nil {
			continue
		}
		p := newProgram(r.readTree(true), r.groups)
		for i := 0; i < 20 && p != nil; i++ {
			text := make([]rune, rng.IntN(9))
			for j := range text {
				text[j] = []rune("aaabbAc1. \néÉ中")[rng.IntN(14)]
			}
			want, _ := r.findInRunes(nil, string(text))
			if got, err := r.findByProgram(nil, string(text), p); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q finds %v in %q, want %v: %v", pattern, got, string(text), want, err)
			}
			compared++
		}
	}
	if compared < 50_000 {
		t.Errorf("only %d were compared", compared)
	}
}

func TestAProgramTakesLongTextsAndHasATimeLimit(t *testing.T) {
	r, _ := CompileRuby(`\A(?<piece>é?|b)*\z`)
	if got, err := r.Find(nil, strings.Repeat("é", 20_000)); !slices.Equal(got, []int{0, 40_000, 40_000, 40_000}) {
		t.Error(got, err)
	}
	r, _ = CompileRuby(`(?<piece>a*|a)*b`)
	r.MatchTimeout = time.Millisecond
	if _, err := r.Find(nil, strings.Repeat("a", 100)); err == nil {
		t.Error("an endless search has ended")
	}
}

func FuzzRubyProgram(f *testing.F) {
	f.Add(`(?<a>é*|(?<=b)\k<a>){2,}(?>c?)+?`, "béé")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		r, err := CompileRuby(pattern)
		if err != nil || r.program() == nil {
			return
		}
		r.MatchTimeout = 50 * time.Millisecond
		found, _ := r.Find(nil, text)
		for group := range slices.Chunk(found, 2) {
			if group[0] > group[1] || group[1] > len(text) {
				t.Fatalf("%q finds %v in %q", pattern, found, text)
			}
		}
	})
}
