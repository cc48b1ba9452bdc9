// Package parse reads JSON strictly, one value at a time, and reports errors
// as Elasticsearch does.
//
// jx finds the tokens. This package adds what jx leaves out: it refuses bad
// UTF-8, duplicate keys, deep nesting and trailing bytes, and knows the line
// and column of an error.
//
// An object with a fixed set of keys is read by Reader.Options, from a table. Reader.Object is for objects
// whose keys are data, such as field names. Options are taken as leniently as Elasticsearch takes them:
//
//   - A null option counts as absent, unless the table marks it Nullable.
//   - One value stands for a list of that value (Strings, OneOrMany).
//   - A number or boolean may be written in a string (Int, Float64, Bool).
//   - An unknown key is refused, even if its value is null.
//
// Options that are kept in a map are read by Pull, under the same rules. ReadStrict turns off the first
// rule, for definitions that Raft commands parse.
package parse

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// MaxDepth is the deepest nesting of objects and arrays, as in Elasticsearch.
const MaxDepth = 1000

var byteOrderMark = []byte("\uFEFF")

// Reader walks one JSON value. Each method that reads consumes exactly one
// value, and a callback must do the same. The zero Reader is ready for Read.
type Reader struct {
	decoder   jx.Decoder
	unescaper jx.Decoder
	data      []byte
	offset    int      // of the last key or scalar, for errors
	depth     int      // open objects and arrays
	keys      [][]byte // of the open objects, outermost first
	unescaped []byte   // backs the last borrowed string, if it had escapes
	table     []int32  // for findDuplicate
	strict    bool     // set by ReadStrict
	tolerance Tolerance
}

// Read calls read to consume the one JSON value that data holds.
func Read(data []byte, read func(*Reader) error) error {
	r := new(Reader)
	return r.Read(data, func() error { return read(r) })
}

// ReadStrict is like Read, but a null option reaches its reader, and most readers refuse it. It is for
// what a Raft command parses as it is applied: a command that was refused must be refused on replay too.
func ReadStrict(data []byte, read func(*Reader) error) error {
	r := &Reader{strict: true}
	return r.Read(data, func() error { return read(r) })
}

// Tolerance lists faults in JSON that a reader lets pass.
type Tolerance struct {
	Duplicates bool // an object may repeat a key
	Trailing   bool // whatever follows the first value is ignored
}

// Read is like the function Read, with this Tolerance.
func (t Tolerance) Read(data []byte, read func(*Reader) error) error {
	r := &Reader{tolerance: t}
	return r.Read(data, func() error { return read(r) })
}

// Read is like the function Read, but reuses the Reader's memory.
func (r *Reader) Read(data []byte, read func() error) error {
	r.data = TrimBOM(data)
	r.offset, r.depth, r.keys = 0, 0, r.keys[:0]
	if !utf8.Valid(r.data) {
		return r.invalidUTF8()
	}
	r.decoder.ResetBytes(r.data)
	if err := read(); err != nil || r.tolerance.Trailing {
		return err
	}
	if r.Kind() != Invalid || !errors.Is(r.decoder.Skip(), io.EOF) {
		return r.malformed("Unexpected content after the end of the JSON value")
	}
	return nil
}

const whitespace = " \t\r\n"

// TrimBOM returns data without a leading byte order mark.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, byteOrderMark) }

// IsBlank reports whether data holds no JSON at all.
func IsBlank(data []byte) bool { return len(bytes.TrimLeft(TrimBOM(data), whitespace)) == 0 }

// Kind returns the kind of the next value without consuming it.
func (r *Reader) Kind() Kind { return Kind(r.decoder.Next()) }

// StartsWithNumber reports whether the next value is an array that does.
func (r *Reader) StartsWithNumber() bool {
	ahead := r.decoder
	more, err := ahead.Elem()
	return more && err == nil && ahead.Next() == jx.Number
}

// Object calls visit for each key of an object whose keys are data.
func (r *Reader) Object(visit func(key string) error) error {
	return r.Members(func(key []byte) error { return visit(string(key)) })
}

// Members is Object without allocation. The key aliases the input.
func (r *Reader) Members(visit func(key []byte) error) error {
	if err := r.open(Object); err != nil {
		return err
	}
	first := len(r.keys)
	var failure error
	err := r.decoder.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		r.mark(key)
		r.keys = append(r.keys, key)
		failure = visit(key)
		return failure
	})
	if err := r.close(failure, err); err != nil {
		return err
	}
	key, repeated := r.findDuplicate(r.keys[first:])
	r.keys = r.keys[:first]
	if repeated && !r.tolerance.Duplicates {
		r.mark(key)
		return r.malformed("Duplicate field '%s'", key)
	}
	return nil
}

// Array calls visit for each element of an array.
func (r *Reader) Array(visit func() error) error {
	if err := r.open(Array); err != nil {
		return err
	}
	var failure error
	err := r.decoder.Arr(func(*jx.Decoder) error {
		failure = visit()
		return failure
	})
	return r.close(failure, err)
}

// OneOrMany calls visit for each element of an array, or once for any other value.
func (r *Reader) OneOrMany(visit func() error) error {
	if r.Kind() == Array {
		return r.Array(visit)
	}
	return visit()
}

// Skip checks a value and discards it.
func (r *Reader) Skip() error {
	switch r.Kind() {
	case Object:
		return r.Members(func([]byte) error { return r.Skip() })
	case Array:
		if _, isFlat := r.numbers(); isFlat {
			return nil
		}
		return r.Array(r.Skip)
	default:
		_, err := r.token()
		return err
	}
}

// Raw checks a value and returns the part of the input that holds it.
func (r *Reader) Raw(into *[]byte) (err error) {
	if kind := r.Kind(); kind != Object && kind != Array {
		*into, err = r.token()
		return err
	}
	if raw, isFlat := r.numbers(); isFlat {
		*into = raw
		return nil
	}
	ahead := r.decoder
	if err := r.Skip(); err != nil {
		return err
	}
	if *into, err = ahead.Raw(); err != nil {
		return r.syntax()
	}
	return nil
}

// PeekNumbers returns the next value without consuming it, if it is an array that starts with a number and has no
// string, array or object.
func (r *Reader) PeekNumbers() []byte {
	before := r.decoder
	raw, _ := r.numbers()
	r.decoder = before
	return raw
}

// numbers consumes the next value if it is a valid array that starts with a number and nests nothing,
// as a vector does. It has no keys or depth to check, so jx alone can skip it.
func (r *Reader) numbers() (raw []byte, isFlat bool) {
	if r.depth >= MaxDepth || !r.StartsWithNumber() {
		return nil, false
	}
	ahead := r.decoder
	_, _ = ahead.Elem() // StartsWithNumber has tried it
	first, err := ahead.Raw()
	if err != nil {
		return nil, false
	}
	// The search for the end stops at the next array, or arrays inside each other would each be searched to the last.
	rest := r.data[cap(r.data)-cap(first):]
	if next := bytes.IndexByte(rest, '['); next >= 0 {
		rest = rest[:next]
	}
	end := bytes.IndexByte(rest, ']')
	if end < 0 || bytes.IndexByte(rest[:end], '{') >= 0 || bytes.IndexByte(rest[:end], '"') >= 0 {
		return nil, false
	}
	ahead = r.decoder
	if raw, err = ahead.Raw(); err != nil {
		return nil, false // the slow way says what is wrong, and where
	}
	r.decoder = ahead
	r.mark(raw[len(raw)-1:])
	return raw, true
}

// token consumes a scalar, and returns it as it was written.
func (r *Reader) token() ([]byte, error) {
	raw, err := r.decoder.Raw()
	if err != nil {
		return nil, r.syntax()
	}
	r.mark(raw)
	return raw, nil
}

func (r *Reader) open(kind Kind) error {
	if r.Kind() != kind {
		return r.Expected(kind.String())
	}
	r.depth++
	if r.depth > MaxDepth {
		return r.malformed("Document nesting depth (%d) exceeds the maximum allowed (%d)", r.depth, MaxDepth)
	}
	return nil
}

// close prefers a callback's own failure to jx's wrapping of it.
func (r *Reader) close(failure, err error) error {
	r.depth--
	if failure != nil || err == nil {
		return failure
	}
	return r.syntax()
}

// mark records where part lies in the input. An unescaped key is a copy, and
// leaves the position as it was.
func (r *Reader) mark(part []byte) {
	offset := cap(r.data) - cap(part)
	if len(part) > 0 && uint(offset) < uint(len(r.data)) && &r.data[offset] == &part[0] {
		r.offset = offset
	}
}

func (r *Reader) findDuplicate(keys [][]byte) ([]byte, bool) {
	const hashAbove = 24 // below this, comparing all pairs is faster: most differ in length
	if len(keys) > hashAbove {
		return r.findDuplicateByHash(keys)
	}
	for i, key := range keys {
		for _, earlier := range keys[:i] {
			if bytes.Equal(key, earlier) {
				return key, true
			}
		}
	}
	return nil, false
}

var keySeed = maphash.MakeSeed()

// findDuplicateByHash enters each key's index, plus one, in an open-addressed table.
func (r *Reader) findDuplicateByHash(keys [][]byte) ([]byte, bool) {
	size := 2 << bits.Len(uint(len(keys)))
	r.table = slices.Grow(r.table[:0], size)[:size]
	clear(r.table)
	for i, key := range keys {
		at := int(maphash.Bytes(keySeed, key)) & (size - 1)
		for ; r.table[at] != 0; at = (at + 1) & (size - 1) {
			if bytes.Equal(key, keys[r.table[at]-1]) {
				return key, true
			}
		}
		r.table[at] = int32(i + 1)
	}
	return nil, false
}
