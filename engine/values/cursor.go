package values

import (
	"cmp"
	"strings"

	"github.com/taut-search/taut/engine/segment"
)

// Cursor reads a Source in one leaf a document at a time, in any order, for one
// goroutine. It is for users that cannot tell in advance which documents they need,
// such as scripts. It computes nothing for a document that it is not asked about.
type Cursor struct {
	reader *Reader
	stored *segment.Cursor // nil unless the column has the values as they are
	ofDoc  OfDoc           // nil unless that gives the values as they are
	terms  []string        // that ofDoc gave last, by handle

	row  [1]uint16
	list List
	err  error

	cache *[cachedTerms]cachedTerm // of stored terms
	arena strings.Builder
}

// A stored term is looked up once while it stays in the cache. The strings of many
// terms share one allocation.
const (
	cachedTerms = 256
	arenaSize   = 4 << 10
)

type cachedTerm struct {
	ordinal int64 // plus one
	text    string
}

// NewCursor returns a Cursor on a leaf.
func (s Source) NewCursor(leaf *segment.Leaf) *Cursor {
	c := &Cursor{reader: s.NewReader(Options{})}
	c.reader.moveTo(leaf)
	switch {
	case s.Missing != nil:
	case s.Verbatim():
		c.stored = segment.NewCursor(c.reader.column)
	case s.perDoc != nil:
		c.ofDoc = s.perDoc(leaf)
	}
	return c
}

// Values returns the values of a document, which is numbered within the leaf. They are
// valid until the next call. If a computation fails there are none, and Err says why.
func (c *Cursor) Values(doc uint32) []int64 {
	if c.stored != nil {
		return c.stored.Values(doc)
	}
	own, err := c.compute(doc)
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return nil
	}
	return own
}

func (c *Cursor) compute(doc uint32) (own []int64, err error) {
	if c.ofDoc == nil {
		c.row[0] = uint16(doc % segment.BlockDocs)
		err = c.reader.Read(c.reader.leaf, int(doc/segment.BlockDocs), c.row[:], &c.list)
		return c.list.Values, err
	}
	own, c.terms, err = c.ofDoc(doc)
	if len(c.terms) == 0 {
		return own, err
	}
	for handle := len(c.list.Values); handle < len(c.terms); handle++ {
		c.list.Values = append(c.list.Values, int64(handle))
	}
	return c.list.Values[:len(c.terms)], err
}

// Err returns the first failure of a computation.
func (c *Cursor) Err() error { return c.err }

// Term returns the bytes of a term of the last document. They are valid until the next
// call, and must not be changed.
func (c *Cursor) Term(handle int64) []byte {
	if c.ofDoc != nil {
		return bytesOf(c.terms[handle])
	}
	return c.reader.Term(handle)
}

// Text is Term for a string that the caller may keep.
func (c *Cursor) Text(handle int64) string {
	if c.ofDoc != nil {
		return c.terms[handle]
	}
	if !c.reader.source.Stored() {
		return c.keep(c.Term(handle))
	}
	if c.cache == nil {
		c.cache = new([cachedTerms]cachedTerm)
	}
	cached := &c.cache[handle%cachedTerms]
	if cached.ordinal != handle+1 {
		*cached = cachedTerm{ordinal: handle + 1, text: c.keep(c.Term(handle))}
	}
	return cached.text
}

func (c *Cursor) keep(term []byte) string {
	if c.arena.Cap()-c.arena.Len() < len(term) {
		c.arena.Reset()
		c.arena.Grow(max(arenaSize, len(term)))
	}
	c.arena.Write(term)
	return c.arena.String()[c.arena.Len()-len(term):]
}
