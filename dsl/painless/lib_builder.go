package painless

import (
	"slices"
	"unicode/utf16"
)

// builder is a StringBuilder. It holds UTF-16 units, so that appending and indexing
// cost nothing for its length, and the halves of a character may come one by one.
type builder struct{ units []uint16 }

func (*builder) Class() *Class    { return classes["StringBuilder"] }
func (b *builder) String() string { return string(utf16.Decode(b.units)) }

// bytesPerUnit allows for the room that appending keeps in hand.
const bytesPerUnit = 4

func (b *builder) append(m *Machine, v Value) *builder {
	if v.kind == kindChar {
		m.Allocate(bytesPerUnit)
		b.units = append(b.units, uint16(v.bits))
		return b
	}
	text := m.ToString(v)
	m.Allocate(bytesPerUnit * len(text))
	b.units = appendUnits(b.units, text)
	return b
}

// splice replaces the units from begin up to end, or to the last.
func (b *builder) splice(m *Machine, begin, end int, with Value) *builder {
	end = min(end, len(b.units))
	if begin < 0 || begin > end {
		Throw("StringIndexOutOfBoundsException", "begin %d, end %d, length %d", begin, end, len(b.units))
	}
	added := new(builder).append(m, with).units
	if len(added) != end-begin {
		m.Spend((len(b.units) - end) / bytesPerStep)
	}
	b.units = slices.Replace(b.units, begin, end, added...)
	return b
}

func (b *builder) insert(m *Machine, at int, v Value) *builder {
	return b.splice(m, checkUnit(at, len(b.units)+1), at, v)
}

func (b *builder) setLength(m *Machine, size int) *builder {
	missing := max(size-len(b.units), 0)
	m.Allocate(bytesPerUnit * missing)
	b.units = append(b.units, make([]uint16, missing)...)
	return b.splice(m, size, len(b.units), String(""))
}

func (b *builder) reverse(m *Machine) *builder {
	m.Allocate(2 * bytesPerUnit * len(b.units))
	runes := utf16.Decode(b.units)
	slices.Reverse(runes)
	b.units = utf16.Encode(runes)
	return b
}

func builderMethods() Methods {
	return Methods{
		"new()":                         func(*Machine, []Value) Value { return Ref(new(builder)) },
		"new(CharSequence)":             Run1(func(m *Machine, start Value) *builder { return new(builder).append(m, start) }),
		"int length()":                  Func1(func(b *builder) int { return len(b.units) }),
		"boolean isEmpty()":             Func1(func(b *builder) bool { return len(b.units) == 0 }),
		"char charAt(int)":              Func2(func(b *builder, at int) Value { return char(b.units[checkUnit(at, len(b.units))]) }),
		"StringBuilder append(def)":     Run2(func(m *Machine, b *builder, v Value) *builder { return b.append(m, v) }),
		"StringBuilder insert(int,def)": Run3(func(m *Machine, b *builder, at int, v Value) *builder { return b.insert(m, at, v) }),
		"StringBuilder delete(int,int)": Run3(func(m *Machine, b *builder, begin, end int) *builder {
			return b.splice(m, begin, end, String(""))
		}),
		"StringBuilder deleteCharAt(int)": Run2(func(m *Machine, b *builder, at int) *builder {
			return b.splice(m, checkUnit(at, len(b.units)), at+1, String(""))
		}),
		"void setCharAt(int,char)": Run3(func(m *Machine, b *builder, at int, c Value) *builder {
			return b.splice(m, checkUnit(at, len(b.units)), at+1, c)
		}),
		"StringBuilder replace(int,int,String)": func(m *Machine, args []Value) Value {
			return Ref(args[0].ref.(*builder).splice(m, args[1].Int(), args[2].Int(), args[3]))
		},
		"void setLength(int)":     Run2(func(m *Machine, b *builder, size int) *builder { return b.setLength(m, size) }),
		"StringBuilder reverse()": Run1(func(m *Machine, b *builder) *builder { return b.reverse(m) }),
	}
}
