package vector

import "math/rand/v2"

// train fills a table with the centroids of a sample of some vectors, whose order it changes.
func (b *builder) train(w *worker, vectors []uint32, centroids table) {
	const samplesPerCentroid, sampleBytes = 128, 8 << 20
	random := rand.New(rand.NewPCG(uint64(len(vectors)), uint64(vectors[0])))
	random.Shuffle(len(vectors), func(i, j int) { vectors[i], vectors[j] = vectors[j], vectors[i] })
	size := min(len(vectors), samplesPerCentroid*centroids.len(), max(sampleBytes/b.width, 4*centroids.len()))
	sample := newTable(size, b.width)
	for i, vector := range vectors[:size] {
		copy(sample.row(i), b.rowOf(w, int(vector)))
	}
	w.cluster(sample, centroids, random)
}

// listSize is how many vectors should have a list as their nearest. Comparing centroids and scanning
// lists cost about the same when it grows with the root of their number.
func (b *builder) listSize() int {
	return min(max(int(sqrt(float32(len(b.Docs)))*0.4), 48), 320)
}

// findGroups splits the vectors into groups, which are clustered one by one. Without that upper
// level, the time to place a vector would grow with the number of lists.
func (b *builder) findGroups() {
	const listsInOneGroup = 64
	all := ascending(new([]uint32), len(b.Docs))
	count := 1
	if lists := len(all) / b.listSize(); lists > listsInOneGroup {
		count = int(sqrt(float32(lists)))
	}
	b.groups, b.members = newTable(count, b.width), make([][]uint32, count)
	b.each(1, 1, func(w *worker, _ int) { b.train(w, all, b.groups) })
	groupOf := all
	b.each(len(groupOf), vectorGrain, func(w *worker, i int) { groupOf[i] = uint32(w.nearest(b.rowOf(w, i), b.groups)) })
	if b.ctx.Err() != nil {
		return
	}
	for i, group := range groupOf {
		b.members[group] = append(b.members[group], uint32(i))
	}
}

func (b *builder) findCentroids() {
	b.firstList = make([]int, len(b.members)+1)
	for group, members := range b.members {
		b.firstList[group+1] = b.firstList[group] + (len(members)+b.listSize()-1)/b.listSize()
	}
	b.centroids = newTable(b.firstList[len(b.members)], b.width)
	b.each(len(b.members), 1, func(w *worker, group int) {
		if members := b.members[group]; len(members) > 0 {
			b.train(w, members, b.centroids.slice(b.firstList[group], b.firstList[group+1]))
		}
	})
	b.members = nil
}

// place returns a point's two lists, and its products with their centroids. The second is near too,
// but in another direction, so that a target which misjudges one is unlikely to misjudge both.
func (b *builder) place(w *worker, point row) (m membership, products [2]float32) {
	const groupsTried, seconds = 6, 12 // more of either does not improve recall
	w.queue.fill(w.compareAll(point, b.groups), w.all)
	w.picks = w.picks[:0]
	for tried := 0; len(w.queue) > 0 && (tried < groupsTried || len(w.picks) == 0); tried++ {
		group := w.queue.pop().number()
		for list := b.firstList[group]; list < b.firstList[group+1]; list++ {
			w.picks = append(w.picks, uint32(list))
		}
	}
	closeness := resize(&w.closeness, len(w.picks))
	w.probe.compare(b.centroids, w.picks, forDistance, closeness)
	w.queue.fill(closeness, w.picks)
	w.picks, closeness = w.picks[:0], closeness[:0]
	for len(w.queue) > 0 && len(w.picks) <= seconds {
		next := w.queue.pop()
		w.picks, closeness = append(w.picks, next.number()), append(closeness, next.closeness())
	}

	first := b.centroids.row(int(w.picks[0]))
	between := resize(&w.between, len(w.picks))
	w.probe.set(first)
	w.probe.compare(b.centroids, w.picks, forDistance, between)
	toFirst, second, least := point.squaredLength()-2*closeness[0], 0, float32(0)
	for i := 1; i < len(w.picks); i++ {
		toOther := point.squaredLength() - 2*closeness[i]
		overlap := (toFirst + toOther - (first.squaredLength() - 2*between[i])) / 2 // the product of the two residuals
		if loss := toOther + overlap*overlap/max(toFirst, leastStep); second == 0 || loss < least {
			second, least = i, loss
		}
	}
	for j, i := range [...]int{0, second} {
		m[j], products[j] = w.picks[i], closeness[i]+b.centroids.row(int(w.picks[i])).squaredLength()/2
	}
	return m, products
}
