package hits

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// fieldSet gathers values by name. The zero value is empty. One that is reused for hits with the same fields neither allocates nor sorts.
type fieldSet struct {
	values []fieldValue
	json   []byte
	round  int
	order  []int // of values, as they were last written
}

type fieldValue struct {
	name              string
	start, end, round int
}

func (s *fieldSet) reset() { s.values, s.json = s.values[:0], s.json[:0] }

func (s *fieldSet) empty() bool { return len(s.values) == 0 }

// add takes the JSON of any number of values, with commas between them.
func (s *fieldSet) add(name string, json []byte) {
	s.values = append(s.values, fieldValue{name: name, start: len(s.json), end: len(s.json) + len(json), round: s.round})
	s.json = append(s.json, json...)
}

// override makes the values that are added from now on replace the earlier ones of their name.
func (s *fieldSet) override() { s.round++ }

// sort orders the values by name, with those that count first.
func (s *fieldSet) sort() {
	if len(s.order) != len(s.values) {
		s.order = s.order[:0]
		for i := range s.values {
			s.order = append(s.order, i)
		}
	}
	slices.SortFunc(s.order, func(i, j int) int { // which takes one pass if they are in order
		a, b := &s.values[i], &s.values[j]
		return cmp.Or(strings.Compare(a.name, b.name), b.round-a.round, i-j)
	})
}

// append appends the set as an object after an opening, or nothing if it is empty.
func (s *fieldSet) append(dst []byte, opening string) []byte {
	if s.empty() {
		return dst
	}
	s.sort()
	dst = append(dst, opening...)
	for rest := s.order; len(rest) > 0; {
		first := &s.values[rest[0]]
		dst = append(compat.AppendString(dst, first.name), ':', '[')
		for ; len(rest) > 0 && s.values[rest[0]].name == first.name; rest = rest[1:] {
			if v := &s.values[rest[0]]; v.round == first.round && v.start < v.end {
				dst = append(append(dst, s.json[v.start:v.end]...), ',')
			}
		}
		dst = append(Close(dst, ']'), ',')
	}
	return Close(dst, '}')
}
