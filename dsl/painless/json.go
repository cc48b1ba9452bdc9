package painless

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
)

// ParseJSON reads one JSON value. Objects keep the order of their keys.
func ParseJSON(data []byte) (Value, error) { return ParseJSONWithRoom(data, 0) }

// ParseJSONWithRoom is ParseJSON for an object that is about to get so many more keys.
func ParseJSONWithRoom(data []byte, room int) (v Value, err error) {
	err = parse.Read(data, func(r *parse.Reader) error {
		v, err = readJSON(r, room)
		return err
	})
	return v, err
}

// ReadJSON is ParseJSON for the next value of a reader.
func ReadJSON(r *parse.Reader) (Value, error) { return readJSON(r, 0) }

// JSONLoader reads documents for one goroutine, and reuses its reader. The zero value is ready.
type JSONLoader struct{ reader parse.Reader }

// Load is LoadJSON for data that stays the caller's.
func (l *JSONLoader) Load(m *Machine, data []byte) (v Value) {
	m.admitJSON(data)
	Check(l.reader.Read(data, func() (err error) {
		v, err = ReadJSON(&l.reader)
		return err
	}))
	return v
}

// jsonReader gathers the members of the open objects on one stack, so that each map is allocated once, at its final size.
type jsonReader struct {
	*parse.Reader
	members []Value         // keys and values in turn
	texts   strings.Builder // short strings share an allocation
}

var jsonReaders = sync.Pool{New: func() any { return new(jsonReader) }}

func readJSON(r *parse.Reader, room int) (Value, error) {
	const pooledMembers = 1 << 12
	j := jsonReaders.Get().(*jsonReader)
	j.Reader = r
	v, err := j.value(room)
	j.Reader = nil
	if cap(j.members) <= pooledMembers {
		jsonReaders.Put(j)
	}
	return v, err
}

func (j *jsonReader) value(room int) (Value, error) {
	switch j.Kind() {
	case parse.Object:
		return j.object(room)
	case parse.Array:
		list := NewList(nil)
		return Ref(list), j.Array(func() error {
			v, err := j.value(0)
			list.Values = append(list.Values, v)
			return err
		})
	}
	var scalar parse.Scalar
	err := j.Borrow(&scalar)
	scalar.Text = j.keep(scalar.Text)
	return FromScalar(scalar), err
}

func (j *jsonReader) object(room int) (Value, error) {
	first := len(j.members)
	err := j.Members(func(key []byte) error {
		name := String(j.keep(unsafe.String(unsafe.SliceData(key), len(key))))
		v, err := j.value(0)
		j.members = append(j.members, name, v)
		return err
	})
	own := j.members[first:]
	object := NewMapFor(len(own)/2 + room)
	for i := 0; i < len(own); i += 2 {
		object.store(nil, own[i], own[i+1])
	}
	clear(own)
	j.members = j.members[:first]
	return Ref(object), err
}

// keep copies a borrowed string.
func (j *jsonReader) keep(text string) string {
	const short, shared = 64, 512 // a string that is kept for long holds no more than this
	if len(text) > short {
		return strings.Clone(text)
	}
	if j.texts.Cap()-j.texts.Len() < len(text) {
		j.texts.Reset()
		j.texts.Grow(shared)
	}
	j.texts.WriteString(text)
	return j.texts.String()[j.texts.Len()-len(text):]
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
