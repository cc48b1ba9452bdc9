package table

import (
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// valuesReader reads a values.Source.
type valuesReader struct {
	source   *values.Source
	reader   *values.Reader
	list     values.List
	reserved int // for list
	out      *Builder
	termsOf  termFinder

	leaf      *search.Leaf
	leafIndex int
	terms     *storedTerms
}

// termFinder returns the dictionary for a leaf's stored terms, and the leaf's position among those of the dictionary.
type termFinder func(leaf *search.Leaf) (_ *storedTerms, leafIndex int)

func (w *worker) newValuesReader(source *values.Source, termsOf termFinder) *valuesReader {
	return &valuesReader{
		source: source, reader: source.NewReader(values.Options{Reserve: w.tryReserve}), out: w.newBuilder(forBatch), termsOf: termsOf,
	}
}

func (r *valuesReader) read(b *batch) *Vector {
	leaf, w := b.docs.leaf, r.out.worker
	if b.docs.bits == nil || !r.reader.ReadSet(leaf, b.docs.block, b.docs.bits, b.rows, &r.list) {
		check(r.reader.Read(leaf, b.docs.block, b.docs.inBlock(), &r.list))
	}
	if size := 8*cap(r.list.Values) + 2*cap(r.list.Owners); size > r.reserved {
		w.reserve(size - r.reserved)
		r.reserved = size
	}
	r.out.reset()
	v := &r.out.Vector
	v.Values = r.list.Values
	if !r.list.OneEach() {
		v.setOwners(w, r.list.Owners, b.rows)
	}
	switch {
	case !r.source.Terms || len(v.Values) == 0:
	case r.source.Stored():
		if leaf != r.leaf {
			r.leaf = leaf
			r.terms, r.leafIndex = r.termsOf(leaf)
		}
		r.terms.ordinals.Convert(r.leafIndex, v.Values)
		v.terms = r.terms
	default:
		for i, handle := range v.Values {
			v.Values[i] = r.out.handleOf(stringOf(r.reader.Term(handle)), true)
		}
		w.loadedBytes += r.out.own.bytes
	}
	return v
}

// setOwners sets Starts, from the row of each value.
func (v *Vector) setOwners(w *worker, owners []uint16, rows int) {
	starts := sized(w, &v.Starts, rows+1)
	clear(starts)
	for _, owner := range owners {
		starts[int(owner)+1]++
	}
	most := int32(0)
	for row := range rows {
		most = max(most, starts[row+1])
		starts[row+1] += starts[row]
	}
	v.several = most > 1
}
