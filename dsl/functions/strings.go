package functions

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javaregex"
	"github.com/taut-search/taut/engine/table"
)

// MaxStringBytes bounds a string that a function makes longer.
const MaxStringBytes = 1 << 20

var errTooLong = fmt.Errorf("creating strings with more than [%d] bytes is not supported", MaxStringBytes)

var (
	aString         = stringTypes.named("string")
	oneString       = takes(aString)
	stringAndLength = takes(aString, integers.named("length"))
)

var stringFunctions = []*Definition{
	{Name: "bit_length", Parameters: oneString, build: calling(BitLength),
		Doc: "Counts the bits of a string in UTF-8.", Example: `BIT_LENGTH("é")`, Result: `16`},
	{Name: "byte_length", Parameters: oneString, build: calling(ByteLength),
		Doc: "Counts the bytes of a string in UTF-8.", Example: `BYTE_LENGTH("é")`, Result: `2`},
	{Name: "concat", Parameters: takes(stringTypes.named("first"), stringTypes.named("next").repeated()), build: calling(Concat),
		Doc: "Joins strings.", Example: `CONCAT("a", "-", "b")`, Result: `"a-b"`},
	{Name: "ends_with", Parameters: takes(aString, stringTypes.named("suffix")), build: ofTwo(EndsWith),
		Doc: "Says whether a string ends with another.", Example: `ENDS_WITH("a.log", ".log")`, Result: `true`},
	{Name: "from_base64", Parameters: oneString, build: calling(fromBase64),
		Doc: "Decodes base64.", Example: `FROM_BASE64("dGF1dA==")`, Result: `"taut"`},
	{Name: "hash", Parameters: takes(stringTypes.named("algorithm"), aString), build: hashWith,
		Doc:     "Gives a digest in hexadecimal, by MD5, SHA-1, or one of the SHA-2 and SHA-3 families.",
		Example: `HASH("SHA-224", "")`, Result: `"d14a028c2a3a2bc9476102bb288234c415a2b01f828ea62ac5b3e42f"`},
	{Name: "left", Parameters: stringAndLength, build: calling(Left),
		Doc: "Gives the first characters.", Example: `LEFT("héllo", 2)`, Result: `"hé"`},
	{Name: "length", Parameters: oneString, build: calling(Length),
		Doc: "Counts the characters of a string.", Example: `LENGTH("héllo")`, Result: `5`},
	{Name: "locate", Parameters: takes(aString, stringTypes.named("substring"), integers.named("start").optional()), build: calling(Locate),
		Doc: "Gives the position of a substring, counted from 1, or 0 if it is absent.", Example: `LOCATE("héllo", "l", 4)`, Result: `4`},
	{Name: "ltrim", Parameters: oneString, build: calling(LeftTrim),
		Doc: "Drops white space from the start.", Example: `LTRIM("  a ")`, Result: `"a "`},
	digest("md5", "MD5", `"900150983cd24fb0d6963f7d28e17f72"`),
	{Name: "repeat", Parameters: takes(aString, integers.named("times")), build: calling(Repeat),
		Doc: "Joins copies of a string.", Example: `REPEAT("ab", 3)`, Result: `"ababab"`},
	{Name: "replace", Parameters: takes(aString, stringTypes.named("regex"), stringTypes.named("replacement")), build: replace,
		Doc:     "Replaces each match of a Java regular expression; `$1` stands for its first group.",
		Example: `REPLACE("a1b22", "([0-9]+)", "<$1>")`, Result: `"a<1>b<22>"`},
	{Name: "reverse", Parameters: oneString, build: calling(reverse),
		Doc: "Reverses a string, keeping accents and emoji whole.", Example: `REVERSE("héllo")`, Result: `"olléh"`},
	{Name: "right", Parameters: stringAndLength, build: calling(Right),
		Doc: "Gives the last characters.", Example: `RIGHT("héllo", 4)`, Result: `"éllo"`},
	{Name: "rtrim", Parameters: oneString, build: calling(RightTrim),
		Doc: "Drops white space from the end.", Example: `RTRIM(" a  ")`, Result: `" a"`},
	digest("sha1", "SHA-1", `"a9993e364706816aba3e25717850c26c9cd0d89d"`),
	digest("sha256", "SHA-256", `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`),
	{Name: "space", Parameters: takes(integers.named("count")), build: ofOne(Space),
		Doc: "Makes a string of spaces.", Example: `SPACE(2)`, Result: `"  "`},
	{Name: "split", Parameters: takes(aString, stringTypes.named("delimiter")), build: splitAt,
		Doc: "Cuts a string into several values at a delimiter of one byte.", Example: `SPLIT("a;b;", ";")`, Result: `["a","b",""]`},
	{Name: "starts_with", Parameters: takes(aString, stringTypes.named("prefix")), build: ofTwo(StartsWith),
		Doc: "Says whether a string starts with another.", Example: `STARTS_WITH("/api/x", "/api")`, Result: `true`},
	{Name: "substring", Parameters: takes(aString, integers.named("start"), integers.named("length").optional()), build: calling(Substring),
		Doc:     "Gives the characters from a position, counted from 1, or from the end if it is negative.",
		Example: `SUBSTRING("héllo", -4, 2)`, Result: `"él"`},
	{Name: "to_base64", Parameters: oneString, build: calling(toBase64),
		Doc: "Encodes a string as base64.", Example: `TO_BASE64("taut")`, Result: `"dGF1dA=="`},
	{Name: "to_lower", Parameters: oneString, build: inLocale(Lower),
		Doc: "Puts each string in lower case.", Example: `TO_LOWER("ÉTÉ")`, Result: `"été"`},
	{Name: "to_upper", Parameters: oneString, build: inLocale(Upper),
		Doc: "Puts each string in upper case.", Example: `TO_UPPER("straße")`, Result: `"STRASSE"`},
	{Name: "trim", Parameters: oneString, build: calling(Trim),
		Doc: "Drops white space from both ends.", Example: `TRIM(" a b ")`, Result: `"a b"`},
}

func ofTwo(build func(origin table.Origin, a, b table.Expr) table.Expr) builder {
	return func(c *Call) (table.Expr, error) { return build(c.Origin, c.arg(0), c.arg(1)), nil }
}

func stringFunction(name string, row func(r *table.Row) error) *table.Function {
	return &table.Function{Name: name, Type: table.Keyword, Row: row}
}

func editing(name string, edit func(string) string) *table.Function {
	return stringFunction(name, func(r *table.Row) error { return r.AddText(edit(r.Text(0))) })
}

func measuring(name string, measure func(string) int) *table.Function {
	return &table.Function{Name: name, Type: table.Integer, Row: func(r *table.Row) error { return r.AddInt(int64(measure(r.Text(0)))) }}
}

func isBlank(r rune) bool { return r <= ' ' }

// The functions of strings. Positions and lengths count code points.
var (
	BitLength  = measuring("bit_length", func(s string) int { return 8 * len(s) })
	ByteLength = measuring("byte_length", func(s string) int { return len(s) })
	Length     = measuring("length", countCharacters)

	Trim      = editing("trim", compat.Trim)
	LeftTrim  = editing("ltrim", func(s string) string { return strings.TrimLeftFunc(s, isBlank) })
	RightTrim = editing("rtrim", func(s string) string { return strings.TrimRightFunc(s, isBlank) })

	// Left and Right take a string and a length.
	Left  = stringFunction("left", func(r *table.Row) error { return r.AddText(r.Text(0)[:offsetAfter(r.Text(0), r.Int(1))]) })
	Right = stringFunction("right", func(r *table.Row) error { return r.AddText(r.Text(0)[offsetBefore(r.Text(0), r.Int(1)):]) })
	// Substring takes a string, a position, and perhaps a length.
	Substring = stringFunction("substring", substring)
	// Locate takes a string, what to find in it, and perhaps a position.
	Locate = &table.Function{Name: "locate", Type: table.Integer, Row: locate}
	Concat = stringFunction("concat", concat)
	// Repeat takes a string and a count.
	Repeat = stringFunction("repeat", repeat)
)

// offsetAfter returns where the first n characters end.
func offsetAfter(s string, n int64) int {
	for at := range s {
		if n <= 0 {
			return at
		}
		n--
	}
	return len(s)
}

// offsetBefore returns where the last n characters start.
func offsetBefore(s string, n int64) int {
	at := len(s)
	for ; n > 0 && at > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:at])
		at -= size
	}
	return at
}

// offsetOf returns where a position is. Both 0 and 1 are the first, and -1 is the last.
func offsetOf(s string, position int64) int {
	if position < 0 {
		return offsetBefore(s, -position)
	}
	return offsetAfter(s, position-1)
}

func negative(what string, n int64) error {
	return fmt.Errorf("%s parameter cannot be negative, found [%d]", what, n)
}

func substring(r *table.Row) error {
	s := r.Text(0)
	s = s[offsetOf(s, r.Int(1)):]
	switch {
	case r.Len() == 2:
		return r.AddText(s)
	case r.Int(2) < 0:
		return negative("Length", r.Int(2))
	}
	return r.AddText(s[:offsetAfter(s, r.Int(2))])
}

func locate(r *table.Row) error {
	s, from := r.Text(0), 0
	if r.Len() > 2 {
		from = offsetOf(s, r.Int(2))
	}
	at := strings.Index(s[from:], r.Text(1))
	if at < 0 {
		return r.AddInt(0)
	}
	return r.AddInt(int64(1 + utf8.RuneCountInString(s[:from+at])))
}

func countCharacters(s string) int {
	if compat.IsASCII(s) {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

func concat(r *table.Row) error {
	joined := r.Buffer
	for i := range r.Len() {
		if len(joined)+len(r.Text(i)) > MaxStringBytes {
			return errTooLong
		}
		joined = append(joined, r.Text(i)...)
	}
	return r.AddBuffer(joined)
}

func repeat(r *table.Row) error {
	s, times := r.Text(0), r.Int(1)
	switch {
	case times < 0:
		return negative("Number", times)
	case s == "":
		return r.AddText(s)
	case times > int64(MaxStringBytes/len(s)):
		return errTooLong
	}
	return r.AddText(strings.Repeat(s, int(times)))
}

// Space makes a string of so many spaces.
func Space(origin table.Origin, count table.Expr) table.Expr {
	return table.Call(origin, Repeat, table.Const(table.Keyword, table.TermValue(" ")), count)
}

// StartsWith says whether a string starts with another.
func StartsWith(origin table.Origin, s, prefix table.Expr) table.Expr {
	f := &table.Function{Name: "starts_with", Type: table.Boolean, Row: func(r *table.Row) error {
		return r.AddBool(strings.HasPrefix(r.Text(0), r.Text(1)))
	}}
	if v, isConstant := table.SingleValue(prefix); isConstant {
		f.Test = prefixTest(v.Term)
	}
	return table.Call(origin, f, s, prefix)
}

// EndsWith says whether a string ends with another.
func EndsWith(origin table.Origin, s, suffix table.Expr) table.Expr {
	f := &table.Function{Name: "ends_with", Type: table.Boolean, Row: func(r *table.Row) error {
		return r.AddBool(strings.HasSuffix(r.Text(0), r.Text(1)))
	}}
	if v, isConstant := table.SingleValue(suffix); isConstant {
		ending := []byte(v.Term)
		f.Test = filterTest(func(term []byte) bool { return bytes.HasSuffix(term, ending) })
		f.Test.Parts = []string{v.Term}
	}
	return table.Call(origin, f, s, suffix)
}

var (
	toBase64 = stringFunction("to_base64", func(r *table.Row) error {
		return r.AddBuffer(base64.StdEncoding.AppendEncode(r.Buffer, []byte(r.Text(0))))
	})
	fromBase64 = stringFunction("from_base64", func(r *table.Row) error {
		decoded, err := base64.RawStdEncoding.AppendDecode(r.Buffer, []byte(strings.TrimRight(r.Text(0), "=")))
		if err != nil {
			return err
		}
		return r.AddBuffer(bytes.ToValidUTF8(decoded, []byte("\uFFFD")))
	})
	reverse = stringFunction("reverse", func(r *table.Row) error {
		s := r.Text(0)
		reversed, end := slices.Grow(r.Buffer, len(s))[:len(s)], len(s)
		for clusters := graphemes.FromString(s); clusters.Next(); {
			end -= len(clusters.Value())
			copy(reversed[end:], clusters.Value())
		}
		return r.AddBuffer(reversed)
	})
)

func inLocale(function func(locale string) *table.Function) builder {
	return func(c *Call) (table.Expr, error) { return c.apply(eachValue(function(c.Locale))) }
}

// Lower returns the function that puts a string in lower case, by the rules of a locale, which may be empty.
func Lower(locale string) *table.Function { return changeCase("to_lower", locale, cases.Lower, 'A') }

// Upper is Lower for upper case.
func Upper(locale string) *table.Function { return changeCase("to_upper", locale, cases.Upper, 'a') }

// changeCase takes the first of the ASCII letters that change.
func changeCase(name, locale string, newCaser func(language.Tag, ...cases.Option) cases.Caser, a byte) *table.Function {
	tag := language.Make(locale)
	base, _ := tag.Base()
	dottedI := base.String() == "tr" || base.String() == "az"
	return stringFunction(name, func(r *table.Row) error {
		changed, all := r.Buffer, byte(0)
		changed = append(changed, r.Text(0)...)
		for i, c := range changed {
			all |= c
			if c-a < 26 {
				changed[i] ^= 'a' - 'A'
			}
		}
		if all < utf8.RuneSelf && !dottedI {
			return r.AddBuffer(changed)
		}
		if r.State == nil {
			r.State = newCaser(tag)
		}
		return r.AddText(r.State.(cases.Caser).String(r.Text(0)))
	})
}

var errDelimiter = errors.New("delimiter must be single byte for now")

var split = stringFunction("split", func(r *table.Row) error {
	if len(r.Text(1)) != 1 {
		return errDelimiter
	}
	for part := range strings.SplitSeq(r.Text(0), r.Text(1)) {
		_ = r.AddText(part)
	}
	return nil
})

func splitAt(c *Call) (table.Expr, error) {
	if delimiter, isConstant := table.SingleValue(c.arg(1)); isConstant && len(delimiter.Term) != 1 {
		return nil, c.problemf("%v", errDelimiter)
	}
	return c.apply(split)
}

func replace(c *Call) (table.Expr, error) {
	compile := func(pattern string) (*javaregex.Regexp, error) { return javaregex.Compile(pattern, "") }
	return withPrepared(c, "replace", table.Keyword, 1, compile, func(r *table.Row, pattern *javaregex.Regexp) error {
		s, replacement := r.Text(0), r.Text(2)
		limit := max(len(s), MaxStringBytes)
		replaced, err := pattern.ReplaceAll(s, replacement, func(written, more int) error {
			if written+more > 2*limit || written > limit {
				return errTooLong
			}
			return nil
		})
		switch {
		case err != nil:
			return reasonOf(err)
		case len(replaced) > limit:
			return errTooLong
		}
		return r.AddText(replaced)
	})
}
