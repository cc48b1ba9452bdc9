package analysis

import (
	"math/rand/v2"
	"testing"
)

func TestPlainWordsAreWhatTheClassicRulesFind(t *testing.T) {
	rng, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aaZ11..'@&-_/, !é中")
	for range 20_000 {
		text := make([]rune, 1+rng.IntN(7))
		for i := range text {
			text[i] = alphabet[rng.IntN(len(alphabet))]
		}
		want, kind := matchClassic(string(text))
		if size, isPlain := plainWord(string(text)); isPlain && (size != want || size > 0 && kind != Alphanumeric) {
			t.Fatalf("%q starts with a %v of %d bytes, and not a word of %d", string(text), kind, want, size)
		}
	}
}
