package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/search"
)

// Composite pages through the combinations of a value of each Dimension, in
// their order. Its Partial has the first Buckets. It must have a single owner.
//
// A worker keeps little more than a page: now and then it drops all but its
// first Size tuples, and from then on ignores those after the last of them.
// Sub-aggregations run in a second pass, when the page is known.
type Composite struct {
	Dimensions []Dimension
	After      []Key // nil for the first page
	Size       int
	Children   []Plan
}

func (c *Composite) bind(s scope) factory {
	dimensions, count := s.bindDimensions(c.Dimensions)
	children, start := s.bindAll(c.Children, count), startAfter(dimensions, c.After)
	return func() aggregator {
		return &composite{Composite: c, tuples: newTuples(s, dimensions, nil), subs: children, first: pageBound{start, nil}, nextCut: 1}
	}
}

// startAfter returns the least tuple that the page may have, or a prefix of it.
func startAfter(dimensions []dimension, after []Key) (start []element) {
	for i, key := range after {
		d, exact := &dimensions[i], true
		e := element{key.Number, key.Null}
		switch {
		case key.Null:
		case d.values.interned != nil:
			e.key = d.values.interned.Add(key.Term)
		case d.keys.size() != unbounded:
			e.key, exact = locateAmong(d.keys.size(), d.keys.exporter(), key)
			if !exact && d.Descending {
				e.key--
			}
		}
		start = append(start, e)
		if !exact || key.Null && !d.WithNull {
			return start
		}
	}
	if after != nil {
		start = append(start, element{}) // one element too many puts it after the tuple itself
	}
	return start
}

// pageBound is a tuple at which the page starts or ends.
type pageBound struct {
	tuple    []element  // nil if there is none
	prefixes []bucketID // of the tuple, for each dimension that it has
}

type composite struct {
	*Composite
	*tuples
	subs        []factory
	first, end  pageBound
	recording   recording
	batches     int
	nextCut     int // in batches
	kept        []element
	keptDocs    []int64
	keptBuckets []bucketID
}

func (c *composite) collect(b *docBatch) error {
	b = c.narrow(b)
	if b.count == 0 {
		return nil
	}
	if err := c.countWanted(b); err != nil || len(c.found.rows) == 0 {
		return err
	}
	if len(c.subs) > 0 {
		if err := c.recording.add(c.run, b); err != nil {
			return err
		}
	}
	const slack = 8192 // tuples, so that a cut costs little beside the counting between two
	c.batches++
	if c.batches < c.nextCut && (c.last.Width > 0 || c.last.Len()/2 < c.Size+slack) {
		return nil
	}
	c.nextCut = 2 * c.batches
	return c.cut()
}

// narrow leaves out, by a scan of the first dimension's column, most rows that have no wanted tuple.
func (c *composite) narrow(b *docBatch) *docBatch {
	d := &c.dimensions[0]
	block, ok := d.values.storedBlock(b)
	if !ok || b.bits == nil || block.Count == 0 || d.WithNull && !block.Full || c.first.tuple == nil && c.end.tuple == nil {
		return b
	}
	low, high, sign := c.first.tuple, c.end.tuple, 1
	if d.Descending {
		low, high, sign = high, low, -1
	}
	s := b.space()
	side := func(stored int64, limit element) int { // as the values ascend
		s.key[0] = d.values.fromStored(b.leafIndex, stored)
		d.keys.convert(s.key[:])
		return sign * d.compare(element{key: s.key[0]}, limit)
	}
	first, found := Least(block.Min, block.Max, func(v int64) bool { return low == nil || side(v, low[0]) >= 0 })
	beyond, bounded := Least(block.Min, block.Max, func(v int64) bool { return high != nil && side(v, high[0]) > 0 })
	s.bits = (search.Bits{})
	if found && !bounded {
		block.MatchRange(&s.bits, first, block.Max)
	} else if found && first < beyond {
		block.MatchRange(&s.bits, first, beyond-1)
	}
	s.bits.And(b.bits)
	s.next.follow(b, 1)
	s.next.setBits(&s.bits, s.bits.Count(), 0)
	return &s.next
}

func (c *composite) countWanted(b *docBatch) (err error) {
	if c.first.tuple != nil && c.first.prefixes == nil {
		if c.first.prefixes, err = c.insert(c.first.tuple[:min(len(c.first.tuple), len(c.tables))-1], 0); err != nil {
			return err
		}
	}
	if err := c.count(b, c.prune); err != nil {
		return err
	}
	return c.descend(b)
}

// prune drops the entries that lie outside the page's bounds.
func (c *composite) prune(dimension int, entries *layer) {
	d := &c.dimensions[dimension]
	if dimension < len(c.first.prefixes) {
		excluded := dimension == len(c.tables)-1 && len(c.first.tuple) > len(c.tables)
		d.keepSide(entries, c.first.prefixes[dimension], c.first.tuple[dimension], 1, excluded)
	}
	if c.end.tuple != nil {
		d.keepSide(entries, c.end.prefixes[dimension], c.end.tuple[dimension], -1, false)
	}
}

// keepSide drops the entries of a prefix that are not on one side of a limit.
func (d *dimension) keepSide(l *layer, prefix bucketID, limit element, side int, excluded bool) {
	keeps := func(e element) bool {
		order := d.compare(e, limit) * side
		return order > 0 || order == 0 && !excluded
	}
	owner, nullOwner := d.owner(prefix, false), d.owner(prefix, true)
	rows, owners, keys, n := l.rows[:len(l.keys)], l.owners[:len(l.keys)], l.keys, 0
	if d.values.interned != nil || d.WithNull || limit.null {
		for i, key := range keys {
			own := owners[i]
			rows[n], owners[n], keys[n] = rows[i], own, key
			n += oneIf(own != owner && own != nullOwner || keeps(element{key, own != owner}))
		}
	} else { // the same, without a branch that the keys would keep mispredicting
		above, below, equal := oneIf(side > 0 != d.Descending), oneIf(side > 0 == d.Descending), oneIf(!excluded)
		for i, key := range keys {
			own := owners[i]
			rows[n], owners[n], keys[n] = rows[i], own, key
			n += oneIf(own != owner) | oneIf(key > limit.key)&above | oneIf(key < limit.key)&below | oneIf(key == limit.key)&equal
		}
	}
	l.rows, l.owners, l.keys = rows[:n], owners[:n], keys[:n]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// insert counts documents for a tuple, or the start of one. It returns the
// bucket of each of its prefixes, from the empty one to itself.
func (c *composite) insert(tuple []element, docs int64) ([]bucketID, error) {
	prefixes := []bucketID{0}
	for i, e := range tuple {
		id, err := c.tables[i].add(c.dimensions[i].owner(prefixes[i], e.null), e.key, docs)
		if err != nil {
			return nil, err
		}
		prefixes = append(prefixes, id)
	}
	return prefixes, nil
}

// takePage puts the first tuples and their counts in kept and keptDocs.
func (c *composite) takePage() error {
	compare := c.comparer()
	best := topCandidates{size: c.Size, compare: func(a, b candidate) int { return compare(a.key, b.key) }}
	for id, docs := range c.last.Counts {
		if docs > 0 {
			best.offer(c.last.candidate(int64(id), bucketID(id)))
		}
	}
	page := best.sorted()
	c.kept, c.keptDocs = c.kept[:0], c.keptDocs[:0]
	if err := spare(c.run, &c.kept, len(page)*len(c.tables)); err != nil {
		return err
	}
	for _, b := range page {
		c.kept, c.keptDocs = c.elements(c.kept, b.id), append(c.keptDocs, b.docs)
	}
	return nil
}

// insertPage adds the tuples that a composite has kept, and returns the prefixes of the last.
func (c *composite) insertPage(from *composite) (prefixes []bucketID, err error) {
	c.keptBuckets = c.keptBuckets[:0]
	for i, docs := range from.keptDocs {
		if prefixes, err = c.insert(from.kept[i*len(c.tables):][:len(c.tables)], docs); err != nil {
			return nil, err
		}
		c.keptBuckets = append(c.keptBuckets, prefixes[len(c.tables)])
	}
	return prefixes, nil
}

// cut drops all but the first Size tuples, and makes the last of those the end of the page.
func (c *composite) cut() error {
	if err := c.takePage(); err != nil {
		return err
	}
	for _, t := range c.tables {
		t.reset()
	}
	prefixes, err := c.insertPage(c)
	c.first.prefixes = nil
	if len(c.keptDocs) == c.Size {
		c.end = pageBound{slices.Clone(c.kept[len(c.kept)-len(c.tables):]), prefixes}
	}
	return err
}

func (c *composite) absorb(peer aggregator, _ []bucketID) error {
	other := peer.(*composite)
	if err := other.takePage(); err != nil {
		return err
	}
	if _, err := c.insertPage(other); err != nil {
		return err
	}
	return c.recording.absorb(c.run, other.recording)
}

func (c *composite) partial(owner bucketID) (p Partial, err error) {
	if owner == noBucket {
		return p, nil
	}
	if err := c.cut(); err != nil {
		return p, err
	}
	page := make([]candidate, len(c.keptDocs))
	for i, id := range c.keptBuckets {
		page[i] = candidate{key: int64(id), docs: c.keptDocs[i], id: id}
	}
	c.last.children = newAggregators(c.subs)
	if err := c.recording.replay(c.run, c.countWanted); err != nil {
		return p, err
	}
	p.Buckets, err = c.last.export(page, c.exporter())
	return p, err
}
