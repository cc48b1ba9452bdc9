package search

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/segment"
)

// valueIndex lists a column's documents by their values, so that a narrow range need not scan them all.
//
// It would add four bytes a value to the disk, and few columns are ever asked for such ranges. So
// it is built in the FilterCache, for a segment whose scans have cost about as much as building does.
// Values are divided into buckets of about equal size, and are not sorted within those.
type valueIndex struct {
	limits []int64  // ascending; a value's bucket is how many of them are below it
	starts []uint32 // where each bucket starts in docs, and where the last ends
	docs   []uint32 // one for each value
}

const (
	// leastIndexed is how many values a range must compare, for a valueIndex to be quicker.
	leastIndexed = 16 * blockDocs
	// scansPerIndex is about how many scans of a column take as long as indexing it.
	scansPerIndex = 200
	// narrowShare is the inverse of the largest share of values that is sooner listed than scanned.
	narrowShare     = 256
	valuesPerBucket = 64
)

// These are the keys of a column's count of narrow scans, and of its valueIndex.
type (
	narrowScansKey string
	valueIndexKey  string
)

// narrowMatches returns the matches of a range in a leaf, or nil if its column is to be scanned.
func (c *FilterCache) narrowMatches(leaf *Leaf, column *segment.Column, r NumberRange) *cachedMatches {
	cache, pool, blocks := &c.budget.Cache, &c.budget.QueryCache, leaf.Segment.BlockCount()
	if index, found := cache.Get(leaf.Segment, valueIndexKey(r.Field)).(*valueIndex); found {
		return index.matches(column, r.Min, r.Max)
	}
	const peakBytesPerValue = 7
	if !c.fits(peakBytesPerValue*column.Len()) || !seemsNarrow(column, blocks, r.Min, r.Max) {
		return nil
	}
	counter := memory.Entry{Key: narrowScansKey(r.Field), Value: new(atomic.Int64), Bytes: entryOverhead, Pool: pool}
	if cache.Add(leaf.Segment, counter).(*atomic.Int64).Add(1)%scansPerIndex != 0 {
		return nil
	}
	index := newValueIndex(column, blocks)
	c.put(leaf.Segment, valueIndexKey(r.Field), index, index.bytes())
	return index.matches(column, r.Min, r.Max)
}

// seemsNarrow judges a range by one block.
func seemsNarrow(column *segment.Column, blocks int, lo, hi int64) bool {
	var matches Bits
	values := column.Block(blocks / 2)
	values.MatchRange(&matches, lo, hi)
	return matches.Count() <= blockDocs/narrowShare
}

func newValueIndex(column *segment.Column, blocks int) *valueIndex {
	x := &valueIndex{limits: bucketLimits(column, blocks), docs: make([]uint32, column.Len())}
	x.starts = make([]uint32, len(x.limits)+2)
	buckets := make([]uint16, 0, column.Len())
	for block := range blocks {
		values := column.Block(block)
		for i := range values.Count {
			bucket := x.bucketOf(values.Value(i))
			buckets = append(buckets, uint16(bucket))
			x.starts[bucket+1]++
		}
	}
	for i := 1; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	next := slices.Clone(x.starts)
	var all Bits
	var rows []uint16
	var found segment.Values
	for block := range blocks {
		values := column.Block(block)
		values.MatchRange(&all, math.MinInt64, math.MaxInt64)
		rows = all.AppendRows(rows[:0])
		values.Gather(rows, &found)
		for i, bucket := range buckets[:values.Count] {
			if !values.Full {
				i = int(found.Owners[i])
			}
			x.docs[next[bucket]] = firstDoc(block) + uint32(rows[i])
			next[bucket]++
		}
		buckets = buckets[values.Count:]
	}
	return x
}

// bucketLimits takes them from a sample of the values.
func bucketLimits(column *segment.Column, blocks int) []int64 {
	const samplesPerBucket = 4
	stride := max(valuesPerBucket, column.Len()/math.MaxUint16+samplesPerBucket)/samplesPerBucket + 1
	var sample []int64
	for block, i := 0, 0; block < blocks; block++ {
		values := column.Block(block)
		for ; i < values.Count; i += stride {
			sample = append(sample, values.Value(i))
		}
		i -= values.Count
	}
	slices.Sort(sample)
	var limits []int64
	for i := samplesPerBucket; i < len(sample); i += samplesPerBucket {
		limits = append(limits, sample[i])
	}
	return slices.Compact(limits)
}

// bucketOf is a binary search without branches, which scattered values would keep mispredicting.
func (x *valueIndex) bucketOf(v int64) (bucket int) {
	for rest := len(x.limits); rest > 0; rest /= 2 {
		half := (rest + 1) / 2
		bucket += half & -oneIf(x.limits[bucket+half-1] < v)
	}
	return bucket
}

func (x *valueIndex) bytes() int {
	return memory.SizeOf[int64](cap(x.limits)) + memory.SizeOf[uint32](len(x.starts)+len(x.docs))
}

// matches returns nil if the range is not narrow. Only its first and last buckets can have other values.
func (x *valueIndex) matches(column *segment.Column, lo, hi int64) *cachedMatches {
	first, last := x.bucketOf(lo), x.bucketOf(hi)
	from, to := x.starts[first], x.starts[last+1]
	if int(to-from) > len(x.docs)/narrowShare {
		return nil
	}
	docs, cursor := make([]uint32, 0, to-from), segment.NewCursor(column)
	inRange := func(v int64) bool { return lo <= v && v <= hi }
	for at := from; at < to; at++ {
		inside := at >= x.starts[first+1] && at < x.starts[last]
		if inside || slices.ContainsFunc(cursor.Values(x.docs[at]), inRange) {
			docs = append(docs, x.docs[at])
		}
	}
	slices.Sort(docs)
	docs = slices.Compact(docs)
	return &cachedMatches{docs: len(docs), sparse: roaring.BitmapOf(docs...)}
}
