package analysis

import "strings"

// Paths makes a token of a path and of each of its ancestors.
type Paths struct {
	Delimiter, Replacement string // one character each
	Skip                   int    // how many parts to leave out
	Reverse                bool   // the root is at the end, as in a domain name
}

// Tokenize stacks the tokens at one position.
func (p Paths) Tokenize(text string, out *Tokens) {
	var cuts []int // where the parts start, and the last ends
	for i := range text {
		if i == 0 || !p.Reverse && strings.HasPrefix(text[i:], p.Delimiter) || p.Reverse && strings.HasSuffix(text[:i], p.Delimiter) {
			cuts = append(cuts, i)
		}
	}
	cuts = append(cuts, len(text))
	parts := len(cuts) - 1 - p.Skip
	for i := 0; i < parts && !out.full(); i++ {
		from, to := cuts[p.Skip], cuts[p.Skip+i+1]
		if p.Reverse {
			from, to = cuts[i], cuts[parts]
		}
		token := Token{PositionLength: 1, Start: uint32(from), End: uint32(to)}
		out.emit(out.withTerm(token, []byte(strings.ReplaceAll(text[from:to], p.Delimiter, p.Replacement))))
	}
}
