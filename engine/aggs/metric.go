package aggs

import (
	"math"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/values"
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
	Squares  Total
}

// Add merges other into s.
func (s *Stats) Add(other Stats) {
	switch {
	case other.Count == 0:
	case s.Count == 0:
		*s = other
	default:
		s.Count, s.Min, s.Max = s.Count+other.Count, min(s.Min, other.Min), max(s.Max, other.Max)
		s.Sum, s.Squares = s.Sum.Merge(other.Sum), s.Squares.Merge(other.Squares)
	}
}

// Observe adds one number.
func (s *Stats) Observe(x float64) {
	if s.Count == 0 {
		s.Min, s.Max = x, x
	}
	s.Count, s.Min, s.Max = s.Count+1, min(s.Min, x), max(s.Max, x)
	s.Sum, s.Squares = s.Sum.Plus(x), s.Squares.Plus(float64(x*x))
}

// Value returns a statistic. With no values, Min is +Inf, Max -Inf and Avg NaN.
func (s *Stats) Value(of Statistic) float64 {
	switch {
	case of == Count:
		return float64(s.Count)
	case of == Sum:
		return s.Sum.Value()
	case of == Avg:
		return s.Sum.Value() / float64(s.Count)
	case s.Count == 0 && of == Min:
		return math.Inf(1)
	case s.Count == 0:
		return math.Inf(-1)
	case of == Min:
		return s.Min
	}
	return s.Max
}

// Total is a compensated sum.
type Total = sketch.Total

// lostFromSquare returns the rounding error of x*x.
func lostFromSquare(x float64) float64 { return math.FMA(x, x, -float64(x*x)) }

// Metric computes Stats. Of terms, only Count has a meaning.
type Metric struct {
	Source values.Source
	// NoSum lets whole blocks be answered from their bounds.
	NoSum   bool
	Squares bool
	// ExactSquares also keeps what rounding drops from each square. Without that, the variance of
	// values that are large beside their spread is lost.
	ExactSquares bool
}

func (m *Metric) bind(s scope) factory {
	v := s.bindForCounting(m.Source)
	return func() aggregator { return &metric{Metric: m, run: s.Run, source: v.open(), Encoding: v.Encoding} }
}

// runningStats is the count, the sum and the encoded bounds of one owner's values.
type runningStats struct {
	count    int64
	min, max int64
	sum      Total
}

func (t *runningStats) cover(count, lo, hi int64) {
	if t.count == 0 {
		t.min, t.max = lo, hi
	}
	t.count, t.min, t.max = t.count+count, min(t.min, lo), max(t.max, hi)
}

type metric struct {
	*Metric
	document.Encoding
	run     *Run
	source  *sourceReader
	running []runningStats
	squares []Total // beside tallies, if they are wanted
}

func (m *metric) makeRoom(owners int) error {
	if err := grow(m.run, &m.running, owners); err != nil || !m.Squares {
		return err
	}
	return grow(m.run, &m.squares, owners)
}

func (m *metric) collect(b *docBatch) error {
	if err := m.makeRoom(b.ownerCount); err != nil {
		return err
	}
	if m.NoSum && b.coversBlock() {
		if block, ok := m.source.storedBlock(b); ok && block.Count > 0 {
			m.running[b.owner].cover(int64(block.Count), block.Min, block.Max)
			return nil
		}
	}
	list, err := m.source.read(b)
	switch {
	case err != nil || len(list.Values) == 0:
		return err
	case b.owners == nil:
		m.addTo(&m.running[b.owner], list.Values)
	default:
		m.addEach(b.ownersOf(list), list.Values)
	}
	for i := 0; m.Squares && i < len(list.Values); i++ {
		sum, v := &m.squares[b.ownerOf(list.Owner(i))], m.Float(list.Values[i])
		*sum = sum.Plus(float64(v * v))
		if m.ExactSquares {
			sum.Lost += lostFromSquare(v)
		}
	}
	return nil
}

func (m *metric) addTo(t *runningStats, values []int64) {
	all := codec.Summarize(values)
	lo, hi, whole := all.Min, all.Max, all.High<<32+all.Low
	t.cover(int64(len(values)), lo, hi)
	if m.NoSum {
		return
	}
	if safe := math.MaxInt64 / int64(len(values)); m.Encoding == document.Integer && lo > -safe && hi < safe {
		const low = 1<<32 - 1 // each half is exact as a float
		t.sum = t.sum.Plus(float64(whole &^ low)).Plus(float64(whole & low))
		return
	}
	sum, encoding := t.sum, m.Encoding
	for _, v := range values {
		sum = sum.Plus(encoding.Float(v))
	}
	t.sum = sum
}

func (m *metric) addEach(owners []bucketID, values []int64) {
	running, encoding, owners := m.running, m.Encoding, owners[:len(values)]
	for i, v := range values {
		t := &running[owners[i]]
		if v < t.min || v > t.max || t.count == 0 { // soon rare, so well predicted
			t.cover(0, v, v)
		}
		t.count++
		t.sum = t.sum.Plus(encoding.Float(v))
	}
}

func (m *metric) absorb(peer aggregator, owners []bucketID) error {
	other := peer.(*metric)
	for i, from := range other.running {
		if from.count == 0 {
			continue
		}
		if err := m.makeRoom(int(owners[i]) + 1); err != nil {
			return err
		}
		t := &m.running[owners[i]]
		t.cover(from.count, from.min, from.max)
		t.sum = t.sum.Merge(from.sum)
		if m.Squares {
			m.squares[owners[i]] = m.squares[owners[i]].Merge(other.squares[i])
		}
	}
	return nil
}

func (m *metric) partial(owner bucketID) (p Partial, _ error) {
	if owner == noBucket || int(owner) >= len(m.running) {
		return p, nil
	}
	t := &m.running[owner]
	p.Stats = (Stats{Count: t.count, Min: m.Float(t.min), Max: m.Float(t.max), Sum: t.sum})
	if m.Squares {
		p.Stats.Squares = m.squares[owner]
	}
	return p, nil
}
