package painless

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/taut-search/taut/compat"
)

// depthPerLevel is what one level of a nested value costs: a thousand levels, as in JSON.
const depthPerLevel = maxDepth / 1024

// nested is paired with unnest, around work on a value's elements. A value may
// hold itself, or hold another many times over.
func (m *Machine) nested(elements int) {
	m.Spend(1 + elements)
	m.descend(depthPerLevel)
}

func (m *Machine) unnest() { m.depth -= depthPerLevel }

// Equal is Java's equals.
func (m *Machine) Equal(a, b Value) bool {
	switch {
	case a.kind != b.kind:
		return false
	case a.kind == kindString:
		m.Spend(int(a.bits) / (16 * bytesPerStep))
		return a.Text() == b.Text()
	case a.kind.temporal():
		return a.bits == b.bits && a.nanos == b.nanos && zoneName(a.Time().Location()) == zoneName(b.Time().Location())
	case a.kind != kindObject:
		return a.bits == b.bits || math.IsNaN(a.Double()) && math.IsNaN(b.Double())
	case a.ref == b.ref:
		return true
	}
	switch x := a.ref.(type) {
	case *Map:
		return b.Map() != nil && m.equalMaps(x, b.Map())
	case Collection:
		y, ok := b.ref.(Collection)
		return ok && m.equalCollections(x, y)
	case zone, timeZone:
		return a.Class() == b.Class() && m.ToString(a) == m.ToString(b)
	case *bitSet:
		y, ok := b.ref.(*bitSet)
		m.Spend(len(x.bits.Bits()))
		return ok && x.bits.Cmp(&y.bits) == 0
	case *date, *calendar:
		return a.Class() == b.Class() && m.Compare(a, b) == 0
	case *mapEntry:
		y, ok := b.ref.(*mapEntry)
		return ok && m.equalCollections(x.pair(), y.pair())
	}
	return false
}

func (m *Machine) equalMaps(a, b *Map) bool {
	m.nested(a.Len())
	defer m.unnest()
	return a.Len() == b.Len() && !slices.ContainsFunc(a.ordered(m), func(e entry) bool {
		i := b.find(m, e.key)
		return i < 0 || !m.Equal(e.value, b.entries[i].value)
	})
}

func (m *Machine) equalCollections(a, b Collection) bool {
	m.nested(a.Len())
	defer m.unnest()
	switch both := func(class string) bool { return a.Class().extends(classes[class]) && b.Class().extends(classes[class]) }; {
	case a.Len() != b.Len():
	case both("List"):
		return slices.EqualFunc(a.Items(m), b.Items(m), m.Equal)
	case both("Set"):
		return containsAll(m, a, b)
	}
	return false
}

func (m *Machine) hashCode(v Value) (hash int32) {
	fold := func(bits int64) int32 { return int32(bits ^ bits>>32) }
	switch v.kind {
	case kindBool:
		return 1237 - 6*int32(v.bits)
	case kindFloat:
		return int32(math.Float32bits(v.float()))
	case kindLong, kindDouble:
		return fold(v.bits)
	case kindString:
		m.Spend(int(v.bits) / 8)
		for _, r := range v.Text() {
			if high, low := utf16.EncodeRune(r); r > math.MaxUint16 {
				hash, r = 31*hash+high, low
			}
			hash = 31*hash + r
		}
		return hash
	case kindObject:
		return m.hashObject(v.Object())
	}
	return int32(v.bits) + 51*v.nanos
}

func (m *Machine) hashObject(o Object) (hash int32) {
	m.nested(0)
	defer m.unnest()
	switch o := o.(type) {
	case *Map:
		return m.hashObject(o.view(entriesPart))
	case *mapEntry:
		return m.hashCode(o.key) ^ m.hashCode(o.value)
	case Collection:
		factor := int32(1)
		if !o.Class().extends(classes["Set"]) {
			hash, factor = 1, 31
		}
		for _, item := range m.visit(o) {
			hash = factor*hash + m.hashCode(item)
		}
		return hash
	}
	return m.hashCode(String(m.ToString(Ref(o))))
}

// ordinal is an object with a natural order.
type ordinal interface{ rank() float64 }

// comparer is an object whose natural order no float64 can hold. It is given one of its own class.
type comparer interface {
	compareTo(m *Machine, other Object) int
}

// Sortable is an object of the host whose natural order is that of some bytes.
type Sortable interface{ SortKey() []byte }

// Compare is Java's compareTo.
func (m *Machine) Compare(a, b Value) int {
	if x, ok := a.ref.(comparer); ok && a.Class() == b.Class() {
		return x.compareTo(m, b.Object())
	}
	if x, ok := a.ref.(Sortable); ok && a.Class() == b.Class() {
		left, right := x.SortKey(), b.ref.(Sortable).SortKey()
		m.Spend(len(left) + len(right))
		return slices.Compare(left, right)
	}
	x, isOrdinal := a.ref.(ordinal)
	switch {
	case a.IsNull() || b.IsNull():
		throwNull()
	case a.Class() != b.Class() || a.kind == kindObject && !isOrdinal:
		Throw("ClassCastException", "class %s cannot be compared to class %s", a.TypeName(), b.TypeName())
	case isOrdinal:
		return cmp.Compare(x.rank(), b.ref.(ordinal).rank())
	case a.kind == kindString:
		return m.compareStrings(a.Text(), b.Text())
	case a.kind == kindFloat || a.kind == kindDouble:
		return compareDoubles(a.Double(), b.Double())
	case a.kind >= kindByte && a.kind <= kindChar:
		return int(a.bits - b.bits)
	}
	return cmp.Or(cmp.Compare(a.bits, b.bits), cmp.Compare(a.nanos, b.nanos))
}

// compareDoubles puts -0 before 0, and NaN last.
func compareDoubles(a, b float64) int {
	if a == b || math.IsNaN(a) || math.IsNaN(b) {
		rank := func(f float64) int {
			switch {
			case math.IsNaN(f):
				return 1
			case f == 0 && math.Signbit(f):
				return -1
			}
			return 0
		}
		return cmp.Compare(rank(a), rank(b))
	}
	return cmp.Compare(a, b)
}

// compareStrings returns the difference of the first UTF-16 units that differ, or of the lengths.
func (m *Machine) compareStrings(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	m.Spend(same / 16)
	if same == min(len(a), len(b)) {
		return length(a[same:]) - length(b[same:])
	}
	same = runeStart(a, same)
	units := func(s string) []uint16 { return utf16.AppendRune(make([]uint16, 0, 2), firstRune(s[same:])) }
	x, y := units(a), units(b)
	if x[0] == y[0] {
		return int(x[len(x)-1]) - int(y[len(y)-1])
	}
	return int(x[0]) - int(y[0])
}

// ToString is Java's String.valueOf.
func (m *Machine) ToString(v Value) string {
	if v.kind == kindString {
		return v.Text()
	}
	return string(m.appendString(nil, v))
}

func (m *Machine) appendString(dst []byte, v Value) []byte {
	switch {
	case v.kind == kindNull:
		return append(dst, "null"...)
	case v.kind == kindBool:
		return strconv.AppendBool(dst, v.Bool())
	case v.kind == kindChar:
		return append(dst, string(rune(v.bits))...)
	case v.kind.integral():
		return strconv.AppendInt(dst, v.bits, 10)
	case v.kind == kindDouble || v.kind == kindFloat && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		return append(dst, compat.FormatDouble(v.Double())...)
	case v.kind == kindFloat:
		return compat.AppendFloat(dst, v.float())
	case v.kind == kindString:
		m.Allocate(int(v.bits))
		return append(dst, v.Text()...)
	case v.kind.temporal():
		return appendTemporal(dst, v)
	}
	return m.appendObject(dst, v.Object())
}

func (m *Machine) appendObject(dst []byte, o Object) []byte {
	m.nested(0)
	defer m.unnest()
	brackets := "[]"
	if asMap, ok := o.(*Map); ok {
		o, brackets = asMap.view(entriesPart), "{}"
	}
	switch o := o.(type) {
	case *bitSet:
		return append(dst, o.text(m)...)
	case *mapEntry:
		return m.appendString(append(m.appendString(dst, o.key), '='), o.value)
	case Collection:
		dst = append(dst, brackets[0])
		for i, item := range m.visit(o) {
			m.Allocate(8)
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = m.appendString(dst, item)
		}
		return append(dst, brackets[1])
	case fmt.Stringer:
		return m.appendString(dst, String(o.String()))
	}
	return append(dst, o.Class().FullName...)
}

// Copy returns a value that shares no map or list with v.
func (m *Machine) Copy(v Value) Value {
	m.nested(0)
	defer m.unnest()
	switch o := v.ref.(type) {
	case *Map:
		clone := m.newMap(o.class)
		clone.comparator = o.comparator
		for _, e := range o.ordered(m) {
			clone.put(m, e.key, m.Copy(e.value))
		}
		return Ref(clone)
	case *List:
		return Ref(&List{class: o.class, Values: m.mapped(o, m.Copy)})
	}
	return v
}
