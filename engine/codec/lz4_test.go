package codec

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pierrec/lz4/v4"
)

// repetitive returns bytes with literals and matches of all lengths, at all distances.
func repetitive(rng *rand.Rand) (content []byte) {
	upTo := func(bits int) int { return rng.IntN(1 << rng.IntN(bits+1)) }
	for size := 1 + upTo(16); len(content) < size; {
		for range 1 + upTo(9) {
			content = append(content, byte(rng.Uint32()))
		}
		distance := 1 + upTo(16)%len(content)
		for range upTo(10) {
			content = append(content, content[len(content)-distance])
		}
	}
	return content
}

func compressLZ4(t testing.TB, content []byte) []byte {
	block := make([]byte, lz4.CompressBlockBound(len(content)))
	n, err := lz4.CompressBlock(content, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	return block[:n:n]
}

func TestLZ4DecodesInSteps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var z LZ4
	var got []byte
	for round := range 2000 {
		want := repetitive(rng)
		got = z.Reset(got, compressLZ4(t, want), len(want))
		for n := 0; n < len(want); {
			n += 1 + rng.IntN(len(want))
			done, err := z.Decode(n)
			if err != nil || done < min(n, len(want)) || !bytes.Equal(got[:done], want[:done]) {
				t.Fatalf("round %d: asked for %d of %d bytes, and got %d that are wrong, or %v", round, n, len(want), done, err)
			}
		}
	}
}

// checkLZ4 compares Decode with a run of sequence alone and with the library, and sees that it writes only to its own memory.
func checkLZ4(t *testing.T, block []byte, length int) {
	var fast, plain LZ4
	memory := bytes.Repeat([]byte{0xA5}, length+lz4Slack+1024)
	got := fast.Reset(memory, block, length)
	_, err := fast.Decode(length)
	if bytes.Count(memory[length+lz4Slack:], []byte{0xA5}) != 1024 {
		t.Fatal("wrote past the buffer")
	}
	want, wellFormed := plain.Reset(nil, block, length), true
	for wellFormed && plain.done < length {
		wellFormed = plain.sequence()
	}
	if wellFormed != (err == nil) || wellFormed && !bytes.Equal(got, want) {
		t.Fatalf("differs from the plain decoder: %v, against well formed %v", err, wellFormed)
	}
	want = make([]byte, length)
	if n, refusal := lz4.UncompressBlock(block, want); refusal == nil && n == length && (err != nil || !bytes.Equal(got, want)) {
		t.Fatalf("differs from the library: %v", err)
	}
}

func TestLZ4OnDamagedBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		content := repetitive(rng)
		block, length := compressLZ4(t, content), len(content)
		switch rng.IntN(3) {
		case 0:
			block[rng.IntN(len(block))] = byte(rng.Uint32())
		case 1:
			block = block[:rng.IntN(len(block))]
		default:
			length = rng.IntN(2 * length)
		}
		checkLZ4(t, block, length)
	}
}

func FuzzLZ4(f *testing.F) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		content := repetitive(rng)
		content = content[:min(len(content), 2000)]
		f.Add(compressLZ4(f, content), uint16(len(content)))
	}
	f.Fuzz(func(t *testing.T, block []byte, length uint16) { checkLZ4(t, block, int(length)) })
}
