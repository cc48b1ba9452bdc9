package highlight

import "strings"

// plainFragments cuts each value between tokens, about every fragment_size
// characters, and keeps the pieces with the most distinct words that match.
func plainFragments(t *text, o *options) (fragments []fragment) {
	if len(t.marks) == 0 {
		return plainExcerpt(t, o.noMatchSize)
	}
	tokens, marks := t.spans, t.marks
	for _, v := range t.values {
		cutter := tokenCutter{options: o, value: v.span, marks: marks}
		var pieces []fragment
		for start := v.start; start < v.end; {
			piece := fragment{}
			piece.span, tokens = cutter.next(start, tokens)
			n := 0
			for n < len(marks) && marks[n].start < piece.end {
				n++
			}
			piece.marks, marks, start = marks[:n], marks[n:], piece.end
			if n > 0 {
				piece.score = distinctBoosts(piece.marks)
				pieces = append(pieces, piece)
			}
		}
		fragments = append(fragments, best(pieces, o.maxFragments())...)
	}
	return o.first(fragments)
}

func plainExcerpt(t *text, size int) []fragment {
	first := span{}
	for _, token := range t.spans {
		if token.end > min(size, t.values[0].end) {
			break
		}
		first.end = token.end
	}
	if first.end == 0 {
		return nil
	}
	return []fragment{{span: first}}
}

func distinctBoosts(marks []mark) (sum float32) {
	boosts := map[int]float32{}
	for _, m := range marks {
		sum += max(0, m.boost-boosts[m.word])
		boosts[m.word] = max(boosts[m.word], m.boost)
	}
	return sum
}

// tokenCutter cuts one value.
type tokenCutter struct {
	*options
	value  span
	pieces int
	marks  []mark // from the current token on
}

// next returns the piece that starts at an offset, and the tokens after it.
func (c *tokenCutter) next(start int, tokens []span) (span, []span) {
	for len(tokens) > 0 && tokens[0].start < start {
		tokens = tokens[1:]
	}
	c.pieces++
	for end := start; len(tokens) > 0 && tokens[0].start < c.value.end; tokens = tokens[1:] {
		if token := tokens[0]; end > start && token.start >= end && c.cutsBefore(token, end) {
			return span{start, end}, tokens
		}
		end = max(end, tokens[0].end)
	}
	return span{start, c.value.end}, tokens
}

func (c *tokenCutter) cutsBefore(token span, previousEnd int) bool {
	if c.fragments == 0 || token.end-c.value.start < c.fragmentSize*c.pieces {
		return false
	}
	if strings.EqualFold(c.fragmenter, "simple") {
		return true
	}
	// The span fragmenter leaves no short piece at the end. It also avoids cutting
	// inside a phrase, but like Lucene's, it notices the phrase one token late.
	for len(c.marks) > 0 && c.marks[0].end < previousEnd {
		c.marks = c.marks[1:]
	}
	inPhrase := len(c.marks) > 0 && c.marks[0].end == previousEnd && c.marks[0].phrase.length() > 0 &&
		c.marks[0].phrase.start < c.marks[0].start
	return !inPhrase && c.value.end-token.end >= c.fragmentSize/2
}
