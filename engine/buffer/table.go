package buffer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/taut-search/taut/engine/document"
)

// table finds terms in an arena by open addressing. A slot holds the hash
// beside the address, so neither a miss nor growing touches the terms.
type table struct {
	slots []slot
	count int
}

type slot struct {
	hash uint32
	at   address
}

// probe returns the slot that holds a term, or the empty one where it belongs.
func (t *table) probe(a *arena, hash uint32, text []byte) *slot {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := &t.slots[i]; s.at == 0 || s.hash == hash && string(a.text(s.at)) == string(text) {
			return s
		}
	}
}

// warm loads the slots of some tokens into the processor's cache, and then their terms. These loads
// do not wait for each other, whereas each probe would wait for two in turn. The result means nothing.
func (t *table) warm(a *arena, tokens []document.Token, chosen []uint32) (sum uint32) {
	const fewTokens, cachedSlots = 4, 1 << 12
	if len(chosen) < fewTokens || len(t.slots) <= cachedSlots {
		return 0
	}
	mask := uint32(len(t.slots) - 1)
	for _, i := range chosen {
		sum += t.slots[tokens[i].Hash&mask].hash
	}
	for _, i := range chosen {
		sum += uint32(a.from(t.slots[tokens[i].Hash&mask].at)[0])
	}
	return sum
}

func (t *table) find(a *arena, hash uint32, text []byte) *term {
	if t.count > 0 {
		if s := t.probe(a, hash, text); s.at != 0 {
			return a.term(s.at)
		}
	}
	return nil
}

func (t *table) findOrAdd(a *arena, hash uint32, text []byte) *term {
	if 2*t.count >= len(t.slots) {
		t.grow()
	}
	s := t.probe(a, hash, text)
	if s.at == 0 {
		*s = slot{hash, a.newTerm(text)}
		t.count++
	}
	return a.term(s.at)
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, max(8, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.at != 0 {
			i := s.hash & mask
			for t.slots[i].at != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = s
		}
	}
}

func (t *table) size() int { return 8 * len(t.slots) }

// termRef names a term among several arenas, for sorting.
type termRef struct {
	key   uint64 // eight bytes of the text
	at    address
	arena uint32
}

func (t *table) appendRefs(refs []termRef, arena int) []termRef {
	refs = slices.Grow(refs, t.count)
	for _, s := range t.slots {
		if s.at != 0 {
			refs = append(refs, termRef{at: s.at, arena: uint32(arena)})
		}
	}
	return refs
}

// sortTerms orders terms that share their first bytes, as many as depth. It
// sorts eight bytes at a time as integers, to visit the texts seldom.
func sortTerms(refs, spare []termRef, arenas []*arena, depth int) {
	text := func(r termRef) []byte { return arenas[r.arena].text(r.at) }
	const fewTerms, deepest = 4, 256
	if len(refs) <= fewTerms || depth > deepest {
		slices.SortFunc(refs, func(a, b termRef) int { return bytes.Compare(text(a), text(b)) })
		return
	}
	for i, r := range refs {
		var key [8]byte
		whole := text(r)
		copy(key[:], whole[min(depth, len(whole)):])
		refs[i].key = binary.BigEndian.Uint64(key[:])
	}
	sortByKey(refs, spare[:len(refs)])
	for first, end := 0, 0; first < len(refs); first = end {
		for end < len(refs) && refs[end].key == refs[first].key {
			end++
		}
		if end-first > 1 {
			sortTerms(refs[first:end], spare, arenas, depth+8)
		}
	}
}

// sortByKey is a radix sort that passes over the bytes in which keys differ.
func sortByKey(refs, spare []termRef) {
	const worthCounting = 128
	if len(refs) < worthCounting {
		slices.SortFunc(refs, func(a, b termRef) int { return cmp.Compare(a.key, b.key) })
		return
	}
	var differing uint64
	for _, r := range refs {
		differing |= r.key ^ refs[0].key
	}
	from, to := refs, spare
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var starts [256]uint32
		for _, r := range from {
			starts[byte(r.key>>shift)]++
		}
		toOffsets(starts[:])
		for _, r := range from {
			digit := byte(r.key >> shift)
			to[starts[digit]] = r
			starts[digit]++
		}
		from, to = to, from
	}
	copy(refs, from)
}

// toOffsets replaces each count with the sum of those before it.
func toOffsets(counts []uint32) {
	var sum uint32
	for i, count := range counts {
		counts[i], sum = sum, sum+count
	}
}
