package compat

import (
	"regexp"
	"strings"
)

// MaxRegexpLength is the longest regular expression that a request may hold.
const MaxRegexpLength = 1000

// CompileLuceneRegexp compiles a regular expression in Lucene's syntax, which
// must match a whole term. The operators that Go's lack are refused.
func CompileLuceneRegexp(pattern string) (*regexp.Regexp, error) {
	runes := []rune(pattern)
	if len(runes) > MaxRegexpLength {
		return nil, IllegalArgument("The length of regex [%d] has exceeded the allowed maximum of [%d].", len(runes), MaxRegexpLength)
	}
	var (
		out             strings.Builder
		inClass, quoted bool
	)
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '"' && quoted:
			quoted = false
			out.WriteString(")")
		case r == '"' && !inClass:
			quoted = true
			out.WriteString("(?:")
		case quoted:
			out.WriteString(regexp.QuoteMeta(string(r)))
		case r == '\\' && i+1 < len(runes):
			if i++; strings.ContainsRune("dDsSwW-", runes[i]) {
				out.WriteString(`\` + string(runes[i]))
			} else {
				out.WriteString(regexp.QuoteMeta(string(runes[i])))
			}
		case inClass && r == '[', !inClass && (r == '^' || r == '$'), r == '?' && i > 0 && runes[i-1] == '(':
			out.WriteString(`\` + string(r))
		case inClass || r == '[':
			inClass = r != ']'
			out.WriteRune(r)
		case r == '@':
			out.WriteString("(?:.*)")
		case strings.ContainsRune("~&#<", r):
			return nil, Unsupported("The operator [%c] in a regular expression", r)
		default:
			out.WriteRune(r)
		}
	}
	compiled, err := regexp.Compile(`(?s)\A(?:` + out.String() + `)\z`)
	if err != nil {
		return nil, IllegalArgument("invalid regular expression [%s]", pattern)
	}
	return compiled, nil
}
