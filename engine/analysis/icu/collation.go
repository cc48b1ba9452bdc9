package icu

import (
	"encoding/base32"
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/taut-search/taut/engine/analysis"
)

// keyEncoding keeps the order of the bytes that it encodes.
var keyEncoding = base32.HexEncoding.WithPadding(base32.NoPadding)

// CollationKeys maps a term to a text that sorts as the term does in a locale. The tag's Unicode
// extension holds the options, as in de-u-co-phonebk-ks-level1.
//
// Indices store the keys, so a release of the library that changes them needs a migration. A test pins some.
func CollationKeys(tag language.Tag) analysis.Mapper {
	type collator struct {
		*collate.Collator
		buffer collate.Buffer
	}
	pool := sync.Pool{New: func() any { return &collator{Collator: collate.New(tag, collate.OptionsFromTag(tag))} }}
	return func(dst, term []byte) []byte {
		c := pool.Get().(*collator)
		defer pool.Put(c)
		c.buffer.Reset()
		return keyEncoding.AppendEncode(dst, c.Key(&c.buffer, term))
	}
}
