package analysis

import "slices"

// Synonyms maps phrases to phrases. The zero value is empty. The longest phrase that starts at a token wins.
type Synonyms struct {
	next         map[string]*Synonyms
	outputs      [][]string
	keepOriginal bool
}

// Add makes one phrase stand for another, instead of it or as well. It
// returns how many synonyms the phrase has, which is also what the call cost.
func (s *Synonyms) Add(phrase, synonym []string, keepOriginal bool) int {
	for _, word := range phrase {
		if s.next == nil {
			s.next = map[string]*Synonyms{}
		}
		if s.next[word] == nil {
			s.next[word] = new(Synonyms)
		}
		s = s.next[word]
	}
	s.keepOriginal = s.keepOriginal || keepOriginal
	if !slices.ContainsFunc(s.outputs, func(other []string) bool { return slices.Equal(other, synonym) }) {
		s.outputs = append(s.outputs, synonym)
	}
	return len(s.outputs)
}

func (s *Synonyms) match(t *Tokens, list []Token) (found *Synonyms, size int) {
	for i, token := range list {
		s = s.next[string(t.Term(token))]
		if s == nil {
			break
		}
		if s.outputs != nil {
			found, size = s, i+1
		}
	}
	return found, size
}

// Graph gives each synonym a path of its own, so that phrases match rightly.
func (s *Synonyms) Graph(t *Tokens) {
	list, restore := t.takeRelative()
	defer restore()
	reach := uint32(1) // of the last token
	for len(list) > 0 && !t.full() {
		found, size := s.match(t, list)
		if found == nil {
			t.emit(list[0])
			reach, list = list[0].PositionLength, list[1:]
			continue
		}
		paths := make([][]Token, len(found.outputs), len(found.outputs)+1)
		for i, words := range found.outputs {
			for _, word := range words {
				paths[i] = append(paths[i], t.withTerm(Token{Start: list[0].Start, End: list[size-1].End, Type: Synonym}, []byte(word)))
			}
		}
		if found.keepOriginal {
			paths = append(paths, list[:size])
		}
		t.emitPaths(paths, reach)
		reach, list = 1, list[size:]
	}
}

// emitPaths adds, with relative positions, paths that share only their two ends.
func (t *Tokens) emitPaths(paths [][]Token, distance uint32) {
	end := uint32(1)
	for _, path := range paths {
		end += uint32(len(path) - 1)
	}
	inner := uint32(1) // the next unused node
	for _, path := range paths {
		first := path[0]
		first.Position, first.PositionLength = distance, inner
		if len(path) == 1 {
			first.PositionLength = end
		}
		t.emit(first)
		distance, inner = 0, inner+uint32(len(path)-1)
	}
	node := uint32(0)
	for _, path := range paths {
		for i, token := range path[1:] {
			node++
			token.Position, token.PositionLength = 1, 1
			if i == len(path)-2 {
				token.PositionLength = end - node
			}
			t.emit(token)
		}
	}
}

// Stack lays the words of each synonym over the tokens from its phrase on.
func (s *Synonyms) Stack(t *Tokens) {
	list, restore := t.takeRelative()
	defer restore()
	var (
		waiting [][]Token // the words for this token's place, and the next ones
		covered int       // tokens left of the last phrase
		keep    bool
		under   Token
	)
	for i := 0; (i < len(list) || len(waiting) > 0) && !t.full(); i++ {
		if covered == 0 && i < len(list) {
			found, size := s.match(t, list[i:])
			covered, keep = max(size, 1), found == nil || found.keepOriginal
			if found != nil {
				waiting = found.layOut(t, waiting, list[i:i+size])
			}
		}
		distance := uint32(1)
		if i < len(list) {
			under, covered = list[i], covered-1
			if keep {
				t.emit(under)
				distance = 0
			}
		}
		if len(waiting) > 0 {
			for _, word := range waiting[0] {
				word.Position, word.Start, word.End = distance, under.Start, max(word.End, under.End)
				t.emit(word)
				distance = 0
			}
			waiting = waiting[1:]
		}
	}
}

func (s *Synonyms) layOut(t *Tokens, places [][]Token, phrase []Token) [][]Token {
	for _, words := range s.outputs {
		token := Token{PositionLength: 1, Type: Synonym}
		if len(words) == 1 {
			token.End = phrase[len(phrase)-1].End
			if s.keepOriginal {
				token.PositionLength = uint32(len(phrase))
			}
		}
		for i, word := range words {
			if i == len(places) {
				places = append(places, nil)
			}
			places[i] = append(places[i], t.withTerm(token, []byte(word)))
		}
	}
	return places
}
