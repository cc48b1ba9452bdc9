package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/group"
)

// Min picks the least value, of a type.
func Min(t Type) *Reducer { return Top(t, 1, false) }

// Max picks the greatest value, of a type.
func Max(t Type) *Reducer { return Top(t, 1, true) }

// Top picks the n least values, ascending, or the n greatest, descending. Equal ones all count.
func Top(t Type, n int, greatest bool) *Reducer {
	name := fmt.Sprint("least ", n)
	if greatest {
		name = fmt.Sprint("greatest ", n)
	}
	return picking(t, name, n > 1, func(w *worker, kind Kind) accumulator {
		if n > 1 || kind == Bytes {
			return &tops{states: states[[]Value]{worker: w}, kind: kind, n: n, sign: int(1 - 2*oneIf(greatest))}
		}
		if greatest {
			return &extremes{states[uint64]{worker: w}, math.MinInt64}
		}
		return &extremes{states[uint64]{worker: w}, math.MaxInt64}
	})
}

// picking returns a Reducer whose result is its state.
func picking(t Type, name string, large bool, open func(w *worker, kind Kind) accumulator) *Reducer {
	return &Reducer{Type: t, name: name, keeps: name, large: large, open: open,
		result: func(a accumulator, id group.ID, _ int64, out *Builder) error {
			a.export(id, out)
			return nil
		}}
}

// extremes keeps the best number of each group. It flips their bits so that better ones are greater, and the worst is 0.
type extremes struct {
	states[uint64]
	worst int64
}

func (e *extremes) add(ids []group.ID, v *Vector) {
	best, worst := e.of, e.worst
	if ids == nil {
		all := v.summarize()
		best[0] = max(best[0], uint64(all.Min^worst), uint64(all.Max^worst))
		return
	}
	for i, n := range v.Values[:len(ids)] {
		if flipped := uint64(n ^ worst); flipped > best[ids[i]] { // soon rare, so well predicted
			best[ids[i]] = flipped
		}
	}
}

func (e *extremes) export(id group.ID, out *Builder) { out.AddNumber(int64(e.of[id]) ^ e.worst) }

func (e *extremes) merge(id group.ID, state []int64, _ []string) {
	e.of[id] = max(e.of[id], uint64(state[0]^e.worst))
}

// tops keeps the best values of each group. They pile up to twice as many as are wanted, and are then sorted and cut.
type tops struct {
	states[[]Value]
	kind    Kind
	n, sign int
	spelled []string
}

func (t *tops) compare(a, b Value) int { return t.sign * a.Compare(b) }

func (t *tops) add(ids []group.ID, v *Vector) {
	if t.kind != Bytes {
		for i, n := range v.Values {
			t.offer(&t.of[groupAt(ids, i)], Value{Number: n})
		}
		return
	}
	t.spelled = v.AppendTerms(t.spelled[:0])
	for i, term := range t.spelled {
		t.offer(&t.of[groupAt(ids, i)], Value{Term: term})
	}
}

// offer relies on the first n values being in order, if there are so many.
func (t *tops) offer(kept *[]Value, v Value) {
	if len(*kept) >= t.n && t.compare(v, (*kept)[t.n-1]) >= 0 {
		return
	}
	t.worker.reserve(len(v.Term))
	v.Term = strings.Clone(v.Term)
	spare(t.worker, kept, 1)
	*kept = append(*kept, v)
	if len(*kept) == t.n || len(*kept) == 2*t.n {
		t.cut(kept)
	}
}

func (t *tops) cut(kept *[]Value) {
	slices.SortFunc(*kept, t.compare)
	n := min(len(*kept), t.n)
	for _, dropped := range (*kept)[n:] {
		t.worker.release(len(dropped.Term))
	}
	clear((*kept)[n:])
	*kept = (*kept)[:n]
}

func (t *tops) export(id group.ID, out *Builder) {
	t.cut(&t.of[id])
	for _, v := range t.of[id] {
		out.Add(t.kind, v)
	}
}

func (t *tops) merge(id group.ID, numbers []int64, terms []string) {
	for _, term := range terms {
		t.offer(&t.of[id], Value{Term: term})
	}
	for i := 0; t.kind != Bytes && i < len(numbers); i++ {
		t.offer(&t.of[id], Value{Number: numbers[i]})
	}
}

// Distinct lists each different value once, in no certain order.
func Distinct(t Type) *Reducer {
	return picking(t, "distinct", true, func(w *worker, kind Kind) accumulator {
		return &distincts{worker: w, pairs: w.newKeyTable(kind, keyLayout{})}
	})
}

// distincts keeps each pair of a group and a value once.
type distincts struct {
	worker *worker
	pairs  *keyTable
	ids    []group.ID
	keys   []int64
}

func (d *distincts) grow(int) {}
func (d *distincts) empty()   { d.pairs.Reset() }

func (d *distincts) add(ids []group.ID, v *Vector) {
	check(d.pairs.MakeRoom(0, len(v.Values)))
	_, keys := d.pairs.encode(d.worker, nil, &Vector{Values: v.Values, terms: v.terms}, len(v.Values))
	d.pairs.Assign(ids, keys, sized(d.worker, &d.ids, len(keys)))
}

func (d *distincts) export(id group.ID, out *Builder) {
	d.keys = d.keys[:0]
	for _, key := range d.pairs.GroupsOf(id) {
		spare(d.worker, &d.keys, 1)
		d.keys = append(d.keys, key)
	}
	for _, key := range slices.Backward(d.keys) {
		if t := d.pairs.translator; t != nil {
			out.AddTerm(t.into.terms[key])
		} else {
			out.AddNumber(key)
		}
	}
}

func (d *distincts) merge(id group.ID, numbers []int64, terms []string) {
	check(d.pairs.MakeRoom(0, len(numbers)))
	for i, key := range numbers {
		if t := d.pairs.translator; t != nil {
			key = t.into.add(d.worker, terms[i])
		}
		d.pairs.Group(id, key)
	}
}
