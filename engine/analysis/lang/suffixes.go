package lang

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// endings are suffixes that only words of more than some characters lose.
type endings struct {
	above int
	list  string // parted by spaces; "a>b" replaces a by b
}

// strip removes the first ending that fits, and reports whether one did.
func strip(word string, groups ...endings) (string, bool) {
	size := length(word)
	for _, group := range groups {
		if size <= group.above {
			continue
		}
		for rule := range strings.SplitSeq(group.list, " ") {
			suffix, with, _ := strings.Cut(rule, ">")
			if stem, found := strings.CutSuffix(word, suffix); found {
				return stem + with, true
			}
		}
	}
	return word, false
}

func stripped(word string, groups ...endings) string {
	word, _ = strip(word, groups...)
	return word
}

// keeping removes the first of some suffixes that leaves enough characters.
func keeping(least int, word, suffixes string) (string, bool) {
	for suffix := range strings.SplitSeq(suffixes, " ") {
		if stem, found := strings.CutSuffix(word, suffix); found && length(stem) >= least {
			return stem, true
		}
	}
	return word, false
}

func length(word string) int { return utf8.RuneCountInString(word) }

// replacing maps each character of from to the one at its place in to, or drops it if to is too short.
func replacing(from, to string) func(rune) rune {
	sources, targets := []rune(from), []rune(to)
	return func(r rune) rune {
		switch i := slices.Index(sources, r); {
		case i < 0:
			return r
		case i < len(targets):
			return targets[i]
		}
		return -1
	}
}

func countOf(characters, word string) (n int) {
	for _, r := range word {
		if strings.ContainsRune(characters, r) {
			n++
		}
	}
	return n
}

// beforeLast replaces a word's last character but one, if it is from.
func beforeLast(word string, from rune, to string) string {
	_, size := utf8.DecodeLastRuneInString(word)
	if stem, found := strings.CutSuffix(word[:len(word)-size], string(from)); found {
		return stem + to + word[len(word)-size:]
	}
	return word
}
