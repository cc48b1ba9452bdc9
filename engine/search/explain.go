package search

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Explanation says how a score, or a number that went into it, came about.
type Explanation struct {
	Match       bool
	Value       float32
	Description string
	Details     []*Explanation
}

func explained(value float32, description string, details ...*Explanation) *Explanation {
	return &Explanation{Match: true, Value: value, Description: description, Details: details}
}

// explainEach explains the plans that match a document. Any may be nil.
func explainEach(leaf *openLeaf, doc uint32, plans ...plan) (details []*Explanation) {
	for _, p := range plans {
		score := []float32{noMatch}
		if p == nil {
			continue
		}
		if s := p.scorer(leaf); s != nil {
			s.probe(int(doc>>blockShift), []uint32{doc}, score)
		}
		if score[0] != noMatch {
			details = append(details, p.explain(leaf, doc, score[0]))
		}
	}
	return details
}

func decimal(f float32) string {
	text := strconv.FormatFloat(float64(f), 'f', -1, 32)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func printable(term []byte) string {
	if utf8.Valid(term) {
		return string(term)
	}
	return fmt.Sprintf("[% x]", term)
}
