package search

import (
	"slices"

	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// The tests in this file, for Where, judge documents by their values.

// blockTest makes a Test of a function that is given rows of a block and their values,
// and adds the rows that pass to a set.
func blockTest(source values.Source, keep func(r *values.Reader, rows []uint16, list *values.List, set *Bits)) func(*Leaf) Test {
	step := blockDocs
	if source.Terms {
		step = termRows
	}
	return func(leaf *Leaf) Test {
		reader := source.NewReader(values.Options{})
		var all []uint16
		var list values.List
		return func(block int, set *Bits) error {
			all = set.AppendRows(all[:0])
			*set = Bits{}
			for rows := range slices.Chunk(all, step) {
				if err := reader.Read(leaf, block, rows, &list); err != nil {
					return err
				}
				keep(reader, rows, &list, set)
			}
			return nil
		}
	}
}

// IsTrue passes the documents whose value is 1. The Source must give each exactly one, 0 or 1.
func IsTrue(source values.Source) func(*Leaf) Test {
	return blockTest(source, func(_ *values.Reader, rows []uint16, list *values.List, set *Bits) {
		var word uint64 // stays in a register, where reading the set back would wait for each store
		at, truths := uint16(0), list.Values[:len(rows)]
		for i, row := range rows {
			if row/64 != at {
				at, word = row/64, 0
			}
			word |= uint64(truths[i]) << (row % 64)
			set[at] = word
		}
	})
}

// InRegion passes the documents that have a point in a region.
func InRegion(points values.Source, region geo.Region) func(*Leaf) Test {
	return blockTest(points, func(_ *values.Reader, rows []uint16, list *values.List, set *Bits) {
		for at, point := range list.Values {
			if row := uint32(rows[list.Owner(at)]); !set.Has(row) && region.Contains(geo.Decode(point)) {
				set.Set(row)
			}
		}
	})
}

// termRows is how many documents' computed terms are read at a time. The terms of one
// can take a megabyte, so those of a whole block could take gigabytes.
const termRows = 16

// AsIfIndexed passes the documents that a query on one field would match, if the
// values of a Source were indexed in that field. It reports false for a query that
// needs more than the values, such as positions. TermOf, if not nil, gives the term
// that each number is also indexed as.
func AsIfIndexed(q Query, source values.Source, termOf func(n int64) []byte) (_ func(*Leaf) Test, ok bool) {
	accepts, ok := (&valueMatcher{terms: source.Terms, termOf: termOf}).of(q)
	return blockTest(source, func(r *values.Reader, rows []uint16, list *values.List, set *Bits) {
		for at, value := range list.Values {
			if row := uint32(rows[list.Owner(at)]); !set.Has(row) && accepts(r, value) {
				set.Set(row)
			}
		}
	}), ok
}

// valuePredicate judges one value from the last read of a Reader.
type valuePredicate func(r *values.Reader, value int64) bool

// valueMatcher turns queries into valuePredicates.
type valueMatcher struct {
	terms  bool // the values are terms
	termOf func(n int64) []byte
}

func (m *valueMatcher) of(q Query) (_ valuePredicate, ok bool) {
	switch q := q.(type) {
	case None:
		return func(*values.Reader, int64) bool { return false }, true
	case Exists:
		return func(*values.Reader, int64) bool { return true }, true
	case NumberRange:
		return func(_ *values.Reader, n int64) bool { return !m.terms && q.Min <= n && n <= q.Max }, true
	case NumberSet:
		sorted := slices.Sorted(slices.Values(q.Values))
		return func(_ *values.Reader, n int64) bool {
			_, found := slices.BinarySearch(sorted, n)
			return found && !m.terms
		}, true
	case Term:
		return m.of(TermSet{Terms: [][]byte{q.Term}})
	case Expanded:
		return m.of(q.Pattern)
	case TermPattern:
		return func(r *values.Reader, value int64) bool {
			if m.terms {
				return q.accepts(r.Term(value))
			}
			return m.termOf != nil && q.accepts(m.termOf(value))
		}, true
	case ConstantScore:
		return m.of(q.Query)
	case Bool:
		return m.anyOf(q)
	}
	return nil, false
}

func (m *valueMatcher) anyOf(q Bool) (_ valuePredicate, ok bool) {
	ok = len(q.Must)+len(q.Filter)+len(q.MustNot) == 0
	clauses := make([]valuePredicate, len(q.Should))
	for i := 0; i < len(clauses) && ok; i++ {
		clauses[i], ok = m.of(q.Should[i])
	}
	return func(r *values.Reader, value int64) bool {
		return slices.ContainsFunc(clauses, func(accepts valuePredicate) bool { return accepts(r, value) })
	}, ok
}

// By returns the slice in which a document's part follows from a hash of its numbers, and not
// from its id. A document with none is in no part.
func (q Slice) By(source values.Source) Query {
	test := blockTest(source, func(_ *values.Reader, rows []uint16, list *values.List, set *Bits) {
		for at, n := range list.Values {
			if q.holds(n) {
				set.Set(uint32(rows[list.Owner(at)]))
			}
		}
	})
	return Where{Name: q.String(), Query: All{}, Test: test}
}

// holds hashes a number as Elasticsearch does, with variant 9 of David Stafford's mixer.
func (q Slice) holds(n int64) bool {
	z := uint64(n)
	z = (z ^ z>>32) * 0x4cd6944c5cc20b6d
	z = (z ^ z>>29) * 0xfc12c5b19d3259e9
	hash := int(int32(z ^ z>>32))
	return (hash%q.Max+q.Max)%q.Max == q.ID
}
