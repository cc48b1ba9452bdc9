package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/segment"
)

// keySpace turns column values into the keys of buckets. Workers share it.
type keySpace interface {
	// size returns the bound on keys, which then start at 0, or unbounded.
	size() int
	// convert replaces each of a leaf's values by its key.
	convert(leaf int, values []int64)
	// stretch returns a value's key, and the last value up to which the key stays the same.
	stretch(leaf int, value int64) (key, last int64)
}

// grouping is what the workers of one bucket aggregation share.
type grouping struct {
	run        *Run
	columns    source
	keys       keySpace
	missingKey *int64 // of documents without a value; nil leaves them out
	width      int
	children   []func() aggregator
}

func (r *Run) newGrouping(columns source, keys keySpace, missingKey *int64, children []Plan, owners int) *grouping {
	width, buckets := layOut(owners, keys.size(), len(children) > 0)
	return &grouping{r, columns, keys, missingKey, width, r.bindAll(children, buckets)}
}

// grouper is the collecting half of a bucket aggregation: it counts documents
// by key, and hands each bucket's documents to the sub-aggregations.
type grouper struct {
	*grouping
	table    table
	children []aggregator
	*scratch // of the batch being collected
}

func (g *grouping) newGrouper() *grouper {
	return &grouper{grouping: g, table: table{run: g.run, width: g.width}, children: makeAll(g.children)}
}

// stretch is the values from first to last, which share a key.
type stretch struct{ key, first, last int64 }

func (g *grouper) collect(b *batch) error {
	g.scratch = b.space()
	block := g.columns.block(b)
	if block.Full && b.bits != nil && g.split(b, &block) {
		return g.collectStretches(b, &block)
	}
	gather(&block, b, &g.values)
	g.keys.convert(b.leafIndex, g.values.Values)
	if block.Full {
		return g.add(b, b.listRows(), b.owners, g.values.Values)
	}
	g.dropRepeats()
	if err := g.collectRagged(b); err != nil || g.missingKey == nil {
		return err
	}
	return g.collectAbsent(b)
}

// split divides a block's values into stretches, if they are so few that
// finding each one's rows is cheaper than looking at every value.
func (g *grouper) split(b *batch, block *segment.Block) bool {
	// A stretch costs two binary searches in a sorted block, else a vector
	// scan: about as much as looking at so many values.
	cost := 512
	if block.Sorted {
		cost = 128
	}
	g.stretches = g.stretches[:0]
	for first := block.Min; len(g.stretches) <= b.count/cost; {
		key, last := g.keys.stretch(b.leafIndex, first)
		if g.stretches = append(g.stretches, stretch{key, first, last}); last >= block.Max {
			return true
		}
		first = last + 1
	}
	return false
}

func (g *grouper) collectStretches(b *batch, block *segment.Block) error {
	if err := g.table.makeRoom(b.ownerCount, len(g.stretches)); err != nil {
		return err
	}
	for _, s := range g.stretches {
		bits, count := b.bits, b.count
		if len(g.stretches) > 1 {
			block.MatchRange(&g.bits, s.first, s.last)
			g.bits.And(b.bits)
			if bits, count = &g.bits, g.bits.Count(); count == 0 {
				continue
			}
		}
		id := g.table.bucket(b.owner, s.key)
		g.table.docs[id] += uint32(count)
		g.next.follow(b, len(g.table.docs))
		g.next.setBits(bits, count, id)
		if err := collectAll(g.children, &g.next); err != nil {
			return err
		}
	}
	return nil
}

// add puts each row under one key. Nil owners stand for the batch's single one.
func (g *grouper) add(b *batch, rows []uint16, owners []bucketID, keys []int64) error {
	if len(keys) == 0 {
		return nil
	}
	t := &g.table
	if err := t.makeRoom(b.ownerCount, len(keys)); err != nil {
		return err
	}
	if t.width > 0 && owners == nil && len(g.children) == 0 {
		docs := t.docs[int(b.owner)*t.width:]
		for _, key := range keys {
			docs[key]++
		}
		return nil
	}
	g.ids = slices.Grow(g.ids[:0], len(keys))[:len(keys)]
	if owners == nil {
		for i := range g.ids {
			g.ids[i] = b.owner
		}
		owners = g.ids
	}
	t.countAll(owners, keys, g.ids)
	g.next.follow(b, len(t.docs))
	g.next.setRows(rows, g.ids)
	return collectAll(g.children, &g.next)
}

func (g *grouper) absorbTwin(twin *grouper, owners []bucketID) error {
	ids, err := g.table.absorb(&twin.table, owners, len(g.children) > 0)
	if err != nil {
		return err
	}
	return absorbAll(g.children, twin.children, ids)
}

// export turns chosen buckets into those of a Partial.
func (g *grouper) export(chosen []candidate, keyOf func(key int64) Key) (buckets []Bucket, err error) {
	if err := grow(g.run, &buckets, len(chosen)); err != nil {
		return nil, err
	}
	for i, c := range chosen {
		buckets[i] = Bucket{Key: keyOf(c.key), Docs: c.docs}
		if err := g.run.reserve(len(buckets[i].Key.Term)); err != nil {
			return nil, err
		}
		if buckets[i].Children, err = g.run.partials(g.children, c.id); err != nil {
			return nil, err
		}
	}
	return buckets, nil
}
