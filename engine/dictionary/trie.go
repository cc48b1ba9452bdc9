package dictionary

import "math/bits"

// trie finds the longest phrase that a text starts with. An edge is a chunk of eight bytes, or the
// shorter one that ends a phrase. All edges are in one hash table that never grows, so a node is the
// slot of the edge that leads to it. The root is slot 0.
type trie struct {
	slots []edge
	shift uint
	nodes int
	// lengths has, for a hash of a node and three bytes, a bit for the length of each edge that may start so.
	lengths []uint8
}

type edge struct {
	chunk uint64
	from  uint32 // the parent node and the chunk's length, as fromOf packs them; 0 in an empty slot
	code  int32  // of the phrase that ends here, or noCode
}

const (
	chunkLength = 8
	noCode      = -1
	hashFactor  = 0x9E3779B97F4A7C15
	// Edges of one or two bytes are not in lengths, and are always looked for.
	shortLengths = 0b11
)

// newTrie returns a trie that has room for at least so many nodes.
func newTrie(nodes int) *trie {
	size := bits.Len(uint(2*nodes - 1))
	t := &trie{slots: make([]edge, 1<<size), shift: uint(64 - size), lengths: make([]uint8, 1<<size)}
	t.slots[0].from = 1<<32 - 1
	return t
}

func (t *trie) hasRoomFor(length int) bool { return t.nodes+nodesOf(length) <= len(t.slots)/2 }

func nodesOf(length int) int { return (length + chunkLength - 1) / chunkLength }

func fromOf(node, length int) uint32 { return uint32(node<<4 | length) }

// chunkOf returns the first bytes of a text, with zeros after its end.
func chunkOf(text []byte) uint64 {
	if len(text) >= chunkLength {
		return le.Uint64(text)
	}
	var padded [chunkLength]byte
	copy(padded[:], text)
	return le.Uint64(padded[:])
}

func (t *trie) lengthsOf(node int, chunk uint64) *uint8 {
	return &t.lengths[(chunk&0xffffff|uint64(node)<<24)*hashFactor>>(t.shift&63)]
}

// find returns the slot of an edge, or the empty one where it belongs.
func (t *trie) find(from uint32, chunk uint64) (slot int, found bool) {
	slot = int((chunk*hashFactor ^ uint64(from)) * hashFactor >> (t.shift & 63))
	for ; t.slots[slot].from != 0; slot = (slot + 1) & (len(t.slots) - 1) {
		if t.slots[slot].from == from && t.slots[slot].chunk == chunk {
			return slot, true
		}
	}
	return slot, false
}

func (t *trie) insert(phrase []byte, code int) {
	node := 0
	for len(phrase) > 0 {
		length := min(len(phrase), chunkLength)
		from, chunk := fromOf(node, length), chunkOf(phrase)
		slot, found := t.find(from, chunk)
		if !found {
			t.slots[slot] = edge{chunk: chunk, from: from, code: noCode}
			*t.lengthsOf(node, chunk) |= 1 << (length - 1)
			t.nodes++
		}
		node, phrase = slot, phrase[length:]
	}
	t.slots[node].code = int32(code)
}

// longest needs a text that is not empty, and a phrase for each single byte.
func (t *trie) longest(text []byte) (code, length int) {
	node, at := 0, 0
	for at+chunkLength <= len(text) {
		chunk := le.Uint64(text[at:])
		if *t.lengthsOf(node, chunk)>>(chunkLength-1) == 0 {
			break
		}
		child, found := t.find(fromOf(node, chunkLength), chunk)
		if !found {
			break
		}
		node, at = child, at+chunkLength
	}
	for {
		chunk, rest := chunkOf(text[at:]), min(len(text)-at, chunkLength-1)
		for lengths := (*t.lengthsOf(node, chunk) | shortLengths) & (1<<rest - 1); lengths != 0; {
			n := bits.Len8(lengths)
			if slot, found := t.find(fromOf(node, n), chunk&(1<<(8*n&63)-1)); found {
				return int(t.slots[slot].code), at + n
			}
			lengths &^= 1 << (n - 1)
		}
		if code := t.slots[node].code; code != noCode {
			return int(code), at
		}
		node, at = int(t.slots[node].from>>4), at-chunkLength
	}
}
