// Package dictionary compresses short texts with phrases that they share.
//
// A text becomes a list of two-byte codes, each of which stands for a phrase. So every text can be
// decoded alone, with one copy for each code.
//
//	dictionary = count:u32 entry:u32{count} byte* padding
//	entry      = length:u8 start:u24    of a phrase in the bytes
//	codes      = code:u16*
package dictionary

import (
	"encoding/binary"
	"errors"
	"slices"
)

const (
	maxPhrases      = 1 << 16
	maxPhraseLength = 255
	// padding lets a phrase be copied in whole words, without a look at where it ends.
	padding = maxPhraseLength + 1
)

var le = binary.LittleEndian

// Dictionary decodes texts. It is safe for concurrent use.
type Dictionary struct{ data, entries, text []byte }

// Open reads the Bytes of an Encoder in place. If they are damaged, Decode gives a wrong text, or panics on an index.
func Open(data []byte) (Dictionary, error) {
	if len(data) < 4 || uint64(le.Uint32(data)) >= uint64(len(data)/4) {
		return Dictionary{}, errors.New("a dictionary is cut off")
	}
	end := 4 + 4*int(le.Uint32(data))
	return Dictionary{data: data, entries: data[4:end:end], text: data[end:len(data):len(data)]}, nil
}

// Bytes returns what the Dictionary was opened with.
func (d *Dictionary) Bytes() []byte { return d.data }

// Decode appends the text that some codes stand for.
func (d *Dictionary) Decode(dst, codes []byte) []byte {
	for {
		dst, codes = d.decodeCommon(dst, codes)
		if len(codes) < 2 {
			return dst
		}
		dst, codes = slices.Grow(append(dst, d.phrase(le.Uint16(codes))...), 2*padding), codes[2:]
	}
}

func (d *Dictionary) phrase(code uint16) []byte {
	entry := le.Uint32(d.entries[4*int(code):])
	return d.text[entry>>8:][:entry&0xff]
}

// Encoder encodes texts with the phrases that a Trainer has found. It is safe for concurrent use.
type Encoder struct {
	phrases *trie
	data    []byte
}

func newEncoder(phrases [][]byte, nodes int) *Encoder {
	e := &Encoder{phrases: newTrie(nodes), data: le.AppendUint32(nil, uint32(len(phrases)))}
	start := 0
	for code, phrase := range phrases {
		e.phrases.insert(phrase, code)
		e.data = le.AppendUint32(e.data, uint32(start<<8|len(phrase)))
		start += len(phrase)
	}
	for _, phrase := range phrases {
		e.data = append(e.data, phrase...)
	}
	e.data = append(e.data, make([]byte, padding)...)
	return e
}

// Bytes returns the dictionary, for Open.
func (e *Encoder) Bytes() []byte { return e.data }

// Encode appends the codes of any text. They are twice as long as it at worst.
func (e *Encoder) Encode(dst, text []byte) []byte {
	for len(text) > 0 {
		code, length := e.phrases.longest(text)
		dst, text = le.AppendUint16(dst, uint16(code)), text[length:]
	}
	return dst
}
