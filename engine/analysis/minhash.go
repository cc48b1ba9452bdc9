package analysis

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf16"

	"github.com/twmb/murmur3"
)

// MinHashes replaces a text's terms by their least hashes, which similar texts share.
type MinHashes struct {
	Hashes, Buckets, PerBucket int
	Rotate                     bool // an empty bucket borrows from the next
}

type hash128 struct{ low, high uint64 }

func (h hash128) compare(other hash128) int {
	return cmp.Or(cmp.Compare(h.high, other.high), cmp.Compare(h.low, other.low))
}

// Filter stacks the hashes at one position.
func (m MinHashes) Filter(t *Tokens) {
	var hashes []hash128
	for _, token := range t.take() {
		var data []byte
		for _, unit := range utf16.Encode([]rune(string(t.Term(token)))) {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
		low, high := murmur3.Sum128(data)
		hashes = append(hashes, hash128{low, high})
	}
	t.Positions = 1
	for i := 0; i < m.Hashes && len(hashes) > 0 && !t.full(); i++ {
		for _, bucket := range m.fill(hashes, i) {
			for _, h := range bucket {
				t.emit(t.withTerm(Token{PositionLength: 1, End: t.size(), Type: MinHash}, m.term(h, i)))
			}
		}
	}
}

func (m MinHashes) fill(hashes []hash128, function int) [][]hash128 {
	low, high := murmur3.Sum128(binary.BigEndian.AppendUint32(nil, uint32(function)))
	buckets, width := make([][]hash128, m.Buckets), (1<<32+uint64(m.Buckets)-1)/uint64(m.Buckets)
	for _, h := range hashes {
		h = hash128{h.low*37 + low, h.high*37 + high}
		bucket := &buckets[h.high>>32/width]
		if at, found := slices.BinarySearchFunc(*bucket, h, hash128.compare); !found && at < m.PerBucket {
			*bucket = slices.Insert(*bucket, at, h)[:min(len(*bucket)+1, m.PerBucket)]
		}
	}
	for i := 2*m.Buckets - 2; i >= 0 && m.Rotate && m.PerBucket == 1; i-- {
		if buckets[i%m.Buckets] == nil {
			buckets[i%m.Buckets] = buckets[(i+1)%m.Buckets]
		}
	}
	return buckets
}

// term spells a hash as eight UTF-16 code units.
func (m MinHashes) term(h hash128, function int) []byte {
	var units []uint16
	if m.Hashes > 1 {
		units = []uint16{uint16(function >> 16), uint16(function)}
	}
	for _, half := range []uint64{h.high, h.low} {
		units = append(units, uint16(half>>48), uint16(half>>32), uint16(half>>16), uint16(half))
	}
	return []byte(string(utf16.Decode(units[:8])))
}
