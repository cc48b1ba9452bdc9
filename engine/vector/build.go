package vector

import (
	"context"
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

// A Build holds at most about BuildBytes, and BuildBytesPerVector for each vector.
const (
	BuildBytes          = heldBytes + 8<<20
	BuildBytesPerVector = 32
)

// Build writes a Set. Its only error is the context's.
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
	row      row
	queue    queue
	picks    []uint32
	between  []float32
	centroid []float32
}

// each visits [0, n) on the idle cores.
func (b *builder) each(n, grain int, visit func(w *worker, i int)) {
	parallel.For(n, grain, func(from, to int) {
		w, ok := b.workers.Get().(*worker)
		if !ok {
			w = &worker{row: newTable(1, b.width).row(0), centroid: make([]float32, b.width)}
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
	w.row.quantize(b.pointOf(w, i))
	return w.row
}

// pointOf returns the i-th vector, rotated and less the origin. It is valid until the worker's next call.
func (b *builder) pointOf(w *worker, i int) []float32 {
	point := w.rotate(b.At(i))
	subtract(point, b.origin)
	return point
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
		// Not from its row: where that nearly equals the centroid, the signs of the difference are far from random.
		residual := b.pointOf(w, int(i))
		subtract(residual, w.centroid)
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
