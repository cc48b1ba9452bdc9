package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/values"
)

// Matrix relates the numbers of several Sources, over the documents that have
// them all. Its Partial has Moments, unless there are none.
type Matrix struct {
	Sources []values.Source
	Mode    values.Mode // makes one number of a document's several
}

// Moments is the central moments of several variables, as sums.
type Moments struct {
	Count     float64
	Variables []Variable
	Products  []float64 // of the deviations of variables i and j, at i*len(Variables)+j
}

// Variable is a mean, and the sums of the third and fourth powers of the deviations from it.
type Variable struct{ Mean, Cubes, Fourths float64 }

func (m *Moments) size() int {
	if m == nil {
		return 0
	}
	return sizeOf[Variable](len(m.Variables)) + sizeOf[float64](len(m.Products))
}

// Add merges other into m, by Pébay's formulas.
func (m *Moments) Add(other *Moments) {
	if other.Count == 0 {
		return
	} else if m.Count == 0 {
		*m = Moments{other.Count, slices.Clone(other.Variables), slices.Clone(other.Products)}
		return
	}
	a, b, width := m.Count, other.Count, len(m.Variables)
	n := a + b
	for i := range m.Variables {
		x, y := &m.Variables[i], other.Variables[i]
		d, xx, yy := y.Mean-x.Mean, m.Products[i*width+i], other.Products[i*width+i]
		x.Fourths += y.Fourths + d*d*d*d*a*b*(a*a-a*b+b*b)/(n*n*n) + 6*d*d*(a*a*yy+b*b*xx)/(n*n) + 4*d*(a*y.Cubes-b*x.Cubes)/n
		x.Cubes += y.Cubes + d*d*d*a*b*(a-b)/(n*n) + 3*d*(a*yy-b*xx)/n
		for j := range m.Variables {
			m.Products[i*width+j] += other.Products[i*width+j] + d*(other.Variables[j].Mean-m.Variables[j].Mean)*a*b/n
		}
	}
	for i := range m.Variables {
		m.Variables[i].Mean += (other.Variables[i].Mean - m.Variables[i].Mean) * b / n
	}
	m.Count = n
}

func (p *Matrix) bind(s scope) factory {
	bound := make([]*boundSource, len(p.Sources))
	for i, source := range p.Sources {
		bound[i] = s.bindSource(source)
	}
	return func() aggregator {
		m := &matrix{run: s.Run, mode: p.Mode}
		for _, v := range bound {
			m.sources = append(m.sources, v.open())
		}
		return &fold[Moments]{
			run: s.Run, add: m.add, merge: m.merge,
			export: func(sums *Moments) (Partial, error) { return Partial{Moments: new(*sums)}, nil },
		}
	}
}

type matrix struct {
	run     *Run
	sources []*sourceReader
	mode    values.Mode
	table   []Variable // the batch's numbers, row by row
	present []int      // how many of them each row has
	zeros   []float64
}

func (m *matrix) merge(into, from *Moments) error {
	if into.Count == 0 {
		if err := m.run.reserve(from.size()); err != nil {
			return err
		}
	}
	into.Add(from)
	return nil
}

func (m *matrix) add(b *docBatch, all []Moments) error {
	width := len(m.sources)
	err := m.readTable(b)
	if err == nil {
		err = grow(m.run, &m.zeros, width*width)
	}
	for i := 0; i < b.count && err == nil; i++ {
		if m.present[i] == width {
			err = m.merge(&all[b.ownerOf(i)], &Moments{1, m.table[i*width:][:width], m.zeros})
		}
	}
	return err
}

func (m *matrix) readTable(b *docBatch) error {
	if err := grow(m.run, &m.table, b.count*len(m.sources)); err != nil {
		return err
	}
	m.present = append(m.present[:0], make([]int, b.count)...)
	for column, source := range m.sources {
		list, err := source.read(b)
		if err != nil {
			return err
		}
		for i, v := range list.Values {
			list.Values[i] = document.EncodeFloat64(source.Encoding.Float(v))
		}
		for i, own := range list.ByDoc(b.count) {
			if len(own) > 0 {
				m.table[i*len(m.sources)+column].Mean = document.DecodeFloat64(m.mode.Reduce(document.Float64, own))
				m.present[i]++
			}
		}
	}
	return nil
}
