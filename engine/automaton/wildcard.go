package automaton

import "strings"

// Options tunes how a pattern is read.
type Options struct {
	FoldCase bool // of ASCII letters
	// Syntax is the optional operators that a regular expression may use.
	Syntax Syntax
	// MaxStates is zero for DefaultMaxStates.
	MaxStates int
}

// DefaultMaxStates is Elasticsearch's max_determinized_states.
const DefaultMaxStates = 10_000

func (o Options) maxStates() int {
	if o.MaxStates == 0 {
		return DefaultMaxStates
	}
	return o.MaxStates
}

// Wildcard compiles a pattern in which * is any text, ? is one character, and a
// backslash makes the next character plain.
func Wildcard(pattern string, options Options) (*DFA, error) {
	whole, escaped := &expression{operator: sequence}, false
	for i, r := range pattern {
		part := character(r, options.FoldCase)
		switch {
		case escaped:
			escaped = false
		case r == '\\' && i+1 < len(pattern):
			escaped = true
			continue
		case r == '*':
			part = repeated(anyCharacter(), 0, -1)
		case r == '?':
			part = anyCharacter()
		}
		whole.parts = append(whole.parts, part)
		if len(whole.parts) > options.maxStates() {
			return nil, ErrTooComplex
		}
	}
	return compile(whole, options.maxStates())
}

var wildcardEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// EscapeWildcard returns the pattern that matches just the given text.
func EscapeWildcard(text string) string { return wildcardEscaper.Replace(text) }
