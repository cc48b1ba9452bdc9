package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/segment"
)

// NumberRange matches the documents with a column value in [Min, Max], with
// the score 1.
type NumberRange struct {
	Field    string
	Min, Max int64
}

func (q NumberRange) String() string { return fmt.Sprintf("%s:[%d TO %d]", q.Field, q.Min, q.Max) }

func (q NumberRange) bind(b *binder, boost float32) plan {
	return constant(q, b.bindColumn(q, nil), boost)
}

// NumberSet matches the documents with one of the column values, with the score 1.
type NumberSet struct {
	Field  string
	Values []int64
}

func (q NumberSet) String() string {
	return q.Field + ":{" + strings.Trim(fmt.Sprint(q.Values), "[]") + "}"
}

// scanSets is how many values are sooner found by a vector scan each than by
// looking every value of the column up.
const scanSets = 16

func (q NumberSet) bind(b *binder, boost float32) plan {
	values := slices.Compact(slices.Sorted(slices.Values(q.Values)))
	if len(values) > scanSets {
		return constant(q, b.bindColumn(NumberRange{q.Field, values[0], values[len(values)-1]}, values), boost)
	}
	var either []filter
	for _, v := range values {
		either = append(either, b.bindColumn(NumberRange{q.Field, v, v}, nil))
	}
	return constant(q, anyOf(either, 1), boost)
}

// Slice matches part ID of Max disjoint parts that cover a shard, with the
// score 1. A document's part follows from its id.
type Slice struct{ ID, Max int }

func (q Slice) String() string { return fmt.Sprintf("slice(%d of %d)", q.ID, q.Max) }

func (q Slice) bind(b *binder, boost float32) plan {
	const shares = 256
	return NumberRange{segment.ShareField, int64(q.ID * shares / q.Max), int64((q.ID+1)*shares/q.Max - 1)}.bind(b, boost)
}

type columnFilter struct {
	NumberRange
	only     []int64 // if not nil, the sorted values within the range that match
	estimate int
	listed   []*cachedMatches // by leaf, for those that have a valueIndex; nil if none has
}

func (b *binder) bindColumn(r NumberRange, only []int64) filter {
	estimate, listed := 0.0, []*cachedMatches(nil)
	for i := range b.reader.Leaves {
		leaf := &b.reader.Leaves[i]
		column := leaf.Segment.Field(r.Field).Numbers()
		if column == nil {
			continue
		}
		compared := comparedValues(column, leaf.Segment.BlockCount(), r.Min, r.Max)
		var matches *cachedMatches
		if b.cache != nil && only == nil && compared >= leastIndexed {
			matches = b.cache.narrowMatches(leaf, column, r)
		}
		if matches == nil {
			estimate, b.compared = estimate+estimateMatches(column, r.Min, r.Max), b.compared+compared
			continue
		}
		if listed == nil {
			listed = make([]*cachedMatches, len(b.reader.Leaves))
		}
		estimate, listed[i] = estimate+float64(matches.docs), matches
	}
	if estimate == 0 {
		return nil
	}
	return &columnFilter{NumberRange: r, only: only, estimate: int(estimate) + 1, listed: listed}
}

// estimateMatches supposes that values are spread evenly. It is zero only if
// none is in the range.
func estimateMatches(column *segment.Column, lo, hi int64) float64 {
	lo, hi = max(lo, column.Min()), min(hi, column.Max())
	if lo > hi {
		return 0
	}
	return float64(column.Len()) * (float64(uint64(hi-lo)) + 1) / (float64(uint64(column.Max()-column.Min())) + 1)
}

// comparedValues estimates how many values lie in blocks whose bounds do not tell whether they are in a range.
func comparedValues(column *segment.Column, blocks int, lo, hi int64) (values int) {
	const samples = 8
	stride := blocks/samples + 1
	for block := 0; block < blocks; block += stride {
		least, most, count := column.Bounds(block)
		if least <= hi && most >= lo && (least < lo || most > hi) {
			values += count * stride
		}
	}
	return values
}

func (f *columnFilter) cost() int { return f.estimate }

func (f *columnFilter) matcher(leaf *openLeaf) matcher {
	if f.listed != nil && f.listed[leaf.index] != nil {
		return cachedFilter(f.listed).matcher(leaf)
	}
	return newColumnMatcher(leaf, leaf.Segment.Field(f.Field).Numbers(), f.Min, f.Max, f.only)
}

type columnMatcher struct {
	column *segment.Column
	blocks int
	lo, hi int64
	only   []int64
	sieve  *Bits // has the sieveBit of each of only; nil until it is needed
	rows   []uint16
	values segment.Values
}

func newColumnMatcher(leaf *openLeaf, column *segment.Column, lo, hi int64, only []int64) matcher {
	if column == nil || hi < column.Min() || lo > column.Max() {
		return nil
	}
	docs := leaf.Segment.DocCount()
	if only == nil && lo <= column.Min() && hi >= column.Max() && column.Len() == docs && !column.MultiValued() {
		return matchAll(docs)
	}
	return &columnMatcher{column: column, blocks: leaf.Segment.BlockCount(), lo: lo, hi: hi, only: only}
}

func (m *columnMatcher) next(block int) int {
	for ; block < m.blocks; block++ {
		if lo, hi, count := m.column.Bounds(block); count > 0 && lo <= m.hi && hi >= m.lo {
			return block
		}
	}
	return noBlock
}

func (m *columnMatcher) add(block int, set *Bits) {
	var matches Bits
	values := m.column.Block(block)
	values.MatchRange(&matches, m.lo, m.hi)
	m.keepListed(&values, &matches)
	set.Or(&matches)
}

// lookupRows is how few rows are sooner looked up than their block is scanned.
const lookupRows = 24

func (m *columnMatcher) narrow(block int, set *Bits) {
	values := m.column.Block(block)
	if values.Full && set.Count() < lookupRows {
		set.Retain(0, func(row uint32) bool {
			v := values.Value(int(row))
			return m.lo <= v && v <= m.hi
		})
	} else {
		var matches Bits
		values.MatchRange(&matches, m.lo, m.hi)
		set.And(&matches)
	}
	m.keepListed(&values, set)
}

// sieveBit hashes a value, so that most of those that are not listed need no search.
func sieveBit(v int64) uint32 { return uint32(uint64(v)*0x9E3779B97F4A7C15>>52) % blockDocs }

func (m *columnMatcher) keepListed(values *segment.Block, set *Bits) {
	if m.only == nil {
		return
	}
	if m.sieve == nil {
		m.sieve = new(Bits)
		for _, v := range m.only {
			m.sieve.Set(sieveBit(v))
		}
	}
	m.rows = set.AppendRows(m.rows[:0])
	values.Gather(m.rows, &m.values)
	*set = Bits{}
	for i, v := range m.values.Values {
		if !m.sieve.Has(sieveBit(v)) {
			continue
		}
		if _, found := slices.BinarySearch(m.only, v); !found {
			continue
		}
		if !values.Full {
			i = int(m.values.Owners[i])
		}
		set.Set(uint32(m.rows[i]))
	}
}
