package table

import (
	"encoding/binary"
	"fmt"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/group"
)

// CountDistinct counts different values: exactly up to a threshold, and beyond it as a HyperLogLog.
func CountDistinct(threshold int64) *Reducer {
	precision := sketch.PrecisionFor(threshold)
	name := fmt.Sprint("count distinct ", precision)
	return &Reducer{
		Type: Long, name: name, keeps: name, counts: true, large: true,
		open: func(w *worker, kind Kind) accumulator {
			return &hashSets{states: states[sketch.Distinct]{worker: w}, kind: kind, precision: precision}
		},
		result: func(a accumulator, id group.ID, _ int64, out *Builder) error {
			out.AddNumber(a.(*hashSets).of[id].Count())
			return nil
		},
	}
}

type hashSets struct {
	states[sketch.Distinct]
	kind      Kind
	precision sketch.Precision
	hashes    []uint64
	spelled   []string
	received  sketch.Distinct
}

func (s *hashSets) add(ids []group.ID, v *Vector) {
	reserve := s.worker.tryReserve
	for i, hash := range s.hash(v) {
		if set := &s.of[groupAt(ids, i)]; set.Registers != nil {
			set.Register(hash, s.precision)
		} else {
			check(set.Add(hash, s.precision, reserve))
		}
	}
}

func (s *hashSets) hash(v *Vector) []uint64 {
	hashes := sized(s.worker, &s.hashes, len(v.Values))
	switch stored, _ := v.terms.(*storedTerms); {
	case s.kind != Bytes:
		for i, n := range v.Values {
			hashes[i] = sketch.HashNumber(n)
		}
	case stored != nil && stored.hashes != nil:
		byOrdinal := stored.hashes()
		for i, ordinal := range v.Values {
			hashes[i] = byOrdinal[ordinal]
		}
	default:
		s.spelled = v.AppendTerms(s.spelled[:0])
		for i, term := range s.spelled {
			hashes[i] = sketch.HashTerm(bytesOf(term))
		}
	}
	return hashes
}

// export gives the hashes, none of which is 0, or else a 0 and the registers, eight to a number.
func (s *hashSets) export(id group.ID, out *Builder) {
	set := &s.of[id]
	for _, hash := range set.Slots {
		if hash != 0 {
			out.AddNumber(int64(hash))
		}
	}
	if set.Registers != nil {
		out.AddNumber(0)
	}
	for at := 0; at < len(set.Registers); at += 8 {
		out.AddNumber(int64(binary.LittleEndian.Uint64(set.Registers[at:])))
	}
}

func (s *hashSets) merge(id group.ID, state []int64, _ []string) {
	if state[0] != 0 {
		for _, hash := range state {
			check(s.of[id].Add(uint64(hash), s.precision, s.worker.tryReserve))
		}
		return
	}
	s.received.Registers = s.received.Registers[:0]
	for _, registers := range state[1:] {
		s.received.Registers = binary.LittleEndian.AppendUint64(s.received.Registers, uint64(registers))
	}
	check(s.of[id].Merge(&s.received, s.precision, s.worker.tryReserve))
}

// OfDigest gives a statistic of the numbers' t-digest, which is exact up to 2,000 different ones.
// The name must tell it from other statistics.
func OfDigest(name string, statistic func(sketch.Digest) float64) *Reducer {
	const compression = 100
	return OfDigestAt(compression, name, statistic)
}

// OfDigestAt is OfDigest with another compression. The digest is exact up to 20 times as many different numbers.
func OfDigestAt(compression float64, name string, statistic func(sketch.Digest) float64) *Reducer {
	return &Reducer{
		Type: Double, name: name, keeps: fmt.Sprint("digest ", compression), large: true,
		open: func(w *worker, kind Kind) accumulator {
			digester := sketch.Digester{Encoding: kind.Encoding(), Compression: compression, Reserve: w.tryReserve}
			return &digests{states: states[sketch.Growing]{worker: w}, digester: digester}
		},
		result: func(a accumulator, id group.ID, _ int64, out *Builder) error {
			return addFinite(out, statistic(a.(*digests).digest(id)))
		},
	}
}

type digests struct {
	states[sketch.Growing]
	digester sketch.Digester
	received sketch.Digest
}

func (d *digests) add(ids []group.ID, v *Vector) {
	if ids == nil {
		check(d.digester.Add(&d.of[0], v.Values))
		return
	}
	for i, id := range ids {
		if g := &d.of[id]; len(g.Pending) < min(cap(g.Pending), sketch.FlushAt-1) {
			g.Pending = append(g.Pending, v.Values[i])
		} else {
			check(d.digester.Add(g, v.Values[i:i+1]))
		}
	}
}

func (d *digests) digest(id group.ID) sketch.Digest {
	check(d.digester.Flush(&d.of[id]))
	return d.of[id].Digest
}

// export gives each centroid's mean and weight. The weight is negative unless it is pure.
func (d *digests) export(id group.ID, out *Builder) {
	for _, c := range d.digest(id) {
		exportFloats(out, c.Mean)
		out.AddNumber(c.Weight * (2*oneIf(c.Pure) - 1))
	}
}

func (d *digests) merge(id group.ID, state []int64, _ []string) {
	received := sized(d.worker, (*[]sketch.Centroid)(&d.received), len(state)/2)
	for i := range received {
		weight := state[2*i+1]
		received[i] = sketch.Centroid{Mean: document.DecodeFloat64(state[2*i]), Weight: max(weight, -weight), Pure: weight > 0}
	}
	check(d.digester.Merge(&d.of[id].Digest, received))
}
