package compat

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Trim is Java's String.trim. It removes spaces and control characters of ASCII, but no other white
// space.
func Trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

// IsASCII reports whether each byte of a text is a character. It looks at eight at a time.
func IsASCII(text string) bool {
	const highBits = utf8.RuneSelf * 0x0101010101010101
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		all |= uint64(text[i])
	}
	return all&highBits == 0
}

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
