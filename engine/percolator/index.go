package percolator

import (
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// blockIndex lists the stored queries of one block by what a document needs to match them. It is immutable.
//
// It is built when the block is first percolated, and not when the queries are written. Their terms are then
// always those of the present analyzers and mapping, so no match is lost when synonyms or fields change.
type blockIndex struct {
	version any
	clauses [codec.BlockDocs]uint16 // a bit for each clause of a row's query
	fields  map[string]*fieldIndex
	bytes   int
}

// slot names a clause of a query: its row times maxClauses, plus its number.
type slot uint16

const maxClauses = 16

type fieldIndex struct {
	terms  []uint64 // the hash of a term above a slot, ascending
	ranges []slotRange
	any    []slot
}

type slotRange struct {
	lo, hi int64
	slot   slot
}

const slotBits = 16

// add enters the rarest clauses of a row's query.
func (x *blockIndex) add(row uint16, clauses []clause) {
	const perNeed, perField = 24, 160
	slices.SortStableFunc(clauses, func(a, b clause) int { return byRarity(b, a) })
	for number, needs := range clauses[:min(len(clauses), maxClauses)] {
		x.clauses[row] |= 1 << number
		x.bytes += perNeed * len(needs)
		at := slot(int(row)*maxClauses + number)
		for _, n := range needs {
			f := x.fields[n.field]
			if f == nil {
				f = new(fieldIndex)
				x.fields[n.field], x.bytes = f, x.bytes+perField+len(n.field)
			}
			switch n.kind {
			case termNeed:
				f.terms = append(f.terms, uint64(document.Hash(n.term))<<slotBits|uint64(at))
			case rangeNeed:
				f.ranges = append(f.ranges, slotRange{n.lo, n.hi, at})
			case valueNeed:
				f.any = append(f.any, at)
			}
		}
	}
}

// narrow removes from a set the rows with a clause that no document meets.
func (x *blockIndex) narrow(set *search.Bits, valuesOf func(field string) *fieldValues) {
	unmet := x.clauses
	meet := func(at slot) { unmet[at/maxClauses] &^= 1 << (at % maxClauses) }
	for name, f := range x.fields {
		if has := valuesOf(name); has != nil {
			f.eachMet(has, meet)
		}
	}
	set.Retain(0, func(row uint32) bool { return unmet[row] == 0 })
}

func (f *fieldIndex) eachMet(has *fieldValues, meet func(slot)) {
	for _, at := range f.any {
		meet(at)
	}
	for _, r := range f.ranges {
		if i, _ := slices.BinarySearch(has.numbers, r.lo); i < len(has.numbers) && has.numbers[i] <= r.hi {
			meet(r.slot)
		}
	}
	for _, hash := range has.hashes {
		i, _ := slices.BinarySearch(f.terms, uint64(hash)<<slotBits)
		for ; i < len(f.terms) && uint32(f.terms[i]>>slotBits) == hash; i++ {
			meet(slot(f.terms[i]))
		}
	}
}

// fieldValues is what any of the percolated documents has in a field.
type fieldValues struct {
	hashes  []uint32 // of the terms
	numbers []int64  // ascending
}

// readValues returns nil if no document of a leaf has a field.
func readValues(leaf *search.Leaf, field string) *fieldValues {
	f := leaf.Segment.Field(field)
	if f == nil {
		return nil
	}
	has := new(fieldValues)
	if terms := f.Terms(); terms != nil {
		for it := terms.Iterator(); it.Next(); {
			has.hashes = append(has.hashes, document.Hash(it.Term()))
		}
	}
	cursor := values.Column(field, values.Integers).NewCursor(leaf)
	for doc := range leaf.Segment.DocCount() {
		has.numbers = append(has.numbers, cursor.Values(uint32(doc))...)
	}
	slices.Sort(has.numbers)
	return has
}

func (p *Percolator) valuesOf(field string) *fieldValues {
	has, known := p.values.Load(field)
	if !known {
		has, _ = p.values.LoadOrStore(field, readValues(&p.Documents.Leaves[0], field))
	}
	return has.(*fieldValues)
}

// indexKey names the index of a block in the cache.
type indexKey struct {
	field string
	block int
}

// candidates opens the test that rules out the stored queries that cannot match.
func (p *Percolator) candidates(leaf *search.Leaf) search.Test {
	return func(block int, set *search.Bits) error {
		if set.Empty() {
			return nil
		}
		x, err := p.indexOf(leaf, block)
		if err == nil {
			x.narrow(set, p.valuesOf)
		}
		return err
	}
}

func (p *Percolator) indexOf(leaf *search.Leaf, block int) (*blockIndex, error) {
	cache, key := &p.Budget.Cache, indexKey{p.Field, block}
	old, _ := cache.Get(leaf.Segment, key).(*blockIndex)
	if old != nil && old.version == p.Version {
		return old, nil
	}
	x, err := p.buildIndex(leaf, block)
	if err != nil {
		return nil, err
	}
	cache.Drop(leaf.Segment, key)
	cache.Add(leaf.Segment, memory.Entry{Key: key, Value: x, Bytes: int64(x.bytes), Pool: &p.Budget.Fielddata})
	return x, nil
}

// buildIndex gives no clauses to a query that it cannot parse or compile. That is then always run, and says what is wrong.
func (p *Percolator) buildIndex(leaf *search.Leaf, block int) (*blockIndex, error) {
	x := &blockIndex{version: p.Version, fields: map[string]*fieldIndex{}, bytes: memory.SizeOf[blockIndex](1)}
	fetcher := p.fetcher()
	defer fetcher.Close()
	for row := range leaf.Segment.DocsInBlock(block) {
		text, err := p.textOf(fetcher, leaf.Base+uint32(block*codec.BlockDocs+row))
		if err != nil {
			return nil, err
		}
		if text == nil {
			continue
		}
		if stored, err := p.Parse(text); err == nil {
			q, timed := p.Outline(stored)
			x.add(uint16(row), extractor{timed}.clausesOf(q))
		}
	}
	for _, f := range x.fields {
		slices.Sort(f.terms)
	}
	return x, nil
}
