package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRememberedStemsAreTheStemmersOwn(t *testing.T) {
	stemmer := func(dst, word []byte) []byte {
		return append(append(dst, word[len(word)/3:]...), word[:len(word)%4]...)
	}
	cached := &Analyzer{Tokenizer: StandardTokenizer, Filters: []Filter{Stem(stemmer)}}
	plain := &Analyzer{Tokenizer: StandardTokenizer, Filters: []Filter{Map(stemmer)}}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		words := make([]string, rng.IntN(100))
		for i := range words {
			words[i] = strings.Repeat("x", rng.IntN(30)) + string(rune('a'+rng.IntN(26))) + string(rune('a'+rng.IntN(5)))
		}
		if text := strings.Join(words, " "); !slices.Equal(terms(cached, text), terms(plain, text)) {
			t.Fatal(text)
		}
	}
}
