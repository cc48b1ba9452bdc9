package values

import (
	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/segment"
)

// Stateless returns the Compute of a Fill that keeps nothing between calls.
func Stateless(fill Fill) Compute { return func(*segment.Leaf) Fill { return fill } }

// Scores returns each document's score, as Options.Scores gives it.
func Scores() Source {
	return Computed(Floats, Stateless(func(b *Batch) error {
		out := b.OneEach()
		for i, score := range b.Scores() {
			out[i] = document.EncodeFloat32(score)
		}
		return nil
	}))
}

// Docs returns each document's number in its reader.
func Docs() Source {
	return Computed(Integers, Stateless(func(b *Batch) error {
		out := b.OneEach()
		for i := range out {
			out[i] = int64(b.Leaf.Base + b.Doc(i))
		}
		return nil
	}))
}

// SeqNos returns each document's sequence number.
func SeqNos() Source { return Column(segment.SeqNoField, Integers) }

// Versions returns each document's version.
func Versions() Source { return Column(segment.VersionField, Integers) }

// AsDoubles returns the same numbers as Doubles. A stored Source stays a stored one.
func (s Source) AsDoubles() Source {
	from := s.Encoding
	widen := func(n int64) int64 { return document.EncodeFloat64(from.Float(n)) }
	switch {
	case from == document.Float64:
		return s
	case !s.Stored():
		return s.MapNumbers(Doubles, func(n int64) (int64, bool) { return widen(n), true })
	case s.Missing != nil:
		s.Missing = &Value{Number: widen(s.Missing.Number)}
	}
	s.Type = Doubles
	return s
}

// MapNumbers returns what a function makes of each number. The function may drop it.
func (s Source) MapNumbers(to Type, transform func(n int64) (value int64, keep bool)) Source {
	return s.Derive(to, Stateless(func(b *Batch) error {
		for at, n := range b.Input.Values {
			if value, keep := transform(n); keep {
				b.Add(b.Input.Owner(at), value)
			}
		}
		return nil
	}))
}

// DividedBy returns the numbers divided by a positive one, as Doubles.
func (s Source) DividedBy(divisor float64) Source {
	divide := func(x float64) float64 { return x / divisor }
	quotients := s.MapNumbers(Doubles, func(n int64) (int64, bool) {
		return document.EncodeFloat64(divide(s.Encoding.Float(n))), true
	})
	return quotients.WithBound(func(leaf *segment.Leaf) func(int, float32) bounds.Range {
		r := s.NewReader(Options{})
		return func(block int, maxScore float32) bounds.Range { return r.Bounds(leaf, block, maxScore).Through(divide) }
	})
}

// Distances returns, as Doubles, the distance of each encoded point from each origin.
func (s Source) Distances(origins []geo.Point, measure func(origin, point geo.Point) float64) Source {
	return s.Derive(Doubles, Stateless(func(b *Batch) error {
		for at, encoded := range b.Input.Values {
			point := geo.Decode(encoded)
			for _, origin := range origins {
				b.Add(b.Input.Owner(at), document.EncodeFloat64(measure(origin, point)))
			}
		}
		return nil
	}))
}

// MapTerms returns what a function makes of each term, which it appends to dst. If s
// is stored and the Reader has a Dictionary, the function is called only once for
// each distinct term of a leaf.
func (s Source) MapTerms(transform func(dst, term []byte) []byte) Source {
	return s.Derive(Terms, func(*segment.Leaf) Fill {
		m := &termMapper{transform: transform}
		return func(b *Batch) error {
			if s.Stored() && b.reader.options.Dictionary != nil {
				return m.fillCached(b)
			}
			for at, handle := range b.Input.Values {
				b.Add(b.Input.Owner(at), m.mapped(b, handle))
			}
			return nil
		}
	})
}

type termMapper struct {
	transform func(dst, term []byte) []byte
	buffer    []byte
	known     []uint32 // by the input's ordinal: the handle of the result, plus one
}

func (m *termMapper) mapped(b *Batch, handle int64) int64 {
	m.buffer = m.transform(m.buffer[:0], b.InputTerm(handle))
	return b.Intern(m.buffer)
}

func (m *termMapper) fillCached(b *Batch) error {
	for at, ordinal := range b.Input.Values {
		if needed := int(ordinal) + 1; needed > len(m.known) {
			if !makeRoom(b, &m.known, needed-len(m.known)) {
				return b.err
			}
			m.known = m.known[:cap(m.known)]
		}
		if m.known[ordinal] == 0 {
			m.known[ordinal] = uint32(m.mapped(b, ordinal)) + 1
		}
		b.Add(b.Input.Owner(at), int64(m.known[ordinal]-1))
	}
	return nil
}
