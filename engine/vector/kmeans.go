package vector

import "math/rand/v2"

// kMeansRounds is where more rounds stop improving recall.
const kMeansRounds = 6

// clusterer finds centroids by Lloyd's algorithm. It is for one goroutine.
type clusterer struct {
	probe     probe
	all       []uint32
	closeness []float32
}

// compareAll returns a point's closeness to each row of a table. It is valid until the next call.
func (c *clusterer) compareAll(point row, t table) []float32 {
	c.probe.set(point)
	closeness := resize(&c.closeness, t.len())
	c.probe.compare(t, ascending(&c.all, t.len()), forDistance, closeness)
	return closeness
}

func (c *clusterer) nearest(point row, centroids table) int {
	return indexOfMax(c.compareAll(point, centroids))
}

func indexOfMax(values []float32) int {
	best, most := 0, values[0]
	for i, v := range values {
		if v > most {
			best, most = i, v
		}
	}
	return best
}

// cluster fills a table with the centroids of some points, which must be in random order.
//
// A centroid is stretched to the length of its points. In many dimensions a plain mean is much
// shorter than they are, and the shortest would draw all points to itself.
func (c *clusterer) cluster(points, centroids table, random *rand.Rand) {
	count, width := centroids.len(), points.width
	copy(centroids.data, points.data)
	sums, squares, sizes := make([]float32, count*width), make([]float32, count), make([]int, count)
	for range kMeansRounds {
		clear(sums)
		clear(squares)
		clear(sizes)
		for i := range points.len() {
			point := points.row(i)
			nearest := c.nearest(point, centroids)
			point.addTo(sums[nearest*width:][:width], 1)
			squares[nearest] += point.squaredLength()
			sizes[nearest]++
		}
		for i, size := range sizes {
			if size == 0 {
				copy(centroids.row(i), points.row(random.IntN(points.len())))
				continue
			}
			sum := sums[i*width:][:width]
			scale(sum, sqrt(squares[i]/float32(size))/max(sqrt(Dot(sum, sum)), leastStep))
			centroids.row(i).quantize(sum)
		}
	}
}

func scale(point []float32, factor float32) {
	for i := range point {
		point[i] *= factor
	}
}
