package compat

import (
	"bytes"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
)

// AppendDouble appends f as JSON, spelled as Java spells a double. Infinities
// and NaN become strings.
func AppendDouble(dst []byte, f float64) []byte { return appendJSONFloat(dst, f, 64) }

// AppendFloat is AppendDouble for Java's float.
func AppendFloat(dst []byte, f float32) []byte { return appendJSONFloat(dst, float64(f), 32) }

// FormatDouble returns what Java's Double.toString does.
func FormatDouble(f float64) string { return string(appendJavaFloat(nil, f, 64)) }

func appendJSONFloat(dst []byte, f float64, bits int) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return append(appendJavaFloat(append(dst, '"'), f, bits), '"')
	}
	return appendJavaFloat(dst, f, bits)
}

func appendJavaFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), len(dst))
	}
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, bits), []byte("e"))
	dst = append(withPoint(append(dst, mantissa...), len(dst)), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

func withPoint(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}

// ParseFloat reads a decimal number as Java does: space around it is ignored,
// and one that is too large becomes an infinity.
func ParseFloat(s string, bits int) (float64, error) {
	text := strings.TrimSpace(s)
	f, err := strconv.ParseFloat(text, bits)
	if errors.Is(err, strconv.ErrRange) {
		return f, nil
	}
	// Go also accepts "inf" and "nan" in any case, and digits grouped by underscores. Java does
	// not.
	special := math.IsInf(f, 0) || math.IsNaN(f)
	if err != nil || special && strings.TrimPrefix(text, "+") != FormatDouble(f) || strings.Contains(text, "_") {
		return 0, notANumber(s)
	}
	return f, nil
}

func notANumber(s string) error {
	return Errorf(http.StatusBadRequest, "number_format_exception", `For input string: "%s"`, s)
}

// Decimal is a number split exactly into what an int64 holds and the rest.
type Decimal struct {
	Whole    int64 // rounded towards zero; the nearest int64 on Overflow
	Fraction int   // the sign of what was cut off
	Overflow bool
}

// ParseDecimal reads a number such as "-1.5e3" without rounding it to a float.
func ParseDecimal(s string) (Decimal, error) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return Decimal{Whole: n}, nil
	}
	text := strings.TrimSpace(s)
	sign := 1
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		text, sign = rest, -1
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	var exponent int64
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(text[i+1:], 10, 32); err != nil {
			return Decimal{}, notANumber(s)
		}
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Decimal{}, notANumber(s)
	}
	digits = strings.TrimLeft(digits, "0")
	return splitDigits(digits, len(digits)-len(fraction)+int(exponent), sign), nil
}

// splitDigits splits digits into a whole part and a fraction, with the decimal point at position
// point.
func splitDigits(digits string, point, sign int) Decimal {
	const beyondInt64 = 20 // digits
	point = min(max(point, 0), beyondInt64)
	digits += strings.Repeat("0", max(0, point-len(digits)))
	prefix := "0"
	if sign < 0 {
		prefix = "-0"
	}
	whole, err := strconv.ParseInt(prefix+digits[:point], 10, 64)
	d := Decimal{Whole: whole, Overflow: err != nil}
	if strings.Trim(digits[point:], "0") != "" {
		d.Fraction = sign
	}
	return d
}
