package main

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

var assertions = map[string]func(got, want value) bool{
	"match":      matches,
	"is_true":    func(got, _ value) bool { return !isFalse(got) },
	"is_false":   func(got, _ value) bool { return isFalse(got) },
	"exists":     func(got, _ value) bool { return got != nil },
	"not_exists": func(got, _ value) bool { return got == nil },
	"length":     hasLength,
	"contains":   contains,
	"close_to":   isClose,
	"gt":         ordered(+1),
	"gte":        ordered(+1, 0),
	"lt":         ordered(-1),
	"lte":        ordered(-1, 0),
}

func (s *session) assert(kind, path string, want value) error {
	switch holds, got := assertions[kind], s.lookup(path); {
	case holds == nil:
		return fmt.Errorf("unknown step %q", kind)
	case path == "_type" || strings.HasSuffix(path, "._type"): // tests from before 8.0 look for it
	case !holds(got, want):
		return fmt.Errorf("%s %s: want %.300s, got %.300s", kind, path, toJSON(want), toJSON(got))
	}
	return nil
}

// matches takes text between slashes as a pattern, in which spaces and comments do not count.
func matches(got, want value) bool {
	pattern, _ := want.(string)
	pattern = strings.TrimSpace(pattern)
	if len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
		text, ok := got.(string)
		return ok && finds(pattern, regexp2.IgnorePatternWhitespace, text)
	}
	return equal(got, want)
}

func isFalse(got value) bool {
	_, isList := got.([]value)
	return got == nil || !isList && slices.Contains([]string{"", "false", "0"}, strings.ToLower(toText(got)))
}

func hasLength(got, want value) bool {
	var length int
	switch got := got.(type) {
	case string:
		length = utf8.RuneCountInString(got)
	case []value:
		length = len(got)
	case object:
		length = len(got)
	default:
		return false
	}
	return equal(json.Number(strconv.Itoa(length)), want)
}

// contains finds text in text, or an element in a list. An object need only have the wanted members.
func contains(got, want value) bool {
	if text, ok := got.(string); ok {
		return strings.Contains(text, toText(want))
	}
	return slices.ContainsFunc(elements(got), func(element value) bool {
		differs := func(m member) bool { return !equal(members(element).get(m.key), m.value) }
		return equal(element, want) || members(element) != nil && members(want) != nil && !slices.ContainsFunc(members(want), differs)
	})
}

func isClose(got, want value) bool {
	n, target, tolerance := exact(got), exact(members(want).get("value")), exact(members(want).get("error"))
	return n != nil && target != nil && tolerance != nil && new(big.Rat).Abs(n.Sub(n, target)).Cmp(tolerance) <= 0
}

func ordered(signs ...int) func(got, want value) bool {
	return func(got, want value) bool {
		a, b := exact(got), exact(want)
		return a != nil && b != nil && slices.Contains(signs, a.Cmp(b))
	}
}
