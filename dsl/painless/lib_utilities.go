package painless

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	byteorder "encoding/binary"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

func defineUtilities() {
	define("java.util.Objects", objectsMethods)
	define("java.lang.System", systemMethods)
	define("java.util.Random", randomMethods)
	define("java.util.UUID", uuidMethods)
	define("java.util.Base64", base64Methods)
	classes["Base64.Decoder"] = define("java.util.Base64$Encoder", coderMethods)
	define("java.util.StringTokenizer", tokenizerMethods)
	define("org.elasticsearch.painless.api.Json", jsonMethods)
}

func objectsMethods() Methods {
	return Methods{
		"static boolean equals|deepEquals(def,def)": Run2((*Machine).Equal),
		"static boolean isNull(def)":                Func1(Value.IsNull),
		"static boolean nonNull(def)":               Func1(func(v Value) bool { return !v.IsNull() }),
		"static def requireNonNull(Object)":         receiver,
		"static int hash|hashCode(def)":             Run1(func(m *Machine, v Value) int { return int(m.hashCode(v)) }),
		"static String toString(def)":               Run1((*Machine).ToString),
		"static String toString(def,String?)": Run2(func(m *Machine, v, fallback Value) Value {
			if v.IsNull() {
				return fallback
			}
			return String(m.ToString(v))
		}),
	}
}

func systemMethods() Methods {
	return Methods{
		"static long currentTimeMillis()": func(*Machine, []Value) Value { return Long(time.Now().UnixMilli()) },
		"static long nanoTime()":          func(*Machine, []Value) Value { return Long(time.Now().UnixNano()) },
	}
}

// random is the generator that java.util.Random specifies, so that a seed gives Java's numbers.
type random struct{ seed int64 }

const randomMultiplier = 0x5DEECE66D

func (*random) Class() *Class { return classes["Random"] }

func (r *random) next(bits int) int64 {
	r.seed = (r.seed*randomMultiplier + 11) & (1<<48 - 1)
	return int64(int32(r.seed >> (48 - bits)))
}

func (r *random) below(bound int64) int {
	switch {
	case bound <= 0:
		Throw("IllegalArgumentException", "bound must be positive")
	case bound&(bound-1) == 0:
		return int(bound * r.next(31) >> 31)
	}
	for {
		if n := r.next(31); n-n%bound+bound-1 < 1<<31 {
			return int(n % bound)
		}
	}
}

func randomMethods() Methods {
	return Methods{
		"new()":                 func(*Machine, []Value) Value { return Ref(&random{mathrand.Int64()}) },
		"new(long)":             Func1(func(seed int64) *random { return &random{seed ^ randomMultiplier} }),
		"int nextInt()":         Func1(func(r *random) int { return int(r.next(32)) }),
		"int nextInt(int)":      Func2((*random).below),
		"long nextLong()":       Func1(func(r *random) int64 { return r.next(32)<<32 + r.next(32) }),
		"boolean nextBoolean()": Func1(func(r *random) bool { return r.next(1) != 0 }),
		"float nextFloat()":     Func1(func(r *random) float32 { return float32(r.next(24)) / (1 << 24) }),
		"double nextDouble()":   Func1(func(r *random) float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }),
	}
}

type uuid [16]byte

func (uuid) Class() *Class { return classes["UUID"] }
func (u uuid) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}
func (u uuid) AppendJSON(dst []byte) []byte { return compat.AppendString(dst, u.String()) }

func (u uuid) withVersion(version byte) uuid {
	u[6], u[8] = u[6]&0x0F|version<<4, u[8]&0x3F|0x80
	return u
}

func (u uuid) high() int64 { return int64(byteorder.BigEndian.Uint64(u[:8])) }
func (u uuid) low() int64  { return int64(byteorder.BigEndian.Uint64(u[8:])) }

func newUUID(high, low int64) (u uuid) {
	byteorder.BigEndian.PutUint64(u[:8], uint64(high))
	byteorder.BigEndian.PutUint64(u[8:], uint64(low))
	return u
}

// parseUUID takes groups that lack their leading zeros too, as Java does.
func parseUUID(text string) uuid {
	if len(text) > 36 || strings.Count(text, "-") != 4 {
		Throw("IllegalArgumentException", "Invalid UUID string: %s", text)
	}
	var groups [5]int64
	for i, digits := range strings.Split(text, "-") {
		n, err := strconv.ParseInt(digits, 16, 64)
		if err != nil {
			throwNumberFormat(digits)
		}
		groups[i] = n
	}
	return newUUID(groups[0]<<32|groups[1]&0xFFFF<<16|groups[2]&0xFFFF, groups[3]<<48|groups[4]&(1<<48-1))
}

func uuidMethods() Methods {
	return Methods{
		"new(long,long)":                 Func2(newUUID),
		"static UUID fromString(String)": Func1(parseUUID),
		"static UUID nameUUIDFromBytes(byte[])": Run1(func(m *Machine, name Collection) uuid {
			return uuid(md5.Sum(m.bytesOf(name))).withVersion(3)
		}),
		"static UUID randomUUID()": func(*Machine, []Value) Value {
			var u uuid
			_, _ = rand.Read(u[:]) // it never fails
			return Ref(u.withVersion(4))
		},
		"long getMostSignificantBits()":  Func1(uuid.high),
		"long getLeastSignificantBits()": Func1(uuid.low),
		"int version()":                  Func1(func(u uuid) int { return int(u[6] >> 4) }),
		"int hashCode()":                 Func1(func(u uuid) int { return int((u.high()^u.low())>>32 ^ u.high() ^ u.low()) }),
	}
}

// Bytes returns a byte[].
func Bytes(m *Machine, data []byte) Value {
	values := m.values(len(data))
	for i, b := range data {
		values[i] = Int(int(b)).as(kindByte)
	}
	return Ref(NewArray("byte", values))
}

func (m *Machine) bytesOf(array Collection) []byte {
	data := make([]byte, array.Len())
	for i, v := range m.visit(array) {
		data[i] = byte(v.bits)
	}
	return data
}

type coder struct {
	*base64.Encoding
	mime bool // it writes lines, and skips what is not Base64
}

const mimeLineLength = 76

func (coder) Class() *Class { return classes["Base64.Encoder"] }

func base64Methods() Methods {
	return Methods{
		"static Base64.Encoder getEncoder|getDecoder()":         constant(Ref(coder{Encoding: base64.StdEncoding})),
		"static Base64.Encoder getMimeEncoder|getMimeDecoder()": constant(Ref(coder{Encoding: base64.StdEncoding, mime: true})),
		"static Base64.Encoder getUrlEncoder|getUrlDecoder()":   constant(Ref(coder{Encoding: base64.URLEncoding})),
	}
}

func isNotBase64(r rune) bool {
	return r >= unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '/'
}

func coderMethods() Methods {
	return Methods{
		"String encodeToString(byte[])": Run2(func(m *Machine, c coder, data Collection) string {
			text := c.AppendEncode(nil, m.bytesOf(data))
			if c.mime {
				text = bytes.Join(slices.Collect(slices.Chunk(text, mimeLineLength)), []byte("\r\n"))
			}
			return string(text)
		}),
		"Base64.Encoder withoutPadding()": Func1(func(c coder) coder { return coder{c.WithPadding(base64.NoPadding), c.mime} }),
		"byte[] decode(String)": Run2(func(m *Machine, c coder, text string) Value {
			if c.mime {
				text = strings.Join(strings.FieldsFunc(text, isNotBase64), "")
			}
			data, err := c.WithPadding(base64.NoPadding).DecodeString(strings.TrimRight(text, "="))
			Check(err)
			return Bytes(m, data)
		}),
	}
}

type tokenizer struct{ tokens []string }

func (*tokenizer) Class() *Class { return classes["StringTokenizer"] }

func tokenizerMethods() Methods {
	split := func(m *Machine, text, delimiters string) *tokenizer {
		m.Allocate(8 * len(text))
		return &tokenizer{strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(delimiters, r) })}
	}
	return Methods{
		"new(String)":             Run1(func(m *Machine, text string) *tokenizer { return split(m, text, " \t\n\r\f") }),
		"new(String,String)":      Run2(split),
		"int countTokens()":       Func1(func(t *tokenizer) int { return len(t.tokens) }),
		"boolean hasMoreTokens()": Func1(func(t *tokenizer) bool { return len(t.tokens) > 0 }),
		"String nextToken()": Func1(func(t *tokenizer) (token string) {
			if len(t.tokens) == 0 {
				Throw("NoSuchElementException", "there are no more tokens")
			}
			token, t.tokens = t.tokens[0], t.tokens[1:]
			return token
		}),
	}
}

// LoadJSON is ParseJSON inside a script.
func LoadJSON(m *Machine, text string, tolerance parse.Tolerance) (v Value) {
	data := []byte(text)
	m.admitJSON(data)
	Check(tolerance.Read(data, func(r *parse.Reader) (err error) {
		v, err = ReadJSON(r)
		return err
	}))
	return v
}

// admitJSON counts the time and memory that reading some JSON takes.
func (m *Machine) admitJSON(data []byte) {
	const copies = 8
	m.Spend(len(data) / 4)
	m.Allocate(copies * len(data))
	m.Hold(max(parse.Footprint(data)-copies*len(data), 0))
}

func jsonMethods() Methods {
	return Methods{
		"static def load(String)": Run1(func(m *Machine, text string) Value { return LoadJSON(m, text, parse.Tolerance{}) }),
		"static String dump(def)": Run1(func(m *Machine, v Value) string { return string(m.appendJSON(nil, v)) }),
	}
}
