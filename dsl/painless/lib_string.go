package painless

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/taut-search/taut/compat"
)

// Strings are held in UTF-8, and indexed in UTF-16 units as Java's are.

func defineText() {
	define("java.lang.CharSequence", nil)
	stringClass = define("java.lang.String", stringMethods, "CharSequence", "Comparable")
	stringClass.declare(searchMethods)
	stringClass.declare(encodingMethods)
	classOfKind[kindString] = stringClass
	classes["StringBuffer"] = define("java.lang.StringBuilder", builderMethods, "CharSequence")
	classes["CharSequence"].declare(sequenceMethods)
	define("java.util.regex.Pattern", patternMethods)
	define("java.util.regex.Matcher", matcherMethods)
	define("java.util.Locale", localeMethods)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func length(s string) (units int) {
	if compat.IsASCII(s) {
		return len(s)
	}
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// byteOffset returns where a number of units ends, or -1 if s has fewer.
func byteOffset(s string, units int) int {
	for i, r := range s {
		if units <= 0 {
			return i
		}
		units -= utf16.RuneLen(r)
	}
	if units > 0 {
		return -1
	}
	return len(s)
}

func substring(s string, begin, end int) string {
	from, to := byteOffset(s, begin), byteOffset(s, end)
	if begin < 0 || begin > end || to < 0 {
		Throw("StringIndexOutOfBoundsException", "begin %d, end %d, length %d", begin, end, length(s))
	}
	return s[from:to]
}

func appendUnits(dst []uint16, s string) []uint16 {
	for _, r := range s {
		dst = utf16.AppendRune(dst, r)
	}
	return dst
}

func checkUnit(i, size int) int {
	if i < 0 || i >= size {
		Throw("StringIndexOutOfBoundsException", "Index %d out of bounds for length %d", i, size)
	}
	return i
}

func sequenceMethods() Methods {
	return Methods{
		"int length()":      Run1(func(m *Machine, s Value) int { return len(m.units(m.ToString(s))) }),
		"boolean isEmpty()": Run1(func(m *Machine, s Value) bool { return m.ToString(s) == "" }),
		"char charAt(int)": Run2(func(m *Machine, s Value, i int) Value {
			units := m.units(m.ToString(s))
			return char(units[checkUnit(i, len(units))])
		}),
		"String substring(int)": Run2(func(m *Machine, v Value, begin int) string {
			s := m.ToString(v)
			return substring(s, begin, length(s))
		}),
		"String substring|subSequence(int,int)": Run3(func(m *Machine, s Value, begin, end int) string {
			return substring(m.ToString(s), begin, end)
		}),
		"int indexOf(String)": Run2(func(m *Machine, s Value, part string) int {
			return indexOf(m.ToString(s), part, 0)
		}),
		"int indexOf(String,int)": Run3(func(m *Machine, s Value, part string, from int) int {
			return indexOf(m.ToString(s), part, from)
		}),
		"IntStream chars()": Run1(func(m *Machine, s Value) *List {
			return streamOf("IntStream", m.mapped(m.characters(m.ToString(s)), func(c Value) Value { return c.as(kindInt) }))
		}),
		"String replaceAll(Pattern,Function)":   replaceByFunction(-1),
		"String replaceFirst(Pattern,Function)": replaceByFunction(1),
	}
}

func (m *Machine) characters(s string) *List {
	units := m.units(s)
	values := m.values(len(units))
	for i, unit := range units {
		values[i] = char(unit)
	}
	return NewArray("char", values)
}

func stringMethods() Methods {
	return Methods{
		"new()":                                      constant(String("")),
		"static String valueOf(def)":                 Run1((*Machine).ToString),
		"static String format(String,Object)":        Run2(format),
		"static String format(Locale,String,Object)": Run3(formatIn),
		"static String join(CharSequence,Object)": Run2(func(m *Machine, separator Value, parts Collection) string {
			return m.joined(parts, m.ToString(separator))
		}),
		"static String copyValueOf(Object)": Run1(func(m *Machine, characters Collection) string {
			var b builder
			for _, c := range m.visit(characters) {
				b.append(m, c)
			}
			return b.String()
		}),
		"String concat(String)": Run2((*Machine).join),
		"String repeat(int)": Run2(func(m *Machine, s string, count int) string {
			if count < 0 {
				Throw("IllegalArgumentException", "count is negative: %d", count)
			}
			m.Allocate(len(s) * count)
			return strings.Repeat(s, count)
		}),
		"String trim()":              Func1(compat.Trim),
		"String strip()":             Func1(func(s string) string { return strings.TrimFunc(s, isWhitespace) }),
		"boolean isBlank()":          Func1(func(s string) bool { return strings.TrimFunc(s, isWhitespace) == "" }),
		"String toLowerCase()":       Func1(ToLower),
		"String toUpperCase()":       Func1(ToUpper),
		"String toLowerCase(Locale)": Func2(func(s string, l locale) string { return cases.Lower(language.Make(string(l))).String(s) }),
		"String toUpperCase(Locale)": Func2(func(s string, l locale) string { return cases.Upper(language.Make(string(l))).String(s) }),
		"char[] toCharArray()":       Run1((*Machine).characters),
		"int codePointAt(int)": Run2(func(m *Machine, s string, i int) int {
			units := m.units(s)
			return int(utf16.Decode(units[checkIndex(i, len(units)):min(i+2, len(units))])[0])
		}),
	}
}

// ToLower is Java's toLowerCase, in which a string may change its length.
func ToLower(s string) string {
	if compat.IsASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

// ToUpper is Java's toUpperCase.
func ToUpper(s string) string {
	if compat.IsASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func searchMethods() Methods {
	return Methods{
		"boolean contains(CharSequence)": Run2(func(m *Machine, s string, part Value) bool {
			return strings.Contains(s, m.ToString(part))
		}),
		"boolean contentEquals(CharSequence)": Run2(func(m *Machine, s string, other Value) bool { return s == m.ToString(other) }),
		"boolean equalsIgnoreCase(String?)": Func2(func(s string, other Value) bool {
			return !other.IsNull() && strings.EqualFold(s, other.Text())
		}),
		"int compareToIgnoreCase(String)": Run2(func(m *Machine, a, b string) int {
			return m.compareStrings(strings.ToLower(a), strings.ToLower(b))
		}),
		"boolean startsWith(String)": Func2(strings.HasPrefix),
		"boolean endsWith(String)":   Func2(strings.HasSuffix),
		"boolean startsWith(String,int)": Func3(func(s, prefix string, from int) bool {
			offset := byteOffset(s, from)
			return from >= 0 && offset >= 0 && strings.HasPrefix(s[offset:], prefix)
		}),
		"int lastIndexOf(String)":     Func2(func(s, part string) int { return lastIndexOf(s, part, len(s)) }),
		"int lastIndexOf(String,int)": Func3(lastIndexOf),
		"String replace(CharSequence,CharSequence)": Run3(func(m *Machine, s string, from, to Value) string {
			old, replacement := m.ToString(from), m.ToString(to)
			m.Allocate(strings.Count(s, old) * len(replacement))
			return strings.ReplaceAll(s, old, replacement)
		}),
		"String[] splitOnToken(String)":     Run2(func(m *Machine, s, token string) *List { return splitOnToken(m, s, token, -1) }),
		"String[] splitOnToken(String,int)": Run3(splitOnToken),
	}
}

func indexOf(s, part string, from int) int {
	offset := byteOffset(s, from)
	if offset < 0 {
		offset = len(s)
	}
	if i := strings.Index(s[offset:], part); i >= 0 {
		return length(s[:offset+i])
	}
	return -1
}

func lastIndexOf(s, part string, from int) int {
	if offset := byteOffset(s, from); offset >= 0 {
		s = s[:min(offset+len(part), len(s))]
	}
	if i := strings.LastIndex(s, part); i >= 0 && from >= 0 {
		return length(s[:i])
	}
	return -1
}

func splitOnToken(m *Machine, s, token string, limit int) *List {
	if token == "" {
		return m.stringArray([]string{s})
	}
	m.Allocate(strings.Count(s, token) * valueSize)
	if limit <= 0 {
		limit = -1
	}
	return m.stringArray(strings.SplitN(s, token, limit))
}

func (m *Machine) stringArray(texts []string) *List {
	m.Allocate(len(texts) * valueSize)
	return NewArray("String", StringList(texts).List().Values)
}

func (m *Machine) joined(parts Collection, separator string) string {
	var text []byte
	for i, part := range m.visit(parts) {
		if i > 0 {
			text = m.appendString(text, String(separator))
		}
		text = m.appendString(text, part)
	}
	return string(text)
}

func encodingMethods() Methods {
	digest := func(sum func([]byte) []byte) Method {
		return Run1(func(m *Machine, s string) string {
			m.Spend(10 + len(s)/4)
			return hex.EncodeToString(sum([]byte(s)))
		})
	}
	return Methods{
		"String encodeBase64()": Func1(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"String decodeBase64()": Func1(func(s string) string {
			data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
			Check(err)
			return strings.ToValidUTF8(string(data), "\uFFFD")
		}),
		"String sha1()":   digest(func(data []byte) []byte { return new(sha1.Sum(data))[:] }),
		"String sha256()": digest(func(data []byte) []byte { return new(sha256.Sum256(data))[:] }),
		"String sha512()": digest(func(data []byte) []byte { return new(sha512.Sum512(data))[:] }),
	}
}

// locale is a language tag.
type locale string

func (locale) Class() *Class    { return classes["Locale"] }
func (l locale) String() string { return strings.ReplaceAll(string(l), "-", "_") }

func localeMethods() Methods {
	methods := Methods{
		"new(String)":                          Func1(func(tag string) locale { return locale(tag) }),
		"new(String,String)":                   Func2(func(tag, country string) locale { return locale(tag + "-" + country) }),
		"static Locale forLanguageTag(String)": Func1(func(tag string) locale { return locale(tag) }),
		"static Locale getDefault()":           constant(Ref(locale(""))),
	}
	for name, tag := range map[string]locale{
		"ROOT": "", "ENGLISH": "en", "US": "en-US", "UK": "en-GB", "FRENCH": "fr", "FRANCE": "fr-FR", "GERMAN": "de", "GERMANY": "de-DE",
		"ITALIAN": "it", "ITALY": "it-IT", "CHINESE": "zh", "CHINA": "zh-CN", "JAPANESE": "ja", "JAPAN": "ja-JP", "KOREAN": "ko",
	} {
		methods["static Locale "+name] = constant(Ref(tag))
	}
	return methods
}
