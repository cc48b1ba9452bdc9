package vector

import (
	"cmp"
	"slices"
)

// Hit is a vector that a search has found.
type Hit struct {
	Part      int
	Doc       uint32
	Closeness float32
	family    uint32
	foundAt   float32 // see pace
}

// compareHits orders the nearest first, and ties as their documents are.
func compareHits(a, b *Hit) int {
	if a.Closeness != b.Closeness {
		return 1 - 2*oneIf(a.Closeness > b.Closeness)
	}
	return cmp.Or(a.Part-b.Part, cmp.Compare(a.Doc, b.Doc))
}

type familyKey struct{ part, family uint32 }

// best keeps the nearest hits so far, one of each family, in a heap with the farthest on top.
type best struct {
	size       int
	hits       []Hit
	sumFoundAt float64
	floor      float32            // what a hit must reach to enter
	seen       map[familyKey]bool // the families that are in the heap, or were
}

func (b *best) reset(size int) {
	const largeMap = 1 << 10 // clearing one would slow every later search
	if b.seen == nil || len(b.seen) > largeMap {
		b.seen = map[familyKey]bool{}
	}
	clear(b.seen)
	b.size, b.hits, b.floor, b.sumFoundAt = size, b.hits[:0], minusInfinity, 0
}

func (b *best) full() bool { return len(b.hits) == b.size }

func (b *best) meanFoundAt() float32 { return float32(b.sumFoundAt) / float32(b.size) }

func (b *best) offer(hit Hit) {
	if b.full() && compareHits(&hit, &b.hits[0]) >= 0 {
		return
	}
	key, at := familyKey{uint32(hit.Part), hit.family}, -1
	if b.seen[key] {
		at = slices.IndexFunc(b.hits, func(other Hit) bool { return other.family == hit.family && other.Part == hit.Part })
	}
	switch {
	case at >= 0 && compareHits(&hit, &b.hits[at]) >= 0:
		return
	case at >= 0:
		b.sink(at, hit)
	case b.full():
		b.sink(0, hit)
	default:
		b.push(hit)
	}
	b.seen[key] = true
	b.sumFoundAt += float64(hit.foundAt)
	if b.full() {
		b.floor = b.hits[0].Closeness
	}
}

func (b *best) push(hit Hit) {
	i := len(b.hits)
	b.hits = append(b.hits, hit)
	for ; i > 0 && compareHits(&hit, &b.hits[(i-1)/2]) > 0; i = (i - 1) / 2 {
		b.hits[i] = b.hits[(i-1)/2]
	}
	b.hits[i] = hit
}

// sink replaces the i-th hit with a nearer one.
func (b *best) sink(i int, hit Hit) {
	b.sumFoundAt -= float64(b.hits[i].foundAt)
	for child := 2*i + 1; child < len(b.hits); child = 2*i + 1 {
		if child+1 < len(b.hits) && compareHits(&b.hits[child+1], &b.hits[child]) > 0 {
			child++
		}
		if compareHits(&b.hits[child], &hit) <= 0 {
			break
		}
		b.hits[i], i = b.hits[child], child
	}
	b.hits[i] = hit
}

// nearest returns a copy of the first k hits, in order.
func (b *best) nearest(k int) []Hit {
	slices.SortFunc(b.hits, func(x, y Hit) int { return compareHits(&x, &y) })
	return slices.Clone(b.hits[:min(k, len(b.hits))])
}
