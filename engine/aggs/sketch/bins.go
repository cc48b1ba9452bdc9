package sketch

import (
	"math/bits"
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/memory"
)

const (
	binBits  = 12
	binCount = 1 << binBits
)

// bin counts the pending numbers in one of many equal parts of their range.
type bin struct {
	offsets uint64 // the sum of the upper 32 bits of their distances from its start
	count   int32
	sorted  int32 // 1 if its numbers are to be added one by one
}

// addBinned adds most of many pending numbers to a digest without sorting them, and leaves the others pending.
//
// It counts them in bins. A bin becomes one centroid if Compress might join all that lies in it
// anyway, the digest's own numbers included. A digest that is still exact is left so.
func (d *Digester) addBinned(g *Growing) error {
	isEstimate := slices.ContainsFunc(g.Digest, func(c Centroid) bool { return !c.Pure })
	if len(g.Pending) < 2*binCount || d.Round != nil || !isEstimate {
		return nil
	}
	all := codec.Summarize(g.Pending)
	least, shift := all.Min, bits.Len64(uint64(all.Max-all.Min))-binBits
	if shift <= 0 { // Such numbers are quickly sorted, and many are equal.
		return nil
	}
	if err := memory.Grow(d.Reserve, &d.bins, binCount); err != nil {
		return err
	}
	if err := d.startFresh(binCount); err != nil {
		return err
	}
	bins := (*[binCount]bin)(d.bins)
	clear(bins[:])
	for _, v := range g.Pending {
		distance := uint64(v - least)
		b := &bins[distance>>(shift&63)%binCount]
		b.count++
		b.offsets += distance << (-shift & 63) >> 32
	}
	d.joinLightBins(g, bins[:uint64(all.Max-least)>>shift+1], least, shift)
	left := 0
	for _, v := range g.Pending {
		g.Pending[left] = v
		left += int(bins[uint64(v-least)>>(shift&63)%binCount].sorted)
	}
	g.Pending = g.Pending[:left]
	return d.Merge(&g.Digest, d.fresh)
}

// joinLightBins appends a centroid to fresh for each bin that may become one, and marks the others
// as sorted. The first and the last always are, so that the extremes stay exact.
func (d *Digester) joinLightBins(g *Growing, bins []bin, least int64, shift int) {
	total := float64(g.Digest.Count()) + float64(len(g.Pending))
	scale, rest, last := weightScale(total, d.Compression), g.Digest, len(bins)-1
	bins[0].sorted, bins[last].sorted = 1, 1
	before := float64(bins[0].count)
	for i := 1; i < last; i++ {
		b := &bins[i]
		if b.count == 0 {
			continue
		}
		start := least + int64(i)<<shift
		for from := d.Encoding.Float(start); len(rest) > 0 && rest[0].Mean < from; rest = rest[1:] {
			before += float64(rest[0].Weight)
		}
		// One joined centroid is left out of the bin's weight, as its numbers may lie far around its mean.
		weight, heaviest := float64(b.count), 0.0
		for to := d.Encoding.Float(start + 1<<shift); len(rest) > 0 && rest[0].Mean < to; rest = rest[1:] {
			weight += float64(rest[0].Weight)
			heaviest = max(heaviest, float64(rest[0].Weight*int64(oneIf(!rest[0].Pure))))
		}
		after := before + weight
		if weight-heaviest > scale*min(before*(total-before), after*(total-after))/2 {
			b.sorted = 1
		} else {
			offset := b.offsets / uint64(b.count) << 32 >> (64 - shift)
			d.fresh = append(d.fresh, Centroid{Mean: d.Encoding.Float(start + int64(offset)), Weight: int64(b.count)})
		}
		before = after
	}
}
