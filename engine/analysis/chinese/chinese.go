// Package chinese cuts Chinese text into words by a dictionary, which is loaded on first use.
package chinese

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/engine/analysis"
)

// Options say how to cut.
type Options struct {
	// Exhaustive adds every other word that the text holds to those of the likeliest cut.
	Exhaustive bool
	// Plain gives every token the type Word, and never joins letters across signs such as @.
	Plain     bool
	UserWords []string
}

// New returns a tokenizer. Its tokens keep their case and width.
func New(o Options) analysis.Tokenizer {
	user := newDictionary(o.UserWords)
	return func(text string, out *analysis.Tokens) {
		c := cutter{Options: o, text: text, dictionaries: [...]*dictionary{builtIn(), user}, out: out}
		c.run()
	}
}

// edge is a word that could be cut out.
type edge struct {
	from, to int
	cost     float32
	chosen   bool
}

type cutter struct {
	Options
	text         string
	dictionaries [2]*dictionary
	out          *analysis.Tokens
	edges        []edge // of a stretch that no other word overlaps, by start
	best         []step
}

// step is the cheapest way on from a byte to the end of its stretch.
type step struct {
	cost float32
	edge int
}

func isIdeograph(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

func isAlphanumeric(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !isIdeograph(r)
}

// atom measures what cannot be cut: one character, or a run of letters and digits.
func (c *cutter) atom(text string) int {
	size := 0
	for i, r := range text {
		joins := i == size && i > 0 && (r == '.' && isDigit(rune(text[i-1])) || !c.Plain && strings.ContainsRune("#&+-.@_", r))
		if i >= analysis.MaxTokenLength || !isAlphanumeric(r) && !joins {
			break
		}
		if !joins {
			size = i + utf8.RuneLen(r)
		}
	}
	_, first := utf8.DecodeRuneInString(text)
	return max(size, first)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func (c *cutter) run() {
	reach := 0
	for at := 0; at < len(c.text); {
		size := c.atom(c.text[at:])
		c.edges = append(c.edges, edge{from: at, to: at + size, cost: unknownCost})
		for _, d := range c.dictionaries {
			d.prefixes(c.text[at:], func(found int, cost float32) {
				if found >= size {
					c.edges, reach = append(c.edges, edge{from: at, to: at + found, cost: cost}), max(reach, at+found)
				}
			})
		}
		at += size
		if at >= reach {
			c.choose(at)
			c.emit()
			c.edges = c.edges[:0]
		}
	}
}

// choose marks the cheapest path through the edges. One that ends inside an atom leads nowhere.
func (c *cutter) choose(end int) {
	const nowhere = 1e30
	start := c.edges[0].from
	c.best = c.best[:0]
	for range end - start {
		c.best = append(c.best, step{cost: nowhere})
	}
	c.best = append(c.best, step{})
	for i, e := range slices.Backward(c.edges) {
		if rest := c.best[e.to-start].cost; rest == nowhere {
			c.edges[i].to = e.from
		} else if e.cost+rest < c.best[e.from-start].cost {
			c.best[e.from-start] = step{e.cost + rest, i}
		}
	}
	for at := start; at < end; {
		e := &c.edges[c.best[at-start].edge]
		e.chosen, at = true, e.to
	}
}

func (c *cutter) emit() {
	c.edges = slices.DeleteFunc(c.edges, func(e edge) bool {
		return !e.chosen && (!c.Exhaustive || utf8.RuneCountInString(c.text[e.from:e.to]) < 2)
	})
	slices.SortFunc(c.edges, func(a, b edge) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	for _, e := range slices.CompactFunc(c.edges, func(a, b edge) bool { return a.from == b.from && a.to == b.to }) {
		kind, isWord := typeOf(c.text[e.from:e.to])
		if c.Plain {
			kind = analysis.Word
		}
		if isWord {
			c.out.Add(e.from, e.to, kind)
		}
		if isWord && kind == analysis.Letter && c.Exhaustive {
			c.emitParts(e)
		}
	}
}

// emitParts adds the runs of letters, and of digits, in a word such as win10.
func (c *cutter) emitParts(e edge) {
	start, kind := e.from, analysis.Letter
	for i, r := range c.text[e.from:e.to] + " " {
		next := analysis.Letter
		if unicode.IsLetter(r) {
			next = analysis.English
		} else if unicode.IsDigit(r) {
			next = analysis.Arabic
		}
		if next != kind {
			if kind != analysis.Letter {
				c.out.Add(start, e.from+i, kind)
			}
			start, kind = e.from+i, next
		}
	}
}

func typeOf(word string) (kind analysis.Type, isWord bool) {
	switch ideographs := strings.ContainsFunc(word, isIdeograph); {
	case ideographs && utf8.RuneCountInString(word) == 1:
		return analysis.ChineseCharacter, true
	case ideographs:
		return analysis.ChineseWord, true
	case !strings.ContainsFunc(word, isAlphanumeric):
		return analysis.Word, false
	case strings.TrimFunc(word, unicode.IsLetter) == "":
		return analysis.English, true
	case strings.TrimFunc(word, func(r rune) bool { return unicode.IsDigit(r) || r == '.' }) == "":
		return analysis.Arabic, true
	}
	return analysis.Letter, true
}
