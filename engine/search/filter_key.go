package search

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/taut-search/taut/engine/proximity"
)

// filterKey is a hash of all that a query's matches and scores depend on, beside the documents.
type filterKey [sha256.Size]byte

// keyOf reports false for a query with a part that is not listed in keyWriter.query. So nothing is cached
// that runs a function, names documents by their numbers, or picks its terms from all segments.
func keyOf(q Query) (key filterKey, ok bool) {
	var w keyWriter
	if !w.query(q) {
		return key, false
	}
	return sha256.Sum256(w), true
}

// keyOfJoin is keyOf for the one query that may depend on the whole reader.
func keyOfJoin(q Joined, boost float32) (key filterKey, ok bool) {
	var w keyWriter
	w.names("joined", q.Field, q.Mode.String())
	w.numbers(q.MinMatches, q.MaxMatches, int(math.Float32bits(boost)))
	if !w.queries(q.From, q.To) {
		return key, false
	}
	return sha256.Sum256(w), true
}

// keyWriter spells a query so that no two have the same bytes: each part starts with its kind, and each list with its length.
type keyWriter []byte

func (w *keyWriter) numbers(numbers ...int) {
	for _, n := range numbers {
		*w = binary.AppendVarint(*w, int64(n))
	}
}

func (w *keyWriter) names(names ...string) {
	for _, name := range names {
		w.numbers(len(name))
		*w = append(*w, name...)
	}
}

func (w *keyWriter) terms(terms ...[]byte) {
	w.numbers(len(terms))
	for _, term := range terms {
		w.numbers(len(term), oneIf(term == nil))
		*w = append(*w, term...)
	}
}

func (w *keyWriter) queries(queries ...Query) bool {
	w.numbers(len(queries))
	for _, q := range queries {
		if !w.query(q) {
			return false
		}
	}
	return true
}

func (w *keyWriter) query(query Query) bool {
	switch q := query.(type) {
	case Bool:
		w.names("bool")
		w.numbers(q.MinShouldMatch)
		return w.queries(q.Must...) && w.queries(q.Should...) && w.queries(q.Filter...) && w.queries(q.MustNot...)
	case Boost:
		w.names("boost")
		w.numbers(int(math.Float32bits(q.Factor)))
		return w.query(q.Query)
	case ConstantScore:
		w.names("constant")
		return w.query(q.Query)
	case Nested:
		w.names("nested", q.Mode.String())
		return w.queries(q.Children, q.Parents)
	case TermPattern:
		return w.pattern(q)
	}
	return w.leaf(query)
}

func (w *keyWriter) leaf(query Query) bool {
	switch q := query.(type) {
	case All, None:
		w.names(q.String())
	case Exists:
		w.names("exists", q.Field)
	case Term:
		w.names("term", q.Field)
		w.terms(q.Term)
	case NumberRange:
		w.names("range", q.Field)
		w.numbers(int(q.Min), int(q.Max))
	case NumberSet:
		w.names("numbers", q.Field)
		w.numbers(len(q.Values))
		for _, n := range q.Values {
			w.numbers(int(n))
		}
	case Phrase:
		return w.leaf(q.general())
	case Proximity:
		phrase, isPhrase := q.Rule.(proximity.Phrase)
		w.names("phrase", q.Field, fmt.Sprint(q.Kind, len(q.Words), phrase.Words, phrase.Offsets, phrase.Slop))
		for i, word := range q.Words {
			w.names(word.Field)
			w.terms(word.Terms...)
			isPhrase = isPhrase && word.Expansions == nil && !word.Excluded && i < len(phrase.Words) && phrase.Words[i] == proximity.Word(i)
		}
		return isPhrase && len(phrase.Words) == len(q.Words)
	default:
		return false
	}
	return true
}

func (w *keyWriter) pattern(pattern TermPattern) bool {
	switch q := pattern.(type) {
	case TermSet:
		w.names("terms", q.Field)
		w.terms(q.Terms...)
	case Prefix:
		return w.pattern(q.asRange())
	case TermRange:
		w.names("between", q.Field)
		w.terms(q.Min, q.Max)
		w.numbers(oneIf(q.ExcludeMin), oneIf(q.ExcludeMax))
	case Fuzzy:
		w.names("fuzzy", q.Field, q.Word)
		w.numbers(q.Edits, q.Prefix, oneIf(q.Transpositions))
	case Automaton:
		w.names("automaton", q.Field)
		*w = q.DFA.AppendKey(*w)
	case TermFilter:
		w.names("accepted", q.Field, q.Key)
		w.terms(q.Min, q.Max)
		return q.Key != ""
	default:
		return false
	}
	return true
}
