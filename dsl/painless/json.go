package painless

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
)

// ParseJSON reads one JSON value. Objects keep the order of their keys.
func ParseJSON(data []byte) (v Value, err error) {
	err = parse.Read(data, func(r *parse.Reader) error {
		v, err = ReadJSON(r)
		return err
	})
	return v, err
}

// ReadJSON is ParseJSON for the next value of a reader.
func ReadJSON(r *parse.Reader) (Value, error) { return new(JSONLoader).read(r) }

// JSONLoader reads documents for one goroutine. It expects each to be like the one
// before, whose keys it shares and by which it sizes maps. The zero value is ready.
type JSONLoader struct {
	reader parse.Reader
	// The keys of the last document and the sizes of its objects, in their order, and how many of each have been read.
	keys          []string
	sizes         []int
	keyAt, sizeAt int
}

// Load is LoadJSON for data that stays the caller's.
func (l *JSONLoader) Load(m *Machine, data []byte) (v Value) {
	m.admitJSON(data)
	const remembered = 1024
	l.keys = append(l.keys, make([]string, max(0, min(l.keyAt, remembered)-len(l.keys)))...)
	l.sizes = append(l.sizes, make([]int, max(0, min(l.sizeAt, remembered)-len(l.sizes)))...)
	l.keyAt, l.sizeAt = 0, 0
	Check(l.reader.Read(data, func() (err error) {
		v, err = l.read(&l.reader)
		return err
	}))
	return v
}

func (l *JSONLoader) read(r *parse.Reader) (Value, error) {
	switch r.Kind() {
	case parse.Object:
		return l.object(r)
	case parse.Array:
		list := NewList(nil)
		return Ref(list), r.Array(func() error {
			v, err := l.read(r)
			list.Values = append(list.Values, v)
			return err
		})
	}
	var scalar parse.Scalar
	err := r.Borrow(&scalar)
	if scalar.Kind == parse.String {
		return String(strings.Clone(scalar.Text)), err
	}
	return FromScalar(scalar), err
}

func (l *JSONLoader) object(r *parse.Reader) (Value, error) {
	at, size := l.sizeAt, 0
	l.sizeAt++
	if at < len(l.sizes) {
		size = l.sizes[at]
	}
	object := NewMapFor(size)
	err := r.Members(func(key []byte) error {
		name := l.key(key)
		v, err := l.read(r)
		object.Put(name, v)
		return err
	})
	if at < len(l.sizes) {
		l.sizes[at] = object.Len()
	}
	return Ref(object), err
}

func (l *JSONLoader) key(key []byte) string {
	at := l.keyAt
	l.keyAt++
	switch {
	case at >= len(l.keys):
		return string(key)
	case l.keys[at] != string(key):
		l.keys[at] = string(key)
	}
	return l.keys[at]
}

// FromScalar gives a number the narrowest of the types int, long, BigInteger and double.
func FromScalar(s parse.Scalar) Value {
	switch s.Kind {
	case parse.String:
		return String(s.Text)
	case parse.Bool:
		return Bool(s.Text == "true")
	case parse.Number:
		if strings.ContainsAny(s.Text, ".eE") {
			f, _ := strconv.ParseFloat(s.Text, 64) // too large is infinite
			return Double(f)
		}
		n, err := strconv.ParseInt(s.Text, 10, 64)
		if err != nil {
			return Ref(bigInteger(strings.Clone(s.Text)))
		}
		if n == int64(int32(n)) {
			return Int(int(n))
		}
		return Long(n)
	}
	return Null
}

// AppendJSON fails for a value that holds itself, or that JSON has no form for.
func AppendJSON(dst []byte, v Value) ([]byte, error) {
	err := Guard(func(m *Machine) { dst = m.appendJSON(dst, v) })
	return dst, err
}

// AppendJSON is the function of that name within a Try, and reserves the memory of the result.
func (m *Machine) AppendJSON(dst []byte, v Value) []byte { return m.appendJSON(dst, v) }

// AppendMapJSON is AppendJSON for a map without some of its keys.
func (m *Machine) AppendMapJSON(dst []byte, p *Map, omitted []string) []byte {
	entries := p.entries
	if p.class != linkedMapClass {
		entries = p.ordered(m)
	}
	m.Spend(len(entries))
	dst = append(dst, '{')
	for i, written := 0, 0; i < len(entries); i++ {
		if e := &entries[i]; !e.removed && !slices.Contains(omitted, e.key.Text()) {
			dst = append(m.appendQuoted(separated(dst, written), m.ToString(e.key)), ':')
			dst = m.appendJSON(dst, e.value)
			written++
		}
	}
	return append(dst, '}')
}

// grown returns dst with room for more bytes. It reserves what it adds, and the copy that growing leaves behind.
func (m *Machine) grown(dst []byte, more int) []byte {
	if more <= cap(dst)-len(dst) {
		return dst
	}
	size := len(dst) + more + len(dst)/4 + 256
	m.Hold(2 * (size - cap(dst)))
	return append(make([]byte, 0, size), dst...)
}

var jsonDates = sync.OnceValue(func() *javatime.Format { return javatime.MustCompile("strict_date_optional_time_nanos") })

func (m *Machine) appendJSON(dst []byte, v Value) []byte {
	const longestScalar = 48
	dst = m.grown(dst, longestScalar)
	switch v.kind {
	case kindNull, kindBool, kindByte, kindShort, kindInt, kindLong:
		return m.appendString(dst, v)
	case kindFloat:
		return compat.AppendFloat(dst, v.float())
	case kindDouble:
		return compat.AppendDouble(dst, v.Double())
	case kindInstant, kindZoned, kindOffset:
		return append(jsonDates().AppendTime(append(dst, '"'), v.Time()), '"')
	case kindObject:
		return m.appendObjectJSON(dst, v.Object())
	}
	return m.appendQuoted(dst, m.ToString(v))
}

func (m *Machine) appendQuoted(dst []byte, text string) []byte {
	m.Allocate(len(text))
	size, before := quotedSize(text), len(dst)
	dst = compat.AppendString(m.grown(dst, size), text)
	m.Hold(2 * max(len(dst)-before-size, 0))
	return dst
}

// quotedSize returns about the length of a text in JSON. The escapes of a short one are not worth counting.
func quotedSize(text string) int {
	const short = 256
	size := len(text) + len(`"",`)
	for i := 0; len(text) > short && i < len(text); i++ {
		if c := text[i]; c < ' ' {
			size += len(`\u0000`) - 1
		} else if c == '"' || c == '\\' {
			size++
		}
	}
	return size
}

// Marshaler is an Object of the host that has a form in JSON.
type Marshaler interface{ AppendJSON(dst []byte) []byte }

func (m *Machine) appendObjectJSON(dst []byte, o Object) []byte {
	if m.depth >= parse.MaxDepth*depthPerLevel {
		Throw("IllegalArgumentException", "Iterable object is self-referencing itself")
	}
	m.nested(0)
	defer m.unnest()
	switch o := o.(type) {
	case Marshaler:
		before := len(dst)
		dst = o.AppendJSON(dst)
		m.Allocate(len(dst) - before)
		return dst
	case *Map:
		return m.AppendMapJSON(dst, o, nil)
	case Collection:
		if o.Class().element == classes["byte"] {
			return compat.AppendString(dst, base64.StdEncoding.EncodeToString(m.bytesOf(o)))
		}
		dst = append(dst, '[')
		for i, item := range m.visit(o) {
			m.Allocate(4)
			dst = m.appendJSON(separated(dst, i), item)
		}
		return append(dst, ']')
	case *calendar:
		return m.appendJSON(dst, Time(o.time().UTC()))
	case *date:
		return m.appendJSON(dst, Time(time.UnixMilli(o.millis).UTC()))
	case enum, zone, timeZone, duration, period:
		return m.appendJSON(dst, String(m.ToString(Ref(o))))
	}
	Throw("IllegalArgumentException", "cannot write xcontent for unknown value of type class %s", o.Class().FullName)
	return nil
}

func separated(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}
