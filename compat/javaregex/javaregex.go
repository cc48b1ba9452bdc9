// Package javaregex compiles regular expressions that are written for Java, or for Ruby
// as grok's are, by translating them for regexp2, which also backtracks and looks around.
//
// Backtracking can take exponential time, so every expression has a time limit. The
// product compiles no other backtracking expressions: Go's own take linear time.
package javaregex

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/taut-search/taut/compat"
)

// These bound the search for one match. The limit for Ruby patterns is Elasticsearch's limit for
// grok.
const (
	TimeLimit     = 2 * time.Second
	rubyTimeLimit = time.Second
)

// Regexp is a compiled expression. Its groups are numbered as Java numbers them.
type Regexp struct {
	*regexp2.Regexp
	groups  int
	named   map[string]int
	options regexp2.RegexOptions
	ascii   func() *matcher // compiles it on first use
	program func() *program // the same; it returns nil unless a Ruby pattern repeats a group that may be empty

	repeatsGroup bool
}

var flagOptions = map[string]regexp2.RegexOptions{
	"CASE_INSENSITIVE": regexp2.IgnoreCase, "MULTILINE": regexp2.Multiline, "DOTALL": regexp2.Singleline,
	"COMMENTS": regexp2.IgnorePatternWhitespace, "UNICODE_CASE": 0,
}

// Compile compiles a pattern in Java's syntax, with flags such as "CASE_INSENSITIVE|COMMENTS".
func Compile(pattern, flags string) (*Regexp, error) {
	var options regexp2.RegexOptions
	t := translator{rest: pattern, named: map[string]int{}}
	for flag := range strings.SplitSeq(strings.ToUpper(flags), "|") {
		switch option, known := flagOptions[flag]; {
		case flag == "LITERAL":
			t.rest = `\Q` + strings.ReplaceAll(pattern, `\E`, `\E\\E\Q`)
		case flag == "UNICODE_CHARACTER_CLASS" || flag == "UNICODE_CHAR_CLASS":
			t.unicode = true
		case flag == "UNIX_LINES":
			t.unixLines = true
		case flag == "CANON_EQ":
			return nil, compat.Unsupported("The flag [%s] of a regular expression", flag)
		case known || flag == "":
			options |= option
		default:
			return nil, compat.IllegalArgument("Unknown regex flag [%s]", flag)
		}
	}
	t.multiline = options&regexp2.Multiline != 0
	t.dotAll = options&regexp2.Singleline != 0
	t.comments = options&regexp2.IgnorePatternWhitespace != 0
	return t.compile(pattern, options, TimeLimit)
}

// CompileRuby compiles a pattern in the syntax of Oniguruma. There, ^ and $ match at each line, the
// flag m lets a dot match a line break, and only named groups capture.
func CompileRuby(pattern string) (*Regexp, error) {
	t := translator{modes: modes{unixLines: true, multiline: true}, ruby: true, rest: pattern, named: map[string]int{}}
	return t.compile(pattern, regexp2.Multiline, rubyTimeLimit)
}

func (t *translator) compile(pattern string, options regexp2.RegexOptions, limit time.Duration) (*Regexp, error) {
	translated := t.sequence(0)
	// An unmatched closing bracket is passed on, for regexp2 to refuse.
	for t.rest != "" && !t.broken {
		translated += t.take(1) + t.sequence(0)
	}
	compiled, err := regexp2.Compile(translated, options)
	if err != nil || t.broken {
		return nil, compat.Errorf(400, "pattern_syntax_exception",
			"[%s] is not a valid regular expression, or uses syntax that taut lacks", pattern)
	}
	compiled.MatchTimeout = limit
	r := &Regexp{Regexp: compiled, groups: t.groups, named: t.named, options: options, repeatsGroup: t.repeatsGroup}
	r.ascii = sync.OnceValue(r.compileASCII)
	r.program = func() *program { return nil }
	if t.ruby {
		r.program = sync.OnceValue(r.compileProgram)
	}
	return r, nil
}

// Group resolves the reference that follows a $ in a replacement. It returns the number of the
// group, or -1 if there is none, and any trailing digits that are not part of that number.
func (r *Regexp) Group(reference string) (group int, rest string) {
	if number, found := r.named[strings.Trim(reference, "{}")]; found {
		return number, ""
	}
	for size := len(reference); size > 0; size-- {
		if number, err := strconv.Atoi(reference[:size]); err == nil && number <= r.groups {
			return number, reference[size:]
		}
	}
	return -1, ""
}
