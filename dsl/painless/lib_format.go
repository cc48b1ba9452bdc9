package painless

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var formatSpecifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%(?:(\d{1,4})\$)?([-+ 0,]*)(\d{0,4})(?:\.(\d{1,3}))?(.?)`)
})

// format is String.format, for the conversions b, c, d, e, f, n, o, s and x.
func format(m *Machine, layout string, arguments Collection) string {
	args, next := arguments.Items(m), 0
	return formatSpecifier().ReplaceAllStringFunc(layout, func(text string) string {
		m.Spend(50)
		parts := formatSpecifier().FindStringSubmatch(text)
		flags, verb := parts[2], parts[5]
		if literal, ok := map[string]string{"%": "%", "n": "\n"}[verb]; ok {
			return literal
		}
		position, err := strconv.Atoi(parts[1])
		if err != nil {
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
		result := formatValue(m, strings.ToLower(verb), args[position-1], precision)
		if verb != strings.ToLower(verb) {
			result = ToUpper(result)
		}
		width, _ := strconv.Atoi(parts[3])
		m.Allocate(len(result) + width)
		return decorate(result, flags, width)
	})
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
	sign := ""
	switch {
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
	switch missing := max(width-len(sign)-length(digits), 0); {
	case has("-"):
		return sign + digits + strings.Repeat(" ", missing)
	case has("0"):
		return sign + strings.Repeat("0", missing) + digits
	default:
		return strings.Repeat(" ", missing) + sign + digits
	}
}
