package server

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// param is a query parameter that a route accepts.
type param struct {
	name  string
	check func(name, value string) error // nil for any text
	bare  string                         // what it means without a value
}

func declare(names string, check func(name, value string) error) (declared []param) {
	for name := range strings.FieldsSeq(names) {
		declared = append(declared, param{name: name, check: check})
	}
	return declared
}

func texts(names string) []param { return declare(names, nil) }

// flags are true when given without a value.
func flags(names string) []param {
	declared := choice(names, "true", "false")
	for i := range declared {
		declared[i].bare = "true"
	}
	return declared
}

// missingFlags are flags of Elasticsearch that taut lacks. They may only be false.
func missingFlags(names string) []param {
	return missingChoices(flags(names), "true")
}

// missingChoices makes parameters refuse, by name, some values that Elasticsearch takes.
func missingChoices(declared []param, values ...string) []param {
	for i, p := range declared {
		declared[i].check = func(name, value string) error {
			if slices.Contains(values, value) {
				return compat.Unsupported("The value [%s] of the parameter [%s]", value, name)
			}
			return p.check(name, value)
		}
	}
	return declared
}

// missingParams are parameters of Elasticsearch that taut lacks. They are refused by name.
func missingParams(names string) []param {
	return declare(names, func(name, _ string) error { return compat.Unsupported("The parameter [%s]", name) })
}

func integers(names string, least int64) []param {
	return declare(names, func(name, value string) error {
		if n, err := strconv.ParseInt(value, 10, 64); err != nil {
			return compat.IllegalArgument("Failed to parse int parameter [%s] with value [%s]", name, value)
		} else if n < least {
			return badParam(name, value, "it must be a whole number, at least ["+strconv.FormatInt(least, 10)+"]")
		}
		return nil
	})
}

func durations(names string) []param { return parsedBy(names, settings.Duration) }

func choice(names string, words ...string) []param {
	return declare(names, func(name, value string) error {
		if !slices.Contains(words, value) {
			return badParam(name, value, "it must be one of ["+strings.Join(words, ", ")+"]")
		}
		return nil
	})
}

func parsedBy[T any](names string, parse settings.Parser[T]) []param {
	return declare(names, func(name, value string) error {
		_, err := parse(name, value)
		return err
	})
}

func badParam(name, value, rule string) error {
	return compat.IllegalArgument("Failed to parse value [%s] for parameter [%s]: %s", value, name, rule)
}

// readParams checks the query against the route, if there is one, and records it.
func (x *exchange) readParams(r *route) (err error) {
	if r == nil {
		return nil
	}
	for name, value := range x.http.QueryArgs().All() {
		p, ok := r.accepted[string(name)]
		if !ok {
			err = compat.IllegalArgument("request [%s] contains unrecognized parameter: [%s]", x.http.URI().PathOriginal(), name)
		} else if !slices.Contains(x.pathVariables, p.name) { // the path wins
			err = cmp.Or(err, x.params.set(p, string(value)))
		}
	}
	return err
}

// params holds values that have passed their checks, so reading one cannot fail.
type params map[string]string

func (ps params) set(p param, value string) error {
	value = cmp.Or(value, p.bare)
	if !utf8.ValidString(value) {
		return badParam(p.name, value, "it is not UTF-8")
	}
	if p.check != nil {
		if err := p.check(p.name, value); err != nil {
			return err
		}
	}
	ps[p.name] = value
	return nil
}

func (ps params) lookup(name string) (string, bool) {
	value, ok := ps[name]
	return value, ok
}

func (ps params) list(name string) []string { return compat.SplitList(ps[name]) }

func (ps params) flag(name string, byDefault bool) bool {
	if value, ok := ps[name]; ok {
		return value != "false"
	}
	return byDefault
}

// integer is 0 for a parameter that is not given.
func (ps params) integer(name string) (n int64, given bool) {
	value, given := ps[name]
	if given {
		n, _ = strconv.ParseInt(value, 10, 64)
	}
	return n, given
}

// timeout reads -1 as no limit.
func (ps params) timeout(name string, byDefault time.Duration) time.Duration {
	value, ok := ps[name]
	if !ok {
		return byDefault
	}
	if d, _ := compat.ParseDuration(name, value); d >= 0 {
		return d
	}
	return math.MaxInt64 / 2
}
