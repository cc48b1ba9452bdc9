package search

import (
	"fmt"
	"math/bits"
)

// ChildrenOf matches the documents that are nested, at any depth, in a match of Parents, with the score 1.
// Level matches all the documents on the parents' level. It may also match documents on other levels,
// so a query that needs those of one must ask for that too.
type ChildrenOf struct{ Parents, Level Query }

func (q ChildrenOf) String() string { return fmt.Sprintf("childrenOf(%s)", q.Parents) }

func (q ChildrenOf) bind(b *binder, boost float32) plan {
	b = b.forRelatives()
	b.enclose(q.Level)
	parents := b.bindFilter(Bool{Filter: []Query{q.Level, q.Parents}})
	if parents == nil {
		return nil
	}
	children, level := make(leafSets, len(b.reader.Leaves)), levelOf(b, q.Level)
	var docs []uint32
	b.eachLeaf(func(leaf *openLeaf) {
		blocks, siblings := make([]Bits, leaf.Segment.BlockCount()), wordsOf(level[leaf.index])
		children[leaf.index] = blocks
		for block, matches := range blocksOf(parents.matcher(leaf)) {
			docs = matches.AppendDocs(docs[:0], firstDoc(block))
			for _, parent := range docs {
				for doc := int(parent) - 1; doc >= 0 && siblings[doc>>6]>>(doc&63)&1 == 0; doc-- {
					blocks[doc>>blockShift].Set(uint32(doc))
				}
			}
		}
	})
	return constant(q, children, boost)
}

// levelOf returns, for each leaf, the documents of a nested level. The reader keeps them. A level's query is
// made of terms and has no parameters, so its text tells it from any other.
func levelOf(b *binder, level Query) leafSets {
	type key string
	return Derived(b.reader, key(level.String()), func() leafSets {
		sets := make(leafSets, len(b.reader.Leaves))
		own := &binder{reader: b.reader, control: new(control), terms: b.terms} // no cancellation may leave them half made
		f := own.bindFilter(level)
		own.eachLeaf(func(leaf *openLeaf) { sets[leaf.index] = own.matchesOf(f, leaf) })
		return sets
	})
}

// nextBit returns the first bit of a set from one on, or LastDoc.
func nextBit(words []uint64, from uint32) uint32 {
	for ; int(from>>6) < len(words); from = from | 63 + 1 {
		if word := words[from>>6] >> (from & 63); word != 0 {
			return from + uint32(bits.TrailingZeros64(word))
		}
	}
	return LastDoc
}

// leafSets is a query and a filter that holds its matches, by leaf and block.
type leafSets [][]Bits

func (s leafSets) String() string                     { return "listed" }
func (s leafSets) bind(_ *binder, boost float32) plan { return constant(s, s, boost) }
func (s leafSets) matcher(leaf *openLeaf) matcher     { return gatheredMatcher(s[leaf.index]) }

func (s leafSets) cost() (docs int) {
	for _, blocks := range s {
		for i := range blocks {
			docs += blocks[i].Count()
		}
	}
	return docs
}
