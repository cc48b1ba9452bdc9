package analysis

import (
	"bytes"
	"slices"
)

// Mapper appends what a term becomes to dst, which may hold the term itself further back.
type Mapper func(dst, term []byte) []byte

// Words is a set of terms.
type Words struct {
	set        map[string]struct{}
	ignoreCase bool
}

// NewWords returns the set of a list.
func NewWords(list []string, ignoreCase bool) Words {
	w := Words{make(map[string]struct{}, len(list)), ignoreCase}
	for _, word := range list {
		w.set[string(w.key([]byte(word)))] = struct{}{}
	}
	return w
}

func (w Words) key(term []byte) []byte {
	if w.ignoreCase {
		return bytes.ToLower(term)
	}
	return term
}

// Has reports whether a term is in the set.
func (w Words) Has(term []byte) bool {
	_, found := w.set[string(w.key(term))]
	return found
}

// mapped returns a token with its term mapped, and whether that changed it.
func (t *Tokens) mapped(token Token, m Mapper) (Token, bool) {
	start := len(t.terms)
	t.terms = m(t.terms, t.Term(token))
	if bytes.Equal(t.terms[start:], t.Term(token)) {
		t.terms = t.terms[:start]
		return token, false
	}
	return t.withTail(token, start), true
}

// Map rewrites every term.
func Map(m Mapper) Filter {
	return func(t *Tokens) {
		for i, token := range t.List {
			t.List[i], _ = t.mapped(token, m)
		}
	}
}

// MapKeepingOriginal is Map, but a token that changes is followed by its old self.
func MapKeepingOriginal(m Mapper) Filter {
	return func(t *Tokens) {
		for _, token := range t.take() {
			if changed, differs := t.mapped(token, m); differs {
				t.emit(changed)
			}
			t.emit(token)
		}
	}
}

// Remove drops tokens, and leaves gaps in their places.
func Remove(unwanted func(t *Tokens, token Token) bool) Filter {
	return func(t *Tokens) {
		t.List = slices.DeleteFunc(t.List, func(token Token) bool { return unwanted(t, token) })
	}
}

// Stop removes some words. With keepTrailing it spares one that ends the text,
// since that may be the start of a longer word.
func Stop(words Words, keepTrailing bool) Filter {
	return func(t *Tokens) {
		if n := len(t.List); keepTrailing && n > 0 && t.List[n-1].End == t.size() && words.Has(t.Term(t.List[n-1])) {
			last := t.List[n-1]
			last.Keyword = true
			defer t.emit(last)
		}
		t.List = slices.DeleteFunc(t.List, func(token Token) bool { return words.Has(t.Term(token)) })
	}
}

// MarkKeywords shields some terms from stemmers.
func MarkKeywords(matches func(term []byte) bool) Filter {
	return func(t *Tokens) {
		for i, token := range t.List {
			t.List[i].Keyword = token.Keyword || matches(t.Term(token))
		}
	}
}

// RepeatKeywords doubles each token, and shields the first of the two from stemmers.
func RepeatKeywords(t *Tokens) {
	for _, token := range t.take() {
		token.Keyword = true
		t.emit(token)
		token.Keyword = false
		t.emit(token)
	}
}

// OverrideStems gives some terms their stems, and shields those from stemmers.
func OverrideStems(stems map[string]string) Filter {
	return func(t *Tokens) {
		for i, token := range t.List {
			if stem, found := stems[string(t.Term(token))]; found && !token.Keyword {
				token.Keyword = true
				t.List[i] = t.withTerm(token, []byte(stem))
			}
		}
	}
}

// Unique keeps the first token of each term, in the whole text or at each position.
func Unique(perPosition bool) Filter {
	type key struct {
		term     string
		position uint32
	}
	return func(t *Tokens) {
		seen := map[key]bool{}
		t.List = slices.DeleteFunc(t.List, func(token Token) bool {
			k := key{term: string(t.Term(token))}
			if perPosition {
				k.position = token.Position
			}
			repeated := seen[k]
			seen[k] = true
			return repeated
		})
	}
}

// Limit keeps the first tokens.
func Limit(count int) Filter {
	return func(t *Tokens) {
		if len(t.List) > count {
			t.List = t.List[:count]
			t.Positions = t.List[count-1].Position + 1
		}
	}
}

// Fingerprints makes one token of the distinct terms in order, or none if that would be too long.
func Fingerprints(separator string, longest int) Filter {
	return func(t *Tokens) {
		var terms [][]byte
		for _, token := range t.take() {
			terms = append(terms, t.Term(token))
		}
		slices.SortFunc(terms, bytes.Compare)
		terms = slices.CompactFunc(terms, bytes.Equal)
		if len(terms) > 1 && len(terms[0]) == 0 {
			terms = terms[1:] // no separator follows an empty term
		}
		joined := bytes.Join(terms, []byte(separator))
		t.Positions = 1
		if len(terms) > 0 && Length(joined) <= longest {
			t.Positions++ // as Lucene counts
			t.emit(t.withTerm(Token{PositionLength: 1, End: t.size(), Type: Fingerprint}, joined))
		}
	}
}

// Multiplex sends each token through several chains of filters, and stacks the distinct results.
func Multiplex(chains [][]Filter) Filter {
	distinct := Unique(true)
	return func(t *Tokens) {
		var one Tokens
		for _, token := range t.take() {
			for _, chain := range chains {
				t.emitFiltered(token, chain, &one)
				if t.full() {
					return
				}
			}
		}
		distinct(t)
	}
}

// emitFiltered runs some filters on one token, in a scratch of its own, since they may change terms in place.
func (t *Tokens) emitFiltered(token Token, filters []Filter, one *Tokens) {
	alone := token
	alone.Position, one.terms = 0, one.terms[:0]
	one.List, one.Positions = append(one.List[:0], one.withTerm(alone, t.Term(token))), 1
	one.payloads, one.source, one.limit, one.err = t.payloads, t.source, t.limit, t.err
	for _, filter := range filters {
		if !one.full() {
			filter(one)
		}
	}
	t.payloads, t.err = one.payloads, one.err
	for _, made := range one.List {
		made.Position = token.Position
		t.emit(t.withTerm(made, one.Term(made)))
	}
}

// DelimitedPayloads cuts each term at a delimiter, and makes the rest its payload.
func DelimitedPayloads(delimiter string, encode func(text string) ([]byte, error)) Filter {
	return func(t *Tokens) {
		for i, token := range t.List {
			if term, rest, found := bytes.Cut(t.Term(token), []byte(delimiter)); found && t.err == nil {
				var payload []byte
				payload, t.err = encode(string(rest))
				t.List[i] = t.withPayload(token.part(0, len(term)), payload)
			}
		}
	}
}

// TypesAsPayloads makes each token's type its payload.
func TypesAsPayloads(t *Tokens) {
	for i, token := range t.List {
		t.List[i] = t.withPayload(token, []byte(token.Type.String()))
	}
}

// Stack puts some terms in the place of each one. A term that is given none stays.
func Stack(termsFor func(term string) []string) Filter { return stack(termsFor, true) }

// StackStems is Stack for the terms that are not keywords.
func StackStems(stemsOf func(term string) []string) Filter { return stack(stemsOf, false) }

func stack(termsFor func(term string) []string, keywordsToo bool) Filter {
	return func(t *Tokens) {
		for _, token := range t.take() {
			var terms []string
			if (keywordsToo || !token.Keyword) && !t.full() {
				terms = termsFor(string(t.Term(token)))
			}
			if len(terms) == 0 {
				t.emit(token)
			}
			for _, term := range terms {
				t.emit(t.withTerm(token, []byte(term)))
			}
		}
	}
}
