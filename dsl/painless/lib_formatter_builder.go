package painless

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat/javatime"
)

// formatterBuilder is a DateTimeFormatterBuilder. It writes a pattern with the directives of javatime.
type formatterBuilder struct {
	source      string
	ignoresCase bool
	defaults    []javatime.FieldDefault
}

func (*formatterBuilder) Class() *Class { return classes["DateTimeFormatterBuilder"] }

func (b *formatterBuilder) append(m *Machine, source string) *formatterBuilder {
	m.Allocate(len(b.source) + len(source))
	b.source += "{}" + source
	return b
}

func (b *formatterBuilder) appendFormatter(m *Machine, f *formatter) *formatterBuilder {
	b.defaults = append(b.defaults, f.Defaults...)
	m.Allocate(valueSize * len(b.defaults))
	return b.append(m, f.Source())
}

func (b *formatterBuilder) finish(m *Machine, l locale) *formatter {
	m.Spend(stepsPerPattern + len(b.source) + len(b.defaults))
	f := newFormatter(b.source, l)
	f.IgnoreCase, f.Defaults = b.ignoresCase, slices.Clip(b.defaults)
	return f
}

// fieldLetters has the pattern letter of each field that a builder takes.
var fieldLetters = map[string]byte{
	"YEAR": 'u', "YEAR_OF_ERA": 'y', "MONTH_OF_YEAR": 'M', "DAY_OF_MONTH": 'd', "DAY_OF_YEAR": 'D', "HOUR_OF_DAY": 'H',
	"CLOCK_HOUR_OF_DAY": 'k', "HOUR_OF_AMPM": 'K', "CLOCK_HOUR_OF_AMPM": 'h', "MINUTE_OF_HOUR": 'm', "SECOND_OF_MINUTE": 's',
	"NANO_OF_SECOND": 'n', "MILLI_OF_DAY": 'A', "NANO_OF_DAY": 'N', "QUARTER_OF_YEAR": 'Q',
}

func refuseField(f *timeField) {
	Throw("UnsupportedOperationException", "This use of %s in a DateTimeFormatterBuilder is not supported by taut", f.constant)
}

// fractionDigits has the digits of each field that is a part of a second.
var fractionDigits = map[string]int{"MILLI_OF_SECOND": 3, "MICRO_OF_SECOND": 6, "NANO_OF_SECOND": 9}

func (b *formatterBuilder) appendValue(m *Machine, f *timeField, least, most int) *formatterBuilder {
	if least == most && fractionDigits[f.constant] == most && most > 0 {
		return b.append(m, strings.Repeat("S", most))
	}
	if fieldLetters[f.constant] == 0 {
		refuseField(f)
	}
	return b.append(m, fmt.Sprintf("{value %c %d %d}", fieldLetters[f.constant], least, most))
}

func appendFraction(m *Machine, args []Value) Value {
	f := args[1].ref.(*timeField)
	if fractionDigits[f.constant] == 0 {
		refuseField(f)
	}
	directive := fmt.Sprintf("{fraction %d %d %t}", args[2].Int(), args[3].Int(), args[4].Bool())
	return Ref(args[0].ref.(*formatterBuilder).append(m, directive))
}

func appendText(m *Machine, b *formatterBuilder, f *timeField, style textStyle) *formatterBuilder {
	letter := map[string]string{"MONTH_OF_YEAR": "M", "DAY_OF_WEEK": "E", "ERA": "G", "QUARTER_OF_YEAR": "Q"}[f.constant]
	if f.constant == "AMPM_OF_DAY" {
		return b.append(m, "a")
	}
	if letter == "" {
		refuseField(f)
	}
	return b.append(m, strings.Repeat(letter, int(style)))
}

func parseDefaulting(m *Machine, b *formatterBuilder, f *timeField, value int64) *formatterBuilder {
	m.Allocate(valueSize)
	letter := fieldLetters[f.constant]
	switch digits := fractionDigits[f.constant]; {
	case digits > 0:
		letter = 'n'
		for range 9 - digits {
			value *= 10
		}
	case letter == 0:
		refuseField(f)
	}
	b.defaults = append(b.defaults, javatime.FieldDefault{Letter: letter, Value: int(value)})
	return b
}

// signStyle is a SignStyle. A year may have a sign in any of them, and no other field has one.
type signStyle string

func (signStyle) Class() *Class    { return classes["SignStyle"] }
func (s signStyle) String() string { return string(s) }

func signStyleMethods() Methods {
	methods := Methods{}
	for _, s := range []signStyle{"NORMAL", "NEVER", "NOT_NEGATIVE"} {
		methods["static SignStyle "+string(s)] = constant(Ref(s))
	}
	return methods
}

func formatterBuilderMethods() Methods {
	type builder = *formatterBuilder
	fixed := func(source string) Method {
		return Run1(func(m *Machine, b builder) builder { return b.append(m, source) })
	}
	return forType("DateTimeFormatterBuilder", Methods{
		"new()": func(*Machine, []Value) Value { return Ref(new(formatterBuilder)) },
		"T appendPattern(String)": Run2(func(m *Machine, b builder, pattern string) builder {
			ofPattern(m, pattern, "") // which checks it
			return b.append(m, pattern)
		}),
		"T append(DateTimeFormatter)": Run2(func(m *Machine, b builder, f *formatter) builder { return b.appendFormatter(m, f) }),
		"T appendOptional(DateTimeFormatter)": Run2(func(m *Machine, b builder, f *formatter) builder {
			return b.append(m, "[").appendFormatter(m, f).append(m, "]")
		}),
		"T optionalStart()":      fixed("["),
		"T optionalEnd()":        fixed("]"),
		"T appendOffsetId()":     fixed("XXXXX"),
		"T appendZoneId()":       fixed("VV"),
		"T appendZoneRegionId()": fixed("{region}"),
		"T appendZoneText(TextStyle)": Run2(func(m *Machine, b builder, style textStyle) builder {
			return b.append(m, strings.Repeat("z", int(style)))
		}),
		"T appendOffset(String,String)": Run3(func(m *Machine, b builder, form, zero string) builder {
			if strings.ContainsAny(form+zero, " }") {
				Throw("IllegalArgumentException", "Invalid zone offset pattern or text: %s, %s", form, zero)
			}
			return b.append(m, "{offset "+form+" "+zero+"}")
		}),
		"T appendValue(ChronoField)": Run2(func(m *Machine, b builder, f *timeField) builder { return b.appendValue(m, f, 1, 18) }),
		"T appendValue(ChronoField,int)": Run3(func(m *Machine, b builder, f *timeField, width int) builder {
			return b.appendValue(m, f, width, width)
		}),
		"T appendValue(ChronoField,int,int,SignStyle)": func(m *Machine, args []Value) Value {
			return Ref(args[0].ref.(builder).appendValue(m, args[1].ref.(*timeField), args[2].Int(), args[3].Int()))
		},
		"T appendFraction(ChronoField,int,int,boolean)": appendFraction,
		"T appendText(ChronoField,TextStyle)":           Run3(appendText),
		"T appendText(ChronoField)": Run2(func(m *Machine, b builder, f *timeField) builder {
			return appendText(m, b, f, 4)
		}),
		"T appendLiteral(Object)": Run2(func(m *Machine, b builder, literal Value) builder {
			for i, text := range strings.Split(m.ToString(literal), "'") {
				if i > 0 {
					b.append(m, "''")
				}
				if text != "" {
					b.append(m, "'"+text+"'")
				}
			}
			return b
		}),
		"T parseCaseInsensitive()":              Func1(func(b builder) builder { b.ignoresCase = true; return b }),
		"T parseDefaulting(ChronoField,long)":   Run3(parseDefaulting),
		"DateTimeFormatter toFormatter()":       Run1(func(m *Machine, b builder) *formatter { return b.finish(m, "") }),
		"DateTimeFormatter toFormatter(Locale)": Run2(func(m *Machine, b builder, l locale) *formatter { return b.finish(m, l) }),
	})
}
