package analysis

import (
	"sync"

	"github.com/taut-search/taut/engine/document"
)

// stemCache remembers what a stemmer made of some words, as a few words make up most of any text.
// Each word has one place, which it takes from whichever was there.
type stemCache [1024]struct{ word, stem shortTerm }

// shortTerm holds a term in place.
type shortTerm struct {
	length uint8
	text   [23]byte
}

func (s *shortTerm) bytes() []byte   { return s.text[:s.length] }
func (s *shortTerm) set(term []byte) { s.length = uint8(copy(s.text[:], term)) }

func (c *stemCache) appendStem(dst, word []byte, m Mapper) []byte {
	entry := &c[document.Hash(word)%uint32(len(c))]
	if len(word) > 0 && string(entry.word.bytes()) == string(word) {
		return append(dst, entry.stem.bytes()...)
	}
	before := len(dst)
	dst = m(dst, word)
	if stem := dst[before:]; max(len(word), len(stem)) <= len(entry.word.text) {
		entry.word.set(word)
		entry.stem.set(stem)
	}
	return dst
}

// Stem rewrites the terms that are not keywords. What m makes of a term must depend on nothing else.
func Stem(m Mapper) Filter {
	caches := sync.Pool{New: func() any { return new(stemCache) }}
	return func(t *Tokens) {
		const worthCaching = 8 // a query does not take a cache
		stem := m
		if len(t.List) >= worthCaching {
			cache := caches.Get().(*stemCache)
			defer caches.Put(cache)
			stem = func(dst, word []byte) []byte { return cache.appendStem(dst, word, m) }
		}
		for i, token := range t.List {
			if !token.Keyword {
				t.List[i], _ = t.mapped(token, stem)
			}
		}
	}
}
