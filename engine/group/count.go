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
	at := 0
	for values = values[:len(ids)]; at+4 <= len(ids); at += 4 {
		id, v := (*[4]ID)(ids[at:at+4]), (*[4]T)(values[at:at+4])
		a, b, c, d := v[0], v[1], v[2], v[3]
		all |= (a + limit) | (b + limit) | (c + limit) | (d + limit)
		l[uint(id[0])%FewGroups][0] += a
		l[uint(id[1])%FewGroups][1] += b
		l[uint(id[2])%FewGroups][2] += c
		l[uint(id[3])%FewGroups][3] += d
	}
	for ; at < len(ids); at++ {
		all |= values[at] + limit
		l[ids[at]][0] += values[at]
	}
	return all&^(2*limit-1) == 0
}

// countInLanes adds 1 to each of some groups.
//
//go:noinline
func countInLanes(l *Lanes[uint32], ids []ID) {
	at := 0
	for ; at+4 <= len(ids); at += 4 {
		id := (*[4]ID)(ids[at : at+4])
		l[uint(id[0])%FewGroups][0]++
		l[uint(id[1])%FewGroups][1]++
		l[uint(id[2])%FewGroups][2]++
		l[uint(id[3])%FewGroups][3]++
	}
	for _, id := range ids[at:] {
		l[id][0]++
	}
}

// numberInLanes is countInLanes for keys, and sets the id of each to first plus the key.
//
//go:noinline
func numberInLanes(l *Lanes[uint32], first ID, keys []int64, ids []ID) {
	at := 0
	for ids = ids[:len(keys)]; at+4 <= len(keys); at += 4 {
		k, out := (*[4]int64)(keys[at:at+4]), (*[4]ID)(ids[at:at+4])
		a, b, c, d := k[0], k[1], k[2], k[3]
		out[0], out[1], out[2], out[3] = first+ID(a), first+ID(b), first+ID(c), first+ID(d)
		l[uint64(a)%FewGroups][0]++
		l[uint64(b)%FewGroups][1]++
		l[uint64(c)%FewGroups][2]++
		l[uint64(d)%FewGroups][3]++
	}
	for ; at < len(keys); at++ {
		ids[at] = first + ID(keys[at])
		l[keys[at]][0]++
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
	numberInLanes(t.emptyLanes(), first, keys, ids)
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
