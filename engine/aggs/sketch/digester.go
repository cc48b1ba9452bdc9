package sketch

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
)

// ErrNegative reports a negative number in a Digester that rounds.
var ErrNegative = errors.New("a number that is to be rounded is negative")

// Digester makes digests of encoded numbers, for one goroutine. All its digests share its working memory.
type Digester struct {
	Encoding    document.Encoding
	Compression float64
	Round       func(float64) float64 // may be nil
	Reserve     func(bytes int) error

	fresh, merged Digest
	sortSpace     []int64
	bins          []bin
}

// Growing is a digest, and the numbers that have yet to be sorted into it.
type Growing struct {
	Digest  Digest
	Pending []int64
}

// FlushAt is how many numbers wait at most, so that a digest's own centroids are a small part of a merge.
const FlushAt = 16384

// Add adds numbers to a digest, or leaves them pending.
func (d *Digester) Add(g *Growing, numbers []int64) error {
	if err := memory.Spare(d.Reserve, &g.Pending, len(numbers)); err != nil {
		return err
	}
	g.Pending = append(g.Pending, numbers...)
	if len(g.Pending) < max(FlushAt, len(g.Digest)) {
		return nil
	}
	return d.Flush(g)
}

// Flush leaves no number pending.
func (d *Digester) Flush(g *Growing) error {
	if len(g.Pending) == 0 {
		return nil
	}
	if err := d.addBinned(g); err != nil {
		return err
	}
	sorted, err := d.Sort(g.Pending)
	if err == nil {
		err = d.startFresh(len(sorted))
	}
	if err != nil {
		return err
	}
	// Each run of equal numbers becomes a centroid, without a branch on where it ends.
	fresh, encoding, n, first := d.fresh[:len(sorted)], d.Encoding, 0, 0
	for i, v := range sorted {
		fresh[n] = Centroid{Mean: encoding.Float(v), Weight: int64(i + 1 - first), Pure: true}
		ends := oneIf(i+1 == len(sorted)) | oneIf(sorted[min(i+1, len(sorted)-1)] != v)
		n, first = n+ends, first+(i+1-first)*ends
	}
	d.fresh, g.Pending = fresh[:n], g.Pending[:0]
	return d.mergeFresh(&g.Digest)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// AddCounted adds n numbers, each so many times. They must ascend.
func (d *Digester) AddCounted(into *Digest, n int, counted func(i int) (number, count int64)) error {
	if err := d.startFresh(n); err != nil {
		return err
	}
	for i := range n {
		if number, count := counted(i); count > 0 {
			d.fresh = d.fresh.Add(d.Encoding.Float(number), count)
		}
	}
	return d.mergeFresh(into)
}

func (d *Digester) startFresh(most int) error {
	d.fresh = d.fresh[:0]
	return memory.Spare(d.Reserve, (*[]Centroid)(&d.fresh), most)
}

// mergeFresh adds the centroids of fresh, whose means ascend, to a digest.
func (d *Digester) mergeFresh(into *Digest) error {
	if fresh := d.fresh; d.Round != nil && len(fresh) > 0 {
		if fresh[0].Mean < 0 {
			return ErrNegative
		}
		d.fresh = fresh[:0]
		for _, c := range fresh {
			d.fresh = d.fresh.Add(d.Round(c.Mean), c.Weight)
		}
	}
	return d.Merge(into, d.fresh)
}

// Merge adds one digest to another.
func (d *Digester) Merge(into *Digest, other Digest) error {
	if len(other) == 0 {
		return nil
	}
	d.merged = d.merged[:0]
	if err := memory.Spare(d.Reserve, (*[]Centroid)(&d.merged), len(*into)+len(other)); err != nil {
		return err
	}
	d.merged = Merge(d.merged, *into, other).Compress(d.Compression)
	*into = (*into)[:0]
	if err := memory.Spare(d.Reserve, (*[]Centroid)(into), len(d.merged)); err != nil {
		return err
	}
	*into = append(*into, d.merged...)
	return nil
}

// Sort returns numbers in order, in their own memory or in the Digester's.
func (d *Digester) Sort(numbers []int64) ([]int64, error) {
	if err := memory.Grow(d.Reserve, &d.sortSpace, len(numbers)); err != nil {
		return nil, err
	}
	return radixSort(numbers, d.sortSpace[:len(numbers)]), nil
}

// radixSort returns the values in order, in their own memory or in space.
func radixSort(values, space []int64) []int64 {
	const digitBits, worthIt = 11, 512
	if len(values) < worthIt {
		slices.Sort(values)
		return values
	}
	least, differing := codec.Summarize(values).Min, uint64(0)
	for _, v := range values {
		differing |= uint64(v - least)
	}
	for shift := bits.TrailingZeros64(differing); shift < bits.Len64(differing); shift += digitBits {
		var starts [1 << digitBits]int32
		digit := func(v int64) uint64 { return uint64(v-least) >> (shift & 63) % (1 << digitBits) }
		for _, v := range values {
			starts[digit(v)]++
		}
		sum := int32(0)
		for i, n := range &starts {
			starts[i], sum = sum, sum+n
		}
		for _, v := range values {
			space[starts[digit(v)]] = v
			starts[digit(v)]++
		}
		values, space = space, values
	}
	return values
}
