package coordinate

import (
	"cmp"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
)

// ResolveDates returns what a name such as <logs-{now/d{yyyy.MM|CET}}> stands for.
// Any other name stands for itself.
func ResolveDates(name string, now func() time.Time) (string, *compat.Error) {
	if len(name) < 2 || name[0] != '<' || name[len(name)-1] != '>' {
		return name, nil
	}
	resolved, err := appendDated(nil, name[1:len(name)-1], now())
	if err != nil {
		return name, compat.ParseFailed("invalid dynamic name expression [%s]: %s", name, compat.AsError(err).Reason)
	}
	return string(resolved), nil
}

func appendDated(dst []byte, text string, now time.Time) (_ []byte, err error) {
	for i := 0; i < len(text) && err == nil; i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			dst = append(dst, text[i])
		case c == '{':
			placeholder, _, closed := strings.Cut(text[i+1:], "}")
			math, layout, hasLayout := strings.Cut(placeholder, "{")
			i += 1 + len(placeholder)
			if hasLayout {
				closed, i = closed && strings.HasPrefix(text[i+1:], "}"), i+1
			}
			if !closed {
				return nil, compat.IllegalArgument("date math placeholder is open ended")
			}
			dst, err = appendDate(dst, math, layout, now)
		case c == '}':
			return nil, compat.IllegalArgument(
				"`{` and `}` are reserved characters and should be escaped when used as part of the index name")
		default:
			dst = append(dst, c)
		}
	}
	return dst, err
}

func appendDate(dst []byte, math, layout string, now time.Time) ([]byte, error) {
	pattern, zoneID, _ := strings.Cut(layout, "|")
	format, formatErr := javatime.Compile(cmp.Or(pattern, "uuuu.MM.dd"))
	zone, zoneErr := javatime.Zone(cmp.Or(zoneID, "UTC"))
	if err := cmp.Or(formatErr, zoneErr); err != nil {
		return nil, err
	}
	millis, err := format.ParseMath(math, now, zone, false)
	return format.Append(dst, millis, zone), err
}
