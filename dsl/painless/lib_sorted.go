package painless

import "sort"

// The methods of TreeMap and TreeSet. A part of either is a copy that cannot be changed.

// placeOf returns the number of keys before a key, and with past, the key itself too.
func placeOf(m *Machine, p *Map, key Value, past bool) int {
	entries := p.ordered(m)
	return sort.Search(len(entries), func(i int) bool {
		order := p.comparator.compare(m, entries[i].key, key)
		return order > 0 || order == 0 && !past
	})
}

// finder returns the place of one entry, which may be outside the map.
type finder func(m *Machine, p *Map, args []Value) int

var neighbours = map[string]finder{
	"lower":   func(m *Machine, p *Map, args []Value) int { return placeOf(m, p, args[0], false) - 1 },
	"floor":   func(m *Machine, p *Map, args []Value) int { return placeOf(m, p, args[0], true) - 1 },
	"ceiling": func(m *Machine, p *Map, args []Value) int { return placeOf(m, p, args[0], false) },
	"higher":  func(m *Machine, p *Map, args []Value) int { return placeOf(m, p, args[0], true) },
}

var ends = map[string]finder{
	"First": func(*Machine, *Map, []Value) int { return 0 },
	"Last":  func(_ *Machine, p *Map, _ []Value) int { return p.Len() - 1 },
}

func treeOf(v Value) *Map {
	if set, isSet := v.ref.(*mapView); isSet {
		return set.of
	}
	return v.Map()
}

// finding makes a method that gives a key or an entry, or null if there is none.
func finding(find finder, wantsEntry, removes bool) Method {
	return func(m *Machine, args []Value) Value {
		p := treeOf(args[0])
		i, entries := find(m, p, args[1:]), p.ordered(m)
		if i < 0 || i >= len(entries) {
			return Null
		}
		e := entries[i]
		if removes {
			p.remove(m, e.key)
		}
		if wantsEntry {
			return Ref(&mapEntry{p, e.key, e.value})
		}
		return e.key
	}
}

func endKey(end string) Method {
	find := finding(ends[end], false, false)
	return func(m *Machine, args []Value) Value {
		if treeOf(args[0]).Len() == 0 {
			Throw("NoSuchElementException", "the collection is empty")
		}
		return find(m, args)
	}
}

// partOf returns a map or a set like whole, with some entries in some order.
func partOf(m *Machine, whole Value, entries []entry, order *closure) Value {
	part := m.newMap(treeMapClass)
	part.comparator = order
	for _, e := range entries {
		part.put(m, e.key, e.value)
	}
	part.readOnly = true
	if whole.Map() == nil {
		return Ref(&mapView{whole.Class(), part, keysPart})
	}
	return Ref(part)
}

// partMethods takes the word that ends their names: Map or Set.
func partMethods(word string) Methods {
	between := func(bounds func(m *Machine, p *Map, args []Value) (from, to int)) Method {
		return func(m *Machine, args []Value) Value {
			p := treeOf(args[0])
			from, to := bounds(m, p, args[1:])
			return partOf(m, args[0], p.ordered(m)[from:max(from, to)], p.comparator)
		}
	}
	head := between(func(m *Machine, p *Map, args []Value) (from, to int) {
		return 0, placeOf(m, p, args[0], len(args) > 1 && args[1].Bool())
	})
	tail := between(func(m *Machine, p *Map, args []Value) (from, to int) {
		return placeOf(m, p, args[0], len(args) > 1 && !args[1].Bool()), p.Len()
	})
	middle := between(func(m *Machine, p *Map, args []Value) (from, to int) {
		if len(args) == 2 {
			args = []Value{args[0], Bool(true), args[1], Bool(false)}
		}
		if p.comparator.compare(m, args[0], args[2]) > 0 {
			Throw("IllegalArgumentException", "fromKey > toKey")
		}
		return placeOf(m, p, args[0], !args[1].Bool()), placeOf(m, p, args[2], args[3].Bool())
	})
	return forType("Tree"+word, Methods{
		"T head" + word + "(def)": head, "T head" + word + "(def,boolean)": head,
		"T tail" + word + "(def)": tail, "T tail" + word + "(def,boolean)": tail,
		"T sub" + word + "(def,def)": middle, "T sub" + word + "(def,boolean,def,boolean)": middle,
		"T descending" + word + "()": func(m *Machine, args []Value) Value {
			p := treeOf(args[0])
			reversed := m.closure(func(m *Machine, keys []Value) Value { return Int(p.comparator.compare(m, keys[1], keys[0])) })
			return partOf(m, args[0], p.ordered(m), reversed)
		},
	})
}

func treeMapMethods() Methods {
	methods := partMethods("Map")
	for name, find := range neighbours {
		methods["def "+name+"Key(def)"] = finding(find, false, false)
		methods["Map.Entry "+name+"Entry(def)"] = finding(find, true, false)
	}
	for name, end := range map[string]string{"first": "First", "last": "Last"} {
		methods["def "+name+"Key()"] = endKey(end)
		methods["Map.Entry "+name+"Entry()"] = finding(ends[end], true, false)
		methods["Map.Entry poll"+end+"Entry()"] = finding(ends[end], true, true)
	}
	return methods
}

func treeSetMethods() Methods {
	methods := partMethods("Set")
	for name, find := range neighbours {
		methods["def "+name+"(def)"] = finding(find, false, false)
	}
	for name, end := range map[string]string{"first": "First", "last": "Last"} {
		methods["def "+name+"()"] = endKey(end)
		methods["def poll"+end+"()"] = finding(ends[end], false, true)
	}
	return methods
}
