package painless

import (
	"math"
	"strconv"
	"strings"
	"sync"
)

// Scripts cannot make a MessageFormat, so its one static method is all that they can reach.
func messageFormatMethods() Methods {
	return Methods{
		"static String format(String,def)": Run2(func(m *Machine, pattern string, arguments *List) string {
			if arguments == nil {
				return formatMessage(m, pattern, nil)
			}
			if arguments.class.element == nil || arguments.class.element.primitive != kindNull {
				Throw("ClassCastException", "cannot cast %s to java.lang.Object[]", arguments.class.FullName)
			}
			return formatMessage(m, pattern, arguments.Values)
		}),
	}
}

// formatMessage replaces each {index,type,style} of a pattern, outside quotes.
func formatMessage(m *Machine, pattern string, arguments []Value) string {
	m.nested(len(pattern))
	defer m.unnest()
	var text []byte
	for quoted := false; pattern != ""; pattern = pattern[1:] {
		switch c := pattern[0]; {
		case strings.HasPrefix(pattern, "''"):
			text, pattern = append(text, c), pattern[1:]
		case c == '\'':
			quoted = !quoted
		case c == '{' && !quoted:
			end := closingBrace(pattern)
			formatted := formatArgument(m, pattern[1:end], arguments)
			m.Allocate(len(formatted))
			text, pattern = append(text, formatted...), pattern[end:]
		default:
			text = append(text, c)
		}
	}
	return string(text)
}

func closingBrace(pattern string) int {
	depth, quoted := 0, false
	for i, c := range []byte(pattern) {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}' && depth == 1:
			return i
		case c == '}':
			depth--
		}
	}
	Throw("IllegalArgumentException", "Unmatched braces in the pattern.")
	return 0
}

// numberStyles has the patterns of the styles that have a name.
var numberStyles = map[string]string{"": "#,##0.###", "integer": "#,##0", "percent": "#,##0%", "currency": "¤#,##0.00"}

var plainNumbers = sync.OnceValue(func() *numberFormat { return newNumberFormat(new(Machine), numberStyles[""], defaultSymbols()) })

func formatArgument(m *Machine, element string, arguments []Value) string {
	digits, rest, _ := strings.Cut(element, ",")
	kind, style, _ := strings.Cut(rest, ",")
	kind = strings.ToLower(strings.TrimSpace(kind))
	index, err := strconv.Atoi(digits)
	switch {
	case err != nil || index < 0:
		Throw("IllegalArgumentException", "can't parse argument number: %s", digits)
	case kind != "" && kind != "number" && kind != "choice" && kind != "date" && kind != "time":
		Throw("IllegalArgumentException", "unknown format type: %s", kind)
	case index >= len(arguments):
		return "{" + strconv.Itoa(index) + "}"
	}
	v := arguments[index]
	_, isDate := v.ref.(*date)
	switch {
	case v.IsNull():
		return "null"
	case kind == "choice":
		return formatChoice(m, style, v, arguments)
	case kind == "" && v.Class().extends(classes["Number"]):
		return plainNumbers().format(m, v)
	case kind == "number":
		if pattern, named := numberStyles[strings.ToLower(strings.TrimSpace(style))]; named {
			style = pattern
		}
		return newNumberFormat(m, style, defaultSymbols()).format(m, v)
	case kind != "" || isDate:
		return formatMessageDate(m, style, v)
	}
	return m.ToString(v)
}

func formatMessageDate(m *Machine, style string, v Value) string {
	switch strings.ToLower(strings.TrimSpace(style)) {
	case "", "short", "medium", "long", "full":
		Throw("UnsupportedOperationException",
			"A localized date style in a MessageFormat is not supported by taut; give a pattern, as in {0,date,yyyy-MM-dd}")
	}
	format := (&oldFormat{zone: defaultTimeZone}).apply(m, style)
	if d, isDate := v.ref.(*date); isDate {
		return format.format(m, d.millis)
	}
	if !v.IsNumber() {
		Throw("IllegalArgumentException", "Cannot format given Object as a Date")
	}
	return format.format(m, v.as(kindLong).Long())
}

// formatChoice takes the text of the last limit that a number reaches, or else the first, as in 0#none|1#one|1<{0} of them.
func formatChoice(m *Machine, choices string, v Value, arguments []Value) string {
	if !v.Class().extends(classes["Number"]) {
		Throw("IllegalArgumentException", "Cannot format given Object as a Number")
	}
	number, _ := strconv.ParseFloat(m.ToString(v), 64) // one that is out of range becomes infinite
	var chosen string
	previous := math.NaN()
	for i, choice := range splitChoices(choices) {
		limit, text := parseChoice(choice)
		if limit <= previous {
			Throw("IllegalArgumentException", "Choice Pattern incorrect: %s", choices)
		}
		if i == 0 || number >= limit {
			chosen = text
		}
		previous = limit
	}
	if strings.Contains(chosen, "{") {
		return formatMessage(m, chosen, arguments)
	}
	return chosen
}

// splitChoices cuts at each bar outside quotes, and drops the quotes.
func splitChoices(pattern string) (choices []string) {
	var choice []byte
	for quoted := false; pattern != ""; pattern = pattern[1:] {
		switch c := pattern[0]; {
		case strings.HasPrefix(pattern, "''"):
			choice, pattern = append(choice, c), pattern[1:]
		case c == '\'':
			quoted = !quoted
		case c == '|' && !quoted:
			choices, choice = append(choices, string(choice)), nil
		default:
			choice = append(choice, c)
		}
	}
	if len(choice) > 0 || len(choices) == 0 {
		choices = append(choices, string(choice))
	}
	return choices
}

func parseChoice(choice string) (limit float64, text string) {
	choice = strings.Replace(choice, "≤", "#", 1)
	at := strings.IndexAny(choice, "#<")
	limit, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(choice[:max(at, 0)]), "∞", "Inf", 1), 64)
	if err != nil {
		Throw("IllegalArgumentException", "Choice Pattern incorrect: %s", choice)
	}
	if choice[at] == '<' && !math.IsInf(limit, 0) {
		limit = math.Nextafter(limit, math.Inf(1))
	}
	return limit, choice[at+1:]
}
