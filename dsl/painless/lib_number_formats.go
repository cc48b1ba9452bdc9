package painless

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/taut-search/taut/compat"
)

func defineNumberFormats() {
	define("java.text.DecimalFormatSymbols", symbolsMethods)
	classes["NumberFormat"] = define("java.text.DecimalFormat", numberFormatMethods)
}

// numberSymbols is a DecimalFormatSymbols.
type numberSymbols struct{ point, comma rune }

func (*numberSymbols) Class() *Class { return classes["DecimalFormatSymbols"] }

// symbolsOf reads a locale's separators from a number that is printed in it.
func symbolsOf(m *Machine, l locale) *numberSymbols {
	m.Spend(stepsPerPattern)
	sample := message.NewPrinter(language.Make(string(l))).Sprintf("%.1f", 1234567.5)
	marks := []rune(strings.Join(strings.FieldsFunc(sample, unicode.IsDigit), ""))
	symbols := &numberSymbols{point: marks[len(marks)-1], comma: marks[0]}
	if tag := l.String() + "_"; strings.HasPrefix(tag, "fr_") && tag != "fr_CA_" && symbols.comma == '\u00A0' {
		symbols.comma = '\u202F' // French has had the narrow space since CLDR 34, which is newer than the library's data
	}
	return symbols
}

func defaultSymbols() *numberSymbols { return &numberSymbols{point: '.', comma: ','} }

func symbolsMethods() Methods {
	byDefault := func(*Machine, []Value) Value { return Ref(defaultSymbols()) }
	return forType("DecimalFormatSymbols", Methods{
		"new()": byDefault, "static T getInstance()": byDefault,
		"new(Locale)": Run1(symbolsOf), "static T getInstance(Locale)": Run1(symbolsOf),
		"char getDecimalSeparator()":      Func1(func(s *numberSymbols) rune { return s.point }),
		"char getGroupingSeparator()":     Func1(func(s *numberSymbols) rune { return s.comma }),
		"void setDecimalSeparator(char)":  Func2(func(s *numberSymbols, c rune) Value { s.point = c; return Null }),
		"void setGroupingSeparator(char)": Func2(func(s *numberSymbols, c rune) Value { s.comma = c; return Null }),
	})
}

// numberFormat is a DecimalFormat.
type numberFormat struct {
	compat.DecimalFormat
	mode      roundingMode
	groupSize int // kept while grouping is off
}

func (*numberFormat) Class() *Class { return classes["DecimalFormat"] }

func newNumberFormat(m *Machine, pattern string, symbols *numberSymbols) *numberFormat {
	m.Spend(stepsPerPattern)
	if strings.Contains(pattern, "¤") {
		Throw("UnsupportedOperationException", "The currency sign in a DecimalFormat is not supported by taut")
	}
	compiled, err := compat.ParseDecimalFormat(pattern)
	Check(err)
	compiled.Point, compiled.Comma = symbols.point, symbols.comma
	return &numberFormat{DecimalFormat: *compiled, mode: roundHalfEven, groupSize: compiled.Group}
}

func (f *numberFormat) format(m *Machine, v Value) string {
	m.Spend(f.MinWhole + f.Fractions)
	var d decimal
	factor := decimal{unscaled: bigInteger(strconv.Itoa(int(f.Scale)))}
	switch big := v.ref.(type) {
	case decimal:
		d = big.times(m, factor)
	case bigInteger:
		d = decimal{unscaled: big}.times(m, factor)
	default:
		switch x := v.Double() * f.Scale; {
		case !v.IsNumber():
			Throw("IllegalArgumentException", "Cannot format given Object as a Number")
		case v.IsInteger():
			d = m.smallDecimal(v.Long(), 0).times(m, factor)
		case f.mode == roundHalfEven || x == 0 || math.IsNaN(x-x):
			return string(f.Append(nil, v.Double()))
		default:
			d = f.digitsOf(m, x)
		}
	}
	if f.IsScientific() {
		rounded := d.rounded(m, mathContext{int64(f.SignificantDigits()), f.mode})
		return string(f.Append(nil, rounded.approximate(m, kindDouble).Double()/f.Scale))
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(d.rescaled(m, int64(f.Fractions), f.mode).plain(), "-"), ".")
	return string(f.AppendDigits(nil, d.unscaled.signum() < 0, whole, fraction))
}

// digitsOf returns the digits that a double prints. If they must be rounded, it returns all that
// the double has, since those decide a tie.
func (f *numberFormat) digitsOf(m *Machine, x float64) decimal {
	if d := shortestDecimal(m, x).stripped(0); d.scale <= int64(f.Fractions) {
		return d
	}
	return exactDecimal(m, x)
}

// parse reads a number at the start of a text. It gives a long if it can, and otherwise a double.
func (f *numberFormat) parse(m *Machine, text string) Value {
	m.Spend(stepsPerPattern)
	point, comma := regexp.QuoteMeta(string(f.Point)), regexp.QuoteMeta(string(f.Comma))
	if f.Group == 0 {
		comma = `\d`
	}
	digits := `((?:\d(?:\d|` + comma + `)*)?)(?:` + point + `(\d*))?(E-?\d+)?`
	for _, negative := range []bool{true, false} {
		prefix, suffix := f.Affixes(negative)
		pattern, err := regexp.Compile("^" + regexp.QuoteMeta(prefix) + digits + regexp.QuoteMeta(suffix))
		Check(err)
		parts := pattern.FindStringSubmatch(text)
		if parts == nil || parts[1]+parts[2] == "" {
			continue
		}
		d := parseDecimal(m, strings.ReplaceAll(parts[1], string(f.Comma), "")+"."+parts[2]+parts[3])
		if negative {
			d = d.negated(m)
		}
		d = d.withScale(d.scale + int64(math.Round(math.Log10(f.Scale)))).stripped(0)
		if d.scale <= 0 && d.magnitude() < 18 {
			return d.approximate(m, kindLong)
		}
		return d.approximate(m, kindDouble)
	}
	Throw("ParseException", `Unparseable number: "%s"`, text)
	return Null
}

func numberFormatMethods() Methods {
	const mostDigits = 340 // of a double
	setter := func(set func(f *numberFormat, n int)) Method {
		return Func2(func(f *numberFormat, n int) Value { set(f, min(max(n, 0), mostDigits)); return Null })
	}
	methods := Methods{
		"new()": func(m *Machine, _ []Value) Value {
			return Ref(newNumberFormat(m, "#,##0.###", defaultSymbols()))
		},
		"new(String)": Run1(func(m *Machine, pattern string) *numberFormat {
			return newNumberFormat(m, pattern, defaultSymbols())
		}),
		"new(String,DecimalFormatSymbols)": Run2(newNumberFormat),
		"String format(Object)":            Run2(func(m *Machine, f *numberFormat, v Value) string { return f.format(m, v) }),
		"Number parse(String)":             Run2(func(m *Machine, f *numberFormat, text string) Value { return f.parse(m, text) }),

		"void setMinimumFractionDigits(int)": setter(func(f *numberFormat, n int) { f.MinFraction, f.Fractions = n, max(f.Fractions, n) }),
		"void setMaximumFractionDigits(int)": setter(func(f *numberFormat, n int) {
			f.MinFraction, f.Fractions = min(f.MinFraction, n), n
		}),
		"void setMinimumIntegerDigits(int)":  setter(func(f *numberFormat, n int) { f.MinWhole, f.MaxWhole = n, max(f.MaxWhole, n) }),
		"void setGroupingSize(int)":          setter(func(f *numberFormat, n int) { f.groupSize, f.Group = n, min(f.Group, 1)*n }),
		"void setGroupingUsed(boolean)":      setter(func(f *numberFormat, used int) { f.Group = used * f.groupSize }),
		"int getMinimumFractionDigits()":     Func1(func(f *numberFormat) int { return f.MinFraction }),
		"int getMaximumFractionDigits()":     Func1(func(f *numberFormat) int { return f.Fractions }),
		"RoundingMode getRoundingMode()":     Func1(func(f *numberFormat) roundingMode { return f.mode }),
		"void setRoundingMode(RoundingMode)": Func2(func(f *numberFormat, mode roundingMode) Value { f.mode = mode; return Null }),
		"void setDecimalFormatSymbols(DecimalFormatSymbols)": Func2(func(f *numberFormat, s *numberSymbols) Value {
			f.Point, f.Comma = s.point, s.comma
			return Null
		}),
		"void applyPattern(String)": Run2(func(m *Machine, f *numberFormat, pattern string) Value {
			applied := newNumberFormat(m, pattern, &numberSymbols{point: f.Point, comma: f.Comma})
			f.DecimalFormat, f.groupSize = applied.DecimalFormat, applied.groupSize
			return Null
		}),
	}
	for name, pattern := range map[string]string{"getInstance|getNumberInstance": "#,##0.###", "getIntegerInstance": "#,##0"} {
		methods["static DecimalFormat "+name+"()"] = func(m *Machine, _ []Value) Value {
			return Ref(newNumberFormat(m, pattern, defaultSymbols()))
		}
		methods["static DecimalFormat "+name+"(Locale)"] = Run1(func(m *Machine, l locale) *numberFormat {
			return newNumberFormat(m, pattern, symbolsOf(m, l))
		})
	}
	methods["static DecimalFormat getPercentInstance()"] = func(m *Machine, _ []Value) Value {
		return Ref(newNumberFormat(m, "#,##0%", defaultSymbols()))
	}
	return methods
}
