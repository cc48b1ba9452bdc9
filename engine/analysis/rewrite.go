package analysis

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// CharFilter edits a text before it is tokenized, by calling out.Replace from left to right.
type CharFilter func(text string, out *Rewrite)

// Apply returns the filter's edit of text.
func (f CharFilter) Apply(text string) *Rewrite {
	r := &Rewrite{source: text}
	f(text, r)
	r.edited.WriteString(text[r.consumed:])
	return r
}

// Rewrite is an edited text that remembers where its parts came from.
type Rewrite struct {
	source   string
	consumed int
	edited   strings.Builder
	edits    []edit
	err      error
}

// edit says that source[from:to] became edited[start:end].
type edit struct{ from, to, start, end uint32 }

// Replace puts a text in the place of source[from:to].
func (r *Rewrite) Replace(from, to int, with string) {
	if r.edited.Len() > 1<<20+16*len(r.source) {
		r.err = ErrTooManyTokens
		return
	}
	r.edited.WriteString(r.source[r.consumed:from])
	start := r.edited.Len()
	r.edited.WriteString(with)
	r.consumed, r.edits = to, append(r.edits, edit{from: uint32(from), to: uint32(to), start: uint32(start), end: uint32(r.edited.Len())})
}

// Err returns why the edit is incomplete, if it is.
func (r *Rewrite) Err() error { return r.err }

// Text returns the edited text.
func (r *Rewrite) Text() string { return r.edited.String() }

// correct turns offsets in the edited text into offsets in the source.
func (r *Rewrite) correct(t *Tokens) {
	if len(r.edits) == 0 {
		return
	}
	t.origins = r.appendOrigins(t.origins[:0])
	for i, token := range t.List {
		t.List[i].Start, t.List[i].End = t.origins[token.Start], t.origins[token.End]
	}
}

// appendOrigins maps each offset as Lucene does: character for character inside a
// replacement, stopping at the last one replaced, and past whatever was removed.
func (r *Rewrite) appendOrigins(dst []uint32) []uint32 {
	origin, text := uint32(0), r.Text()
	dst = slices.Grow(dst, len(text)+1)
	for _, e := range r.edits {
		for ; origin < e.from; origin++ {
			dst = append(dst, origin)
		}
		for at := e.start; at < e.end; at++ {
			if at > e.start && utf8.RuneStart(text[at]) {
				if _, size := utf8.DecodeRuneInString(r.source[origin:]); origin+uint32(size) < e.to {
					origin += uint32(size)
				}
			}
			dst = append(dst, origin)
		}
		origin = e.to
	}
	for ; int(origin) <= len(r.source); origin++ {
		dst = append(dst, origin)
	}
	return dst
}

// Mappings replaces each key of a table by its value. The longest key wins.
func Mappings(table map[string]string) CharFilter {
	var longest [256]int // by first byte
	for key := range table {
		longest[key[0]] = max(longest[key[0]], len(key))
	}
	return func(text string, out *Rewrite) {
		for i := 0; i < len(text); i++ {
			for size := min(longest[text[i]], len(text)-i); size > 0; size-- {
				if with, found := table[text[i:i+size]]; found {
					out.Replace(i, i+size, with)
					i += size - 1
					break
				}
			}
		}
	}
}
