package parse

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/compat"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of values. Invalid stands for anything that cannot start one.
const (
	Invalid = Kind(jx.Invalid)
	String  = Kind(jx.String)
	Number  = Kind(jx.Number)
	Null    = Kind(jx.Null)
	Bool    = Kind(jx.Bool)
	Array   = Kind(jx.Array)
	Object  = Kind(jx.Object)
)

// String returns the name that Elasticsearch's errors use.
func (k Kind) String() string {
	return [...]string{
		Invalid: "END_OF_INPUT", String: "VALUE_STRING", Number: "VALUE_NUMBER", Null: "VALUE_NULL",
		Bool: "VALUE_BOOLEAN", Array: "START_ARRAY", Object: "START_OBJECT",
	}[k]
}

// Scalar is a string, number, boolean or null. A number keeps its spelling,
// so that no digit is lost before its type is known. The zero Scalar is absent.
type Scalar struct {
	Kind Kind
	Text string
}

// Text returns s as a string Scalar.
func Text(s string) Scalar { return Scalar{String, s} }

// Given reports whether s holds a value other than null.
func (s Scalar) Given() bool { return s.Kind != Invalid && s.Kind != Null }

// Bytes returns the text without copying it. It must not be changed.
func (s Scalar) Bytes() []byte { return unsafe.Slice(unsafe.StringData(s.Text), len(s.Text)) }

// AppendJSON appends s as JSON.
func (s Scalar) AppendJSON(dst []byte) []byte {
	if s.Kind == String {
		return compat.AppendString(dst, s.Text)
	}
	return append(dst, s.Text...)
}

// Borrow reads a scalar without copying it. Its text is valid until the next read.
func (r *Reader) Borrow(into *Scalar) error {
	kind := r.Kind()
	if kind == Object || kind == Array {
		return r.Expected("a value")
	}
	text, err := r.token()
	if err != nil {
		return err
	}
	if kind == String {
		if text, err = r.unquote(text); err != nil {
			return r.syntax()
		}
	}
	*into = Scalar{kind, unsafe.String(unsafe.SliceData(text), len(text))}
	return nil
}

func (r *Reader) unquote(quoted []byte) (text []byte, err error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	r.unescaper.ResetBytes(quoted)
	r.unescaped, err = r.unescaper.StrAppend(r.unescaped[:0])
	return r.unescaped, err
}

// Scalar reads a string, number, boolean or null.
func (r *Reader) Scalar(into *Scalar) error {
	err := r.Borrow(into)
	into.Text = strings.Clone(into.Text)
	return err
}

// Value is Scalar, but also takes an object or array, whose JSON becomes the text.
func (r *Reader) Value(into *Scalar) error {
	err := r.BorrowValue(into)
	into.Text = strings.Clone(into.Text)
	return err
}

// BorrowValue is Value without a copy. Its text is valid until the next read.
func (r *Reader) BorrowValue(into *Scalar) error {
	kind := r.Kind()
	if kind != Object && kind != Array {
		return r.Borrow(into)
	}
	var raw []byte
	err := r.Raw(&raw)
	*into = Scalar{Kind: kind, Text: unsafe.String(unsafe.SliceData(raw), len(raw))}
	return err
}

// OffsetIn returns where a borrowed text lies in the input, unless it is a copy.
func (s Scalar) OffsetIn(input []byte) (offset int, found bool) {
	at := uintptr(unsafe.Pointer(unsafe.StringData(s.Text))) - uintptr(unsafe.Pointer(unsafe.SliceData(input)))
	if at >= uintptr(len(input)) {
		return 0, false
	}
	return int(at), true
}

// Null consumes the next value if it is null.
func (r *Reader) Null() bool {
	if r.Kind() != Null {
		return false
	}
	ahead := r.decoder
	if ahead.Null() != nil {
		return false // the caller's next read reports it
	}
	r.decoder = ahead
	return true
}

// convert reads a scalar other than null, and converts its text.
func convert[T any](r *Reader, into *T, from func(string) (T, error)) (err error) {
	if r.Kind() == Null {
		return r.Expected("a value")
	}
	var s Scalar
	if err = r.Borrow(&s); err != nil {
		return err
	}
	*into, err = from(s.Text)
	return err
}

// String reads a string, or the text of a number or boolean.
func (r *Reader) String(into *string) error {
	return convert(r, into, func(s string) (string, error) { return strings.Clone(s), nil })
}

// Strings appends one string, or an array of them.
func (r *Reader) Strings(into *[]string) error {
	return r.OneOrMany(func() error {
		*into = append(*into, "")
		return r.String(&(*into)[len(*into)-1])
	})
}

// StringTo reads a string, and passes it on.
func (r *Reader) StringTo(use func(string) error) error {
	var s string
	if err := r.String(&s); err != nil {
		return err
	}
	return use(s)
}

// StringMap replaces a map with the members of an object of strings.
func (r *Reader) StringMap(into *map[string]string) error {
	*into = map[string]string{}
	return r.Object(func(key string) error {
		return r.StringTo(func(value string) error {
			(*into)[key] = value
			return nil
		})
	})
}

// Bool reads a boolean, which may be quoted.
func (r *Reader) Bool(into *bool) error { return convert(r, into, compat.ParseBool) }

// Int reads a 32-bit integer, which may be quoted. A fraction is cut off.
func (r *Reader) Int(into *int) error { return convert(r, into, ToInt) }

// Int64 reads an integer, which may be quoted. A fraction is cut off.
func (r *Reader) Int64(into *int64) error { return convert(r, into, ToInt64) }

// Float64 reads a number, which may be quoted.
func (r *Reader) Float64(into *float64) error { return convert(r, into, ToFloat64) }

// Float32 reads a number, which may be quoted.
func (r *Reader) Float32(into *float32) error {
	return convert(r, into, func(s string) (float32, error) {
		f, err := compat.ParseFloat(s, 32)
		return float32(f), err
	})
}

// ToFloat64 converts a decimal number.
func ToFloat64(s string) (float64, error) { return compat.ParseFloat(s, 64) }

// ToInt64 converts a decimal number, cutting off any fraction.
func ToInt64(s string) (int64, error) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, nil
	}
	d, err := compat.ParseDecimal(s)
	if err == nil && d.Overflow {
		err = compat.IllegalArgument("Value [%s] is out of range for a long", s)
	}
	return d.Whole, err
}

// ToInt converts a decimal number that fits 32 bits, cutting off any fraction.
func ToInt(s string) (int, error) {
	n, err := ToInt64(s)
	if n < math.MinInt32 || n > math.MaxInt32 {
		return 0, compat.IllegalArgument("Value [%s] is out of range for an integer", s)
	}
	return int(n), err
}
