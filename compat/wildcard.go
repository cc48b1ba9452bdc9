package compat

import "strings"

// Match reports whether text fits a pattern in which "*" stands for any run of
// characters. It never backtracks.
func Match(pattern, text string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return prefix == text
	}
	text, ok := strings.CutPrefix(text, prefix)
	for ok {
		var part string
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}

// MatchAny reports whether text fits one of the patterns.
func MatchAny(patterns []string, text string) bool {
	for _, pattern := range patterns {
		if Match(pattern, text) {
			return true
		}
	}
	return false
}

// IsPattern reports whether text holds a wildcard.
func IsPattern(text string) bool { return strings.Contains(text, "*") }

// PatternsOverlap reports whether some text matches both patterns. If both have a wildcard, each
// can absorb the other's middle part, so only their prefixes and suffixes are compared.
func PatternsOverlap(a, b string) bool {
	if !IsPattern(a) || !IsPattern(b) {
		return Match(a, b) || Match(b, a)
	}
	startA := a[:strings.IndexByte(a, '*')]
	startB := b[:strings.IndexByte(b, '*')]
	endA := a[strings.LastIndexByte(a, '*')+1:]
	endB := b[strings.LastIndexByte(b, '*')+1:]
	startsAgree := strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)
	return startsAgree && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}
