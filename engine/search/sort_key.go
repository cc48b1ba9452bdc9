package search

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/taut-search/taut/engine/values"
)

// SortBy is what a SortKey reads.
type SortBy uint8

// ByValue reads the key's Source.
const (
	ByScore SortBy = iota
	ByDoc
	ByValue
)

// SortKey is one criterion of a sort.
type SortKey struct {
	By SortBy
	// Source has the values for ByValue. Its own Missing is not used.
	Source     values.Source
	Descending bool
	Mode       values.Mode
	// Missing stands in for a document without a value. It may be Null.
	Missing Value
	// NullsFirst puts Null values first in either direction.
	NullsFirst bool

	ranks     func(*Leaf) []uint32 // see InIndexOrder
	distances *distances           // see OfDistances
}

// Value is a hit's value for one SortKey. For ByDoc its Number is the document, and
// for ByScore it is document.EncodeFloat32 of the score.
type Value = values.Value

// Compare returns a negative number if a comes before b in the output.
func (k *SortKey) Compare(a, b Value) int {
	if a.Null || b.Null {
		if k.NullsFirst {
			return oneIf(b.Null) - oneIf(a.Null)
		}
		return oneIf(a.Null) - oneIf(b.Null)
	}
	if k.Descending {
		a, b = b, a
	}
	if k.Source.Terms {
		return bytes.Compare(a.Term, b.Term)
	}
	return cmp.Compare(a.Number, b.Number)
}

func sortsByScore(keys []SortKey) bool {
	return slices.ContainsFunc(keys, func(k SortKey) bool { return k.By == ByScore })
}

// Reduce returns the sort value for a document's ascending numbers or ordinals.
func (k *SortKey) Reduce(own []int64) int64 { return k.Mode.Reduce(k.Source.Encoding, own) }
