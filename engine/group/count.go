package group

// FewGroups is up to how many groups it pays to add in Lanes.
const FewGroups = 512

// Lanes are four sums for each of few groups. Adding to a sum in memory has to wait for the last
// addition to it, and with few groups that is often the one just before. So values take turns.
type Lanes[T uint32 | int64] [FewGroups][4]T

// LanesPay reports whether so many values are worth adding in Lanes, which must then be drained.
func LanesPay(groups, values int) bool { return groups <= FewGroups && values >= 8*groups }

// Add adds each value to its group. It reports false if one is as large as a limit, which is a power of two, or below its negative.
//
//go:noinline
func (l *Lanes[T]) Add(ids []ID, values []T, limit T) bool {
	var all T
	for ; len(ids) >= 4 && len(values) >= 4; ids, values = ids[4:], values[4:] {
		all |= (values[0] + limit) | (values[1] + limit) | (values[2] + limit) | (values[3] + limit)
		l[uint(ids[0])%FewGroups][0] += values[0]
		l[uint(ids[1])%FewGroups][1] += values[1]
		l[uint(ids[2])%FewGroups][2] += values[2]
		l[uint(ids[3])%FewGroups][3] += values[3]
	}
	for i, id := range ids {
		all |= values[i] + limit
		l[id][0] += values[i]
	}
	return all&^(2*limit-1) == 0
}

// countInLanes adds 1 to each of some groups.
//
//go:noinline
func countInLanes[Key ID | int64](l *Lanes[uint32], ids []Key) {
	for ; len(ids) >= 4; ids = ids[4:] {
		l[uint(ids[0])%FewGroups][0]++
		l[uint(ids[1])%FewGroups][1]++
		l[uint(ids[2])%FewGroups][2]++
		l[uint(ids[3])%FewGroups][3]++
	}
	for _, id := range ids {
		l[id][0]++
	}
}

// Drain adds each group's lanes to its total, and clears them.
func (l *Lanes[T]) Drain(groups int, add func(id ID, sum T)) {
	for id := range ID(groups) {
		if sum := l[id][0] + l[id][1] + l[id][2] + l[id][3]; sum != 0 {
			add(id, sum)
		}
	}
	clear(l[:groups])
}

// Count is Assign, and adds a member to each of the groups.
func (t *Table[Count]) Count(owners []ID, keys []int64, ids []ID) {
	switch {
	case t.Width == 0:
		t.Assign(owners, keys, ids)
		t.countGroups(ids[:len(keys)])
	case owners == nil:
		t.countOwned(0, keys, ids)
	default:
		for owners = owners[:len(keys)]; len(owners) > 0; {
			length, equal := Stretch(owners)
			if equal {
				t.countOwned(owners[0], keys[:length], ids)
			} else {
				t.countDense(owners[:length], keys, ids)
			}
			owners, keys, ids = owners[length:], keys[length:], ids[length:]
		}
	}
}

func (t *Table[Count]) countDense(owners []ID, keys []int64, ids []ID) {
	counts, width := t.Counts, ID(t.Width)
	keys, ids = keys[:len(owners)], ids[:len(owners)]
	for i, owner := range owners {
		id := owner*width + ID(keys[i])
		ids[i] = id
		counts[id]++
	}
}

// countOwned is Count in a dense table, for keys that have one owner.
func (t *Table[Count]) countOwned(owner ID, keys []int64, ids []ID) {
	first := owner * ID(t.Width)
	counts := t.Counts[first:]
	ids = ids[:len(keys)]
	if !LanesPay(t.Width, len(keys)) {
		for i, key := range keys {
			ids[i] = first + ID(key)
			counts[key]++
		}
		return
	}
	for i, key := range keys {
		ids[i] = first + ID(key)
	}
	countInLanes(t.emptyLanes(), keys)
	t.lanes.Drain(t.Width, func(key ID, members uint32) { counts[key] += Count(members) })
}

func (t *Table[Count]) countGroups(ids []ID) {
	for counts := t.Counts; len(ids) > 0; {
		length, equal := Stretch(ids)
		switch {
		case equal:
			counts[ids[0]] += Count(length)
		case LanesPay(len(counts), length):
			countInLanes(t.emptyLanes(), ids[:length])
			t.lanes.Drain(len(counts), func(id ID, members uint32) { counts[id] += Count(members) })
		default:
			for _, id := range ids[:length] {
				counts[id]++
			}
		}
		ids = ids[length:]
	}
}

func (t *Table[Count]) emptyLanes() *Lanes[uint32] {
	if t.lanes == nil {
		t.lanes = new(Lanes[uint32])
	}
	return t.lanes
}
