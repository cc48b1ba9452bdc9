package painless

import "strings"

// formatterBuilder is a DateTimeFormatterBuilder, for the formats that a pattern can express.
type formatterBuilder struct {
	pattern     string
	open        int // optional sections
	ignoresCase bool
}

func (*formatterBuilder) Class() *Class { return classes["DateTimeFormatterBuilder"] }

func (b *formatterBuilder) append(m *Machine, pattern string) *formatterBuilder {
	m.Allocate(len(b.pattern) + len(pattern))
	if strings.HasSuffix(b.pattern, "'") && strings.HasPrefix(pattern, "'") { // two quotes in a row would be one apostrophe
		b.pattern, pattern = b.pattern[:len(b.pattern)-1], pattern[1:]
	}
	b.pattern += pattern
	b.open += strings.Count(pattern, "[") - strings.Count(pattern, "]")
	return b
}

func (b *formatterBuilder) finish(m *Machine, l locale) *formatter {
	f := ofPattern(m, b.pattern+strings.Repeat("]", max(b.open, 0)), l)
	f.ignoresCase = b.ignoresCase
	return f
}

// fieldLetters has the pattern letter of each field that appendValue takes.
var fieldLetters = map[string]string{
	"YEAR": "u", "MONTH_OF_YEAR": "M", "DAY_OF_MONTH": "d", "DAY_OF_YEAR": "D", "HOUR_OF_DAY": "H", "MINUTE_OF_HOUR": "m",
	"SECOND_OF_MINUTE": "s",
}

func appendValue(m *Machine, b *formatterBuilder, f *timeField, width int) *formatterBuilder {
	if fieldLetters[f.constant] == "" || width < 1 || width > 4 {
		Throw("UnsupportedOperationException", "appendValue of %s with the width %d is not supported by taut", f.constant, width)
	}
	return b.append(m, strings.Repeat(fieldLetters[f.constant], width))
}

func formatterBuilderMethods() Methods {
	fixed := func(pattern string) Method {
		return Run1(func(m *Machine, b *formatterBuilder) *formatterBuilder { return b.append(m, pattern) })
	}
	return forType("DateTimeFormatterBuilder", Methods{
		"new()": func(*Machine, []Value) Value { return Ref(new(formatterBuilder)) },
		"T appendPattern(String)": Run2(func(m *Machine, b *formatterBuilder, text string) *formatterBuilder {
			return b.append(m, text)
		}),
		"T optionalStart()":              fixed("["),
		"T optionalEnd()":                fixed("]"),
		"T appendOffsetId()":             fixed("XXX"),
		"T appendZoneId()":               fixed("VV"),
		"T appendValue(ChronoField,int)": Run3(appendValue),
		"T appendValue(ChronoField)": Run2(func(m *Machine, b *formatterBuilder, f *timeField) *formatterBuilder {
			return appendValue(m, b, f, 1)
		}),
		"T appendLiteral(Object)": Run2(func(m *Machine, b *formatterBuilder, text Value) *formatterBuilder {
			open := b.open
			b.append(m, "'"+strings.ReplaceAll(m.ToString(text), "'", "''")+"'")
			b.open = open
			return b
		}),
		"T parseCaseInsensitive()": Func1(func(b *formatterBuilder) *formatterBuilder { b.ignoresCase = true; return b }),
		"T parseDefaulting(ChronoField,long)": Func3(func(b *formatterBuilder, f *timeField, value int64) *formatterBuilder {
			if value != int64(f.get(instantAt(duration{}).Time())) { // which is what a part that is left out gets anyway
				Throw("UnsupportedOperationException", "The default %d for %s is not supported by taut", value, f.constant)
			}
			return b
		}),
		"DateTimeFormatter toFormatter()":       Run1(func(m *Machine, b *formatterBuilder) *formatter { return b.finish(m, "") }),
		"DateTimeFormatter toFormatter(Locale)": Run2(func(m *Machine, b *formatterBuilder, l locale) *formatter { return b.finish(m, l) }),
	})
}
