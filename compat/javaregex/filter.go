package javaregex

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// Filter tells, in one pass over a text, which of many expressions cannot match it. It goes by the
// literal words that each one requires, whatever their case. It is safe for concurrent use.
type Filter struct {
	required [][]int32         // for each expression, its clauses: lists of words, of which a text must hold one
	clauses  int               // how many there are
	starts   [1 << 14]int32    // for two characters, where in words those that start with them are
	words    [][]wordOfAClause // of which the first list is empty
}

type wordOfAClause struct {
	word   string
	clause int32
}

// shortestWord is the length by which words are indexed.
const shortestWord = 2

func startOf(word string) int { return int(word[0])<<7 | int(word[1]) }

// NewFilter returns the Filter of some expressions, which it knows by their positions.
func NewFilter(expressions []*Regexp) *Filter {
	f := &Filter{required: make([][]int32, len(expressions)), words: make([][]wordOfAClause, 1)}
	numbers := map[string]int32{}
	for i, expression := range expressions {
		for _, words := range expression.tree().requiredWords() {
			key := strings.Join(words, "\xff")
			if _, known := numbers[key]; !known {
				numbers[key] = f.addClause(words)
			}
			f.required[i] = append(f.required[i], numbers[key])
		}
	}
	return f
}

func (f *Filter) addClause(words []string) (number int32) {
	number = int32(f.clauses)
	f.clauses++
	for _, word := range words {
		list := &f.starts[startOf(word)]
		if *list == 0 {
			*list = int32(len(f.words))
			f.words = append(f.words, nil)
		}
		f.words[*list] = append(f.words[*list], wordOfAClause{word, number})
	}
	return number
}

// Candidates appends the positions, in order, of the expressions that may match a text.
func (f *Filter) Candidates(dst []int, text string) []int {
	met, filters := make([]bool, f.clauses), compat.IsASCII(text)
	for rest := strings.ToLower(text); filters && len(rest) >= shortestWord; rest = rest[1:] {
		for _, w := range f.words[f.starts[startOf(rest)]] {
			last := len(w.word) - 1
			if last < len(rest) && rest[last] == w.word[last] && strings.HasPrefix(rest, w.word) {
				met[w.clause] = true
			}
		}
	}
	for i, clauses := range f.required {
		if !filters || !slices.ContainsFunc(clauses, func(clause int32) bool { return !met[clause] }) {
			dst = append(dst, i)
		}
	}
	return dst
}

// requiredWords returns lists of words in lower case. Whatever a node matches holds a word of each list.
func (n *node) requiredWords() (clauses [][]string) {
	switch {
	case n.kind == captureNode, n.kind == atomicNode, n.kind == repeatNode && n.least > 0:
		return n.children[0].requiredWords()
	case n.kind == choiceNode:
		var either []string
		for _, child := range n.children {
			own := child.requiredWords()
			if own == nil {
				return nil
			}
			either = append(either, slices.MaxFunc(own, func(a, b []string) int { return shortest(a) - shortest(b) })...)
		}
		return [][]string{either}
	case n.kind == sequenceNode:
		var word []byte
		for _, child := range append(slices.Clip(n.children), &node{}) {
			if c, only := child.set.letter(); only {
				word = append(word, c)
				continue
			}
			if len(word) >= shortestWord {
				clauses = append(clauses, []string{string(word)})
			}
			word, clauses = word[:0], append(clauses, child.requiredWords()...)
		}
	}
	return clauses
}

func shortest(words []string) int {
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}
