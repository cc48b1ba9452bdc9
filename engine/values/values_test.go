package values_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// shapes say how many values a document has in each field. Between them they reach
// every layout of a block, an empty block, and a field that a leaf lacks.
var shapes = map[string]func(rng *rand.Rand, leaf, doc int) int{
	"full":   func(*rand.Rand, int, int) int { return 1 },
	"half":   func(rng *rand.Rand, _, _ int) int { return rng.IntN(2) },
	"rare":   func(rng *rand.Rand, _, _ int) int { return rng.IntN(50) / 49 },
	"many":   func(rng *rand.Rand, _, _ int) int { return rng.IntN(4) },
	"partly": func(_ *rand.Rand, leaf, doc int) int { return leaf * (doc / segment.BlockDocs) },
}

var shapeNames = []string{"full", "half", "rare", "many", "partly"}

// testLeaf is a segment, and the numbers that each document was given in each field.
// The field of the same name with "t" before it has those numbers as terms.
type testLeaf struct {
	segment.Leaf
	docs []map[string][]int64
}

func termOf(n int64) string { return fmt.Sprintf("%03d", n+100) }

func newLeaf(t testing.TB, rng *rand.Rand, index, count int) *testLeaf {
	leaf, docs := new(testLeaf), make([]*document.Doc, count)
	numbers, terms := map[string]*document.Field{}, map[string]*document.Field{}
	for _, name := range shapeNames {
		numbers[name] = &document.Field{Name: name}
		terms[name] = &document.Field{Name: "t" + name, Postings: document.Docs, Ordinals: true}
	}
	for i := range docs {
		docs[i] = new(document.Doc)
		own := map[string][]int64{}
		for _, name := range shapeNames {
			for range shapes[name](rng, index, i) {
				n := rng.Int64N(600) - 100
				own[name] = append(own[name], n)
				docs[i].Begin(numbers[name])
				docs[i].AddNumber(n)
				docs[i].Begin(terms[name])
				docs[i].AddTerm([]byte(termOf(n)), 0)
			}
		}
		leaf.docs = append(leaf.docs, own)
	}
	var err error
	leaf.Segment, err = buffer.InMemory(docs, make([][]byte, count))
	if err != nil {
		t.Fatal(err)
	}
	return leaf
}

// value is a number or a term, in a form that compares with ==.
type value struct {
	number float64
	term   string
}

// model is a Source, and the slow way to a document's values, in any order.
type model struct {
	values.Source
	name string
	of   func(doc map[string][]int64) []value
}

// each returns the model of a Source whose values follow from each of m's.
func (m model) each(name string, source values.Source, transform func(value) []value) model {
	return model{Source: source, name: m.name + " " + name, of: func(doc map[string][]int64) (all []value) {
		for _, v := range m.of(doc) {
			all = append(all, transform(v)...)
		}
		return all
	}}
}

func (m model) withMissing(n int64) model {
	missing, slow := value{term: termOf(n)}, m.of
	m.Missing = &values.Value{Term: []byte(missing.term)}
	if !m.Terms {
		missing, m.Missing = value{number: float64(n)}, &values.Value{Number: n}
	}
	if m.Encoding == document.Float64 {
		m.Missing.Number = document.EncodeFloat64(float64(n))
	}
	m.name += " missing"
	m.of = func(doc map[string][]int64) []value {
		if all := slow(doc); len(all) > 0 {
			return all
		}
		return []value{missing}
	}
	return m
}

func stored(field string, terms bool) model {
	m := model{Source: values.Column(field, values.Integers), name: field}
	if terms {
		m = model{Source: values.Column("t"+field, values.Terms), name: "t" + field}
	}
	m.of = func(doc map[string][]int64) (all []value) {
		for _, n := range doc[field] {
			if !terms {
				all = append(all, value{number: float64(n)})
			} else if v := (value{term: termOf(n)}); !slices.Contains(all, v) {
				all = append(all, v)
			}
		}
		return all
	}
	return m
}

func reversed(dst, term []byte) []byte {
	dst = append(dst, term[1:]...)
	slices.Reverse(dst)
	return append(dst, 'x')
}

// perDoc returns the same values by way of values.PerDoc.
func (m model) perDoc() model {
	inner := m.Source
	m.name += " perDoc"
	m.Source = values.PerDoc(m.Type, func(leaf *segment.Leaf) values.OfDoc {
		cursor := inner.NewCursor(leaf)
		var terms []string
		return func(doc uint32) ([]int64, []string, error) {
			if !inner.Terms {
				return cursor.Values(doc), nil, nil
			}
			terms = terms[:0]
			for _, handle := range cursor.Values(doc) {
				terms = append(terms, cursor.Text(handle))
			}
			return nil, terms, nil
		}
	})
	return m
}

func randomModel(rng *rand.Rand) model {
	m := stored(shapeNames[rng.IntN(len(shapeNames))], rng.IntN(2) == 0)
	for range rng.IntN(4) {
		encoding := m.Encoding
		switch step := rng.IntN(5); {
		case step == 4:
			m = m.perDoc()
		case step == 0 && m.Missing == nil:
			m = m.withMissing(rng.Int64N(800) - 100)
		case m.Terms:
			m = m.each("reversed", m.MapTerms(reversed), func(v value) []value {
				return []value{{term: string(reversed(nil, []byte(v.term)))}}
			})
		case step == 1:
			m = m.each("doubles", m.AsDoubles(), func(v value) []value { return []value{v} })
		case step == 2:
			m = m.each("divided", m.DividedBy(7), func(v value) []value { return []value{{number: v.number / 7}} })
		default:
			negated := m.MapNumbers(values.Doubles, func(n int64) (int64, bool) {
				return document.EncodeFloat64(-encoding.Float(n)), encoding.Float(n) < 300
			})
			m = m.each("negated", negated, func(v value) []value {
				return slices.DeleteFunc([]value{{number: -v.number}}, func(value) bool { return v.number >= 300 })
			})
		}
	}
	return m
}

// check compares one document's values with the model's.
func (m model) check(t *testing.T, doc map[string][]int64, own []int64, term func(int64) string) {
	t.Helper()
	var got []value
	for _, v := range own {
		if m.Terms {
			got = append(got, value{term: term(v)})
		} else {
			got = append(got, value{number: m.Encoding.Float(v)})
		}
	}
	order := func(a, b value) int { return slices.Compare([]float64{a.number}, []float64{b.number}) }
	if m.Terms {
		order = func(a, b value) int { return slices.Compare([]byte(a.term), []byte(b.term)) }
	}
	if m.Terms && !m.Stored() {
		slices.SortFunc(got, order)
	}
	if want := slices.SortedFunc(slices.Values(m.of(doc)), order); !slices.Equal(got, want) || !slices.IsSorted(own) {
		t.Fatalf("%s: got %v as %v, want %v", m.name, got, own, want)
	}
}

type dictionary struct {
	ids   map[string]int64
	terms []string
}

func (d *dictionary) Term(id int64) []byte { return []byte(d.terms[id]) }

func (d *dictionary) Add(term []byte) int64 {
	if _, known := d.ids[string(term)]; !known {
		d.ids[string(term)] = int64(len(d.terms))
		d.terms = append(d.terms, string(term))
	}
	return d.ids[string(term)]
}

func randomRows(rng *rand.Rand, docs int) (rows []uint16) {
	density := []float64{1, 0.3, 0.002}[rng.IntN(3)]
	for row := range docs {
		if rng.Float64() < density {
			rows = append(rows, uint16(row))
		}
	}
	return rows
}

func TestReadersAgreeWithASlowModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	leaves := []*testLeaf{newLeaf(t, rng, 0, 300), newLeaf(t, rng, 1, segment.BlockDocs+500)}
	bounded := 0
	for range 300 {
		m, list := randomModel(rng), new(values.List)
		var options values.Options
		if rng.IntN(2) == 0 {
			options.Dictionary = &dictionary{ids: map[string]int64{}}
		}
		reader := m.NewReader(options)
		for range 4 {
			leaf := leaves[rng.IntN(len(leaves))]
			block := rng.IntN(leaf.Segment.BlockCount())
			rows := randomRows(rng, leaf.Segment.DocsInBlock(block))
			limits, counts := reader.Bounds(&leaf.Leaf, block, 0), reader.CountBounds(&leaf.Leaf, block)
			if err := reader.Read(&leaf.Leaf, block, rows, list); err != nil {
				t.Fatal(err)
			}
			oneEach := len(rows) > 0
			for i, own := range list.ByDoc(len(rows)) {
				m.check(t, leaf.docs[block*segment.BlockDocs+int(rows[i])], own, func(v int64) string { return string(reader.Term(v)) })
				oneEach = oneEach && len(own) == 1
				if n := float64(len(own)); n < counts.Lo || n > counts.Hi {
					t.Fatalf("%s: %v values are outside %v", m.name, n, counts)
				}
				if limits.Known() && !m.Terms {
					bounded++
					if len(own) == 0 || m.Encoding.Float(own[0]) < limits.Lo || m.Encoding.Float(own[len(own)-1]) > limits.Hi {
						t.Fatalf("%s: %v are outside %v", m.name, own, limits)
					}
				}
			}
			if list.OneEach() != oneEach {
				t.Fatalf("%s: OneEach is %v", m.name, list.OneEach())
			}
		}
		leaf := leaves[rng.IntN(len(leaves))]
		cursor := m.NewCursor(&leaf.Leaf)
		for range 200 {
			doc := rng.IntN(len(leaf.docs))
			m.check(t, leaf.docs[doc], cursor.Values(uint32(doc)), cursor.Text)
		}
	}
	if bounded == 0 {
		t.Error("no block had bounds")
	}
}

func TestAReadFailsWhenItsMemoryIsRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	leaf, refused := newLeaf(t, rng, 0, 1000), errors.New("refused")
	rows := make([]uint16, len(leaf.docs))
	for i := range rows {
		rows[i] = uint16(i)
	}
	for _, d := range []values.Dictionary{nil, &dictionary{ids: map[string]int64{}}} {
		left, list := 1000, new(values.List)
		reserve := func(bytes int) error {
			left -= bytes
			if left < 0 {
				return refused
			}
			return nil
		}
		reader := values.Column("tmany", values.Terms).MapTerms(reversed).NewReader(values.Options{Reserve: reserve, Dictionary: d})
		if err := reader.Read(&leaf.Leaf, 0, rows, list); !errors.Is(err, refused) || len(list.Values) > 0 {
			t.Errorf("got %d values and %v", len(list.Values), err)
		}
	}
}

func TestReadingAgainDoesNotAllocate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	leaf, rows := newLeaf(t, rng, 1, 500), []uint16{1, 2, 3, 50, 51, 499}
	for range 50 {
		m, list := randomModel(rng), new(values.List)
		reader := m.NewReader(values.Options{})
		read := func() { _ = reader.Read(&leaf.Leaf, 0, rows, list) } // it cannot fail
		read()                                                        // a List and its spare grow in turn
		if n := testing.AllocsPerRun(5, read); n > 0 {
			t.Errorf("%s: %v allocations", m.name, n)
		}
	}
}
