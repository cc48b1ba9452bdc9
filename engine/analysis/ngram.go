package analysis

import "unicode/utf8"

// NGrams makes every run of Min to Max characters, or if Edge, only those at the start.
type NGrams struct {
	Min, Max int
	Edge     bool
	// KeepOriginal is for the filter: it keeps a term that is too short or long to be a gram.
	KeepOriginal bool
	// InToken is for the tokenizer: no gram holds another character. Nil allows all.
	InToken func(rune) bool
}

// each visits the bounds of a word's grams, by start and then by size, until t is full.
func (g NGrams) each(word []byte, t *Tokens, visit func(from, to int)) {
	for from := 0; from < len(word) && !t.full(); {
		to := from
		for size := 1; size <= g.Max && to < len(word); size++ {
			to += runeSize(word[to:])
			if size >= g.Min {
				visit(from, to)
			}
		}
		from += runeSize(word[from:])
		if g.Edge {
			break
		}
	}
}

func runeSize(text []byte) int {
	_, size := utf8.DecodeRune(text)
	return size
}

// Filter replaces each token with its grams, all at its position and offsets.
func (g NGrams) Filter(t *Tokens) {
	for _, token := range t.take() {
		term := t.Term(token)
		g.each(term, t, func(from, to int) { t.emit(token.part(from, to)) })
		if length := utf8.RuneCount(term); g.KeepOriginal && (length < g.Min || length > g.Max) {
			t.emit(token)
		}
	}
}

// Tokenize gives each gram a position of its own.
func (g NGrams) Tokenize(text string, out *Tokens) {
	start := 0
	addWord := func(end int) {
		g.each(out.terms[start:end], out, func(from, to int) { out.add(start+from, start+to, Word) })
	}
	for i, r := range text {
		if g.InToken != nil && !g.InToken(r) {
			addWord(i)
			start = i + runeSize(out.terms[i:])
		}
	}
	addWord(len(text))
}
