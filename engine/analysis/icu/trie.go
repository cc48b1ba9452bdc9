package icu

import (
	_ "embed"
	"unicode/utf16"
	"unicode/utf8"
)

// packedWords maps the words of ICU 72's dictionaries (thaidict, laodict, khmerdict, burmesedict and cjdict) to
// their costs. Only Chinese and Japanese words have one, which is lower the more common they are.
//
// It is a trie of UTF-16 code units in which equal nodes are stored once. It is searched where it lies, so it takes no heap.
// A step reads a whole character and allocates nothing, which an FST of vellum cannot offer. The tests hold its writer.
//
//	trie = edge{65536} node*                     the root has an edge for every unit
//	node = count:u16 unit:u16{count} edge{count} the units ascend
//	edge = (node's offset:u24 cost+1:u8):u32     little-endian, and each part is 0 if there is none
//
//go:embed words.trie
var packedWords string

const rootSize = 4 << 16

// edge is where the characters read so far have led. It is 0 if no word starts with them.
type edge uint32

func (e edge) endsWord() bool { return uint8(e) != 0 }
func (e edge) cost() int      { return int(uint8(e)) - 1 }
func (e edge) node() int      { return int(e >> 8) }

func uint16At(offset int) int {
	b := packedWords[offset : offset+2]
	return int(b[0]) | int(b[1])<<8
}

func edgeAt(offset int) edge {
	b := packedWords[offset : offset+4]
	return edge(b[0]) | edge(b[1])<<8 | edge(b[2])<<16 | edge(b[3])<<24
}

func firstEdge(unit rune) edge { return edgeAt(4 * int(unit)) }

func (e edge) next(unit rune) edge {
	node := e.node()
	if node == 0 {
		return 0
	}
	count, units := uint16At(node), node+2
	at := 0 // of the last unit that is not above the one sought
	for left := count; left > 1; left -= left / 2 {
		if middle := at + left/2; uint16At(units+2*middle) <= int(unit) {
			at = middle
		}
	}
	if uint16At(units+2*at) != int(unit) {
		return 0
	}
	return edgeAt(units + 2*count + 4*at)
}

// eachWord visits the words that a text starts with, shortest first.
func eachWord(text string, visit func(size, cost int)) {
	var e edge
	for end := 0; end < len(text) && (end == 0 || e.node() != 0); {
		r, size := utf8.DecodeRuneInString(text[end:])
		var low rune
		if r > 0xFFFF {
			r, low = utf16.EncodeRune(r)
		}
		if end == 0 {
			e = firstEdge(r)
		} else {
			e = e.next(r)
		}
		if low != 0 {
			e = e.next(low)
		}
		end += size
		if e.endsWord() {
			visit(end, e.cost())
		}
	}
}
