package highlight

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordBreaksAreTheSameWhereverTheScanStarts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{" ", " ", "  ", "word", "a.b", "1,000.5", "$", ".", "'", "\r\n", "\t", "é", "\u0301", "漢字", "カナ", "😀", "%", "-"}
	for range 200 {
		var value strings.Builder
		for range 200 {
			value.WriteString(pieces[rng.IntN(len(pieces))])
		}
		text := new(text)
		text.addValue("first value")
		text.addValue(value.String())
		text.decode()
		within := text.values[1].span
		quick, slow := text.words(within), newBoundaries(within, text.wordEnd)
		for range 50 {
			at := within.start - 3 + rng.IntN(within.length()+6)
			if quick.upTo(at) != slow.upTo(at) || quick.after(at) != slow.after(at) {
				t.Fatalf("at %d of %q: %d to %d, want %d to %d", at, value.String(),
					quick.upTo(at), quick.after(at), slow.upTo(at), slow.after(at))
			}
		}
	}
}
