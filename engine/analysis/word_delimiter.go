package analysis

import (
	"cmp"
	"slices"
	"unicode"
)

// Class is what a character is to WordDelimiter.
type Class uint8

// The classes of characters.
const (
	Lower Class = 1 << iota
	Upper
	Digit
	Delimiter

	Alpha = Lower | Upper
)

// WordDelimiter splits terms such as Wi-Fi and PowerShot500, and joins their parts again.
type WordDelimiter struct {
	WordParts, NumberParts          bool // emit them
	JoinWords, JoinNumbers, JoinAll bool
	AtCaseChange, AtDigits          bool
	DropPossessive                  bool
	KeepOriginal                    bool
	SkipKeywords                    bool
	AdjustOffsets                   bool
	Graph                           bool // a joined term spans its parts
	Protected                       Words
	Classes                         map[rune]Class
}

func (w *WordDelimiter) class(r rune) Class {
	switch class, custom := w.Classes[r]; {
	case custom:
		return class
	case r > 0xFFFF:
		return Alpha | Digit
	case unicode.IsLower(r) || r == 'ª' || r == 'º':
		return Lower
	case unicode.IsUpper(r):
		return Upper
	case unicode.IsDigit(r) || r > 0xFF && unicode.IsNumber(r):
		return Digit
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return Alpha
	}
	return Delimiter
}

func (w *WordDelimiter) breaks(before, after Class) bool {
	letters := before&Alpha != 0 && after&Alpha != 0
	mixed := before&Alpha != 0 && after&Digit != 0 || before&Digit != 0 && after&Alpha != 0
	return before&after == 0 && (!letters || w.AtCaseChange && before&Upper == 0) && (!mixed || w.AtDigits)
}

// subword is some characters of a term, and the edge that it becomes.
type subword struct {
	from, to   int
	class      Class
	text       []rune
	start, end uint32
	parts      int // if joined
}

func (w *WordDelimiter) split(dst []subword, term []rune) []subword {
	for from := 0; from < len(term); {
		class := w.class(term[from])
		if class&Delimiter != 0 {
			from++
			continue
		}
		to, last := from+1, class
		for to < len(term) && !w.breaks(last, w.class(term[to])) {
			to, last = to+1, w.class(term[to])
		}
		if class == Lower || class == Upper {
			class = Alpha
		}
		dst = append(dst, subword{from: from, to: to, class: class, text: term[from:to:to]})
		from = to
		if w.DropPossessive && last&Alpha != 0 && w.isPossessive(term[to:]) {
			from += 2
		}
	}
	return dst
}

func (w *WordDelimiter) isPossessive(rest []rune) bool {
	return len(rest) >= 2 && rest[0] == '\'' && (rest[1] == 's' || rest[1] == 'S') && (len(rest) == 2 || w.class(rest[2])&Delimiter != 0)
}

func (s *subword) join(part subword, node uint32) {
	if s.parts == 0 {
		*s = subword{from: part.from, class: part.class, start: node}
	}
	s.to, s.text, s.parts = part.to, append(s.text, part.text...), s.parts+1
}

func (w *WordDelimiter) emits(class Class) bool {
	return w.WordParts && class&Alpha != 0 || w.NumberParts && class&Digit != 0
}

// edges returns the subwords to emit for a term's parts, and the node at which they end.
func (w *WordDelimiter) edges(parts []subword) (edges []subword, node uint32) {
	if len(parts) == 1 {
		parts[0].end = 1
		return parts, 1
	}
	var run, all subword
	lastRun := 0
	finish := func(joined *subword) {
		if joined.parts > 0 {
			node = max(node, joined.start+1)
			if joined.parts > 1 || joined == &all || !w.emits(joined.class) {
				joined.end = node
				edges = append(edges, *joined)
			}
			lastRun, *joined = joined.parts, subword{}
		}
	}
	for _, part := range parts {
		if run.class&part.class == 0 {
			finish(&run)
		}
		if w.JoinWords && part.class&Alpha != 0 || w.JoinNumbers && part.class&Digit != 0 {
			run.join(part, node)
		}
		if w.JoinAll {
			all.join(part, node)
		}
		if w.emits(part.class) {
			part.start, part.end = node, node+1
			edges, node = append(edges, part), node+1
		}
	}
	finish(&run)
	if all.parts > lastRun {
		finish(&all)
	}
	slices.SortStableFunc(edges, func(a, b subword) int {
		if w.Graph {
			return cmp.Or(a.from-b.from, b.to-a.to)
		}
		return a.from - b.from
	})
	return edges, node
}

// Filter splits the terms.
func (w *WordDelimiter) Filter(t *Tokens) {
	list, restore := t.takeRelative()
	defer restore()
	var (
		parts    []subword
		distance uint32
	)
	for _, token := range list {
		term := []rune(string(t.Term(token)))
		parts, distance = w.split(parts[:0], term), distance+token.Position
		whole := len(parts) == 1 && len(parts[0].text) == len(term)
		switch before := len(t.List); {
		case whole, w.SkipKeywords && token.Keyword, w.Protected.Has(t.Term(token)), len(parts) == 0 && w.KeepOriginal:
			token.Position, distance = distance, 0
			t.emit(token)
		case len(parts) == 0:
			if !w.Graph && token.Position == 1 && before > 0 {
				distance--
			}
		default:
			w.emit(t, token, parts)
			if len(t.List) > before {
				t.List[before].Position += distance
				distance = 0
			}
		}
	}
}

func (w *WordDelimiter) emit(t *Tokens, token Token, parts []subword) {
	edges, end := w.edges(parts)
	if w.KeepOriginal {
		token.Position = 0
		if w.Graph {
			token.PositionLength = max(end, 1)
		}
		t.emit(token)
	}
	var bounds []uint32
	if w.AdjustOffsets {
		bounds = t.bounds(nil, token)
	}
	node := uint32(0)
	for _, edge := range edges {
		made := t.withTerm(token, []byte(string(edge.text)))
		made.Position, made.PositionLength = max(edge.start, node)-node, 1
		node = max(node, edge.start)
		if w.Graph {
			made.PositionLength = edge.end - edge.start
		}
		if bounds != nil {
			made.Start, made.End = bounds[edge.from], bounds[edge.to]
		}
		if n := len(t.List); n > 0 && w.Graph { // offsets never go back
			made.Start, made.End = max(made.Start, t.List[n-1].Start), max(made.End, t.List[n-1].Start)
		}
		t.emit(made)
	}
}
