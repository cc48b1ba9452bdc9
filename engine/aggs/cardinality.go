package aggs

import (
	"math/bits"
	"sync"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/values"
)

// Cardinality counts distinct values. Its Partial has Distinct, unless there are none.
type Cardinality struct {
	Source    values.Source
	Precision sketch.Precision
}

// maxSeenBits bounds the sets that mark each key for each owner, to 8 MB a worker.
const maxSeenBits = 1 << 26

func (c *Cardinality) bind(s scope) factory {
	v := s.bindSource(c.Source)
	keys, hash := newValueKeys(v), v.hasher()
	if s.owners*keys.size() <= maxSeenBits {
		return func() aggregator { return c.markKeys(v.open(), keys, hash) }
	}
	return func() aggregator { return c.hashValues(v.open(), hash) }
}

// hasher returns a function that gives a value the same hash on every shard.
func (v *boundSource) hasher() func(value int64) uint64 {
	switch o := v.ordinals; {
	case v.interned != nil:
		return func(id int64) uint64 { return sketch.HashTerm(v.interned.Term(id)) }
	case o == nil || !v.scope.reserveAtBind(sizeOf[uint64](o.size())):
		return sketch.HashNumber
	}
	hashes := sync.OnceValue(func() []uint64 {
		if v.ordinals.extraAt != noExtra {
			return tabulate(v.ordinals, sketch.HashTerm)
		}
		return v.ordinals.stored.Hashes(v.scope.options.Memory.Pool.Budget(), v.scope.reader)
	})
	return func(ordinal int64) uint64 { return hashes()[ordinal] }
}

func (c *Cardinality) hashValues(source *sourceReader, hash func(int64) uint64) aggregator {
	r := source.scope.Run
	reserve := r.reserve
	add := func(set *sketch.Distinct, values []int64) (err error) {
		if !source.Terms {
			return set.AddNumbers(values, c.Precision, reserve)
		}
		for i := 0; i < len(values) && err == nil; i++ {
			err = set.Add(hash(values[i]), c.Precision, reserve)
		}
		return err
	}
	return &fold[sketch.Distinct]{
		run:    r,
		add:    func(b *docBatch, sets []sketch.Distinct) error { return addValues(source, b, sets, add) },
		merge:  func(into, from *sketch.Distinct) error { return into.Merge(from, c.Precision, reserve) },
		export: func(set *sketch.Distinct) (Partial, error) { return Partial{Distinct: new(*set)}, nil },
	}
}

// markKeys sets a bit for each key, and hashes only the distinct ones.
func (c *Cardinality) markKeys(source *sourceReader, keys *valueKeys, hash func(int64) uint64) aggregator {
	r, words, origin := source.scope.Run, keys.size()/64+1, keys.origin
	mark := func(seen *[]uint64, values []int64) error {
		if err := grow(r, seen, words); err != nil {
			return err
		}
		set := *seen
		for _, v := range values {
			// Most bits are soon set, and a store would make the next load of its word wait.
			if word, bit := &set[uint64(v-origin)>>6], uint64(1)<<((v-origin)&63); *word&bit == 0 {
				*word |= bit
			}
		}
		return nil
	}
	return &fold[[]uint64]{
		run: r,
		add: func(b *docBatch, seen [][]uint64) error { return addValues(source, b, seen, mark) },
		merge: func(into, from *[]uint64) error {
			err := grow(r, into, len(*from))
			for i := 0; i < len(*from) && err == nil; i++ {
				(*into)[i] |= (*from)[i]
			}
			return err
		},
		export: func(seen *[]uint64) (p Partial, err error) {
			p.Distinct = new(sketch.Distinct)
			reserve := r.reserve
			for i, word := range *seen {
				for ; word != 0 && err == nil; word &= word - 1 {
					err = p.Distinct.Add(hash(origin+int64(i<<6|bits.TrailingZeros64(word))), c.Precision, reserve)
				}
			}
			return p, err
		},
	}
}

// MergeDistinct merges the results of a Cardinality.
func MergeDistinct(parts []*Partial, p sketch.Precision) *sketch.Distinct {
	if len(parts) == 1 && parts[0].Distinct != nil {
		return parts[0].Distinct
	}
	merged := new(sketch.Distinct)
	for _, part := range parts {
		_ = merged.Merge(part.Distinct, p, Unaccounted) // which cannot fail
	}
	return merged
}

// Unaccounted reserves memory that is small and soon dropped.
func Unaccounted(int) error { return nil }
