package vector

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/parallel"
)

// Source is the vectors that a Set is built from. They are read several times, in any order
// and on several goroutines, so that a merge need not hold them on the heap.
type Source struct {
	Space
	Docs []uint32 // ascending
	At   func(i int) []byte
	// Lists asks for the sections that an approximate search needs.
	Lists bool
}

// Sink receives the sections of a Set, each to its end before the next.
type Sink interface {
	Write(data []byte)
	End(section Section)
}

const (
	// leastForLists is the size below which an exact scan is about as fast as preparing another.
	leastForLists = 128
	// heldBytes bounds the rows that a build keeps. With more, it computes each again when it needs it.
	heldBytes = 24 << 20
	// stepBytes is about how much a build works on between two looks at its context.
	stepBytes = 1 << 20
)

// Build writes a Set. Beside heldBytes, it holds some 30 bytes for each vector. Its only error is the context's.
func Build(ctx context.Context, source Source, sink Sink) error {
	for i := range source.Docs {
		sink.Write(source.At(i))
	}
	sink.End(exactSection)
	if !source.Lists || source.Element == Bit || len(source.Docs) < leastForLists {
		return ctx.Err()
	}
	b := &builder{Source: source, ctx: ctx, sink: sink, width: widthOf(source.Space)}
	for _, step := range []func(){b.findOrigin, b.holdRows, b.findGroups, b.findCentroids, b.writeRows, b.writeCodes, b.writeLists} {
		step()
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// builder is the working memory of Build. A step may leave its work unfinished once the context has ended.
type builder struct {
	Source
	ctx     context.Context
	sink    Sink
	width   int
	workers sync.Pool

	origin []float32
	held   table // all rows, or none

	groups      table      // the centroids of the upper level
	members     [][]uint32 // of each group
	firstList   []int      // of each group, and then the number of lists
	centroids   table
	memberships []membership
	lists       []listHead
}

// worker is the scratch space of one goroutine.
type worker struct {
	rotator
	clusterer
	row                row
	queue              queue
	picks              []uint32
	between            []float32
	residual, centroid []float32
}

// each visits [0, n) on the idle cores.
func (b *builder) each(n, grain int, visit func(w *worker, i int)) {
	parallel.For(n, grain, func(from, to int) {
		w, ok := b.workers.Get().(*worker)
		if !ok {
			w = &worker{row: newTable(1, b.width).row(0), residual: make([]float32, b.width), centroid: make([]float32, b.width)}
			w.use(b.Space)
		}
		if b.ctx.Err() == nil {
			for i := from; i < to; i++ {
				visit(w, i)
			}
		}
		b.workers.Put(w)
	})
}

// vectorGrain is the vectors that are worth handing to another core.
const vectorGrain = 128

// rowOf returns the i-th vector's row. It is valid until the worker's next call.
func (b *builder) rowOf(w *worker, i int) row {
	if b.held.data != nil {
		return b.held.row(i)
	}
	point := w.rotate(b.At(i))
	subtract(point, b.origin)
	w.row.quantize(point)
	return w.row
}

func subtract(point, origin []float32) {
	for i, v := range origin {
		point[i] -= v
	}
}

// findOrigin picks the middle of the points, so that no precision is spent on what they all share.
// It takes medians, which no outlier can move. Points that surround zero get no origin, and
// all such segments share one prepared target.
func (b *builder) findOrigin() {
	const samples = 63
	points := make([][]float32, samples)
	b.each(samples, samples, func(w *worker, i int) { points[i] = slices.Clone(w.rotate(b.At(i * len(b.Docs) / samples))) })
	if b.ctx.Err() != nil {
		return
	}
	median := func(of func(point []float32) float32) float32 {
		var values [samples]float32
		for i, point := range points {
			values[i] = of(point)
		}
		slices.Sort(values[:])
		return values[samples/2]
	}
	origin := make([]float32, b.width)
	for dim := range origin {
		origin[dim] = median(func(point []float32) float32 { return point[dim] })
	}
	if spread := median(func(point []float32) float32 { return SquaredDistance(point, origin) }); Dot(origin, origin) > spread/8 {
		b.origin = origin
	}
}

func (b *builder) holdRows() {
	if len(b.Docs)*b.width > heldBytes {
		return
	}
	rows := newTable(len(b.Docs), b.width)
	b.each(len(b.Docs), vectorGrain, func(w *worker, i int) { copy(rows.row(i), b.rowOf(w, i)) })
	b.held = rows
}

// train fills a table with the centroids of a sample of some vectors, whose order it changes.
func (b *builder) train(w *worker, vectors []uint32, centroids table) {
	const sampleBytes = 8 << 20
	random := rand.New(rand.NewPCG(uint64(len(vectors)), uint64(vectors[0])))
	random.Shuffle(len(vectors), func(i, j int) { vectors[i], vectors[j] = vectors[j], vectors[i] })
	size := min(len(vectors), samplesPerCentroid*centroids.len(), max(sampleBytes/b.width, 4*centroids.len()))
	sample := newTable(size, b.width)
	for i, vector := range vectors[:size] {
		copy(sample.row(i), b.rowOf(w, int(vector)))
	}
	w.cluster(sample, centroids, random)
}

var samplesPerCentroid = 128
var listFactor float32 = 0.4
var groupsTried = 6
var soarWeight float32 = 1

// listSize is how many vectors should have a list as their nearest. Comparing centroids and scanning
// lists cost about the same when it grows with the root of their number.
func (b *builder) listSize() int {
	return min(max(int(sqrt(float32(len(b.Docs)))*listFactor), 48), 320)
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

// writeRows also places each vector in its lists, and finds how far each centroid must shrink to fit them.
func (b *builder) writeRows() {
	count := len(b.Docs)
	b.memberships, b.lists = make([]membership, count), make([]listHead, b.centroids.len())
	step := newTable(min(count, stepBytes/b.width), b.width)
	products := make([][2]float32, step.len())
	for first := 0; first < count && b.ctx.Err() == nil; first += step.len() {
		rows := step.slice(0, min(step.len(), count-first))
		b.each(rows.len(), vectorGrain, func(w *worker, i int) {
			copy(rows.row(i), b.rowOf(w, first+i))
			b.memberships[first+i], products[i] = b.place(w, rows.row(i))
		})
		b.sink.Write(rows.data)
		for i, m := range b.memberships[first:][:rows.len()] {
			for j, list := range m.distinct() {
				b.lists[list].size++
				b.lists[list].shrink += products[i][j]
			}
		}
	}
	b.sink.End(rowsSection)
	b.sink.Write(bytesOf(b.memberships))
	b.sink.End(membershipsSection)
	for i := range b.lists {
		b.lists[i].shrink /= max(float32(b.lists[i].size)*b.centroids.row(i).squaredLength(), leastStep)
	}
}

func (m *membership) distinct() []uint32 { return m[:1+oneIf(m[0] != m[1])] }

// place returns a point's two lists, and its products with their centroids. The second is near too,
// but in another direction, so that a target which misjudges one is unlikely to misjudge both.
func (b *builder) place(w *worker, point row) (m membership, products [2]float32) {
	const seconds = 12 // that are considered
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
		if loss := toOther + soarWeight*overlap*overlap/max(toFirst, leastStep); second == 0 || loss < least {
			second, least = i, loss
		}
	}
	for j, i := range [...]int{0, second} {
		m[j], products[j] = w.picks[i], closeness[i]+b.centroids.row(int(w.picks[i])).squaredLength()/2
	}
	return m, products
}

// blockJob is one block to encode, and then the sum of its residuals' squared lengths.
type blockJob struct {
	list    uint32
	vectors []uint32
	squares float32
}

func (b *builder) writeCodes() {
	jobs, size := b.planBlocks(), blockSize(b.width)
	perStep := min(len(jobs), stepBytes/size)
	step := make([]byte, perStep*size)
	for part := range slices.Chunk(jobs, perStep) {
		b.each(len(part), vectorGrain/blockCodes, func(w *worker, i int) { b.encode(w, &part[i], step[i*size:][:size]) })
		if b.ctx.Err() != nil {
			return
		}
		b.sink.Write(step[:len(part)*size])
	}
	b.sink.End(codesSection)
	for _, job := range jobs {
		b.lists[job.list].radius += job.squares / float32(b.lists[job.list].size)
	}
	for i := range b.lists {
		b.lists[i].radius = sqrt(b.lists[i].radius)
	}
}

// planBlocks sorts the vectors by list, and cuts each list into blocks.
func (b *builder) planBlocks() (jobs []blockJob) {
	members, rest := make([][]uint32, len(b.lists)), make([]uint32, 2*len(b.Docs))
	for list, head := range b.lists {
		members[list], rest = rest[:0:head.size], rest[head.size:]
	}
	for i := range b.memberships {
		for _, list := range b.memberships[i].distinct() {
			members[list] = append(members[list], uint32(i))
		}
	}
	b.memberships = nil
	for list := range b.lists {
		b.lists[list].firstBlock = uint32(len(jobs))
		for vectors := range slices.Chunk(members[list], blockCodes) {
			jobs = append(jobs, blockJob{list: uint32(list), vectors: vectors})
		}
	}
	return jobs
}

func (b *builder) encode(w *worker, job *blockJob, out block) {
	out.clear()
	clear(w.centroid)
	b.centroids.row(int(job.list)).addTo(w.centroid, b.lists[job.list].shrink)
	for slot, i := range job.vectors {
		r := b.rowOf(w, int(i))
		step, levels, residual := r.step(), r[:len(w.centroid)], w.residual[:len(w.centroid)]
		for dim, c := range w.centroid {
			residual[dim] = levelValues[levels[dim]]*step - c
		}
		job.squares += out.encode(slot, b.Docs[i], residual, w.centroid, b.byDistance())
	}
}

func (b *builder) writeLists() {
	b.sink.Write(le.AppendUint32(le.AppendUint32(nil, uint32(len(b.origin))), uint32(len(b.lists))))
	b.sink.Write(bytesOf(b.origin))
	b.sink.Write(bytesOf(b.lists))
	b.sink.Write(b.centroids.data)
	b.sink.End(listsSection)
}
