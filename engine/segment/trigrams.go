package segment

import (
	"sync"

	"github.com/taut-search/taut/engine/memory"
)

// trigrams tells which blocks of a dictionary cannot have a term that contains some text. Each block has a Bloom
// filter of the runs of three bytes in its terms, with two bits for each byte that the block stores.
// So it takes a quarter of the memory of the terms, and nothing on disk.
type trigrams struct {
	words  []uint64
	starts []uint32 // of each block's words, and the end of the last
}

const bytesPerTrigramWord = 32

// trigramsKey names a dictionary's trigrams in the cache.
type trigramsKey struct{ field string }

// BlockFilter returns a test that fails for blocks of the dictionary in which no term contains all of some texts,
// whatever the case of their ASCII letters. It is nil if there is no such test. Its table is built on the first
// call, and is cached for as long as the segment, provided that it takes the place of nothing else.
func (it *TermIterator) BlockFilter(texts [][]byte, budget *memory.Budget) func(block int) bool {
	const leastBlocks, mostHashes = 32, 64 // fewer blocks are soon read, and more hashes rule out no more of them
	var hashes []uint32
	for _, text := range texts {
		eachTrigram(text, func(hash uint32) { hashes = append(hashes, hash) })
	}
	t := it.terms
	if hashes == nil || t.field == nil || t.blocks() < leastBlocks {
		return nil
	}
	key, pool := trigramsKey{t.field.name}, &budget.Fielddata
	build := budget.Cache.Get(t.field.segment, key)
	if build == nil {
		size := t.entry.TermData.Length/(bytesPerTrigramWord/8) + 12*uint64(t.blocks())
		if pool.Used()+int64(size) > pool.Limit()/2 {
			return nil
		}
		build = budget.Cache.Add(t.field.segment, memory.Entry{Key: key, Value: sync.OnceValue(t.trigrams), Bytes: int64(size), Pool: pool})
	}
	table, hashes := build.(func() *trigrams)(), hashes[:min(len(hashes), mostHashes)]
	return func(block int) bool {
		words := table.of(block)
		for _, hash := range hashes {
			if *wordOf(words, hash)&(1<<(hash%64)) == 0 {
				return false
			}
		}
		return true
	}
}

func (t *Terms) trigrams() *trigrams {
	table := &trigrams{starts: make([]uint32, t.blocks()+1)}
	for block := range t.blocks() {
		table.starts[block+1] = table.starts[block] + uint32(len(t.textOf(block))/bytesPerTrigramWord+1)
	}
	table.words = make([]uint64, table.starts[t.blocks()])
	for it := t.Iterator(); it.Next(); {
		words := table.of(it.ordinal / termsPerBlock)
		// The runs within what a term shares with the one before are there already.
		eachTrigram(it.term[max(it.shared-2, 0):], func(hash uint32) { *wordOf(words, hash) |= 1 << (hash % 64) })
	}
	return table
}

func (t *trigrams) of(block int) []uint64 { return t.words[t.starts[block]:t.starts[block+1]] }

func wordOf(words []uint64, hash uint32) *uint64 { return &words[uint64(hash)*uint64(len(words))>>32] }

// eachTrigram hashes each run of three bytes, without the bit that tells the case of a letter.
func eachTrigram(text []byte, visit func(hash uint32)) {
	var run uint32
	for i, b := range text {
		run = run<<8 | uint32(b|' ')
		if i >= 2 {
			visit(uint32(uint64(run<<8) * 0x9E3779B97F4A7C15 >> 32))
		}
	}
}

// VisitBlocks visits the terms of the blocks that pass a test, with the iterator on each, until visit returns false.
func (it *TermIterator) VisitBlocks(passes func(block int) bool, visit func() bool) {
	for block := 0; block*termsPerBlock < it.Len(); block++ {
		if !passes(block) {
			continue
		}
		for ordinal := block * termsPerBlock; ordinal < min((block+1)*termsPerBlock, it.Len()); ordinal++ {
			it.SeekOrdinal(ordinal)
			if !visit() {
				return
			}
		}
	}
}

// FewBlocks reports whether so few blocks pass a test that visiting all their terms is likely to beat a walk that seeks.
func (it *TermIterator) FewBlocks(passes func(block int) bool) bool {
	const blocksPerVisit = 8
	left := it.terms.blocks() / blocksPerVisit
	for block := 0; block < it.terms.blocks() && left >= 0; block++ {
		if passes(block) {
			left--
		}
	}
	return left >= 0
}
