package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// layout is what the workers of one bucket aggregation share.
type layout struct {
	run      *Run
	weights  columns
	width    int
	children []factory
}

// layOut takes the bound on keys, which then start at 0, or unbounded.
func (s scope) layOut(keys int, children []Plan) *layout {
	width, buckets := tableShape(s.owners, keys, len(children) > 0)
	return &layout{run: s.Run, weights: s.weights, width: width, children: s.bindAll(children, buckets)}
}

// buckets is the collecting half of every bucket aggregation: it counts
// documents by key, and hands each bucket's documents to the sub-aggregations.
type buckets struct {
	table
	children []aggregator
}

func (l *layout) newBuckets() *buckets {
	return &buckets{l.run.newTable(l.width, l.weights), newAggregators(l.children)}
}

// onlyCounts reports whether nothing needs to know which documents a bucket has.
func (g *buckets) onlyCounts() bool { return len(g.children) == 0 && g.weighBy == nil }

// addSet puts some of a batch's rows under one key.
func (g *buckets) addSet(b *docBatch, key int64, set *search.Bits) error {
	s := b.space()
	if b.bits == nil {
		s.layer.reset()
		for i, row := range b.rows {
			if set.Has(uint32(row)) {
				s.layer.push(row, b.owners[i], key)
			}
		}
		return g.addRows(b, s.layer.rows, s.layer.owners, s.layer.keys)
	}
	count := b.count
	if set != b.bits {
		count = set.Count()
	}
	if err := g.MakeRoom(b.ownerCount, 1); err != nil || count == 0 {
		return err
	}
	id := g.Group(b.owner, key)
	g.Counts[id] += uint32(count)
	s.next.setBits(set, count, id)
	return g.descend(b)
}

// addAll puts a whole batch under the key 0.
func (g *buckets) addAll(b *docBatch) error {
	if b.bits != nil {
		return g.addSet(b, 0, b.bits)
	}
	l := &b.space().layer
	l.keys = slices.Grow(l.keys[:0], b.count)[:b.count]
	clear(l.keys)
	return g.addRows(b, b.rows, b.owners, l.keys)
}

// addRows puts each row under one key. Nil owners stand for the batch's single one.
func (g *buckets) addRows(b *docBatch, rows []uint16, owners []bucketID, keys []int64) error {
	if len(keys) == 0 {
		return nil
	}
	if err := g.MakeRoom(b.ownerCount, len(keys)); err != nil {
		return err
	}
	if g.Width > 0 && owners == nil && g.onlyCounts() {
		docs := g.Counts[int(b.owner)*g.Width:]
		for _, key := range keys {
			docs[key]++
		}
		return nil
	}
	s := b.space()
	s.ids = slices.Grow(s.ids[:0], len(keys))[:len(keys)]
	if owners == nil && b.owner != 0 {
		for i := range s.ids {
			s.ids[i] = b.owner
		}
		owners = s.ids
	}
	g.Count(owners, keys, s.ids)
	s.next.setRows(rows, s.ids)
	return g.descend(b)
}

// addKeys puts each row under each of its keys, once.
func (g *buckets) addKeys(b *docBatch, keys *values.List) error {
	if keys.OneEach() {
		return g.addRows(b, b.listRows(), b.owners, keys.Values)
	}
	keys.DropRepeats()
	if g.onlyCounts() && b.owners == nil {
		return g.addRows(b, nil, nil, keys.Values)
	}
	s, rows := b.space(), b.listRows()
	for entries := range s.layers(keys.Owners) {
		s.layer.reset()
		for _, at := range entries {
			i := int(keys.Owners[at])
			s.layer.push(rows[i], b.ownerOf(i), keys.Values[at])
		}
		if err := g.addRows(b, s.layer.rows, s.layer.owners, s.layer.keys); err != nil {
			return err
		}
	}
	return nil
}

// descend hands on the next batch of b, whose owners are this table's buckets.
func (g *buckets) descend(b *docBatch) error {
	next := &b.scratch.next
	next.follow(b, len(g.Counts))
	if g.weighBy != nil {
		if err := g.weigh(next); err != nil {
			return err
		}
	}
	return collectAll(g.children, next)
}

func (g *buckets) absorbBuckets(peer *buckets, owners []bucketID) error {
	ids, err := g.absorbTable(&peer.table, owners, len(g.children) > 0)
	if err != nil {
		return err
	}
	return absorbAll(g.children, peer.children, ids)
}

// holder is an aggregator that embeds buckets, and so can be absorbed as those are.
type holder interface{ held() *buckets }

func (g *buckets) held() *buckets { return g }

func (g *buckets) absorb(peer aggregator, owners []bucketID) error {
	return g.absorbBuckets(peer.(holder).held(), owners)
}

// export turns chosen buckets into those of a Partial.
func (g *buckets) export(chosen []candidate, keyOf func(key int64) Key) (exported []Bucket, err error) {
	if err := grow(g.run, &exported, len(chosen)); err != nil {
		return nil, err
	}
	for i, c := range chosen {
		exported[i] = Bucket{Key: keyOf(c.key), Docs: c.docs}
		if err := g.run.reserve(exported[i].Key.size()); err != nil {
			return nil, err
		}
		if exported[i].Children, err = g.run.partials(g.children, c.id); err != nil {
			return nil, err
		}
	}
	return exported, nil
}

// exportFirst makes a Partial of the keys below a count, empty or not.
func (g *buckets) exportFirst(owner bucketID, count int) (p Partial, err error) {
	chosen := make([]candidate, count)
	for key := range chosen {
		chosen[key] = g.candidate(int64(key), g.find(owner, int64(key)))
	}
	p.Buckets, err = g.export(chosen, numberKey)
	return p, err
}

func numberKey(n int64) Key { return Key{Number: n} }
