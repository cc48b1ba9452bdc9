// Package proximity matches patterns of word positions within one document:
// phrases with slop, spans and minimal intervals. It knows nothing of postings,
// so searching and highlighting share it.
//
// Scores depend on exactly which matches are found, so each rule finds those
// that Lucene's does, and not every match that could be argued for.
package proximity

import (
	"cmp"
	"slices"
)

// Match is the positions [Start, End).
type Match struct {
	Start, End int
	// Slack is how loose the match is, in the measure of the rule that found it.
	Slack int

	trace int // the number of its entry in Text.traces, from 1, or 0 for none
}

func byPosition(a, b Match) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }

// Rule is a pattern over numbered words.
type Rule interface {
	// find returns the matches in order of position, in memory from t.
	find(t *Text) []Match
	// Needs returns which words a document must have to be worth a look.
	Needs() Need
}

// Need is a word, or all of several needs, or any of them.
type Need struct {
	Word     Word
	All, Any []Need
}

func needsOf(rules []Rule) (needs []Need) {
	for _, rule := range rules {
		if _, isGap := rule.(Gap); !isGap {
			needs = append(needs, rule.Needs())
		}
	}
	return needs
}

// Text is one document's words. Reuse it, and Find does not allocate.
type Text struct {
	// Positions holds each word's ascending positions.
	Positions [][]uint32

	matches []Match
	lists   [][]Match
	cursors []cursor
	tracing bool
	traces  [][]Occurrence
}

// Find returns a rule's matches. They are valid until the next call.
func (t *Text) Find(rule Rule) []Match {
	t.matches, t.lists = t.matches[:0], t.lists[:0]
	return rule.find(t)
}

// room returns an empty list that can take n matches.
func (t *Text) room(n int) []Match {
	start := len(t.matches)
	t.matches = slices.Grow(t.matches, n)[:start+n]
	return t.matches[start : start : start+n]
}

// findEach returns each rule's matches, and how many there are in all.
func (t *Text) findEach(rules []Rule) (lists [][]Match, total int) {
	start := len(t.lists)
	t.lists = slices.Grow(t.lists, len(rules))[:start+len(rules)]
	lists = t.lists[start:]
	for i, rule := range rules {
		lists[i] = rule.find(t)
		total += len(lists[i])
	}
	return lists, total
}

func anyEmpty(lists [][]Match) bool {
	return slices.ContainsFunc(lists, func(list []Match) bool { return len(list) == 0 })
}

// earliest returns the list whose first match comes first.
func earliest(lists [][]Match, order func(a, b Match) int) (first int) {
	for i := range lists {
		if order(lists[i][0], lists[first][0]) < 0 {
			first = i
		}
	}
	return first
}

// Word matches each position of one word.
type Word int

func (w Word) Needs() Need { return Need{Word: w} }

func (w Word) find(t *Text) []Match {
	found := t.room(len(t.Positions[w]))
	for _, position := range t.Positions[w] {
		found = append(found, Match{Start: int(position), End: int(position) + 1})
	}
	for i := 0; t.tracing && i < len(found); i++ {
		found[i].trace = t.addTrace([]Occurrence{{Word: w, Position: found[i].Start}})
	}
	return found
}

// Either matches whatever any of its rules does.
type Either []Rule

func (r Either) Needs() Need { return Need{Any: append([]Need{}, needsOf(r)...)} }

func (r Either) find(t *Text) []Match {
	lists, total := t.findEach(r)
	found := t.room(total)
	for _, list := range lists {
		found = append(found, list...)
	}
	slices.SortStableFunc(found, byPosition)
	return found
}
