// Package sketch holds small summaries of many values that can be merged: of
// how they are distributed, and of how many are distinct. Both are exact for
// few values. They are plain data.
package sketch

import (
	"cmp"
	"math"
	"slices"
)

// Centroid stands for Weight numbers around a Mean, or if it is Pure, at it.
type Centroid struct {
	Mean   float64
	Weight int64
	Pure   bool
}

// Digest is a t-digest: centroids by ascending mean, of which the first and
// last are pure. While all are, it gives exact answers.
//
// It is not a library's, because those merge equal numbers with their
// neighbours from the start, and take numbers one at a time.
type Digest []Centroid

// Add appends so many of a number that is not below those before.
func (d Digest) Add(x float64, weight int64) Digest { return d.push(Centroid{x, weight, true}) }

func (d Digest) push(c Centroid) Digest {
	if n := len(d) - 1; n >= 0 && d[n].Mean == c.Mean && d[n].Pure && c.Pure {
		d[n].Weight += c.Weight
		return d
	}
	return append(d, c)
}

// Merge appends the centroids of two digests.
func Merge(dst, a, b Digest) Digest {
	for len(a) > 0 && len(b) > 0 {
		if b[0].Mean < a[0].Mean {
			a, b = b, a
		}
		dst, a = dst.push(a[0]), a[1:]
	}
	if len(a) == 0 {
		a = b
	}
	if len(a) > 0 {
		dst = append(dst.push(a[0]), a[1:]...)
	}
	return dst
}

// Count returns how many numbers there are.
func (d Digest) Count() (count int64) {
	for _, c := range d {
		count += c.Weight
	}
	return count
}

const leastCompression = 10

// weightScale bounds a centroid's weight, once it is multiplied by the counts of the numbers below and above that.
func weightScale(total, compression float64) float64 {
	return 4 / (total * max(compression, leastCompression))
}

// Compress joins neighbours in place, if there are more than 20 centroids for
// each unit of compression. Those near the ends stay the smallest.
func (d Digest) Compress(compression float64) Digest {
	const centroidsPerUnit = 20
	if float64(len(d)) <= centroidsPerUnit*max(compression, leastCompression) {
		return d
	}
	total := float64(d.Count())
	scale, before, out := weightScale(total, compression), float64(d[0].Weight), d[:1]
	for rest := d[1 : len(d)-1]; len(rest) > 0; {
		joined, offsets, n := rest[0], 0.0, 1
		for limit := scale * before * (total - before); n < len(rest); n++ {
			weight := float64(joined.Weight + rest[n].Weight)
			if after := before + weight; weight > limit || weight > scale*after*(total-after) {
				break
			}
			offsets += float64(rest[n].Weight) * (rest[n].Mean - joined.Mean)
			joined.Weight, joined.Pure = joined.Weight+rest[n].Weight, false
		}
		joined.Mean = min(joined.Mean+offsets/float64(joined.Weight), rest[n-1].Mean)
		out, before, rest = append(out, joined), before+float64(joined.Weight), rest[n:]
	}
	return append(out, d[len(d)-1])
}

// ranks returns the first and last rank, counted from 0, at which a centroid's
// mean stands if so many numbers come before it.
func (c Centroid) ranks(before int64) (first, last float64) {
	first, last = float64(before), float64(before+c.Weight-1)
	if c.Pure {
		return first, last
	}
	return (first + last) / 2, (first + last) / 2
}

// Quantile returns the number that a share q of all are below, or NaN if there are none.
func (d Digest) Quantile(q float64) float64 { return d.atRank(q * float64(d.Count()-1)) }

func (d Digest) atRank(rank float64) float64 {
	before, previous := int64(0), 0.0
	for i, c := range d {
		first, last := c.ranks(before)
		if rank < first && i > 0 {
			return d[i-1].Mean + float64((rank-previous)/(first-previous)*(c.Mean-d[i-1].Mean))
		} else if rank <= last || i == len(d)-1 {
			return c.Mean
		}
		before, previous = before+c.Weight, last
	}
	return math.NaN()
}

// Share returns the share of numbers that are below x, counting half of those
// that equal it, or NaN if there are none.
func (d Digest) Share(x float64) float64 {
	total, before, previous := float64(d.Count()), int64(0), 0.0
	for i, c := range d {
		first, last := c.ranks(before)
		switch {
		case x == c.Mean:
			return (float64(before) + float64(c.Weight)/2) / total
		case x < c.Mean && i == 0:
			return 0
		case x < c.Mean:
			return (previous + 0.5 + (first-previous)*(x-d[i-1].Mean)/(c.Mean-d[i-1].Mean)) / total
		}
		before, previous = before+c.Weight, last
	}
	return float64(before) / total
}

// CenteredQuantile is Quantile if each number stands in the middle of an equal share of the ranks.
// Quantile puts the first and last at the very ends instead.
func (d Digest) CenteredQuantile(q float64) float64 {
	return d.atRank(float64(q*float64(d.Count())) - 0.5)
}

// Deviations returns the digest of each number's distance from x.
func (d Digest) Deviations(x float64) Digest {
	distances := slices.Clone(d)
	for i := range distances {
		distances[i].Mean = math.Abs(distances[i].Mean - x)
	}
	slices.SortFunc(distances, func(a, b Centroid) int { return cmp.Compare(a.Mean, b.Mean) })
	return distances
}
