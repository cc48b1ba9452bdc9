package vector

import "math"

// ranked is a number with a closeness, packed so that integers order by the closeness.
// Of two that tie, the lower number is the greater.
type ranked uint64

func rank(closeness float32, number uint32) ranked {
	bits := math.Float32bits(closeness)
	return ranked(bits^(uint32(int32(bits)>>31)|1<<31))<<32 | ranked(^number)
}

func (r ranked) number() uint32 { return ^uint32(r) }

func (r ranked) closeness() float32 {
	bits := uint32(r >> 32)
	return math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31))
}

// queue is a binary heap with the greatest on top. Most of its items are never taken, so it
// costs less than a sort.
type queue []ranked

// fill replaces the items with numbers, each with its closeness.
func (q *queue) fill(closeness []float32, numbers []uint32) {
	items := resize((*[]ranked)(q), len(closeness))
	for i, c := range closeness {
		items[i] = rank(c, numbers[i])
	}
	q.order()
}

func (q queue) order() {
	for i := len(q)/2 - 1; i >= 0; i-- {
		q.sink(i)
	}
}

func (q *queue) pop() ranked {
	top, last := (*q)[0], len(*q)-1
	(*q)[0] = (*q)[last]
	*q = (*q)[:last]
	if last > 0 {
		q.sink(0)
	}
	return top
}

func (q queue) sink(i int) {
	item := q[i]
	for child := 2*i + 1; child < len(q); child = 2*i + 1 {
		child += oneIf(q[min(child+1, len(q)-1)] > q[child])
		if q[child] <= item {
			break
		}
		q[i], i = q[child], child
	}
	q[i] = item
}

// oneIf compiles without a branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
