package search

import (
	"bytes"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// sortCode is a sort value within one leaf, as a number that is lower the sooner the document
// comes. A descending key inverts all bits. A term with ordinal n is 4n+3, which leaves three
// numbers below it for terms that the leaf lacks. Codes from different leaves cannot be
// compared.
type sortCode = int64

// dictionary is sorted terms, as a segment.TermIterator reads them.
type dictionary interface {
	SeekExact(term []byte) bool
	SeekOrdinal(ordinal int)
	Ordinal() int
	Term() []byte
}

// sortColumn is a SortKey opened on one leaf, for one goroutine.
type sortColumn struct {
	*SortKey
	control *control
	leaf    *openLeaf
	flip    sortCode // all ones if descending
	missing sortCode
	codes   []sortCode // of the rows last loaded

	scorer scorer // for ByScore

	// For ByValue:
	reader   *values.Reader
	list     values.List
	column   *segment.Column // that has the values as they are; nil if there is none
	terms    dictionary      // nil if there are none
	computed *computedTerms  // nil unless terms are computed

	leafRanks []uint32 // of a key that is InIndexOrder; nil until they are needed
}

// open moves to a leaf. The key is the same each time.
func (c *sortColumn) open(key *SortKey, leaf *openLeaf, s *sorter) {
	*c = sortColumn{
		SortKey: key, control: s.control, leaf: leaf, flip: -sortCode(oneIf(key.Descending)),
		codes: c.codes, reader: c.reader, list: c.list,
	}
	switch key.By {
	case ByScore:
		c.scorer = s.plan.scorer(leaf)
	case ByValue:
		c.openValues(s)
	}
	c.missing = c.codeOf(key.Missing)
}

func (c *sortColumn) openValues(s *sorter) {
	source := c.Source
	source.Missing = nil
	if c.reader == nil {
		c.reader = source.NewReader(values.Options{})
	}
	if source.Terms && !source.Stored() {
		c.computed = c.computeTerms(s.plan, &s.terms)
		c.terms = c.computed
	}
	if source.Verbatim() {
		c.column = source.Column(c.leaf.Leaf)
	}
	if source.Terms && c.column != nil {
		c.terms = c.leaf.Segment.Field(source.Field()).Terms().Iterator()
	}
}

// codeOf returns the code of a value, which need not occur in the leaf.
func (c *sortColumn) codeOf(v Value) sortCode {
	switch {
	case v.Null && c.NullsFirst:
		return math.MinInt64
	case v.Null:
		return math.MaxInt64
	case !c.Source.Terms:
		return v.Number ^ c.flip
	}
	// The stand-in for missing values may be lacking too, and must not tie with
	// other terms that fall between the same two ordinals.
	var ordinal, within sortCode
	if c.terms != nil {
		exists := c.terms.SeekExact(v.Term)
		ordinal = sortCode(c.terms.Ordinal())
		if exists {
			return c.codeOfColumn(ordinal)
		}
	}
	if !c.Missing.Null {
		within = sortCode(bytes.Compare(v.Term, c.Missing.Term))
	}
	return (ordinal<<2 + 1 + within) ^ c.flip
}

func (c *sortColumn) codeOfColumn(v int64) sortCode {
	if c.Source.Terms {
		v = v<<2 + 3
	}
	return v ^ c.flip
}

// valueOf reverses codeOf, for the code of one of the leaf's documents.
func (c *sortColumn) valueOf(p sortCode) Value {
	switch {
	case p == c.missing:
		return c.Missing
	case !c.Source.Terms:
		return Value{Number: p ^ c.flip}
	case p == math.MinInt64 || p == math.MaxInt64:
		return Value{Null: true}
	}
	c.terms.SeekOrdinal(int((p ^ c.flip) >> 2))
	return Value{Term: append([]byte{}, c.terms.Term()...)}
}

// load computes the codes of ascending rows of a block.
func (c *sortColumn) load(block int, rows []uint16) {
	c.codes = slices.Grow(c.codes[:0], len(rows))[:len(rows)]
	switch {
	case c.By == ByDoc:
		for i, row := range rows {
			c.codes[i] = sortCode(c.leaf.Base+firstDoc(block)+uint32(row)) ^ c.flip
		}
	case c.By == ByScore:
		c.loadScores(block, rows)
	case c.computed != nil:
		c.loadComputed(block, rows)
	default:
		c.loadValues(block, rows)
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
		c.codes[i] = document.EncodeFloat32(f.scores[i]) ^ c.flip
	}
}

// read puts the values of rows in c.list. A failure ends the search, and leaves the list empty.
func (c *sortColumn) read(block int, rows []uint16) {
	if err := c.reader.Read(c.leaf.Leaf, block, rows, &c.list); err != nil {
		c.control.fail(err)
	}
}

func (c *sortColumn) loadValues(block int, rows []uint16) {
	c.read(block, rows)
	all, owners := c.list.Values, c.list.Owners
	if c.list.OneEach() {
		for i, v := range all {
			c.codes[i] = c.codeOfColumn(v)
		}
		return
	}
	for i := range c.codes {
		c.codes[i] = c.missing
	}
	for first, end := 0, 0; first < len(all); first = end {
		for end < len(all) && owners[end] == owners[first] {
			end++
		}
		c.codes[owners[first]] = c.codeOfColumn(c.Reduce(all[first:end]))
	}
}

// bounded reports whether a block's codes can be bounded without loading them. For values, that
// takes a column, and a Mode whose result is one of the document's values.
func (c *sortColumn) bounded() bool {
	if c.By != ByValue {
		return c.By == ByDoc
	}
	return c.Source.Verbatim() && (c.column == nil || !c.column.MultiValued() || c.Mode == values.Min || c.Mode == values.Max)
}

// extent returns a range that holds all codes of a block.
func (c *sortColumn) extent(block int) (first, last sortCode) {
	switch {
	case !c.bounded():
		return math.MinInt64, math.MaxInt64
	case c.By == ByDoc:
		doc := sortCode(c.leaf.Base + firstDoc(block))
		return ordered(doc^c.flip, (doc+blockDocs-1)^c.flip)
	case c.column == nil:
		return c.missing, c.missing
	}
	lo, hi, count := c.column.Bounds(block)
	if count == 0 {
		return c.missing, c.missing
	}
	first, last = ordered(c.codeOfColumn(lo), c.codeOfColumn(hi))
	if c.column.MultiValued() || count < c.leaf.Segment.DocsInBlock(block) {
		return min(first, c.missing), max(last, c.missing)
	}
	return first, last
}

// candidates scans the column, and fills set with at least the rows whose code is in [first,
// last]. It reports false where a scan cannot tell.
func (c *sortColumn) candidates(block int, first, last sortCode, set *Bits) bool {
	if c.distances != nil {
		return c.distanceCandidates(block, last, set)
	}
	if c.column == nil || !c.bounded() {
		return false
	}
	b := c.column.Block(block)
	if !b.Full && first <= c.missing && c.missing <= last {
		return false
	}
	lo, hi := ordered(first^c.flip, last^c.flip)
	if c.Source.Terms {
		lo, hi = lo>>2, hi>>2-sortCode(oneIf(hi&3 != 3))
	}
	b.MatchRange(set, lo, hi)
	return true
}

func ordered(a, b sortCode) (first, last sortCode) { return min(a, b), max(a, b) }
