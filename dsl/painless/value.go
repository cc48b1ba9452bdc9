package painless

import (
	"math"
	"time"
	"unsafe"
)

// kind is how a Value is held. Numbers are in the order of Java's promotion.
type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindByte
	kindShort
	kindChar
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindInstant
	kindZoned
	kindOffset
	kindOffsetTime
	kindLocalDateTime // it and the dates after it have no zone
	kindLocalDate
	kindLocalTime
	kindYearMonth
	kindYear
	kindMonthDay
	kindObject
)

func (k kind) numeric() bool  { return k >= kindByte && k <= kindDouble }
func (k kind) integral() bool { return k >= kindByte && k <= kindLong }
func (k kind) temporal() bool { return k >= kindInstant && k <= kindMonthDay }

// Value is any value of a script. Numbers, strings and dates are made without
// allocating. The zero Value is null.
type Value struct {
	kind  kind
	nanos int32 // of a date
	bits  int64 // an integer, the bits of a float64, a string's length or a date's seconds
	ref   any   // a string's first byte, a date's zone, or an Object
}

// Object is a value with an identity. Its dynamic type must be comparable.
type Object interface{ Class() *Class }

// Null is Java's null.
var Null Value

// Bool returns a boolean.
func Bool(b bool) Value {
	if b {
		return Value{kind: kindBool, bits: 1}
	}
	return Value{kind: kindBool}
}

// Int returns an int, which wraps at 32 bits.
func Int(n int) Value { return Value{kind: kindInt, bits: int64(int32(n))} }

// Long returns a long.
func Long(n int64) Value { return Value{kind: kindLong, bits: n} }

// Float returns a float.
func Float(f float32) Value { return Value{kind: kindFloat, bits: int64(math.Float64bits(float64(f)))} }

// Double returns a double.
func Double(f float64) Value { return Value{kind: kindDouble, bits: int64(math.Float64bits(f))} }

// String returns a String.
func String(s string) Value {
	return Value{kind: kindString, bits: int64(len(s)), ref: unsafe.StringData(s)}
}

// Time returns a ZonedDateTime.
func Time(t time.Time) Value { return temporal(kindZoned, t) }

// Ref returns an object.
func Ref(o Object) Value { return Value{kind: kindObject, ref: o} }

func char(unit uint16) Value { return Value{kind: kindChar, bits: int64(unit)} }

func temporal(k kind, t time.Time) Value {
	return Value{kind: k, nanos: int32(t.Nanosecond()), bits: t.Unix(), ref: t.Location()}
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == kindNull }

// IsBool reports whether v is a boolean.
func (v Value) IsBool() bool { return v.kind == kindBool }

// IsNumber reports whether v is a java.lang.Number, which a char is not.
func (v Value) IsNumber() bool { return v.kind.numeric() && v.kind != kindChar }

// IsInteger reports whether v is a byte, short, int or long.
func (v Value) IsInteger() bool { return v.kind.integral() && v.kind != kindChar }

// IsString reports whether v is a String.
func (v Value) IsString() bool { return v.kind == kindString }

// IsTime reports whether v is a date of java.time.
func (v Value) IsTime() bool { return v.kind.temporal() }

// Bool returns a boolean's value.
func (v Value) Bool() bool { return v.bits != 0 }

// Long returns a number as a cast to long would.
func (v Value) Long() int64 {
	if v.kind < kindFloat {
		return v.bits
	}
	return truncate(v.Double(), math.MinInt64, math.MaxInt64)
}

// Int returns a number as a cast to int would.
func (v Value) Int() int {
	if v.kind < kindFloat {
		return int(int32(v.bits))
	}
	return int(truncate(v.Double(), math.MinInt32, math.MaxInt32))
}

// Double returns a number as a cast to double would.
func (v Value) Double() float64 {
	if v.kind < kindFloat {
		return float64(v.bits)
	}
	return math.Float64frombits(uint64(v.bits))
}

func (v Value) float() float32 {
	if v.kind < kindFloat {
		return float32(v.bits)
	}
	return float32(v.Double())
}

// truncate saturates, where Go's conversion is undefined.
func truncate(f float64, least, most int64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f <= float64(least):
		return least
	case f >= float64(most):
		return most
	}
	return int64(f)
}

// Text returns a String's text, and for any other value "".
func (v Value) Text() string {
	if v.kind != kindString {
		return ""
	}
	return unsafe.String(v.ref.(*byte), v.bits)
}

// Time returns a date's time. One without a zone is in UTC.
func (v Value) Time() time.Time { return time.Unix(v.bits, int64(v.nanos)).In(v.ref.(*time.Location)) }

// Map returns nil unless v is a map.
func (v Value) Map() *Map {
	m, _ := v.ref.(*Map)
	return m
}

// List returns nil unless v is a list or an array.
func (v Value) List() *List {
	l, _ := v.ref.(*List)
	return l
}

// Object returns nil unless v is an object.
func (v Value) Object() Object {
	o, _ := v.ref.(Object)
	return o
}

// Class returns nil for null.
func (v Value) Class() *Class {
	if v.kind == kindObject {
		return v.ref.(Object).Class()
	}
	return classOfKind[v.kind]
}

// TypeName returns the full name of the value's Java class, for messages.
func (v Value) TypeName() string {
	if v.kind == kindNull {
		return "null"
	}
	return v.Class().FullName
}

// as converts a number to another kind of number.
func (v Value) as(k kind) Value {
	switch k {
	case kindByte:
		return Value{kind: k, bits: int64(int8(v.Int()))}
	case kindShort:
		return Value{kind: k, bits: int64(int16(v.Int()))}
	case kindChar:
		return char(uint16(v.Int()))
	case kindInt:
		return Int(v.Int())
	case kindLong:
		return Long(v.Long())
	case kindFloat:
		return Float(v.float())
	}
	return Double(v.Double())
}
