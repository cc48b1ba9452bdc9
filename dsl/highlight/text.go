package highlight

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

// span is a part of a text. It counts UTF-16 code units, as Elasticsearch's sizes do.
type span struct{ start, end int }

func (s span) length() int { return s.end - s.start }

// mark is a match in a text.
type mark struct {
	span
	word   int  // the same for marks of the same term
	clause int  // of the query
	phrase span // the whole match, if the mark is part of one
	boost  float32
}

// text holds the values of one field, joined by a separator, with their tokens and marks.
// It comes from a pool, and its memory is reused for the next field, so fragments must be
// written out before the next reset.
type text struct {
	values []value
	marks  []mark
	units  []uint16 // filled by decode

	// The tokens of the last analysis, and where each lies.
	tokens []search.Token
	spans  []span

	analysed analysis.Tokens
	terms    []byte
	unitAt   []int32
	out      []byte
}

type value struct {
	span
	utf8 string
}

const separator = ' '

// longText is the length from which counting words is quicker than growing their list step by step.
const longText = 64 << 10

var texts = sync.Pool{New: func() any { return new(text) }}

func getText() *text { return texts.Get().(*text) }

func (t *text) release() {
	const keptUnits = 1 << 18
	t.reset()
	if cap(t.units)+cap(t.terms)+cap(t.tokens) < keptUnits {
		texts.Put(t)
	}
}

func (t *text) reset() {
	clear(t.values)
	t.values, t.marks, t.tokens, t.spans = t.values[:0], t.marks[:0], t.tokens[:0], t.spans[:0]
}

func (t *text) addValue(s string) {
	v := value{utf8: s}
	if len(t.values) > 0 {
		v.start = t.length() + 1
	}
	v.end = v.start
	for _, c := range []byte(s) {
		v.end++
		if c >= 0xF0 {
			v.end++
		} else if !utf8.RuneStart(c) {
			v.end--
		}
	}
	t.values = append(t.values, v)
}

func (t *text) length() int { return t.values[len(t.values)-1].end }

// longest returns the length of the text, or of its longest value.
func (t *text) longest(byValue bool) int {
	if !byValue {
		return t.length()
	}
	return slices.MaxFunc(t.values, func(a, b value) int { return a.length() - b.length() }).length()
}

// valueAt returns the value that an offset lies in, or after.
func (t *text) valueAt(offset int) span {
	after, _ := slices.BinarySearchFunc(t.values, offset+1, func(v value, offset int) int { return v.start - offset })
	return t.values[after-1].span
}

// analyze replaces the tokens by those of a field that start up to an offset.
func (t *text) analyze(f *mapping.Field, limit int) error {
	t.tokens, t.spans, t.terms = t.tokens[:0], t.spans[:0], t.terms[:0]
	var base uint32
	for _, v := range t.values {
		if v.start > limit {
			break
		}
		const bytesPerUnit, lastToken = 3, 4096
		head := v.utf8
		if enough := (limit-v.start)*bytesPerUnit + lastToken; len(head) > enough {
			head = strings.ToValidUTF8(head[:enough], "")
		}
		if len(head) > longText {
			t.analysed.List = slices.Grow(t.analysed.List[:0], strings.Count(head, " ")+1)
		}
		if err := f.IndexAnalyzer().Analyze(head, &t.analysed); err != nil {
			return compat.IllegalArgument("%v", err)
		}
		t.keepTokens(v, base, limit)
		base += t.analysed.Positions + f.PositionGap()
	}
	return nil
}

func (t *text) keepTokens(v value, base uint32, limit int) {
	ascii := v.length() == len(v.utf8)
	if !ascii {
		t.mapUnits(v.utf8)
	}
	t.tokens, t.spans = slices.Grow(t.tokens, len(t.analysed.List)), slices.Grow(t.spans, len(t.analysed.List))
	for _, token := range t.analysed.List {
		s := span{min(int(token.Start), len(v.utf8)), min(int(token.End), len(v.utf8))}
		if !ascii {
			s = span{int(t.unitAt[s.start]), int(t.unitAt[s.end])}
		}
		s = (span{v.start + s.start, v.start + s.end})
		if s.start > limit {
			return
		}
		term := t.analysed.Term(token)
		if len(t.values) > 1 { // the next value reuses its memory
			t.terms = append(t.terms, term...)
			term = t.terms[len(t.terms)-len(term):]
		}
		t.tokens, t.spans = append(t.tokens, search.Token{Term: term, Position: base + token.Position}), append(t.spans, s)
	}
}

// mapUnits fills unitAt with the offset in units of each offset in bytes.
func (t *text) mapUnits(s string) {
	t.unitAt = t.unitAt[:0]
	var units int32
	for _, c := range []byte(s) {
		t.unitAt = append(t.unitAt, units)
		if c >= 0xF0 {
			units += 2
		} else if utf8.RuneStart(c) {
			units++
		}
	}
	t.unitAt = append(t.unitAt, units)
}

// addMark marks the tokens from first to last.
func (t *text) addMark(first, last int, m mark) {
	m.span, m.word = span{t.spans[first].start, t.spans[last].end}, int(xxhash.Sum64(t.tokens[first].Term)>>2)
	if first != last {
		m.word = -1 - m.clause
	}
	if m.length() > 0 {
		t.marks = append(t.marks, m)
	}
}

func (t *text) decode() {
	t.units = slices.Grow(t.units[:0], t.length()+1)
	for _, v := range t.values {
		t.units = append(v.appendUnits(t.units), separator)
	}
}

// appendUnits needs dst to have room.
func (v value) appendUnits(dst []uint16) []uint16 {
	if v.length() == len(v.utf8) {
		units := dst[len(dst):][:len(v.utf8)]
		for i := range units {
			units[i] = uint16(v.utf8[i])
		}
		return dst[:len(dst)+len(units)]
	}
	for _, r := range v.utf8 {
		dst = utf16.AppendRune(dst, r)
	}
	return dst
}

// runeAt returns the character at an offset, and its length.
func (t *text) runeAt(i int) (rune, int) {
	r := rune(t.units[i])
	if !utf16.IsSurrogate(r) {
		return r, 1
	}
	r = utf16.DecodeRune(r, rune(t.units[i+1]))
	if r != utf8.RuneError {
		return r, 2
	}
	return utf8.RuneError, 1
}

// whole adjusts an offset so that it does not split a surrogate pair.
func (t *text) whole(offset int) int {
	if offset < len(t.units) && t.units[offset]&0xFC00 == 0xDC00 {
		return offset - 1
	}
	return offset
}

// appendFragment appends a fragment as a JSON string. Marks that overlap become one.
func (t *text) appendFragment(dst []byte, o *options, f fragment) []byte {
	html, at := o.encoder == "html", f.start
	t.out = t.out[:0]
	for i := 0; i < len(f.marks); {
		m, tag := f.marks[i], 0
		for i++; i < len(f.marks) && f.marks[i].start < m.end; i++ {
			m.end = max(m.end, f.marks[i].end)
		}
		if o.kind == "fvh" {
			tag = m.clause
		}
		m.start, m.end = max(m.start, at), min(m.end, f.end)
		t.write(span{at, m.start}, html)
		t.out = append(t.out, o.preTags[tag%len(o.preTags)]...)
		t.write(m.span, html)
		t.out, at = append(t.out, o.postTags[tag%len(o.postTags)]...), m.end
	}
	t.write(span{at, f.end}, html)
	return compat.AppendBytes(dst, t.out)
}

var entities = [...]string{'"': "&quot;", '&': "&amp;", '<': "&lt;", '>': "&gt;", '\'': "&#x27;", '/': "&#x2F;"}

func (t *text) write(s span, html bool) {
	for i, end := t.whole(s.start), t.whole(s.end); i < end; {
		r, size := t.runeAt(i)
		i += size
		if html && int(r) < len(entities) && entities[r] != "" {
			t.out = append(t.out, entities[r]...)
		} else {
			t.out = utf8.AppendRune(t.out, r)
		}
	}
}
