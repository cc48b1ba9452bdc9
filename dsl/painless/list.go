package painless

import "slices"

// Collection is an object that scripts can loop over.
type Collection interface {
	Object
	Len() int
	// Items may return the collection's own memory.
	Items(m *Machine) []Value
}

// mutableCollection is a Collection that scripts can add to and remove from.
type mutableCollection interface {
	Collection
	add(m *Machine, v Value) bool
	// removeWhere visits the items in the order of Items.
	removeWhere(m *Machine, remove func(i int, v Value) bool) bool
}

// List is a list, an array or a stream, as its class says.
type List struct {
	class  *Class
	Values []Value
	window *window // nil unless it is a subList
}

// window is the part of another list that a subList stands for.
type window struct {
	of         *List
	from, size int
	whole      int // the size of the other
}

// NewList returns an ArrayList that owns the values.
func NewList(values []Value) *List { return &List{class: arrayListClass, Values: values} }

// NewArray returns an array of a library type that owns the values.
func NewArray(element string, values []Value) *List {
	return &List{class: classes[element].array(), Values: values}
}

// StringList returns a list of Strings.
func StringList(texts []string) Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = String(text)
	}
	return Ref(NewList(values))
}

func (l *List) Class() *Class          { return l.class }
func (l *List) Len() int               { return len(l.Values) }
func (l *List) Items(*Machine) []Value { return l.Values }

func (l *List) Lookup(_ *Machine, key Value) Value { return l.Values[Position(key, l.Len())] }

func subList(m *Machine, c Collection, from, to int) *List {
	to = checkIndex(to, c.Len()+1)
	part := &List{class: classes["List"], Values: m.clone(c.Items(m)[checkIndex(from, to+1):to])}
	if whole, ok := c.(*List); ok {
		part.window = &window{of: whole, from: from, size: to - from, whole: whole.Len()}
	}
	return part
}

// changed must follow every change by a script. It writes a subList through to
// its list, unless that has changed its size since.
func (l *List) changed(m *Machine) {
	for w := l.window; w != nil && w.of.Len() == w.whole; l, w = w.of, w.of.window {
		m.Allocate(max(l.Len()-w.size, 0) * valueSize)
		m.Spend(1 + (w.whole-w.from)/16)
		w.of.Values = slices.Replace(w.of.Values, w.from, w.from+w.size, l.Values...)
		w.size, w.whole = l.Len(), w.of.Len()
	}
}

// replace gives the list other values, which it then owns.
func (l *List) replace(m *Machine, values []Value) Value {
	l.Values = values
	l.changed(m)
	return Null
}

func (l *List) set(m *Machine, i int, v Value) (old Value) {
	if l.class.element != nil {
		v = cast(v, l.class.element, false)
	}
	old, l.Values[i] = l.Values[checkIndex(i, l.Len())], v
	l.changed(m)
	return old
}

func (l *List) add(m *Machine, v Value) bool {
	m.Allocate(valueSize)
	l.replace(m, append(l.Values, v))
	return true
}

func (l *List) insert(m *Machine, i int, values ...Value) {
	m.Allocate(len(values) * valueSize)
	m.Spend((l.Len() - checkIndex(i, l.Len()+1)) / 4)
	l.replace(m, slices.Insert(l.Values, i, values...))
}

func (l *List) removeAt(m *Machine, i int) Value {
	old := l.Values[checkIndex(i, l.Len())]
	if i == 0 {
		l.Values = l.Values[1:]
	} else {
		m.Spend((l.Len() - i) / 4)
		l.Values = slices.Delete(l.Values, i, i+1)
	}
	l.changed(m)
	return old
}

// removeWhere leaves the list whole if remove throws.
func (l *List) removeWhere(m *Machine, remove func(int, Value) bool) bool {
	var doomed []int
	items := m.visit(l)
	for i, v := range items {
		if remove(i, v) {
			doomed = append(doomed, i)
		}
	}
	l.Values = items[:0]
	for i, v := range items {
		if len(doomed) > 0 && doomed[0] == i {
			doomed = doomed[1:]
		} else {
			l.Values = append(l.Values, v)
		}
	}
	l.changed(m)
	return l.Len() < len(items)
}

// values returns n nulls.
func (m *Machine) values(n int) []Value {
	m.Allocate((n + 1) * valueSize)
	return make([]Value, n)
}

// visit returns the items of a collection, for work on each of them.
func (m *Machine) visit(c Collection) []Value {
	m.Spend(c.Len())
	return c.Items(m)
}

func (m *Machine) mapped(c Collection, change func(Value) Value) []Value {
	items := m.visit(c)
	result := m.values(len(items))
	for i, v := range items {
		result[i] = change(v)
	}
	return result
}

func (m *Machine) clone(items []Value) []Value { return append(m.values(len(items))[:0], items...) }
