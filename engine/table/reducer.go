package table

import "github.com/taut-search/taut/engine/group"

// Reducer makes one cell of all the values in a group. If there are none, that is null, or 0 for a count.
type Reducer struct {
	Type Type

	name   string
	keeps  string // Reducers of one column that keep the same share an accumulator.
	counts bool
	large  bool // a state can take kilobytes
	open   func(w *worker, kind Kind) accumulator
	// result adds the values of a group's cell, or fails before it has added any. The group has count values.
	result func(a accumulator, id group.ID, count int64, out *Builder) error
}

// accumulator keeps a state for each group, for one worker.
type accumulator interface {
	// grow makes room for so many groups.
	grow(groups int)
	// empty forgets all values.
	empty()
	// add takes values, and the group of each. If ids is nil, all are in group 0.
	add(ids []group.ID, v *Vector)
	// export adds the state of a group that has values to the present row, as numbers or as terms.
	export(id group.ID, out *Builder)
	// merge adds what another accumulator has exported.
	merge(id group.ID, numbers []int64, terms []string)
}

// states is the part of an accumulator that holds a state for each group. The zero state is empty.
type states[S any] struct {
	worker *worker
	of     []S
}

func (s *states[S]) grow(groups int) { grow(s.worker, &s.of, groups) }

func (s *states[S]) empty() { clear(s.of) }

// groupAt returns the group of the value at a position.
func groupAt(ids []group.ID, at int) group.ID {
	if ids == nil {
		return 0
	}
	return ids[at]
}

// Count counts values.
func Count() *Reducer {
	return &Reducer{Type: Long, name: "count", counts: true, result: func(_ accumulator, _ group.ID, count int64, out *Builder) error {
		out.AddNumber(count)
		return nil
	}}
}

// addFinite adds a Float64, unless that is infinite or NaN.
func addFinite(out *Builder, x float64) error {
	encoded := FloatValue(x).Number
	if !AllFinite([]int64{encoded}) {
		return ErrNotFinite
	}
	out.AddNumber(encoded)
	return nil
}
