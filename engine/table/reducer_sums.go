package table

import (
	"math"
	"math/bits"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/group"
)

// Sum adds numbers up, into a type of Int64, Uint64 or Float64. A sum of integers is exact, and
// fails only if the total does not fit, whatever their order.
func Sum(t Type) *Reducer {
	return &Reducer{Type: t, name: "sum", keeps: "sum", open: openSum,
		result: func(a accumulator, id group.ID, count int64, out *Builder) error {
			if t.Kind == Float64 {
				return addFinite(out, a.(summer).total(id, count))
			}
			sum := a.(*integerSums).exactly(id, count)
			switch {
			case t.Kind == Uint64 && sum.high == 0:
				out.AddNumber(document.EncodeUnsigned(sum.low))
			case t.Kind == Uint64:
				return ErrUnsignedOverflow
			case sum.high == int64(sum.low)>>63:
				out.AddNumber(int64(sum.low))
			default:
				return ErrLongOverflow
			}
			return nil
		}}
}

// Mean averages numbers.
func Mean() *Reducer {
	return &Reducer{Type: Double, name: "mean", keeps: "sum", open: openSum,
		result: func(a accumulator, id group.ID, count int64, out *Builder) error {
			return addFinite(out, a.(summer).total(id, count)/float64(count))
		}}
}

type summer interface {
	total(id group.ID, count int64) float64
}

func openSum(w *worker, kind Kind) accumulator {
	if kind == Float64 {
		return &floatSums{states[sketch.Total]{worker: w}}
	}
	return &integerSums{states: states[wide]{worker: w}, unsigned: kind == Uint64}
}

// wide is a signed integer of 128 bits.
type wide struct {
	low  uint64
	high int64
}

func (a wide) plus(b wide) wide {
	low, carry := bits.Add64(a.low, b.low, 0)
	high, _ := bits.Add64(uint64(a.high), uint64(b.high), carry)
	return wide{low, int64(high)}
}

// add is plus for a number of 64 bits, which seldom changes the upper half.
func (a *wide) add(n int64) {
	var carry uint64
	a.low, carry = bits.Add64(a.low, uint64(n), 0)
	if change := int64(carry) + n>>63; change != 0 {
		a.high += change
	}
}

func widen(n int64) wide { return wide{uint64(n), n >> 63} }

// integerSums adds up encoded numbers.
type integerSums struct {
	states[wide]
	unsigned bool
	lanes    *group.Lanes[int64]
}

func (s *integerSums) add(ids []group.ID, v *Vector) {
	if ids == nil {
		s.addAll(0, v.summarize())
	}
	for numbers := v.Values; len(ids) > 0; {
		length, equal := group.Stretch(ids)
		if equal {
			s.addAll(ids[0], codec.Summarize(numbers[:length]))
		} else {
			s.addEach(ids[:length], numbers[:length])
		}
		ids, numbers = ids[length:], numbers[length:]
	}
}

func (s *integerSums) addAll(id group.ID, all codec.Summary) {
	s.of[id] = s.of[id].plus(widen(all.Low)).plus(wide{uint64(all.High) << 32, all.High >> 32})
}

func (s *integerSums) addEach(ids []group.ID, numbers []int64) {
	sums := s.of
	if group.LanesPay(len(sums), len(ids)) && s.addInLanes(ids, numbers) {
		return
	}
	for i, n := range numbers[:len(ids)] {
		sums[ids[i]].add(n)
	}
}

// addInLanes reports false, and adds nothing, if the numbers are so large that their sum might overflow.
func (s *integerSums) addInLanes(ids []group.ID, numbers []int64) bool {
	if s.lanes == nil {
		s.lanes = new(group.Lanes[int64])
	}
	fits := s.lanes.Add(ids, numbers, 1<<(62-bits.Len(uint(len(ids)))))
	s.lanes.Drain(len(s.of), func(id group.ID, sum int64) { s.of[id].add(sum * oneIf(fits)) })
	return fits
}

func (s *integerSums) export(id group.ID, out *Builder) {
	out.AddNumber(int64(s.of[id].low))
	out.AddNumber(s.of[id].high)
}

func (s *integerSums) merge(id group.ID, state []int64, _ []string) {
	s.of[id] = s.of[id].plus(wide{uint64(state[0]), state[1]})
}

// exactly returns a group's sum. Each encoded Uint64 is 2^63 less than it stands for.
func (s *integerSums) exactly(id group.ID, count int64) wide {
	if s.unsigned {
		return s.of[id].plus(wide{uint64(count) << 63, count >> 1})
	}
	return s.of[id]
}

func (s *integerSums) total(id group.ID, count int64) float64 {
	sum := s.exactly(id, count)
	low := int64(sum.low) // Taken as signed, it is all of a small negative sum, and no digits cancel.
	return float64(sum.high-low>>63)*(1<<64) + float64(low)
}

type floatSums struct{ states[sketch.Total] }

func (s *floatSums) add(ids []group.ID, v *Vector) {
	sums := s.of
	if ids == nil {
		sums[0] = sums[0].PlusAll(v.Values)
		return
	}
	for i, n := range v.Values[:len(ids)] {
		sums[ids[i]] = sums[ids[i]].Plus(document.DecodeFloat64(n))
	}
}

func exportFloats(out *Builder, numbers ...float64) {
	for _, x := range numbers {
		out.AddNumber(document.EncodeFloat64(x))
	}
}

func (s *floatSums) export(id group.ID, out *Builder) {
	exportFloats(out, s.of[id].Rounded, s.of[id].Lost)
}

func (s *floatSums) merge(id group.ID, state []int64, _ []string) {
	s.of[id] = s.of[id].Merge(sketch.Total{Rounded: document.DecodeFloat64(state[0]), Lost: document.DecodeFloat64(state[1])})
}

func (s *floatSums) total(id group.ID, _ int64) float64 { return s.of[id].Value() }

// Moments describes some numbers: their count and mean, and the sums of the second to fourth powers of their distances from that.
type Moments struct{ Count, Mean, M2, M3, M4 float64 }

// merged follows Pébay, "Formulas for robust, one-pass parallel computation of covariances and
// arbitrary-order statistical moments".
func (a Moments) merged(b Moments) Moments {
	if a.Count == 0 {
		return b
	}
	n, gap := a.Count+b.Count, b.Mean-a.Mean
	step := gap / n
	cross := gap * step * a.Count * b.Count
	return Moments{
		Count: n,
		Mean:  a.Mean + step*b.Count,
		M2:    a.M2 + b.M2 + cross,
		M3:    a.M3 + b.M3 + cross*step*(a.Count-b.Count) + 3*step*(a.Count*b.M2-b.Count*a.M2),
		M4: a.M4 + b.M4 + cross*step*step*(a.Count*a.Count-a.Count*b.Count+b.Count*b.Count) +
			6*step*step*(a.Count*a.Count*b.M2+b.Count*b.Count*a.M2) + 4*step*(a.Count*b.M3-b.Count*a.M3),
	}
}

// OfMoments gives a statistic of the numbers' Moments, and null where that is NaN.
func OfMoments(name string, statistic func(Moments) float64) *Reducer {
	return &Reducer{
		Type: Double, name: name, keeps: "moments",
		open: func(w *worker, kind Kind) accumulator { return &moments{states[Moments]{worker: w}, kind.Encoding()} },
		result: func(a accumulator, id group.ID, _ int64, out *Builder) error {
			if x := statistic(a.(*moments).of[id]); !math.IsNaN(x) {
				return addFinite(out, x)
			}
			return nil
		},
	}
}

type moments struct {
	states[Moments]
	encoding document.Encoding
}

func (m *moments) add(ids []group.ID, v *Vector) {
	for i, n := range v.Values {
		state := &m.of[groupAt(ids, i)]
		*state = state.merged(Moments{Count: 1, Mean: m.encoding.Float(n)})
	}
}

func (m *moments) export(id group.ID, out *Builder) {
	state := m.of[id]
	exportFloats(out, state.Count, state.Mean, state.M2, state.M3, state.M4)
}

func (m *moments) merge(id group.ID, state []int64, _ []string) {
	at := func(i int) float64 { return document.DecodeFloat64(state[i]) }
	m.of[id] = m.of[id].merged(Moments{Count: at(0), Mean: at(1), M2: at(2), M3: at(3), M4: at(4)})
}
