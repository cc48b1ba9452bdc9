package analysis

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"
)

// A pattern backtracks as Java's does. For all the terms of a text it gets
// patternTime and timePerByte, which is some ten times what a plain one needs.
const patternTime, timePerByte = 2 * time.Second, 10 * time.Microsecond

// timeLimit bounds the work of one tokenizer or filter on one text.
type timeLimit struct {
	start   time.Time
	allowed time.Duration
}

func newTimeLimit() timeLimit { return timeLimit{start: time.Now(), allowed: patternTime} }

// exceeded takes the bytes that were searched since the last call. It sets the failure if time is up.
func (l *timeLimit) exceeded(bytes int, failure *error) bool {
	l.allowed += time.Duration(bytes) * timePerByte
	if time.Since(l.start) <= l.allowed {
		return false
	}
	*failure = ErrSlowPattern
	return true
}

// ErrSlowPattern stops an analysis whose regular expression backtracks without end.
var ErrSlowPattern = errors.New("a regular expression of the analyzer takes too long on this text")

// Expression is a compiled regular expression.
type Expression interface {
	// Groups returns how many groups capture.
	Groups() int
	// Each visits the start and end of each match and of its groups, which are negative if a group
	// took no part. It fails if the search takes too long.
	Each(text string, visit func(match []int) bool) error
}

// Pattern makes tokenizers and filters of an Expression.
type Pattern struct{ Expression }

// span is some bytes of a text. Both ends are zero for a group that took no part.
type span struct{ from, to int }

// matches visits the groups of each match. The slice is reused.
func (p Pattern) matches(text string, failure *error) iter.Seq[[]span] {
	return func(yield func([]span) bool) {
		var groups []span
		err := p.Each(text, func(match []int) bool {
			groups = groups[:0]
			for i := 0; i < len(match); i += 2 {
				groups = append(groups, span{max(0, match[i]), max(0, match[i+1])})
			}
			return yield(groups)
		})
		if err != nil {
			*failure = ErrSlowPattern
		}
	}
}

// Split makes tokens of what lies between the matches.
func (p Pattern) Split(text string, out *Tokens) {
	start := 0
	for groups := range p.matches(text, &out.err) {
		if groups[0].from > start {
			out.add(start, groups[0].from, Word)
		}
		start = groups[0].to
	}
	if start < len(text) {
		out.add(start, len(text), Word)
	}
}

// Find makes tokens of one group of each match.
func (p Pattern) Find(group int) Tokenizer {
	return func(text string, out *Tokens) {
		for groups := range p.matches(text, &out.err) {
			if g := groups[group]; g.from < g.to {
				out.add(g.from, g.to, Word)
			}
		}
	}
}

// MarkKeywords shields the terms that hold a match from stemmers.
func (p Pattern) MarkKeywords(t *Tokens) {
	limit := newTimeLimit()
	for i := 0; i < len(t.List) && t.err == nil && !limit.exceeded(len(t.Term(t.List[i])), &t.err); i++ {
		for range p.matches(string(t.Term(t.List[i])), &t.err) {
			t.List[i].Keyword = true
			break
		}
	}
}

// Replacement is a run of pieces: each is some text and then, unless it is negative, a group.
type Replacement []Piece

// Piece is part of a Replacement.
type Piece struct {
	Text  string
	Group int
}

func (r Replacement) expand(text string, groups []span) string {
	var out strings.Builder
	for _, piece := range r {
		out.WriteString(piece.Text)
		if piece.Group >= 0 {
			out.WriteString(text[groups[piece.Group].from:groups[piece.Group].to])
		}
	}
	return out.String()
}

// ReplaceInText replaces the first match, or all.
func (p Pattern) ReplaceInText(with Replacement, all bool) CharFilter {
	return func(text string, out *Rewrite) {
		for groups := range p.matches(text, &out.err) {
			out.Replace(groups[0].from, groups[0].to, with.expand(text, groups))
			if !all || out.err != nil {
				break
			}
		}
	}
}

// InTerms applies a character filter to each term.
func (f CharFilter) InTerms(t *Tokens) {
	limit := newTimeLimit()
	for i := 0; i < len(t.List) && !t.full() && !limit.exceeded(len(t.Term(t.List[i])), &t.err); i++ {
		if r := f.Apply(string(t.Term(t.List[i]))); len(r.edits) > 0 || r.err != nil {
			t.List[i], t.err = t.withTerm(t.List[i], []byte(r.Text())), r.err
		}
	}
}

// Capture stacks every group of every match in the place of its token. A token with none stays.
func Capture(patterns []Pattern, keepOriginal bool) Filter {
	return func(t *Tokens) {
		var found []span
		limit := newTimeLimit()
		for _, token := range t.take() {
			if t.full() || limit.exceeded(len(patterns)*len(t.Term(token)), &t.err) {
				return
			}
			term := string(t.Term(token))
			found = found[:0]
			for _, p := range patterns {
				for groups := range p.matches(term, &t.err) {
					found = append(found, groups[1:]...)
				}
			}
			found = slices.DeleteFunc(found, func(s span) bool { return s.from == s.to || keepOriginal && s.to-s.from == len(term) })
			slices.SortStableFunc(found, func(a, b span) int { return a.from - b.from })
			if keepOriginal || len(found) == 0 {
				t.emit(token)
			}
			for _, s := range found {
				t.emit(token.part(s.from, s.to))
			}
		}
	}
}
