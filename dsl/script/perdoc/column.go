package perdoc

import (
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Column reads a field of one leaf a document at a time, whether it is indexed or
// computed. A field has either numbers, encoded as its mapping.Kind says, or terms.
// They ascend, and are valid until the next call.
type Column interface {
	Numbers(doc uint32) []int64
	Terms(doc uint32) []string
}

// Column opens a field that has a mapping.Column.
func (s *Session) Column(f *mapping.Field, leaf *search.Leaf) Column { return s.column(f, leaf, nil) }

func (s *Session) column(f *mapping.Field, leaf *search.Leaf, chain []string) Column {
	if f.Runtime != nil {
		return s.compute(f, leaf, chain)
	}
	field := leaf.Segment.Field(f.Name)
	if field.Ordinals() == nil {
		return &indexed{cursor: segment.NewCursor(field.Numbers())}
	}
	return &indexed{cursor: segment.NewCursor(field.Ordinals()), dictionary: field.Terms().Iterator()}
}

// A term is looked up once while it stays in the cache, and shares its memory with others.
const (
	cachedTerms = 256
	arenaSize   = 4 << 10
)

type indexed struct {
	cursor     *segment.Cursor
	dictionary *segment.TermIterator
	terms      []string
	cache      *[cachedTerms]cachedTerm
	arena      strings.Builder
}

type cachedTerm struct {
	ordinal int64 // plus one
	text    string
}

func (c *indexed) Numbers(doc uint32) []int64 { return c.cursor.Values(doc) }

func (c *indexed) Terms(doc uint32) []string {
	if c.cache == nil {
		c.cache = new([cachedTerms]cachedTerm)
	}
	c.terms = c.terms[:0]
	for _, ordinal := range c.cursor.Values(doc) {
		cached := &c.cache[ordinal%cachedTerms]
		if cached.ordinal != ordinal+1 {
			c.dictionary.SeekOrdinal(int(ordinal))
			*cached = cachedTerm{ordinal + 1, c.keep(c.dictionary.Term())}
		}
		c.terms = append(c.terms, cached.text)
	}
	return c.terms
}

func (c *indexed) keep(term []byte) string {
	if c.arena.Cap()-c.arena.Len() < len(term) {
		c.arena.Reset()
		c.arena.Grow(max(arenaSize, len(term)))
	}
	c.arena.Write(term)
	return c.arena.String()[c.arena.Len()-len(term):]
}
