package aggs

import (
	"unicode/utf16"

	"github.com/taut-search/taut/engine/values"
)

// StringStats measures terms as text. Its Partial has Text.
type StringStats struct {
	Source values.Source
	// AppendText, if not nil, gives the string that a term stands for.
	AppendText func(dst, term []byte) []byte
}

// Text describes strings in UTF-16 code units, which is how Java counts.
type Text struct {
	Lengths Stats
	Units   map[uint16]int64 // how often each occurs
}

// Add merges other into t.
func (t *Text) Add(other *Text) {
	t.Lengths.Add(other.Lengths)
	for unit, count := range other.Units {
		t.Units[unit] += count
	}
}

func (t *Text) size() int {
	const bytesPerUnit = 32
	if t == nil {
		return 0
	}
	return sizeOf[Text](1) + bytesPerUnit*len(t.Units)
}

// bind counts each distinct term first, so that it is read only once.
func (c *StringStats) bind(s scope) factory {
	s.weights = nil // they are for the counts of buckets, not of values
	v := s.bindSource(c.Source)
	keys := newValueKeys(v)
	shared := s.layOut(keys.size(), nil)
	return func() aggregator { return &stringStats{shared.newGrouper(v, keys), keys.exporter(), c.AppendText} }
}

type stringStats struct {
	grouper
	keyOf      func(int64) Key
	appendText func(dst, term []byte) []byte
}

func (c *stringStats) partial(owner bucketID) (Partial, error) {
	text := &Text{Units: map[uint16]int64{}}
	var units []uint16
	var decoded []byte
	for term := range c.bucketsOf(owner) {
		units = units[:0]
		spelling := c.keyOf(term.key).Term
		if c.appendText != nil {
			decoded = c.appendText(decoded[:0], spelling)
			spelling = decoded
		}
		for _, r := range string(spelling) {
			units = utf16.AppendRune(units, r)
		}
		for _, unit := range units {
			text.Units[unit] += term.docs
		}
		length := float64(len(units))
		text.Lengths.Add(Stats{Count: term.docs, Min: length, Max: length, Sum: Total{Rounded: length * float64(term.docs)}})
	}
	return Partial{Text: text}, c.run.reserve(text.size())
}
