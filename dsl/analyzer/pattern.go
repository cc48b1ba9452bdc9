package analyzer

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat/javaregex"
	"github.com/taut-search/taut/engine/analysis"
)

// compile reads a regular expression in Java's syntax, under the flags of the options.
func (o *options) compile(pattern string) *javaregex.Regexp {
	compiled, err := javaregex.Compile(pattern, o.text("flags", ""))
	if err != nil {
		o.refuse(err)
		compiled, _ = javaregex.Compile("", "") // a placeholder, so that the builder can continue
	}
	return compiled
}

func (o *options) pattern(pattern string) analysis.Pattern {
	return analysis.Pattern{Expression: o.compile(pattern)}
}

func (o *options) replacer(all bool) analysis.CharFilter {
	if o.text("pattern", "") == "" {
		o.fail("pattern is missing for [%s] of type 'pattern_replace'", o.name)
	}
	compiled := o.compile(o.text("pattern", ""))
	return analysis.Pattern{Expression: compiled}.ReplaceInText(o.replacement(compiled), all)
}

// replacement reads a text in which $1 and ${name} stand for groups.
func (o *options) replacement(pattern *javaregex.Regexp) (pieces analysis.Replacement) {
	text := o.text("replacement", "")
	for _, part := range regexp.MustCompile(`(?s)\\.?|\$(?:\d+|\{\w+\})?|[^\\$]+`).FindAllString(text, -1) {
		if part[0] != '$' {
			pieces = append(pieces, analysis.Piece{Text: strings.TrimPrefix(part, `\`), Group: -1})
			continue
		}
		group, rest := pattern.Group(part[1:])
		if group < 0 {
			o.fail("the replacement %s of [%s] names no group of its pattern", strconv.Quote(part), o.name)
		}
		pieces = append(pieces, analysis.Piece{Group: group}, analysis.Piece{Text: rest, Group: -1})
	}
	return pieces
}
