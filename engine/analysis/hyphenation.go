package analysis

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// Hyphenator finds where a word may be broken, by Liang's patterns.
type Hyphenator struct {
	letters    map[rune]rune     // the form in which the patterns have each letter
	patterns   map[string][]byte // a weight before each letter and one after the last; odd ones allow a break
	longest    int               // in letters
	exceptions map[string][]int
}

// ParseHyphenator reads patterns in the XML of Apache FOP. The text is in UTF-8, whatever it declares.
func ParseHyphenator(text string) (*Hyphenator, error) {
	var file struct {
		Classes    string `xml:"classes"`
		Exceptions string `xml:"exceptions"`
		Patterns   string `xml:"patterns"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if decoder.Decode(&file) != nil || strings.TrimSpace(file.Patterns) == "" {
		return nil, errors.New("it is not XML with hyphenation patterns")
	}
	h := &Hyphenator{letters: map[rune]rune{}, patterns: map[string][]byte{}, exceptions: map[string][]int{}}
	for class := range strings.FieldsSeq(file.Classes) {
		first, _ := utf8.DecodeRuneInString(class)
		for _, r := range class {
			h.letters[r] = first
		}
	}
	for word := range strings.FieldsSeq(file.Exceptions) {
		var breaks []int
		parts, letters := strings.Split(word, "-"), 0
		for _, part := range parts[:len(parts)-1] {
			letters += utf8.RuneCountInString(part)
			breaks = append(breaks, letters)
		}
		h.exceptions[strings.Join(parts, "")] = breaks
	}
	for pattern := range strings.FieldsSeq(file.Patterns) {
		letters, weights := []rune{}, []byte{0}
		for _, r := range pattern {
			if '0' <= r && r <= '9' {
				weights[len(letters)] = byte(r - '0')
			} else {
				letters, weights = append(letters, r), append(weights, 0)
			}
		}
		h.patterns[string(letters)], h.longest = weights, min(max(h.longest, len(letters)), MaxTokenLength)
	}
	return h, nil
}

// breaks returns the places of a word's hyphens, in characters. Other characters than letters may only surround the word.
func (h *Hyphenator) breaks(term []rune) (places []int) {
	word, skipped, ended := []byte{'.'}, 0, false
	starts := []int{0, 1} // of the characters of word
	for _, r := range term {
		switch letter, known := h.letters[r]; {
		case known && ended:
			return nil
		case known:
			word = utf8.AppendRune(word, letter)
			starts = append(starts, len(word))
		case len(word) == 1:
			skipped++
		default:
			ended = true
		}
	}
	if listed, found := h.exceptions[string(word[1:])]; found {
		for _, place := range listed {
			places = append(places, skipped+place)
		}
		return places
	}
	word, starts = append(word, '.'), append(starts, len(word)+1)
	weights := make([]byte, len(starts))
	for from := range starts {
		for to := from + 1; to < len(starts) && to-from <= h.longest; to++ {
			for i, weight := range h.patterns[string(word[starts[from]:starts[to]])] {
				weights[from+i] = max(weights[from+i], weight)
			}
		}
	}
	for place := 1; place < len(starts)-3; place++ {
		if weights[place+1]%2 == 1 {
			places = append(places, skipped+place)
		}
	}
	return places
}

// SyllableDecompounder is a Decompounder whose subwords start and end where a hyphen could be.
type SyllableDecompounder struct {
	Decompounder
	Hyphenator    *Hyphenator
	NoSubMatches  bool // leave out subwords inside another
	NoOverlapping bool
}

// Filter adds the subwords.
func (d SyllableDecompounder) Filter(t *Tokens) {
	for _, token := range t.take() {
		t.emit(token)
		if Length(t.Term(token)) >= d.MinWord && !t.full() {
			d.addSubwords(t, token)
		}
	}
}

func (d SyllableDecompounder) addSubwords(t *Tokens, token Token) {
	term := t.Term(token)
	var offsets []int // of each character, and of the end
	for offset := range string(term) {
		offsets = append(offsets, offset)
	}
	length := len(offsets)
	offsets = append(offsets, len(term))
	// A subword may be followed by one letter that links it to the next, such as the s of Arbeitsamt.
	wordEnd := func(from, to int) (end int, found bool) {
		for end := to; end >= max(to-1, from); end-- {
			if d.Dictionary.Has(term[offsets[from]:offsets[end]]) {
				return end, true
			}
		}
		return 0, false
	}
	onlyLongest := d.OnlyLongest || d.NoSubMatches || d.NoOverlapping
	breaks := d.Hyphenator.breaks([]rune(string(term)))
	if _, isWord := wordEnd(0, length); breaks == nil || isWord && onlyLongest {
		return
	}
	breaks = append(append([]int{0}, breaks...), length)
	covered := 0 // the break at which the last subword ended
	for i, from := range breaks {
		if d.NoOverlapping && i < covered {
			continue
		}
		for j := min(len(breaks)-1, i+d.MaxSubword); j > i && (j > covered || !d.NoSubMatches) && breaks[j]-from >= d.MinSubword; j-- {
			if breaks[j]-from > min(d.MaxSubword, length-1) {
				continue
			}
			if end, found := wordEnd(from, breaks[j]); found {
				t.emit(token.part(offsets[from], offsets[end]))
				covered = j
				if onlyLongest {
					break
				}
			}
		}
	}
}
