package aggs

import (
	"bytes"
	"math"
	"slices"
	"sort"

	"github.com/taut-search/taut/engine/group"
)

// ordinals is group.Ordinals with, perhaps, one more term in its place among the others.
type ordinals struct {
	stored  *group.Ordinals
	extra   []byte
	extraAt int64 // noExtra if there is none
}

const noExtra = math.MaxInt64

func (r *Run) ordinalsOf(field string) *ordinals {
	o := &ordinals{stored: new(group.Ordinals), extraAt: noExtra}
	if r.failure == nil {
		o.stored, r.failure = group.OrdinalsOf(r.options.Memory.Pool.Budget(), r.reader, field, r.reserve)
	}
	return o
}

// include returns a term's ordinal, after making it the extra one if the field lacks it.
func (o *ordinals) include(term []byte) int64 {
	at, found := locateAmong(o.stored.Len(), o.exporter(), Key{Term: term})
	if !found {
		o.extra, o.extraAt = term, at
	}
	return at
}

// locateAmong returns the first number below count whose Key is not before target.
func locateAmong(count int, keyOf func(int64) Key, target Key) (at int64, exact bool) {
	i, exact := sort.Find(count, func(i int) int { return target.Compare(keyOf(int64(i))) })
	return int64(i), exact
}

func (o *ordinals) size() int {
	if o.extraAt != noExtra {
		return o.stored.Len() + 1
	}
	return o.stored.Len()
}

func (o *ordinals) fromLeaf(leaf int, ordinal int64) int64 {
	return o.shifted(o.stored.FromLeaf(leaf, ordinal))
}

// shifted makes room for the extra term before a stored one.
func (o *ordinals) shifted(stored int64) int64 { return stored - (o.extraAt-1-stored)>>63 }

// convert is fromLeaf for many.
func (o *ordinals) convert(leaf int, values []int64) {
	o.stored.Convert(leaf, values)
	if o.extraAt != noExtra {
		for i, v := range values {
			values[i] = o.shifted(v)
		}
	}
}

// tabulate returns what a function makes of each term.
func tabulate[T any](o *ordinals, of func(term []byte) T) []T {
	table := group.Tabulate(o.stored, of)
	if o.extraAt != noExtra {
		return slices.Insert(table, int(o.extraAt), of(o.extra))
	}
	return table
}

func (o *ordinals) exporter() func(int64) Key {
	speller := o.stored.Speller()
	return func(ordinal int64) Key {
		if ordinal == o.extraAt {
			return Key{Term: o.extra}
		} else if ordinal > o.extraAt {
			ordinal--
		}
		return Key{Term: bytes.Clone(speller.Term(ordinal))}
	}
}
