package search

import (
	"github.com/taut-search/taut/engine/values"
)

// NestedValues gives documents the values of those nested in them, to be sorted by.
type NestedValues struct {
	// Parents matches all documents on the level that receives the values.
	Parents *Prepared
	// Levels lead down from there. The documents of the last have the values.
	Levels []NestedLevel
	// MaxChildren is how many of a parent's documents count, from its first with a value.
	MaxChildren int
}

// NestedLevel is one level of nested documents. Only those that Chosen matches count,
// and only those nested in such a one.
type NestedLevel struct{ All, Chosen *Prepared }

// Of returns the Source that gives each parent its children's values in another Source.
func (n *NestedValues) Of(source values.Source) values.Source {
	return values.Computed(source.Type, func(leaf *Leaf) values.Fill {
		finder, cursor := n.newChildFinder(leaf), source.NewCursor(leaf)
		return func(b *values.Batch) error {
			for i := range b.Rows {
				room, children := n.MaxChildren, finder.childrenOf(b.Doc(i))
				for at := len(children) - 1; at >= 0 && room > 0; at-- {
					own := cursor.Values(children[at])
					for _, value := range own {
						if source.Terms {
							value = b.Intern(cursor.Term(value))
						}
						b.Add(i, value)
					}
					room -= min(len(own), 1)
				}
			}
			return cursor.Err()
		}
	})
}

// childFinder finds the chosen documents of the last level within one leaf.
type childFinder struct {
	parents  *membership
	levels   []openLevel
	children []uint32
}

type openLevel struct {
	all, chosen *membership
	passes      bool // the level's latest document is chosen, and so are those that it is nested in
}

func (n *NestedValues) newChildFinder(leaf *Leaf) *childFinder {
	f := &childFinder{parents: newMembership(n.Parents, leaf)}
	for _, level := range n.Levels {
		f.levels = append(f.levels, openLevel{all: newMembership(level.All, leaf), chosen: newMembership(level.Chosen, leaf)})
	}
	return f
}

// childrenOf returns a parent's children in descending order, valid until the next
// call. Nested documents are stored before the one that holds them, so it walks back
// to the previous parent, and meets each document before those nested in it.
func (f *childFinder) childrenOf(parent uint32) []uint32 {
	f.children = f.children[:0]
	for i := range f.levels {
		f.levels[i].passes = false
	}
	for doc := parent - 1; doc < parent && !f.parents.has(doc); doc-- {
		for i := range f.levels {
			level := &f.levels[i]
			if !level.all.has(doc) {
				continue
			}
			level.passes = (i == 0 || f.levels[i-1].passes) && level.chosen.has(doc)
			if level.passes && i == len(f.levels)-1 {
				f.children = append(f.children, doc)
			}
		}
	}
	return f.children
}

// membership tells whether a query matches documents of a leaf. It keeps the matches
// of the last block that it was asked about.
type membership struct {
	query *Prepared
	leaf  *Leaf
	block int
	set   Bits
}

func newMembership(shared *Prepared, leaf *Leaf) *membership {
	return &membership{query: shared.Fork(), leaf: leaf, block: -1}
}

func (m *membership) has(doc uint32) bool {
	if block := int(doc >> blockShift); block != m.block {
		m.block, m.set = block, Bits{}
		m.set.SetRange(0, m.leaf.Segment.DocsInBlock(block))
		m.query.Narrow(m.leaf, block, &m.set)
	}
	return m.set.Has(doc)
}
