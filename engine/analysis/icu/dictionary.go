// Package icu does what Elasticsearch's ICU plugin does: it finds words in scripts that have no spaces,
// folds and normalises text, and makes keys for sorting. Its data is not read until it is used.
package icu

import (
	_ "embed"
	"math"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/vellum"
)

// packedWords maps the words of ICU 72's dictionaries (thaidict, laodict, khmerdict, burmesedict and cjdict) to
// their costs. Only Chinese and Japanese words have one, which is lower the more common they are.
// It is an FST of vellum, and is searched where it lies.
//
//go:embed words.fst
var packedWords []byte

var dictionary = sync.OnceValue(func() *vellum.FST {
	words, _ := vellum.Load(packedWords) // the tests prove it whole
	return words
})

// eachWord visits the words that a text starts with, shortest first.
func eachWord(text string, visit func(size, cost int)) {
	words := dictionary()
	state, cost := words.Start(), uint64(0)
	for i := range len(text) {
		var output uint64
		state, output = words.AcceptWithVal(state, text[i])
		if !words.CanMatch(state) {
			return
		}
		cost += output
		if isWord, last := words.IsMatchWithVal(state); isWord {
			visit(i+1, int(cost+last))
		}
	}
}

// cutter finds the cheapest way to cut a run of one script into words.
type cutter struct {
	costs   []int  // of the cheapest way to each byte
	starts  []int  // of the last word on that way
	unknown []bool // whether the dictionary lacks that word
}

func newCutter(size int) cutter {
	c := cutter{slices.Repeat([]int{math.MaxInt / 2}, size+1), make([]int, size+1), make([]bool, size+1)}
	c.costs[0] = 0
	return c
}

func (c cutter) offer(from, to, cost int, unknown bool) {
	cost += c.costs[from]
	if cost < c.costs[to] {
		c.costs[to], c.starts[to], c.unknown[to] = cost, from, unknown
	}
}

// ends returns where the words end. Unknown pieces that touch are one word.
func (c cutter) ends() (ends []int) {
	for at, joined := len(c.costs)-1, false; at > 0; at = c.starts[at] {
		if !joined || !c.unknown[at] {
			ends = append(ends, at)
		}
		joined = c.unknown[at]
	}
	slices.Reverse(ends)
	return ends
}

// katakanaCosts is by the length of a run, which is often a foreign word that the dictionary lacks. The figures are ICU's.
var katakanaCosts = []int{8192, 984, 408, 240, 204, 252, 300, 372, 480}

func isKatakana(r rune) bool {
	return 0x30A1 <= r && r <= 0x30FE && r != 0x30FB || 0xFF66 <= r && r <= 0xFF9F
}

// cutCJK cuts Chinese or Japanese.
func cutCJK(text string) []int {
	const unknownCost, longestKatakana = 255, 19
	c, afterKatakana := newCutter(len(text)), false
	for from, r := range text {
		eachWord(text[from:], func(size, cost int) { c.offer(from, from+size, cost, false) })
		c.offer(from, from+utf8.RuneLen(r), unknownCost, false)
		if isKatakana(r) && !afterKatakana {
			to, length := from, 0
			for _, next := range text[from:] {
				if !isKatakana(next) {
					break
				}
				to, length = to+utf8.RuneLen(next), length+1
			}
			if length < len(katakanaCosts) {
				c.offer(from, to, katakanaCosts[length], false)
			} else if length <= longestKatakana {
				c.offer(from, to, katakanaCosts[0], false)
			}
		}
		afterKatakana = isKatakana(r)
	}
	return c.ends()
}

// cutSoutheastAsian leaves the fewest letters outside known words, and then makes the fewest words.
// Of equal cuts it takes the one whose earlier words are longer.
func cutSoutheastAsian(text string) []int {
	const wordCost, unknownCost = 1 << 20, 3 << 20
	const repeatMark, shorteningMark = 'ๆ', 'ฯ'
	c := newCutter(len(text))
	withMarks := func(to int) int {
		for _, r := range text[to:] {
			if !unicode.IsMark(r) && r != repeatMark && r != shorteningMark {
				break
			}
			to += utf8.RuneLen(r)
		}
		return to
	}
	for from := 0; from < len(text); {
		eachWord(text[from:], func(size, _ int) {
			if r, _ := utf8.DecodeRuneInString(text[from+size:]); !unicode.IsMark(r) {
				c.offer(from, withMarks(from+size), wordCost-from, false)
			}
		})
		_, size := utf8.DecodeRuneInString(text[from:])
		next := withMarks(from + size)
		c.offer(from, next, unknownCost, true)
		from = next
	}
	return c.ends()
}
