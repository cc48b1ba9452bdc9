package dictionary

import (
	"math/bits"
	"slices"
)

const (
	// SampleBytes is the size of sample that is enough for a full dictionary.
	SampleBytes = 4 << 20
	// TrainingBytes is about the most memory that a Trainer holds.
	TrainingBytes = 16 << 20
	// maxTextBytes keeps a dictionary within a core's own cache.
	maxTextBytes = 768 << 10
	// A phrase costs its bytes and an entry, and each use saves at least a code.
	entryBytes, codeBytes = 4, 2
)

// Trainer finds the phrases of a sample. It starts with single bytes, reads the sample once with the
// longest phrases that it has so far, and joins two that keep following each other. The zero value is ready for use.
type Trainer struct {
	sample []byte
	ends   []int32 // of its texts

	phrases   [][]byte // which point into the sample
	textBytes int
	trie      *trie
	pairs     []uint32 // see count
}

// Add adds a text to the sample, and reports whether more are wanted. Texts should come in no particular order.
func (t *Trainer) Add(text []byte) (wantsMore bool) {
	if len(text) > 0 {
		t.sample = append(t.sample, text[:min(len(text), SampleBytes-len(t.sample))]...)
		t.ends = append(t.ends, int32(len(t.sample)))
	}
	return len(t.sample) < SampleBytes
}

// Train returns an Encoder for texts that are scale times as long as the sample, all together.
func (t *Trainer) Train(scale float64) *Encoder {
	const bytesPerNode, bytesPerPair = 32, 4 // of the sample
	t.trie = newTrie(min(len(t.sample)/bytesPerNode+1024, 2*maxPhrases))
	t.pairs = make([]uint32, 1<<max(bits.Len(uint(len(t.sample)/bytesPerPair))-1, 10))
	for b := range 256 {
		t.addPhrase([]byte{byte(b)})
	}
	t.eachText(t.learn)
	t.pairs = nil
	return newEncoder(t.worthKeeping(scale), t.trie.nodes)
}

func (t *Trainer) eachText(visit func(text []byte)) {
	var start int32
	for _, end := range t.ends {
		visit(t.sample[start:end])
		start = end
	}
}

func (t *Trainer) addPhrase(phrase []byte) (code int) {
	code = len(t.phrases)
	t.trie.insert(phrase, code)
	t.phrases, t.textBytes = append(t.phrases, phrase), t.textBytes+len(phrase)
	return code
}

func (t *Trainer) learn(text []byte) {
	last, end := t.trie.longest(text)
	for start := 0; end < len(text) && len(t.phrases) < maxPhrases && t.textBytes < maxTextBytes; {
		code, length := t.trie.longest(text[end:])
		joined := text[start : end+length]
		if len(joined) <= maxPhraseLength && t.count(last, code) >= timesToJoin(len(joined)) && t.trie.hasRoomFor(len(joined)) {
			last = t.addPhrase(joined)
		} else {
			last, start = code, end
		}
		end += length
	}
}

// timesToJoin asks more of a long phrase, which takes the room of several short ones.
func timesToJoin(length int) int { return 3 + length/16 }

// count returns about how often a pair has been seen, including now. A slot holds the rest of a pair's
// hash above its count. Another pair of the same slot wears that count down, and then takes its place.
func (t *Trainer) count(first, second int) int {
	const countMask = 0xff
	hash := uint32(first<<16|second) * (hashFactor >> 32)
	slotBits := bits.TrailingZeros(uint(len(t.pairs)))
	slot, rest := &t.pairs[hash>>(32-slotBits)], hash<<slotBits
	switch count := *slot & countMask; {
	case *slot&^countMask == rest:
		*slot = rest | min(count+1, countMask)
		return int(count) + 1
	case count > 1:
		*slot--
	default:
		*slot = rest | 1
	}
	return 1
}

// worthKeeping returns the phrases that save more than they cost. Many were only steps towards longer ones.
// The most used come first, so that they lie together.
func (t *Trainer) worthKeeping(scale float64) (kept [][]byte) {
	uses := make([]int32, len(t.phrases))
	t.eachText(func(text []byte) {
		for len(text) > 0 {
			code, length := t.trie.longest(text)
			uses[code]++
			text = text[length:]
		}
	})
	var codes []int
	for code, phrase := range t.phrases {
		// A long phrase that is dropped leaves several short ones in its place.
		saved := scale * float64(uses[code]) * float64(codeBytes*nodesOf(len(phrase)))
		if len(phrase) == 1 || saved > float64(entryBytes+len(phrase)) {
			codes = append(codes, code)
		}
	}
	slices.SortStableFunc(codes, func(a, b int) int { return int(uses[b] - uses[a]) })
	for _, code := range codes {
		kept = append(kept, t.phrases[code])
	}
	return kept
}
