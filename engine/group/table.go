// Package group numbers the groups that documents or rows fall into. Aggregations and
// tables both group through it.
//
// A Table numbers integer keys, and Ordinals turns a field's terms into such keys. A key
// with several parts takes a Table for each part: the groups of one own the keys of the next.
package group

import (
	"iter"
	"math/bits"

	"github.com/taut-search/taut/engine/memory"
)

// ID numbers the groups of one Table, from 0.
type ID = int32

// None is the ID of a group that does not exist.
const None ID = -1

// Table numbers groups, each an owner and a key, and counts their members. It is for one goroutine.
//
// If keys are few it is dense: the group is owner*Width+key, with no lookup at all, and exists
// if its count is not zero. Otherwise groups are numbered as they are met, through a hash table,
// and an owner may be any number.
type Table[Count uint32 | int64] struct {
	Width   int // of the keys, which start at 0; 0 if the table is hashed
	Reserve func(bytes int) error
	Counts  []Count // by group
	// Repeats makes Assign add a new group for every key of a hashed table, for a caller that merges
	// them later. It may only be changed while the table is empty.
	Repeats bool

	entries []entry // by group
	// slots is open addressing. A slot has the upper half of a hash, and a group plus one. The
	// hash saves looking at the entries of other groups, and lets the slots be doubled in order.
	slots   []uint64
	shift   uint           // leaves those bits of a hash that number a slot
	small   *[smallKeys]ID // the groups of owner 0, plus one, by key
	byOwner []ID           // once counting has ended: each owner's last group, plus one
	lanes   *Lanes[uint32]
	touched uint64 // keeps the loads of prefetch from being optimised away
}

type entry struct {
	key      int64
	owner    ID
	previous ID // of the same owner, plus one
}

const (
	// smallKeys covers status codes, quotients and the numbers of a short dictionary in 4 KB.
	smallKeys = 1024
	// cachedSlots is about how many slots stay in a core's own cache, beside their entries.
	cachedSlots = 1 << 15
)

// Len returns a number that all IDs are below.
func (t *Table[Count]) Len() int { return len(t.Counts) }

// MakeRoom prepares for owners below a count, and for so many lookups.
func (t *Table[Count]) MakeRoom(owners, lookups int) error {
	if t.Width > 0 {
		return memory.Grow(t.Reserve, &t.Counts, owners*t.Width)
	}
	need := len(t.entries) + lookups
	if 2*need <= len(t.slots) {
		return nil
	}
	size := 1 << bits.Len(uint(2*need))
	more := size - len(t.slots)
	if err := t.Reserve(memory.SizeOf[uint64](more) + memory.SizeOf[entry](more/2) + memory.SizeOf[Count](more/2)); err != nil {
		return err
	}
	t.entries = append(make([]entry, 0, size/2), t.entries...)
	t.Counts = append(make([]Count, 0, size/2), t.Counts...)
	t.resize(size)
	return nil
}

func (t *Table[Count]) resize(size int) {
	slots, shift, mask := make([]uint64, size), uint(bits.LeadingZeros64(uint64(size-1))), uint64(size-1)
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		at := slot >> shift
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot
	}
	t.slots, t.shift = slots, shift
}

// Hash mixes an owner and a key. The upper bits are the best.
func Hash(owner ID, key int64) uint64 {
	const golden, odd = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
	high, low := bits.Mul64(uint64(key)+uint64(owner)*odd, golden)
	return (high ^ low) * odd
}

const upperHalf = ^uint64(1<<32 - 1)

// slot returns the slot of a group, or the free one where it belongs.
func (t *Table[Count]) slot(hash uint64, owner ID, key int64) *uint64 {
	for at, mask := hash>>(t.shift&63), uint64(len(t.slots)-1); ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if *slot == 0 {
			return slot
		}
		if (*slot^hash)&upperHalf == 0 {
			if e := &t.entries[ID(*slot)-1]; e.key == key && e.owner == owner {
				return slot
			}
		}
	}
}

// Group finds or adds a group, for which there must be room.
func (t *Table[Count]) Group(owner ID, key int64) ID {
	if t.Width > 0 {
		return owner*ID(t.Width) + ID(key)
	}
	return t.hashed(owner, key)
}

func (t *Table[Count]) hashed(owner ID, key int64) ID {
	hash := Hash(owner, key)
	slot := t.slot(hash, owner, key)
	if *slot == 0 {
		t.entries = append(t.entries, entry{key: key, owner: owner})
		t.Counts = append(t.Counts, 0)
		*slot = hash&upperHalf | uint64(len(t.entries))
	}
	return ID(*slot) - 1
}

// Assign is Group for each owner and key, and counts nothing. It puts the groups in ids, which
// may be owners. Nil owners are all 0.
func (t *Table[Count]) Assign(owners []ID, keys []int64, ids []ID) {
	ids = ids[:len(keys)]
	switch width := ID(t.Width); {
	case width > 0 && owners == nil:
		for i, key := range keys {
			ids[i] = ID(key)
		}
	case width > 0:
		for i, owner := range owners[:len(keys)] {
			ids[i] = owner*width + ID(keys[i])
		}
	case t.Repeats:
		t.assignNew(owners, keys, ids)
	case owners == nil:
		t.assignUnowned(keys, ids)
	default:
		t.assignOwned(owners[:len(keys)], keys, ids)
	}
}

func (t *Table[Count]) assignNew(owners []ID, keys []int64, ids []ID) {
	first := len(t.entries)
	t.entries, t.Counts = t.entries[:first+len(keys)], t.Counts[:first+len(keys)]
	clear(t.Counts[first:])
	added := t.entries[first:]
	for i, key := range keys {
		added[i] = entry{key: key}
		if owners != nil {
			added[i].owner = owners[i]
		}
		ids[i] = ID(first + i)
	}
}

// prefetchKeys is how many slots are loaded together, so that their misses of the cache overlap.
const prefetchKeys = 256

func (t *Table[Count]) prefetch(owners []ID, keys []int64) {
	if len(t.slots) <= cachedSlots {
		return
	}
	slots, shift, touched := t.slots, t.shift&63, t.touched
	for i, key := range keys[:min(len(keys), prefetchKeys)] {
		var owner ID
		if owners != nil {
			owner = owners[i]
		}
		touched += slots[Hash(owner, key)>>shift]
	}
	t.touched = touched
}

func (t *Table[Count]) assignOwned(owners []ID, keys []int64, ids []ID) {
	for i, key := range keys {
		if i%prefetchKeys == 0 {
			t.prefetch(owners[i:], keys[i:])
		}
		ids[i] = t.hashed(owners[i], key)
	}
}

// assignUnowned hashes neither small keys, nor a run of equal ones, such as rounded times.
func (t *Table[Count]) assignUnowned(keys []int64, ids []ID) {
	if t.small == nil {
		t.small = new([smallKeys]ID)
	}
	for i, prefetched := 0, 0; i < len(keys); {
		key := keys[i]
		if uint64(key) < smallKeys {
			if t.small[key] == 0 {
				t.small[key] = t.hashed(0, key) + 1
			}
			i += assignSmall(t.small, keys[i:], ids[i:])
			continue
		}
		if i >= prefetched {
			t.prefetch(nil, keys[i:])
			prefetched = i + prefetchKeys
		}
		id := t.hashed(0, key)
		if startsRun(keys[i:]) {
			length, _ := Stretch(keys[i:])
			fill(ids[i:i+length], id)
			i += length
		}
		for ; i < len(keys) && keys[i] == key; i++ {
			ids[i] = id
		}
	}
}

// assignSmall goes on while keys are small and known, and returns how many were.
//
//go:noinline
func assignSmall(small *[smallKeys]ID, keys []int64, ids []ID) int {
	ids = ids[:len(keys)]
	for i, key := range keys {
		if uint64(key) >= smallKeys || small[key] == 0 {
			return i
		}
		ids[i] = small[key] - 1
	}
	return len(keys)
}

// Find returns the group of an owner and a key, or None.
func (t *Table[Count]) Find(owner ID, key int64) ID {
	switch {
	case len(t.Counts) == 0:
		return None
	case t.Width == 0:
		return ID(*t.slot(Hash(owner, key), owner, key)) - 1
	}
	if id := t.Group(owner, key); int(id) < len(t.Counts) && t.Counts[id] > 0 {
		return id
	}
	return None
}

// Entry returns the owner and the key of a group.
func (t *Table[Count]) Entry(id ID) (owner ID, key int64) {
	switch {
	case t.Width == 0:
		return t.entries[id].owner, t.entries[id].key
	case int(id) < t.Width:
		return 0, int64(id)
	}
	return id / ID(t.Width), int64(id % ID(t.Width))
}

// GroupsOf yields the groups of an owner, with their keys. No owner may be negative, and
// nothing may be added to the table afterwards.
func (t *Table[Count]) GroupsOf(owner ID) iter.Seq2[ID, int64] {
	return func(yield func(ID, int64) bool) {
		if t.Width == 0 {
			for next := t.lastOf(owner); next > 0; next = t.entries[next-1].previous {
				if !yield(next-1, t.entries[next-1].key) {
					return
				}
			}
			return
		}
		first := min(int(owner)*t.Width, len(t.Counts))
		for key, count := range t.Counts[first:min(first+t.Width, len(t.Counts))] {
			if count > 0 && !yield(ID(first+key), int64(key)) {
				return
			}
		}
	}
}

// lastOf chains the groups by owner when first called.
func (t *Table[Count]) lastOf(owner ID) ID {
	if t.byOwner == nil {
		for id := range t.entries {
			e := &t.entries[id]
			t.byOwner = append(t.byOwner, make([]ID, max(0, int(e.owner)+1-len(t.byOwner)))...)
			e.previous, t.byOwner[e.owner] = t.byOwner[e.owner], ID(id)+1
		}
	}
	if int(owner) < len(t.byOwner) {
		return t.byOwner[owner]
	}
	return 0
}

// Reset empties the table, and keeps its memory.
func (t *Table[Count]) Reset() {
	clear(t.Counts)
	if !t.Repeats {
		clear(t.slots)
	}
	if t.Width == 0 {
		t.Counts, t.entries, t.small, t.byOwner = t.Counts[:0], t.entries[:0], nil, nil
	}
}
