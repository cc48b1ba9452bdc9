package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// generator writes random JSON.
type generator struct{ *rand.Rand }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// sometimes returns a member one time in three, and else nothing.
func (g *generator) sometimes(key string, values ...string) string {
	if g.IntN(3) > 0 {
		return ""
	}
	return member(key, pick(g, values...))
}

// several returns from least to most values.
func (g *generator) several(least, most int, value func() string) (values []string) {
	for range least + g.IntN(most-least+1) {
		values = append(values, value())
	}
	return values
}

func (g *generator) number(least, most int) string { return strconv.Itoa(least + g.IntN(most-least+1)) }

func member(key string, value any) string { return fmt.Sprintf("%q:%v", key, value) }

// object leaves out empty members.
func object(members ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(slices.Clone(members), func(m string) bool { return m == "" }), ",") + "}"
}

// named returns {"name":{members}}.
func named(name string, members ...string) string { return object(member(name, object(members...))) }

func array(values ...string) string { return "[" + strings.Join(values, ",") + "]" }

func quote(text string) string { return strconv.Quote(text) }

// quoted returns each of the words as a JSON string.
func quoted(words string) (values []string) {
	for word := range strings.FieldsSeq(words) {
		values = append(values, quote(word))
	}
	return values
}
