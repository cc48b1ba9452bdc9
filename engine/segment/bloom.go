package segment

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// TermHash is the hash of a term that is stored on disk, in Bloom filters.
type TermHash uint64

// HashTerm hashes a term once, for lookups in any number of segments.
func HashTerm(term []byte) TermHash { return TermHash(xxhash.Sum64(term)) }

// bloom is a Bloom filter that sets four bits of one word for each term, so a
// test is one memory access. Only ids have one: most lookups of an id miss.
type bloom []byte

// termsPerWord gives about 2% false positives.
const termsPerWord = 6

func newBloom(terms int) bloom { return make(bloom, 8*(terms/termsPerWord+1)) }

func (b bloom) locate(h TermHash) (word []byte, mask uint64) {
	i, _ := bits.Mul64(uint64(h), uint64(len(b)/8))
	return b[8*i:], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (b bloom) add(h TermHash) {
	word, mask := b.locate(h)
	le.PutUint64(word, le.Uint64(word)|mask)
}

func (b bloom) mayHave(h TermHash) bool {
	word, mask := b.locate(h)
	return le.Uint64(word)&mask == mask
}
