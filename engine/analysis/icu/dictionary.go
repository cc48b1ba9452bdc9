// Package icu does what Elasticsearch's ICU plugin does: it finds words in scripts that have no spaces,
// folds and normalises text, and makes keys for sorting. Its data is not read until it is used.
package icu

import (
	"math"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"
)

// cutter finds the cheapest way to cut a run of one script into words. It is reused from run to run.
type cutter struct {
	ways []way // to each byte
	cuts []int
}

// way is the cheapest one to a place in the run.
type way struct {
	cost    int
	start   int32 // of its last word
	unknown bool  // whether the dictionary lacks that word
}

var cutters = sync.Pool{New: func() any { return new(cutter) }}

func (c *cutter) reset(size int) {
	c.ways = slices.Grow(c.ways[:0], size+1)[:size+1]
	for i := range c.ways {
		c.ways[i] = way{cost: math.MaxInt / 2}
	}
	c.ways[0].cost = 0
}

func (c *cutter) offer(from, to, cost int, unknown bool) {
	cost += c.ways[from].cost
	if cost < c.ways[to].cost {
		c.ways[to] = way{cost, int32(from), unknown}
	}
}

// ends returns where the words end, until the next reset. Unknown pieces that touch are one word.
func (c *cutter) ends() []int {
	c.cuts = c.cuts[:0]
	for at, joined := len(c.ways)-1, false; at > 0; at = int(c.ways[at].start) {
		if !joined || !c.ways[at].unknown {
			c.cuts = append(c.cuts, at)
		}
		joined = c.ways[at].unknown
	}
	slices.Reverse(c.cuts)
	return c.cuts
}

// isMark is unicode.IsMark, with a short cut for Thai.
func isMark(r rune) bool {
	if 0x0E00 <= r && r < 0x0E80 {
		return r == 0x0E31 || 0x0E34 <= r && r <= 0x0E3A || 0x0E47 <= r && r <= 0x0E4E
	}
	return unicode.IsMark(r)
}

// katakanaCosts is by the length of a run, which is often a foreign word that the dictionary lacks. The figures are ICU's.
var katakanaCosts = []int{8192, 984, 408, 240, 204, 252, 300, 372, 480}

func isKatakana(r rune) bool {
	return 0x30A1 <= r && r <= 0x30FE && r != 0x30FB || 0xFF66 <= r && r <= 0xFF9F
}

// cutCJK cuts Chinese or Japanese.
func (c *cutter) cutCJK(text string) []int {
	const unknownCost, longestKatakana = 255, 19
	c.reset(len(text))
	afterKatakana := false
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
func (c *cutter) cutSoutheastAsian(text string) []int {
	const wordCost, unknownCost = 1 << 20, 3 << 20
	const repeatMark, shorteningMark = 'ๆ', 'ฯ'
	c.reset(len(text))
	withMarks := func(to int) int {
		for _, r := range text[to:] {
			if !isMark(r) && r != repeatMark && r != shorteningMark {
				break
			}
			to += utf8.RuneLen(r)
		}
		return to
	}
	for from := 0; from < len(text); {
		eachWord(text[from:], func(size, _ int) {
			if r, _ := utf8.DecodeRuneInString(text[from+size:]); !isMark(r) {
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
