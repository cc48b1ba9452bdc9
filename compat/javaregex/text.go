package javaregex

import (
	"iter"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/taut-search/taut/compat"
)

// Text is a string that is being searched. regexp2 counts in runes.
type Text []rune

// ScratchBytes estimates the memory that searching a string takes: its Text and, if a group
// is repeated, a place to return to for each repetition.
func (r *Regexp) ScratchBytes(s string) int {
	const perRune, perRepetition = 4, 64
	if r.repeatsGroup && r.program() != nil { // Its trail also holds what each round has changed.
		return 3 * perRepetition * len(s)
	}
	if r.repeatsGroup {
		return (perRune + perRepetition) * len(s)
	}
	return perRune * len(s)
}

// Named returns the number of a named group, or -1.
func (r *Regexp) Named(name string) int {
	if number, found := r.named[name]; found {
		return number
	}
	return -1
}

// Next returns the match after another, or the first for nil. It returns nil at the end.
func (r *Regexp) Next(text Text, after *regexp2.Match) (next *regexp2.Match, err error) {
	if after == nil {
		next, err = r.FindRunesMatch(text)
	} else {
		next, err = r.FindNextMatch(after)
	}
	if err != nil {
		// The only error is a timeout. It is replaced, because its message would repeat the text.
		return nil, r.tooSlow()
	}
	return next, nil
}

func (r *Regexp) tooSlow() error {
	return compat.IllegalArgument("A regular expression took longer than [%v] to match", r.MatchTimeout)
}

// timePerCharacter is added to the time limit for each character of the text. It is about ten times
// what a simple pattern needs.
const timePerCharacter = 10 * time.Microsecond

func (r *Regexp) limitFor(characters int) time.Duration {
	return r.MatchTimeout + time.Duration(characters)*timePerCharacter
}

// matchesFrom iterates over the matches from a character on, and ends with an error if there is one.
// The time limit applies to all matches together, because each could otherwise take almost the whole limit.
func (r *Regexp) matchesFrom(text Text, from int) iter.Seq2[*regexp2.Match, error] {
	return func(yield func(*regexp2.Match, error) bool) {
		start := time.Now()
		limit := r.limitFor(len(text))
		m, err := r.FindRunesMatchStartingAt(text, from)
		if err != nil {
			err = r.tooSlow()
		}
		for m != nil {
			if !yield(m, nil) {
				return
			}
			if time.Since(start) > limit {
				err = r.tooSlow()
				break
			}
			m, err = r.Next(text, m)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Expand fills the $1 and ${name} of a replacement from a match.
func (r *Regexp) Expand(out *strings.Builder, replacement string, m *regexp2.Match) error {
	return r.expand(out, replacement, func(group int) string { return m.GroupByNumber(group).String() })
}

func (r *Regexp) expand(out *strings.Builder, replacement string, textOf func(group int) string) error {
	for replacement != "" {
		at := strings.IndexAny(replacement, `$\`)
		if at < 0 {
			out.WriteString(replacement)
			break
		}
		out.WriteString(replacement[:at])
		rest := replacement[at+1:]
		if replacement[at] == '\\' && rest != "" {
			out.WriteByte(rest[0])
			replacement = rest[1:]
			continue
		}
		size := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		if strings.HasPrefix(rest, "{") {
			size = strings.IndexByte(rest, '}') + 1
		}
		group, extra := r.Group(rest[:size])
		if group < 0 {
			return compat.IllegalArgument("Illegal group reference in the replacement [%s]", replacement)
		}
		out.WriteString(textOf(group))
		replacement = extra + rest[size:]
	}
	return nil
}

// Replace rewrites up to limit matches, or all if that is not positive.
func (r *Regexp) Replace(s string, limit int, write func(out *strings.Builder, m *regexp2.Match) error) (string, error) {
	var out strings.Builder
	text := Text(s)
	end := 0
	for m, err := range r.matchesFrom(text, 0) {
		if err != nil {
			return "", err
		}
		out.WriteString(string(text[end:m.Index]))
		end = m.Index + m.Length
		if err := write(&out, m); err != nil {
			return "", err
		}
		limit--
		if limit == 0 {
			break
		}
	}
	return out.String() + string(text[end:]), nil
}

// Split works like Java's String.split. A positive limit bounds the number of parts, and zero drops
// empty parts at the end. It calls count with the length of each part before it makes it.
func (r *Regexp) Split(s string, limit int, count func(size int)) (parts []string, err error) {
	end := 0
	err = r.Each(s, func(match []int) bool {
		if limit > 0 && len(parts) == limit-1 {
			return false
		}
		if match[1] > 0 {
			count(match[0] - end)
			parts = append(parts, s[end:match[0]])
			end = match[1]
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	count(len(s) - end)
	parts = append(parts, s[end:])
	for limit == 0 && s != "" && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts, nil
}
