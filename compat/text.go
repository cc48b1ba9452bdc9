package compat

import "strings"

// Trim is Java's String.trim. It removes spaces and control characters of ASCII, but no other white
// space.
func Trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

// SplitList splits a comma-separated list, trims its items and drops empty ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
