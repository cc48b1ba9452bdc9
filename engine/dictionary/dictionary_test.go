package dictionary

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

func randomText(rng *rand.Rand) (text []byte) {
	for range rng.IntN(30) {
		switch word := rng.IntN(1 << rng.IntN(12)); rng.IntN(12) {
		case 0:
			text = append(text, byte(word), 0)
		case 1:
			text = append(text, strings.Repeat("a long phrase ", word%40)...)
		default:
			text = fmt.Appendf(text, "word%x ", word)
		}
	}
	return text
}

func trained(t testing.TB, rng *rand.Rand, texts int) (*Encoder, Dictionary) {
	var trainer Trainer
	for range texts {
		trainer.Add(randomText(rng))
	}
	encoder := trainer.Train(100)
	d, err := Open(encoder.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return encoder, d
}

// check compares both directions with the obvious way.
func check(t *testing.T, encoder *Encoder, d *Dictionary, text []byte) (codes []byte) {
	codes = encoder.Encode(nil, text)
	if got := d.Decode([]byte("x"), codes); string(got) != "x"+string(text) {
		t.Fatalf("%q comes back as %q", text, got)
	}
	if len(text) > 0 {
		first := d.phrase(le.Uint16(codes))
		for code := range len(d.entries) / 4 {
			if phrase := d.phrase(uint16(code)); bytes.HasPrefix(text, phrase) && len(phrase) > len(first) {
				t.Fatalf("%q was chosen over %q", first, phrase)
			}
		}
	}
	return codes
}

func TestTextsComeBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, texts := range []int{0, 1, 30, 5000} {
		encoder, d := trained(t, rng, texts)
		plain, coded := 0, 0
		for range 1000 {
			text := randomText(rng)
			plain, coded = plain+len(text), coded+len(check(t, encoder, &d, text))
		}
		if texts == 5000 && coded*5 > plain {
			t.Errorf("%d bytes became %d", plain, coded)
		}
	}
}

func TestAFullDictionaryStaysWithinItsBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var trainer Trainer
	text := make([]byte, 100)
	for more := true; more; more = trainer.Add(text) {
		for i := range text {
			text[i] = byte(rng.IntN(1 << rng.IntN(7)))
		}
	}
	encoder := trainer.Train(1000)
	d, _ := Open(encoder.Bytes())
	check(t, encoder, &d, text)
	if len(d.entries)/4 > maxPhrases || len(d.text) > maxTextBytes+2*padding {
		t.Errorf("%d phrases of %d bytes", len(d.entries)/4, len(d.text))
	}
}

func FuzzDictionary(f *testing.F) {
	f.Add(bytes.Repeat([]byte("abcdefghij\x00"), 50), []byte("abcdefghij\x00abc"))
	f.Fuzz(func(t *testing.T, sample, text []byte) {
		var trainer Trainer
		trainer.Add(sample)
		encoder := trainer.Train(10)
		d, _ := Open(encoder.Bytes())
		check(t, encoder, &d, text)
		check(t, encoder, &d, sample)
	})
}

func TestADamagedDictionaryWritesOnlyToItsOwnMemory(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	encoder, _ := trained(t, rng, 100)
	for range 3000 {
		data := bytes.Clone(encoder.Bytes())
		for range 50 {
			data[rng.IntN(len(data))] = byte(rng.Uint32())
		}
		memory, room := bytes.Repeat([]byte{0xA5}, 2000), rng.IntN(1000)
		if d, err := Open(data); err == nil {
			decodeOrPanic(t, &d, memory[:0:room], encoder.Encode(nil, randomText(rng)))
		}
		if bytes.Count(memory[room:], []byte{0xA5}) != len(memory)-room {
			t.Fatal("wrote past the buffer")
		}
	}
}

func decodeOrPanic(t *testing.T, d *Dictionary, dst, codes []byte) {
	defer func() {
		cause := recover()
		if _, isRange := cause.(runtime.Error); cause != nil && !isRange {
			t.Fatal(cause)
		}
	}()
	d.Decode(dst, codes)
}
