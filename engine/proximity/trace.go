package proximity

import "slices"

// Occurrence is a word at a position.
type Occurrence struct {
	Word     Word
	Position int
}

// Trace returns the words that each match of a rule over spans is made of. Those are not all that lie within
// it, and a match that is Filtered has those of the other match too. Phrases and intervals are not traced.
func (t *Text) Trace(rule Rule) (matches [][]Occurrence) {
	t.tracing = true
	for _, m := range t.Find(rule) {
		matches = append(matches, t.traceOf(m))
	}
	t.tracing, t.traces = false, nil
	return matches
}

func (t *Text) addTrace(words []Occurrence) int {
	t.traces = append(t.traces, words)
	return len(t.traces)
}

func (t *Text) traceOf(m Match) []Occurrence {
	if m.trace == 0 {
		return nil
	}
	return t.traces[m.trace-1]
}

// madeOf returns a match whose words are those of the first match of each list.
func (t *Text) madeOf(m Match, lists ...[]Match) Match {
	if !t.tracing {
		return m
	}
	var parts [][]Occurrence
	for _, list := range lists {
		if len(list) > 0 { // a Gap has none
			parts = append(parts, t.traceOf(list[0]))
		}
	}
	m.trace = t.addTrace(slices.Concat(parts...))
	return m
}
