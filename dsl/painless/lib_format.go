package painless

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

var formatSpecifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%(?:(\d{1,4})\$)?([-+ 0,(#<]*)(\d{0,4})(?:\.(\d{1,3}))?([tT]?.?)`)
})

func format(m *Machine, layout string, arguments Collection) string {
	return formatIn(m, "", layout, arguments)
}

// formatIn is String.format, for the conversions b, c, d, e, f, n, o, s, t and x.
func formatIn(m *Machine, l locale, layout string, arguments Collection) string {
	args, next, position := arguments.Items(m), 0, 0
	return formatSpecifier().ReplaceAllStringFunc(layout, func(text string) string {
		m.Spend(50)
		parts := formatSpecifier().FindStringSubmatch(text)
		flags, verb := parts[2], parts[5]
		if literal, ok := map[string]string{"%": "%", "n": "\n"}[verb]; ok {
			return literal
		}
		switch {
		case strings.Contains(flags, "<"): // the argument before
		case parts[1] != "":
			position, _ = strconv.Atoi(parts[1])
		default:
			next++
			position = next
		}
		if position < 1 || position > len(args) {
			Throw("IllegalFormatException", "Format specifier '%s'", text)
		}
		precision, err := strconv.Atoi(parts[4])
		if err != nil {
			precision = -1
		}
		conversion, result := verb[:min(len(verb), 1)], ""
		lower := strings.ToLower(conversion)
		if v := args[position-1]; lower == "t" && !v.IsNull() {
			result = formatDate(m, l, verb[1:], v)
		} else {
			result = formatValue(m, lower, v, precision)
		}
		if strings.Contains(flags, "#") {
			result = map[string]string{"x": "0x", "o": "0"}[lower] + result
		}
		if conversion != lower {
			result = ToUpper(result)
		}
		width, _ := strconv.Atoi(parts[3])
		m.Allocate(len(result) + width)
		result = decorate(result, flags, width)
		if l != "" && (lower == "d" || lower == "e" || lower == "f") {
			symbols := symbolsOf(m, l)
			result = strings.NewReplacer(".", string(symbols.point), ",", string(symbols.comma)).Replace(result)
		}
		return result
	})
}

// datePatterns has a DateTimeFormatter's pattern for each letter that may follow %t.
var datePatterns = map[string]string{
	"H": "HH", "I": "hh", "k": "H", "l": "h", "M": "mm", "S": "ss", "L": "SSS", "N": "SSSSSSSSS", "p": "a", "z": "xx", "Z": "z",
	"B": "MMMM", "b": "MMM", "h": "MMM", "A": "EEEE", "a": "EEE", "Y": "yyyy", "y": "yy", "j": "DDD", "m": "MM", "d": "dd", "e": "d",
	"R": "HH:mm", "T": "HH:mm:ss", "r": "hh:mm:ss a", "D": "MM/dd/yy", "F": "yyyy-MM-dd", "c": "EEE MMM dd HH:mm:ss z yyyy",
}

func formatDate(m *Machine, l locale, letter string, v Value) string {
	switch old := v.ref.(type) {
	case *date:
		v = Time(old.time().In(namedUTC))
	case *calendar:
		v = Time(old.time())
	}
	if v.kind == kindLong {
		v = Time(time.UnixMilli(v.bits).In(namedUTC))
	}
	switch {
	case !v.IsTime():
	case letter == "s" && knownParts(v.kind).Has(javatime.HasInstant):
		return strconv.FormatInt(v.Time().Unix(), 10)
	case letter == "Q" && knownParts(v.kind).Has(javatime.HasInstant):
		return strconv.FormatInt(v.Time().UnixMilli(), 10)
	case letter == "C" && knownParts(v.kind).Has(withYear):
		return fmt.Sprintf("%02d", v.Time().Year()/100)
	case datePatterns[letter] != "":
		text, missing := ofPattern(m, datePatterns[letter], l).Append(nil, accessorOf(v))
		if letter == "p" {
			text = bytes.ToLower(text)
		}
		if missing == nil {
			return string(text)
		}
	}
	Throw("IllegalFormatException", "%s != %s", letter, v.TypeName())
	return ""
}

func formatValue(m *Machine, verb string, v Value, precision int) string {
	isReal := v.kind == kindFloat || v.kind == kindDouble
	switch big := v.ref.(type) {
	case decimal:
		if verb == "f" {
			if precision < 0 {
				precision = 6
			}
			return big.rescaled(m, int64(precision), roundHalfUp).plain()
		}
	case bigInteger:
		if radix := map[string]int{"d": 10, "x": 16, "o": 8}[verb]; radix > 0 {
			return big.value(m).Text(radix)
		}
	}
	switch {
	case verb == "b":
		return strconv.FormatBool(!v.IsNull() && v != Bool(false))
	case verb == "s" || v.IsNull():
		text := m.ToString(v)
		if end := byteOffset(text, precision); precision >= 0 && end >= 0 {
			return text[:end]
		}
		return text
	case verb == "c" && v.kind.integral():
		return string(rune(v.bits))
	case verb == "d" && v.IsInteger(), (verb == "e" || verb == "f") && isReal && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		return m.ToString(v)
	case (verb == "x" || verb == "o") && v.IsInteger():
		unused := map[kind]int{kindByte: 56, kindShort: 48, kindInt: 32}[v.kind]
		return strconv.FormatUint(uint64(v.bits)<<unused>>unused, map[string]int{"x": 16, "o": 8}[verb])
	case precision < 0 && isReal:
		return formatValue(m, verb, v, 6)
	case verb == "e" && isReal:
		return strconv.FormatFloat(v.Double(), 'e', precision, 64)
	case verb == "f" && isReal: // Java rounds the shortest decimal, half up
		shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(v.Double(), 'g', -1, 64))
		return shortest.FloatString(precision)
	}
	Throw("IllegalFormatException", "%s != %s", verb, v.TypeName())
	return ""
}

func decorate(text, flags string, width int) string {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	digits, negative := strings.CutPrefix(text, "-")
	sign, closing := "", ""
	switch {
	case negative && has("("):
		sign, closing = "(", ")"
	case has("#") && strings.HasPrefix(strings.ToLower(digits), "0x"):
		sign, digits = digits[:2], digits[2:]
	case negative:
		sign = "-"
	case has("+"):
		sign = "+"
	case has(" "):
		sign = " "
	}
	for i := strings.IndexByte(digits+".", '.') - 3; i > 0 && has(","); i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	digits += closing
	switch missing := max(width-len(sign)-length(digits), 0); {
	case has("-"):
		return sign + digits + strings.Repeat(" ", missing)
	case has("0"):
		return sign + strings.Repeat("0", missing) + digits
	default:
		return strings.Repeat(" ", missing) + sign + digits
	}
}
