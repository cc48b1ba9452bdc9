package painless

import (
	stdbinary "encoding/binary"
	"time"

	"github.com/taut-search/taut/dsl/parse"
)

// A value that goes from one script to another on another node is packed rather than
// written as JSON, in which a long, a float, a set or a date would lose its type.

// Pack returns the bytes of a value that is made of numbers, strings, dates and containers.
func Pack(v Value) (packed []byte, err error) {
	err = Guard(func(m *Machine) { packed = m.pack(nil, v) })
	return packed, err
}

func packText(dst []byte, text string) []byte {
	return append(stdbinary.AppendVarint(dst, int64(len(text))), text...)
}

func (m *Machine) pack(dst []byte, v Value) []byte {
	dst = append(dst, byte(v.kind))
	switch {
	case v.kind == kindObject:
		return m.packObject(dst, v.Object())
	case v.kind == kindString:
		m.Allocate(len(v.Text()))
		return packText(dst, v.Text())
	case v.kind.temporal():
		dst = packText(stdbinary.AppendVarint(dst, int64(v.nanos)), zoneName(v.Time().Location()))
	}
	return stdbinary.AppendVarint(dst, v.bits)
}

func (m *Machine) packObject(dst []byte, o Object) []byte {
	if m.depth >= parse.MaxDepth*depthPerLevel {
		Throw("IllegalArgumentException", "Iterable object is self-referencing itself")
	}
	m.nested(0)
	defer m.unnest()
	class, items := o.Class(), []Value(nil)
	switch o := o.(type) {
	case *Map:
		for _, e := range o.ordered(m) {
			items = append(items, e.key, e.value)
		}
	case Collection:
		items = m.visit(o)
		if class == classes["Set"] {
			class = classes["LinkedHashSet"]
		} else if set, ok := o.(*mapView); !ok || set.part != keysPart {
			class = classes["ArrayList"]
		}
	default:
		Throw("IllegalArgumentException", "can not write type [%s]", class.FullName)
	}
	m.Allocate(4 * len(items))
	dst = stdbinary.AppendVarint(packText(dst, class.Name), int64(len(items)))
	for _, item := range items {
		dst = m.pack(dst, item)
	}
	return dst
}

// Unpack takes what Pack returned.
func Unpack(packed []byte) (v Value, err error) {
	err = Guard(func(m *Machine) { v = (&unpacker{m, packed}).value() })
	return v, err
}

type unpacker struct {
	*Machine
	rest []byte
}

func (u *unpacker) number() int64 {
	n, size := stdbinary.Varint(u.rest)
	u.rest = u.rest[size:]
	return n
}

func (u *unpacker) take(size int64) (text string) {
	text, u.rest = string(u.rest[:size]), u.rest[size:]
	return text
}

func (u *unpacker) value() Value {
	switch k := kind(u.take(1)[0]); {
	case k == kindObject:
		return u.container(classes[u.take(u.number())], int(u.number()))
	case k == kindString:
		return String(u.take(u.number()))
	case k.temporal():
		nanos := u.number()
		location := zoneOf(u.take(u.number())).Location
		return temporal(k, time.Unix(u.number(), nanos).In(location))
	default:
		return Value{kind: k, bits: u.number()}
	}
}

func (u *unpacker) container(class *Class, count int) Value {
	items := make([]Value, count)
	for i := range items {
		items[i] = u.value()
	}
	switch class.Name {
	case "ArrayList":
		return Ref(NewList(items))
	case "HashSet", "LinkedHashSet", "TreeSet":
		return Ref(u.newSet(class.Name, items))
	}
	p := u.newMap(class)
	for i := 0; i < count; i += 2 {
		p.put(u.Machine, items[i], items[i+1])
	}
	return Ref(p)
}

// SizeOf returns about how many bytes a value keeps alive.
func SizeOf(v Value) (size int) {
	seen := map[Object]bool{}
	for pending := []Value{v}; len(pending) > 0; size += valueSize {
		v, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if o := v.Object(); o == nil {
			size += len(v.Text())
		} else if !seen[o] {
			seen[o], size = true, size+2*valueSize
			pending = appendContents(pending, o, &size)
		}
	}
	return size
}

func appendContents(dst []Value, o Object, size *int) []Value {
	switch o := o.(type) {
	case *List:
		if o.window != nil {
			dst = append(dst, Ref(o.window.of))
		}
		return append(dst, o.Values...)
	case *mapView:
		return append(dst, Ref(o.of))
	case *mapEntry:
		return append(dst, o.key, o.value)
	case *builder:
		*size += bytesPerUnit * len(o.units)
	case *Map:
		for _, e := range o.entries {
			dst = append(dst, e.key, e.value)
		}
	}
	return dst
}
