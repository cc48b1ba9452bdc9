package search

import (
	"bytes"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// place is a sort value within one leaf, as a number that is lower the sooner
// it comes. A term with ordinal n is 4n+3, which leaves three numbers below it
// for terms that the leaf lacks.
type place = int64

// dictionary is sorted terms, as a segment.TermIterator reads them.
type dictionary interface {
	SeekExact(term []byte) bool
	SeekOrdinal(ordinal int)
	Ordinal() int
	Term() []byte
}

func (k *SortKey) sortsTerms() bool { return k.By == ByTerm || k.ComputesTerms }

// sortColumn is a SortKey opened on one leaf.
type sortColumn struct {
	*SortKey
	leaf     *openLeaf
	column   *segment.Column // nil if no document has a value
	terms    dictionary      // nil if there are none
	scorer   scorer
	compute  func(doc uint32) Value
	floats   func(docs []uint32) []float64
	computed *computedTerms
	flip     place // all ones if descending
	missing  place
	places   []place // of the rows last loaded
	values   segment.Values
}

func (c *sortColumn) open(key *SortKey, leaf *openLeaf, p plan) {
	*c = sortColumn{SortKey: key, leaf: leaf, flip: -place(oneIf(key.Descending)), places: c.places, values: c.values}
	field := leaf.Segment.Field(key.Field)
	switch key.By {
	case ByScore:
		c.scorer = p.scorer(leaf)
	case ByComputed:
		if key.ComputeFloats != nil {
			c.floats = key.ComputeFloats(leaf.Leaf)
		} else {
			c.compute = key.Compute(leaf.Leaf)
			if key.ComputesTerms {
				c.computed = computeTerms(leaf, p, c.compute)
				c.terms = c.computed
			}
		}
	case ByNumber:
		c.column = field.Numbers()
	case ByTerm:
		c.column = field.Ordinals()
		if c.column != nil {
			c.terms = field.Terms().Iterator()
		}
	}
	c.missing = c.placeOf(key.Missing)
}

// placeOf returns the place of a value that may come from anywhere.
func (c *sortColumn) placeOf(v Value) place {
	switch {
	case v.Null && c.NullsFirst:
		return math.MinInt64
	case v.Null:
		return math.MaxInt64
	case !c.sortsTerms():
		return v.Number ^ c.flip
	}
	// The stand-in for missing values may be lacking too, and must not tie with
	// other terms that fall between the same two ordinals.
	var ordinal, within place
	if c.terms != nil {
		exists := c.terms.SeekExact(v.Term)
		ordinal = place(c.terms.Ordinal())
		if exists {
			return c.placeOfColumn(ordinal)
		}
	}
	if !c.Missing.Null {
		within = place(bytes.Compare(v.Term, c.Missing.Term))
	}
	return (ordinal<<2 + 1 + within) ^ c.flip
}

func (c *sortColumn) placeOfColumn(v int64) place {
	if c.sortsTerms() {
		v = v<<2 + 3
	}
	return v ^ c.flip
}

// valueOf reverses placeOf for the place of one of the leaf's documents.
func (c *sortColumn) valueOf(p place) Value {
	switch {
	case p == c.missing:
		return c.Missing
	case !c.sortsTerms():
		return Value{Number: p ^ c.flip}
	case p == math.MinInt64 || p == math.MaxInt64:
		return Value{Null: true}
	}
	c.terms.SeekOrdinal(int((p ^ c.flip) >> 2))
	return Value{Term: append([]byte{}, c.terms.Term()...)}
}

// load computes the places of ascending rows of a block.
func (c *sortColumn) load(block int, rows []uint16) {
	c.places = slices.Grow(c.places[:0], len(rows))[:len(rows)]
	switch c.By {
	case ByDoc:
		for i, row := range rows {
			c.places[i] = place(c.leaf.Base+firstDoc(block)+uint32(row)) ^ c.flip
		}
	case ByScore:
		c.loadScores(block, rows)
	case ByComputed:
		c.loadComputed(block, rows)
	default:
		c.loadColumn(block, rows)
	}
}

func (c *sortColumn) loadComputed(block int, rows []uint16) {
	docs := c.leaf.scratch.frames.push().docs[:len(rows)]
	defer c.leaf.scratch.frames.pop()
	for i, row := range rows {
		docs[i] = firstDoc(block) + uint32(row)
	}
	if c.floats != nil {
		for i, x := range c.floats(docs) {
			c.places[i] = document.EncodeFloat64(x) ^ c.flip
		}
		return
	}
	for i, doc := range docs {
		if c.computed != nil {
			c.places[i] = c.placeOf(c.computed.of(doc))
		} else {
			c.places[i] = c.placeOf(c.compute(doc))
		}
	}
}

func (c *sortColumn) loadScores(block int, rows []uint16) {
	f := c.leaf.scratch.frames.push()
	defer c.leaf.scratch.frames.pop()
	for i, row := range rows {
		f.docs[i] = firstDoc(block) + uint32(row)
	}
	c.scorer.probe(block, f.docs[:len(rows)], f.scores[:len(rows)])
	for i := range rows {
		c.places[i] = document.EncodeFloat32(f.scores[i]) ^ c.flip
	}
}

func (c *sortColumn) loadColumn(block int, rows []uint16) {
	var b segment.Block
	if c.column != nil {
		b = c.column.Block(block)
	}
	b.Gather(rows, &c.values)
	values, owners := c.values.Values, c.values.Owners
	if b.Full {
		for i, v := range values {
			c.places[i] = c.placeOfColumn(v)
		}
		return
	}
	for i := range c.places {
		c.places[i] = c.missing
	}
	for first, end := 0, 0; first < len(values); first = end {
		for end < len(values) && owners[end] == owners[first] {
			end++
		}
		c.places[owners[first]] = c.placeOfColumn(c.Reduce(values[first:end]))
	}
}

// bounded reports whether a document's place always lies among its values'.
func (c *sortColumn) bounded() bool {
	return c.By != ByScore && c.By != ByComputed && (c.column == nil || !c.column.MultiValued() || c.Mode == Min || c.Mode == Max)
}

// extent returns bounds on the places in a block.
func (c *sortColumn) extent(block int) (first, last place) {
	switch {
	case !c.bounded():
		return math.MinInt64, math.MaxInt64
	case c.By == ByDoc:
		doc := place(c.leaf.Base + firstDoc(block))
		return ordered(doc^c.flip, (doc+blockDocs-1)^c.flip)
	case c.column == nil:
		return c.missing, c.missing
	}
	lo, hi, count := c.column.Bounds(block)
	if count == 0 {
		return c.missing, c.missing
	}
	first, last = ordered(c.placeOfColumn(lo), c.placeOfColumn(hi))
	if c.column.MultiValued() || count < c.leaf.Segment.DocsInBlock(block) {
		return min(first, c.missing), max(last, c.missing)
	}
	return first, last
}

// candidates makes set at least the rows whose place is in [first, last], by a
// scan of the column. It reports false where a scan cannot tell.
func (c *sortColumn) candidates(block int, first, last place, set *Bits) bool {
	if c.column == nil || !c.bounded() {
		return false
	}
	b := c.column.Block(block)
	if !b.Full && first <= c.missing && c.missing <= last {
		return false
	}
	lo, hi := ordered(first^c.flip, last^c.flip)
	if c.By == ByTerm {
		lo, hi = lo>>2, hi>>2-place(oneIf(hi&3 != 3))
	}
	b.MatchRange(set, lo, hi)
	return true
}

func ordered(a, b place) (first, last place) { return min(a, b), max(a, b) }
