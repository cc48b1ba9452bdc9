package painless

import (
	"cmp"
	"hash/maphash"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// Map is any of Java's maps. Its class decides the order of its entries: that of
// insertion, of keys, or the one in which a HashMap would hold them.
type Map struct {
	// Missing, if not nil, gives scripts the value of a key that is not there.
	Missing func(m *Machine, key string) Value

	class      *Class
	comparator *closure // of a TreeMap
	entries    []entry
	index      map[uint64]int32 // the last entry with each hash; nil while a scan is quicker
	live, peak int
	arrivals   int32
	inOrder    bool
	readOnly   bool // it is a constant, or a copy of a part of another map
}

type entry struct {
	key, value Value
	previous   int32 // with the same hash, or -1
	arrival    int32 // its place in a HashMap's bucket
	removed    bool
}

// A map of up to so many entries has no index. Strings are quicker to scan, as most differ in length.
const longestScan, longestScanOfStrings = 12, 32

func (p *Map) needsIndex() bool {
	return len(p.entries) > longestScanOfStrings || len(p.entries) > longestScan && p.entries[0].key.kind != kindString
}

var hashSeed = maphash.MakeSeed()

// NewMap returns a map that keeps the order of insertion.
func NewMap() *Map { return &Map{class: linkedMapClass} }

// NewMapFor is NewMap with room for some entries.
func NewMapFor(entries int) *Map {
	return &Map{class: linkedMapClass, entries: make([]entry, 0, entries)}
}

// Clone returns a map of the same values. It only reads this one.
func (p *Map) Clone() *Map {
	clone := *p
	clone.entries, clone.index = slices.Clone(p.entries), maps.Clone(p.index)
	return &clone
}

// NewHashMap returns a map in the order of Java's HashMap.
func NewHashMap() *Map { return &Map{class: hashMapClass} }

func (m *Machine) newMap(class *Class) *Map {
	m.Allocate(2 * valueSize)
	return &Map{class: class}
}

func (p *Map) Class() *Class { return p.class }

func (p *Map) checkWritable() {
	if p.readOnly {
		Throw("UnsupportedOperationException", "A constant map, or a part of a sorted map or set, cannot be changed in taut")
	}
}

// Len returns the number of entries.
func (p *Map) Len() int { return p.live }

// The methods that take a string are for the host, and are not counted against a script.

// Get returns the value under a key, and whether there is one.
func (p *Map) Get(key string) (Value, bool) {
	if i := p.find(nil, String(key)); i >= 0 {
		return p.entries[i].value, true
	}
	return Null, false
}

// Put sets the value under a key.
func (p *Map) Put(key string, v Value) { p.store(nil, String(key), v) }

// Remove returns what was under a key, and whether there was anything.
func (p *Map) Remove(key string) (Value, bool) { return p.remove(nil, String(key)) }

// All visits the entries that the map has now, with their keys as text.
func (p *Map) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		m := new(Machine)
		for _, e := range slices.Clone(p.ordered(m)) {
			if !yield(m.ToString(e.key), e.value) {
				return
			}
		}
	}
}

func (p *Map) Lookup(m *Machine, key Value) Value {
	if i := p.find(m, key); i >= 0 {
		return p.entries[i].value
	}
	if p.Missing != nil {
		return p.Missing(m, key.Text())
	}
	return Null
}

// keyHash is seeded, so that no document can choose keys that collide.
func keyHash(m *Machine, key Value) uint64 {
	switch {
	case key.kind == kindString:
		return maphash.String(hashSeed, key.Text())
	case key.kind != kindObject:
		return uint64(key.bits)
	}
	return uint64(cmp.Or(m, new(Machine)).hashCode(key))
}

func (e *entry) has(m *Machine, key Value) bool {
	if key.kind == kindString {
		return e.key.bits == key.bits && e.key.kind == kindString && e.key.Text() == key.Text() && !e.removed
	}
	m.Spend(1)
	return !e.removed && m.Equal(e.key, key)
}

// compares reports whether it is for a comparator to say which keys are the same.
func (p *Map) compares(m *Machine) bool {
	return p.comparator != nil && p.class == treeMapClass && m != nil
}

// search returns where a key belongs by the comparator, and whether an entry, perhaps a removed one, is there.
func (p *Map) search(m *Machine, key Value) (at int, found bool) {
	if !p.inOrder {
		p.ordered(m)
	}
	size := len(p.entries)
	at, found = slices.BinarySearchFunc(p.entries, key, func(e entry, key Value) int { return p.comparator.compare(m, e.key, key) })
	if len(p.entries) != size {
		Throw("ConcurrentModificationException", "a comparator changed its own map")
	}
	return at, found
}

// insert adds a key that the comparator has not found.
func (p *Map) insert(m *Machine, key, v Value) {
	at, removed := p.search(m, key)
	if !removed {
		m.Spend((len(p.entries) - at) / 16)
		p.entries = slices.Insert(p.entries, at, entry{})
	}
	p.entries[at], p.index = entry{key: key, value: v}, nil
	p.live++
}

func (p *Map) find(m *Machine, key Value) int {
	if p.compares(m) {
		if at, found := p.search(m, key); found && !p.entries[at].removed {
			return at
		}
		return -1
	}
	if m != nil && key.kind == kindString {
		m.Spend(int(key.bits) / bytesPerStep)
	}
	if p.index == nil {
		isText := key.kind == kindString
		for i := range p.entries {
			// Most strings differ in length, which spares the call.
			if e := &p.entries[i]; (!isText || e.key.bits == key.bits) && e.has(m, key) {
				return i
			}
		}
		return -1
	}
	for i, ok := p.index[keyHash(m, key)]; ok && i >= 0; i = p.entries[i].previous {
		if p.entries[i].has(m, key) {
			return int(i)
		}
	}
	return -1
}

func (p *Map) put(m *Machine, key, v Value) Value {
	before := p.live
	old := p.store(m, key, v)
	m.Allocate((p.live - before) * 3 * valueSize)
	return old
}

// putComputed is put for compute and merge, which put a new key first in its bucket.
func (p *Map) putComputed(m *Machine, key, v Value) {
	before := p.live
	p.put(m, key, v)
	if p.live > before {
		p.entries[len(p.entries)-1].arrival = -p.arrivals
	}
}

func (p *Map) store(m *Machine, key, v Value) (old Value) {
	p.checkWritable()
	if i := p.find(m, key); i >= 0 {
		old, p.entries[i].value = p.entries[i].value, v
		return old
	} else if p.compares(m) {
		p.insert(m, key, v)
		return Null
	}
	p.entries, p.inOrder = append(p.entries, entry{key: key, value: v, arrival: p.arrivals}), false
	p.arrivals++
	p.live++
	p.peak = max(p.peak, p.live)
	switch {
	case len(p.entries) > 2*p.live+longestScan:
		p.compact()
		p.reindex(m)
	case p.index == nil:
		p.reindex(m)
	default:
		p.link(m, len(p.entries)-1)
	}
	return Null
}

func (p *Map) link(m *Machine, i int) {
	hash := keyHash(m, p.entries[i].key)
	previous, ok := p.index[hash]
	if !ok {
		previous = -1
	}
	p.entries[i].previous, p.index[hash] = previous, int32(i)
}

// compact makes new memory, since a loop may be reading the old. The caller reindexes.
func (p *Map) compact() {
	p.entries, p.index = slices.DeleteFunc(slices.Clone(p.entries), func(e entry) bool { return e.removed }), nil
}

func (p *Map) reindex(m *Machine) {
	if p.needsIndex() {
		p.index = make(map[uint64]int32, cap(p.entries))
		for i := range p.entries {
			p.link(m, i)
		}
	}
}

func (p *Map) remove(m *Machine, key Value) (Value, bool) {
	p.checkWritable()
	i := p.find(m, key)
	if i < 0 {
		return Null, false
	}
	p.entries[i].removed = true
	p.live--
	return p.entries[i].value, true
}

// ordered returns the entries in the order of iteration.
func (p *Map) ordered(m *Machine) []entry {
	m.Spend(len(p.entries))
	sorted := p.inOrder || p.class == linkedMapClass
	if sorted && p.live == len(p.entries) {
		return p.entries
	}
	m.Spend(4 * len(p.entries))
	p.compact()
	switch {
	case sorted:
	case p.class == treeMapClass:
		slices.SortStableFunc(p.entries, func(a, b entry) int { return p.comparator.compare(m, a.key, b.key) })
	default:
		// A HashMap doubles its 16 buckets whenever they are three quarters full.
		mask := int32(max(16, 1<<bits.Len(uint(max(p.peak*4-1, 0)/3))) - 1)
		for i := range p.entries {
			hash := m.hashCode(p.entries[i].key)
			p.entries[i].previous = (hash ^ int32(uint32(hash)>>16)) & mask
		}
		slices.SortFunc(p.entries, func(a, b entry) int { return int(cmp.Or(a.previous-b.previous, a.arrival-b.arrival)) })
	}
	p.inOrder = true
	p.reindex(m)
	return p.entries
}

type mapPart uint8

const (
	keysPart mapPart = iota
	valuesPart
	entriesPart
)

// mapView is a map's keys, values or entries. A set is the keys of a map of its own.
type mapView struct {
	class *Class
	of    *Map
	part  mapPart
}

func (p *Map) view(part mapPart) *mapView {
	if part == valuesPart {
		return &mapView{classes["Collection"], p, part}
	}
	return &mapView{classes["Set"], p, part}
}

func (v *mapView) Class() *Class { return v.class }
func (v *mapView) Len() int      { return v.of.live }

func (v *mapView) Items(m *Machine) []Value {
	entries := v.of.ordered(m)
	items := make([]Value, len(entries)) // garbage at once, and no larger than the map
	for i, e := range entries {
		switch v.part {
		case keysPart:
			items[i] = e.key
		case valuesPart:
			items[i] = e.value
		default:
			items[i] = Ref(&mapEntry{v.of, e.key, e.value})
		}
	}
	return items
}

func (v *mapView) add(m *Machine, key Value) bool {
	if v.class == classes["Set"] || v.part != keysPart {
		Throw("UnsupportedOperationException", "nothing can be added to a view of a map")
	}
	return v.of.put(m, key, Bool(true)).IsNull()
}

func (v *mapView) removeWhere(m *Machine, remove func(int, Value) bool) bool {
	items, entries, before := v.Items(m), v.of.entries, v.of.live
	for i, item := range items {
		if remove(i, item) {
			v.of.remove(m, entries[i].key)
		}
	}
	return v.of.live < before
}

type mapEntry struct {
	of         *Map // may be nil
	key, value Value
}

func (*mapEntry) Class() *Class { return classes["Map.Entry"] }
func (e *mapEntry) pair() *List { return NewList([]Value{e.key, e.value}) }
