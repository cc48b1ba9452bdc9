package segment

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/spelling"
)

// ValueFinder visits the numbers and strings of a source in order, each with the name of the field that
// it is for. It may build those names in the memory of scratch. It must take any bytes, and may
// leave any value out. A mistake costs only disk, as no value is cut unless it prints as the same bytes.
type ValueFinder func(source, scratch []byte, visit func(path []byte, start, end int))

const (
	maxHoles = 256 - firstHoleCode
	// maxColumns bounds how many places on disk the fetch of one document reads.
	maxColumns = 48
	// maxNth is how many of a document's values in one field can be cut.
	maxNth = 4
	// leastRepeats is how often a field's terms must be used, on average, to pay for a termTable.
	leastRepeats = 3
	// maxCutSource is the longest source that values are cut from. A reader need not reserve memory for one of that size.
	maxCutSource = 64 << 10
)

// holeChooser counts the bytes that each possible hole would save in a sample.
type holeChooser struct {
	byPath  map[string][]*candidate
	saved   map[hole]int
	terms   TermIterator
	printed []byte
}

// candidate is a column that may hold the values of a path.
type candidate struct {
	valueCursor
	field *Field
}

func newHoleChooser(s *Segment) *holeChooser {
	const maxCandidates = 4
	c := &holeChooser{byPath: map[string][]*candidate{}, saved: map[hole]int{}}
	for _, f := range s.fields {
		column := cmp.Or(f.numbers, f.ordinals)
		// A merge may shift sequence numbers. A constant costs nothing in a dictionary's phrase.
		if column == nil || f.name == SeqNoField || strings.HasPrefix(f.name, ".") || column.Min() == column.Max() {
			continue
		}
		if column == f.ordinals && column.Len() < leastRepeats*f.terms.Len() {
			continue
		}
		parent := f.name[:max(strings.LastIndexByte(f.name, '.'), 0)] // as of the multi-field title.keyword
		for _, path := range [...]string{f.name, parent} {
			if path != "" && len(c.byPath[path]) < maxCandidates {
				c.byPath[path] = append(c.byPath[path], &candidate{valueCursor{column: column, index: -1}, f})
			}
		}
	}
	return c
}

// add counts one value of a document.
func (c *holeChooser) add(doc uint32, path, text []byte) {
	for _, from := range c.byPath[string(path)] {
		for n := range maxNth {
			value, found := from.nth(doc, n)
			if !found {
				break
			}
			if format, fits := c.guess(from.field, value, text); fits {
				format.Nth = uint8(n)
				c.saved[hole{path: string(path), field: from.field.name, holeFormat: format}] += len(text)
				return
			}
		}
	}
}

func (c *holeChooser) guess(f *Field, value int64, text []byte) (format holeFormat, fits bool) {
	if f.numbers != nil {
		format.Number, fits = spelling.Guess(text, value)
		return format, fits
	}
	c.terms.Reset(f.terms).SeekOrdinal(int(value))
	for _, form := range [...]termForm{verbatim, address} {
		c.printed = form.append(c.printed[:0], c.terms.Term())
		if bytes.Equal(c.printed, text) {
			return holeFormat{Terms: form}, true
		}
	}
	return format, false
}

// best returns the holes that are worth having, those that save most first.
func (c *holeChooser) best() (holes []hole) {
	const entryBytes = 32 // about what a hole takes in its codec
	order := func(a, b hole) int {
		return cmp.Or(c.saved[b]-c.saved[a], strings.Compare(a.path, b.path), strings.Compare(a.field, b.field))
	}
	columns := map[string]bool{}
	for _, h := range slices.SortedFunc(maps.Keys(c.saved), order) {
		hasRoom := len(holes) < maxHoles && (columns[h.field] || len(columns) < maxColumns)
		if hasRoom && c.saved[h] > entryBytes {
			holes, columns[h.field] = append(holes, h), true
		}
	}
	return holes
}
