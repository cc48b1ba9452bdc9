package table

import (
	"slices"

	"github.com/taut-search/taut/engine/group"
)

// aggregator is a groupStage on one worker. It takes rows, or the states of other aggregators' groups.
//
// A batch of states has, in its first slots: the keys, the number of rows, and two columns for each
// accumulator, its surplus and its state.
type aggregator struct {
	*groupStage
	worker            *worker
	keySlots          []int
	tables            []*keyTable // one for each key, or one with a single group
	last              *keyTable   // numbers the groups, and counts their rows
	tallies           []tally     // by groupStage.states
	ids               []group.ID  // by row
	valueIDs          []group.ID  // by value
	listed, owners    []group.ID  // of the groups that are being passed on
	spelled           []string
	decoded, exported []*Builder // the keys and the states of the groups that are being passed on
	spill             *spill     // nil unless the aggregator scans a shard
	sinceSpill        int        // how many rows the present groups have
	unmergedRows      int        // how many more are to be spilled as they come
}

// tally is an accumulator, and the number of values that it has been given.
type tally struct {
	accumulator // nil if values are only counted
	slot        int
	// surplus is by how many a group's values outnumber its rows. It stays empty while each row has one.
	surplus []int64
}

func (t *tally) surplusOf(id group.ID) int64 {
	if int(id) < len(t.surplus) {
		return t.surplus[id]
	}
	return 0
}

// newAggregator takes a layout for each key, or nil to hash all.
func (s *groupStage) newAggregator(w *worker, layouts []keyLayout) *aggregator {
	a := &aggregator{groupStage: s, worker: w, keySlots: w.slotsOf(s.keyColumns())}
	if layouts == nil {
		layouts = make([]keyLayout, len(s.keys))
	}
	for i, key := range s.keys {
		a.tables = append(a.tables, w.newKeyTable(key.column.typ.Kind, layouts[i]))
	}
	if len(s.keys) == 0 {
		a.tables = []*keyTable{w.newKeyTable(Null, keyLayout{width: 1})}
		check(a.tables[0].MakeRoom(1, 0))
	}
	a.last = a.tables[len(a.tables)-1]
	for _, state := range s.states {
		t := tally{slot: w.slot(state.of)}
		if state.open != nil {
			t.accumulator = state.open(w, state.of.typ.Kind)
		}
		a.tallies = append(a.tallies, t)
	}
	return a
}

// isDense reports whether no key is hashed.
func (a *aggregator) isDense() bool {
	return !slices.ContainsFunc(a.tables, func(t *keyTable) bool { return t.Width == 0 })
}

// identify returns the group of each row, or nil if there are no keys. It counts the rows if asked.
func (a *aggregator) identify(b *batch, keySlots []int, count bool) (ids []group.ID) {
	owners := 1
	for i, slot := range keySlots {
		t := a.tables[i]
		check(t.MakeRoom(owners, b.rows))
		ownerIDs, keys := t.encode(a.worker, ids, b.vectors[slot], b.rows)
		ids = sized(a.worker, &a.ids, b.rows)
		if count && t == a.last {
			t.Count(ownerIDs, keys, ids)
		} else {
			t.Assign(ownerIDs, keys, ids)
		}
		owners = t.Len()
	}
	for _, t := range a.tallies {
		if t.accumulator != nil {
			t.grow(a.last.Len())
		}
	}
	return ids
}

func (a *aggregator) finish() {}

func (a *aggregator) push(b *batch) {
	ids := a.identify(b, a.keySlots, true)
	if ids == nil {
		a.last.Counts[0] += int64(b.rows)
		for _, t := range a.tallies {
			b.vectors[t.slot].summarized = false
		}
	}
	for i := range a.tallies {
		t := &a.tallies[i]
		v, valueIDs := b.vectors[t.slot], ids
		if !v.OneEach() {
			valueIDs = a.countValues(t, ids, v, b.rows)
		}
		if t.accumulator != nil && len(v.Values) > 0 {
			t.add(valueIDs, v)
		}
	}
	a.sinceSpill += b.rows
	if a.last.Repeats || a.last.Len() >= cachedGroups && a.spill != nil && !a.spill.isFull() && !a.isDense() && !a.hasLargeStates() {
		a.spillGroups()
	}
}

// spillGroups sets the states aside. If the groups were nearly as many as their rows, looking them
// up has saved nothing. So for a while after that, each row is given a group of its own.
func (a *aggregator) spillGroups() {
	const whileRows = 16 * cachedGroups
	switch {
	case a.last.Repeats:
		a.unmergedRows -= a.sinceSpill
	case a.last.Width == 0 && 4*a.last.Len() > 3*a.sinceSpill:
		a.unmergedRows = whileRows
	}
	a.emitStates(a.spill.push)
	a.empty()
	a.sinceSpill, a.last.Repeats = 0, a.unmergedRows > 0 && !a.spill.isFull()
}

// cachedGroups is about how many hashed groups stay in a core's cache. Looking up any of many more
// costs more than to set their states aside, and to merge those a partition at a time.
const cachedGroups = 1 << 15

func (a *aggregator) hasLargeStates() bool {
	return slices.ContainsFunc(a.states, func(m measure) bool { return m.large })
}

// empty forgets all groups, and keeps the memory.
func (a *aggregator) empty() {
	for _, t := range a.tables {
		t.Reset()
	}
	for _, t := range a.tallies {
		clear(t.surplus)
		if t.accumulator != nil {
			t.empty()
		}
	}
}

// countValues adds to a tally's surplus, and returns the group of each value.
func (a *aggregator) countValues(t *tally, ids []group.ID, v *Vector, rows int) []group.ID {
	grow(a.worker, &t.surplus, a.last.Len())
	if ids == nil {
		t.surplus[0] += int64(len(v.Values) - rows)
		return nil
	}
	valueIDs := sized(a.worker, &a.valueIDs, len(v.Values))
	for row, id := range ids {
		first, end := v.Starts[row], v.Starts[row+1]
		t.surplus[id] += int64(end - first - 1)
		for at := first; at < end; at++ {
			valueIDs[at] = id
		}
	}
	return valueIDs
}

// stateColumns returns how many columns a batch of states has.
func (s *groupStage) stateColumns() int { return len(s.keys) + 1 + 2*len(s.states) }

// absorb adds the groups of another worker of the same shard.
func (a *aggregator) absorb(other *aggregator) {
	onlyCountsRows := !slices.ContainsFunc(slices.Concat(a.tallies, other.tallies), func(t tally) bool {
		return t.accumulator != nil || len(t.surplus) > 0
	})
	if !onlyCountsRows || !a.isDense() || a.last.Len() != other.last.Len() {
		other.emitStates(a.merge)
		return
	}
	for id, rows := range other.last.Counts { // Dense tables number their groups alike.
		a.last.Counts[id] += rows
	}
}

// merge adds a batch of states.
func (a *aggregator) merge(b *batch) {
	ids, rest := a.identify(b, positions(len(a.keys)), false), b.vectors[len(a.keys):]
	if ids == nil {
		ids = make([]group.ID, b.rows)
	}
	for row, rows := range rest[0].Values {
		a.last.Counts[ids[row]] += rows
	}
	for i := range a.tallies {
		t, surplus, states := &a.tallies[i], rest[1+2*i], rest[2+2*i]
		for row, n := range surplus.Values {
			if n != 0 {
				grow(a.worker, &t.surplus, a.last.Len())
				t.surplus[ids[row]] += n
			}
		}
		if t.accumulator == nil {
			continue
		}
		a.spelled = a.spelled[:0]
		if states.terms != nil {
			a.spelled = states.AppendTerms(a.spelled)
		}
		for row, id := range ids {
			if first, end := states.Span(row); first < end {
				t.merge(id, states.Values[first:end], a.spelled[min(first, len(a.spelled)):min(end, len(a.spelled))])
			}
		}
	}
}

// eachBatch visits the groups a batch at a time, with their keys and their numbers of rows.
func (a *aggregator) eachBatch(w *worker, size int, visit func(ids []group.ID, columns []*Builder)) {
	if a.decoded == nil {
		a.decoded = a.worker.newBuilders(len(a.keys)+1, forBatch)
	}
	columns, counts := a.decoded, a.last.Counts
	size = min(size, len(counts))
	ids, owners := sized(a.worker, &a.listed, size), sized(a.worker, &a.owners, size)
	for next := 0; next < len(counts) && !w.enough; {
		w.checkCancelled()
		n := 0
		for ; next < len(counts) && n < size; next++ {
			ids[n] = group.ID(next)
			n += int(oneIf(counts[next] > 0 || len(a.keys) == 0))
		}
		copy(owners, ids[:n])
		for i := len(a.keys) - 1; i >= 0; i-- {
			a.tables[i].decode(owners[:n], columns[i])
		}
		gather(columns[len(a.keys)].oneEach(n), counts, ids[:n])
		if n > 0 {
			visit(ids[:n], columns)
		}
	}
}

// emitStates passes on the state of each group, for another aggregator to merge.
func (a *aggregator) emitStates(emit func(b *batch)) {
	const fewRows = 64 // whose states, if they are sketches, can take megabytes
	size := batchRows
	if a.hasLargeStates() {
		size = fewRows
	}
	if a.exported == nil {
		a.exported = a.worker.newBuilders(2*len(a.tallies), forBatch)
	}
	states, out := a.exported, new(batch)
	a.eachBatch(a.worker, size, func(ids []group.ID, columns []*Builder) {
		for i := range a.tallies {
			t, surplus, state := &a.tallies[i], states[2*i].oneEach(len(ids)), states[2*i+1]
			state.reset()
			for row, id := range ids {
				surplus[row] = t.surplusOf(id)
				if t.accumulator != nil && surplus[row]+a.last.Counts[id] > 0 {
					t.export(id, state)
				}
				state.EndRow()
			}
		}
		for slot, column := range slices.Concat(columns, states) {
			out.set(slot, &column.Vector)
		}
		out.rows = len(ids)
		emit(out)
	})
}

// emitResults passes a row for each group to an operator, which belongs to the given worker.
func (a *aggregator) emitResults(w *worker, next operator) {
	slots, results, out := w.slotsOf(slices.Concat(a.keyColumns(), a.makes())), w.newBuilders(len(a.measures), forBatch), new(batch)
	a.eachBatch(w, batchRows, func(ids []group.ID, columns []*Builder) {
		for i := range a.measures {
			a.reduce(&a.measures[i], ids, results[i])
		}
		for i, column := range slices.Concat(columns, results) {
			out.set(slots[i], &column.Vector)
		}
		out.rows = len(ids)
		next.push(out)
	})
}

func (a *aggregator) reduce(m *measure, ids []group.ID, out *Builder) {
	t, reporter := &a.tallies[m.state], out.worker.newReporter(m.origin)
	out.reset()
	for _, id := range ids {
		if count := a.last.Counts[id] + t.surplusOf(id); count > 0 {
			if err := m.result(t.accumulator, id, count, out); err != nil {
				reporter.fail(err)
			}
		} else if m.counts {
			out.AddNumber(0)
		}
		out.EndRow()
	}
}
