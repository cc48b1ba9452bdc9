package compat

import "strings"

// Trim is Java's trim, which takes control characters and spares spaces beyond ASCII.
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
