package aggs

import (
	"math"

	"github.com/taut-search/taut/engine/document"
)

// Statistic is one figure about a set of numbers.
type Statistic uint8

// The statistics.
const (
	Count Statistic = iota
	Min
	Max
	Avg
	Sum
)

// Stats is the Partial of a Metric.
type Stats struct {
	Count    int64
	Min, Max float64 // meaningless if Count is 0
	Sum      Total
}

// Add merges other into s.
func (s *Stats) Add(other Stats) {
	switch {
	case other.Count == 0:
	case s.Count == 0:
		*s = other
	default:
		s.Count, s.Min, s.Max = s.Count+other.Count, min(s.Min, other.Min), max(s.Max, other.Max)
		s.Sum = s.Sum.merge(other.Sum)
	}
}

// Value returns a statistic. With no values, Min is +Inf, Max -Inf and Avg NaN.
func (s *Stats) Value(of Statistic) float64 {
	switch {
	case of == Count:
		return float64(s.Count)
	case of == Sum:
		return s.Sum.value()
	case of == Avg:
		return s.Sum.value() / float64(s.Count)
	case s.Count == 0 && of == Min:
		return math.Inf(1)
	case s.Count == 0:
		return math.Inf(-1)
	case of == Min:
		return s.Min
	}
	return s.Max
}

// Total is a compensated sum: Lost gathers what rounding drops from Rounded.
type Total struct{ Rounded, Lost float64 }

// plus is Knuth's two-sum. Unlike Kahan's, its next step need not wait for the correction.
func (t Total) plus(x float64) Total {
	sum := t.Rounded + x
	taken := sum - t.Rounded
	return Total{sum, t.Lost + ((t.Rounded - (sum - taken)) + (x - taken))}
}

func (t Total) merge(other Total) Total {
	t.Lost += other.Lost
	return t.plus(other.Rounded)
}

func (t Total) value() float64 {
	if math.IsNaN(t.Lost) { // the sum overflowed
		return t.Rounded
	}
	return t.Rounded + t.Lost
}

// Metric computes Stats of a field.
type Metric struct {
	Field    string
	Terms    bool // count the field's terms; only Count then has a meaning
	Encoding document.Encoding
	Missing  *float64 // stands in for a document without a value
	// NoSum lets whole blocks be answered from their bounds.
	NoSum bool
}

func (m *Metric) bind(r *Run, _ int) func() aggregator {
	columns := newSource(r.reader, m.Field, m.Terms)
	return func() aggregator { return &metric{Metric: m, run: r, columns: columns} }
}

// tally is the state of one owner. Its bounds are column values.
type tally struct {
	count, absent int64
	min, max      int64
	sum           Total
}

func (t *tally) cover(count, lo, hi int64) {
	if t.count == 0 {
		t.min, t.max = lo, hi
	}
	t.count, t.min, t.max = t.count+count, min(t.min, lo), max(t.max, hi)
}

type metric struct {
	*Metric
	run     *Run
	columns source
	tallies []tally
}

func (m *metric) collect(b *batch) error {
	if err := grow(m.run, &m.tallies, b.ownerCount); err != nil {
		return err
	}
	block := m.columns.block(b)
	if m.NoSum && block.Count > 0 && b.coversBlock() && (block.Full || m.Missing == nil) {
		m.tallies[b.owner].cover(int64(block.Count), block.Min, block.Max)
		return nil
	}
	gathered := &b.space().values
	gather(&block, b, gathered)
	switch values := gathered.Values; {
	case len(values) == 0:
	case b.owners == nil:
		m.addTo(&m.tallies[b.owner], values)
	case block.Full:
		m.addEach(b.owners, values)
	default:
		for i, row := range gathered.Owners {
			m.addEach(b.owners[row:], values[i:i+1])
		}
	}
	if m.Missing != nil && !block.Full {
		eachAbsent(gathered.Owners, b.count, func(i int) { m.tallies[b.ownerOf(i)].absent++ })
	}
	return nil
}

func (m *metric) addTo(t *tally, values []int64) {
	lo, hi, whole := values[0], values[0], int64(0)
	for _, v := range values {
		lo, hi, whole = min(lo, v), max(hi, v), whole+v
	}
	t.cover(int64(len(values)), lo, hi)
	if m.NoSum {
		return
	}
	if safe := math.MaxInt64 / int64(len(values)); m.Encoding == document.Integer && lo > -safe && hi < safe {
		const low = 1<<32 - 1 // each half is exact as a float
		t.sum = t.sum.plus(float64(whole &^ low)).plus(float64(whole & low))
		return
	}
	sum, encoding := t.sum, m.Encoding
	for _, v := range values {
		sum = sum.plus(encoding.Float(v))
	}
	t.sum = sum
}

func (m *metric) addEach(owners []bucketID, values []int64) {
	tallies, encoding, owners := m.tallies, m.Encoding, owners[:len(values)]
	for i, v := range values {
		t := &tallies[owners[i]]
		if v < t.min || v > t.max || t.count == 0 { // soon rare, so well predicted
			t.cover(0, v, v)
		}
		t.count++
		t.sum = t.sum.plus(encoding.Float(v))
	}
}

func (m *metric) absorb(twin aggregator, owners []bucketID) error {
	for i, from := range twin.(*metric).tallies {
		if from.count+from.absent == 0 {
			continue
		}
		if err := grow(m.run, &m.tallies, int(owners[i])+1); err != nil {
			return err
		}
		t := &m.tallies[owners[i]]
		if t.absent += from.absent; from.count > 0 {
			t.cover(from.count, from.min, from.max)
			t.sum = t.sum.merge(from.sum)
		}
	}
	return nil
}

func (m *metric) stats(owner bucketID) Stats {
	if owner == noBucket || int(owner) >= len(m.tallies) {
		return Stats{}
	}
	t := &m.tallies[owner]
	s := Stats{t.count, m.Encoding.Float(t.min), m.Encoding.Float(t.max), t.sum}
	if t.absent > 0 {
		s.Add(Stats{t.absent, *m.Missing, *m.Missing, Total{Rounded: *m.Missing * float64(t.absent)}})
	}
	return s
}

func (m *metric) partial(owner bucketID) (Partial, error) { return Partial{Stats: m.stats(owner)}, nil }
