package proximity

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// textOf makes each letter a word: a is word 0.
func textOf(letters string) *Text {
	t := &Text{Positions: make([][]uint32, 26)}
	for position, letter := range letters {
		t.Positions[letter-'a'] = append(t.Positions[letter-'a'], uint32(position))
	}
	return t
}

func TestRules(t *testing.T) {
	const a, b, c = Word(0), Word(1), Word(2)
	ab := Near{Rules: []Rule{a, b}, Slop: 2, InOrder: true}
	for _, test := range []struct {
		rule       Rule
		text, want string
	}{
		{Phrase{Words: []Word{a, b}, Offsets: []int{0, 1}, Slop: 1}, "axbba", "[{0 3 1}]"},
		{Phrase{Words: []Word{a, b}, Offsets: []int{0, 1}, Slop: 2}, "ba", "[{0 2 2}]"},
		{Phrase{Words: []Word{a, a}, Offsets: []int{0, 1}, Slop: 5, RepeatGroups: []int{1, 1}}, "xax", "[]"},
		{Phrase{Words: []Word{a, a}, Offsets: []int{0, 1}, Slop: 5, RepeatGroups: []int{1, 1}}, "axa", "[{0 3 1}]"},
		{ab, "aaxb", "[{0 4 2} {1 4 1}]"},
		{Near{Rules: []Rule{a, Gap(1), b}, InOrder: true}, "abaxb", "[{2 5 0}]"},
		{Near{Rules: []Rule{a, b}, Slop: 1}, "bxa", "[{0 3 3}]"},
		// Either reaches a first, and so moves on first.
		{Near{Rules: []Rule{a, Either{a, b}}, Slop: 1}, "baxb", "[{0 2 2} {1 2 1} {1 4 3}]"},
		// Both "adxb" and "ba" fit in this interval, and its slack is that with the later.
		{Unordered{Ordered{Rules: []Rule{a, Word(3)}}, Unordered{a, b}, c}, "adxbac", "[{0 6 1}]"},
		{First{Rule: a, End: 2}, "aaa", "[{0 1 0} {1 2 0}]"},
		{Filtered{Rule: a, Relation: Overlapping, Other: b, Negate: true, Post: 1}, "abba", "[{3 4 0}]"},
		{Filtered{Rule: c, Relation: ContainedBy, Other: ab}, "cacb", "[{2 3 0}]"},
		{Filtered{Rule: ab, Relation: Containing, Other: c}, "abacb", "[{2 5 1}]"},
		{Filtered{Rule: a, Relation: After, Other: b}, "aba", "[{2 3 0}]"},
	} {
		var found []struct{ start, end, slack int }
		for _, m := range textOf(test.text).Find(test.rule) {
			found = append(found, struct{ start, end, slack int }{m.Start, m.End, m.Slack})
		}
		if got := fmt.Sprint(found); got != test.want {
			t.Errorf("%+v in %s: got %s, want %s", test.rule, test.text, got, test.want)
		}
	}
}

// minimalWindows tries every window of the text.
func minimalWindows(text string, holds func(window string) bool) (found [][2]int) {
	for start := range text {
		for end := start + 1; end <= len(text); end++ {
			if holds(text[start:end]) && !holds(text[start+1:end]) && !holds(text[start:end-1]) {
				found = append(found, [2]int{start, end})
			}
		}
	}
	return found
}

func TestIntervalsAreTheMinimalWindows(t *testing.T) {
	inOrder := func(window string) bool {
		next := 'a'
		for _, letter := range window {
			if letter == next {
				next++
			}
		}
		return next > 'c'
	}
	inAnyOrder := func(window string) bool {
		return len(slices.Compact(slices.Sorted(slices.Values([]byte(window+"x"))))) == 4
	}
	rng, words := rand.New(rand.NewPCG(1, 1)), []Rule{Word(0), Word(1), Word(2)}
	for range 500 {
		text := make([]byte, 20)
		for i := range text {
			text[i] = "abcx"[rng.IntN(4)]
		}
		for i, rule := range []Rule{Ordered{Rules: words}, Unordered(words)} {
			var got [][2]int
			for _, m := range textOf(string(text)).Find(rule) {
				got = append(got, [2]int{m.Start, m.End})
			}
			if want := minimalWindows(string(text), []func(string) bool{inOrder, inAnyOrder}[i]); !slices.Equal(got, want) {
				t.Fatalf("%T in %s: got %v, want %v", rule, text, got, want)
			}
		}
	}
}
