package analysis

import "slices"

// CommonGrams adds a bigram wherever one of two neighbours is a common word.
func CommonGrams(common Words) Filter {
	return func(t *Tokens) {
		list := t.take()
		for i, token := range list {
			t.emit(token)
			if i+1 < len(list) && (common.Has(t.Term(token)) || common.Has(t.Term(list[i+1]))) {
				gram := t.join(list[i:i+2], "_")
				gram.Type, gram.PositionLength = Gram, 2
				t.emit(gram)
			}
		}
	}
}

// OnlyCommonGrams follows CommonGrams in a query. It drops the words that start a bigram, or end the last.
func OnlyCommonGrams(t *Tokens) {
	list, restore := t.takeRelative()
	defer restore()
	for i, token := range list {
		if token.Type == Gram {
			token.Position, token.PositionLength = 1, 1
		} else if i+1 < len(list) && list[i+1].Type == Gram || i+1 == len(list) && i > 0 && list[i-1].Type == Gram {
			continue
		}
		t.emit(token)
	}
}

// CJKBigrams pairs up neighbouring characters in tokens of some types. A character with no neighbour stays.
func CJKBigrams(types []Type, unigrams bool) Filter {
	return func(t *Tokens) {
		list, restore := t.takeRelative()
		defer restore()
		var run []Token
		flush := func() {
			for i, character := range run {
				if unigrams || len(run) == 1 {
					t.emit(character)
				}
				if i+1 < len(run) {
					pair := t.join(run[i:i+2], "")
					pair.Type = Double
					if unigrams {
						pair.Position, pair.PositionLength = 0, 2
					}
					t.emit(pair)
				}
			}
			run = run[:0]
		}
		for _, token := range list {
			paired := slices.Contains(types, token.Type)
			if len(run) > 0 && (!paired || token.Start != run[len(run)-1].End) {
				flush()
			}
			if paired {
				run = t.appendCharacters(run, token)
			} else {
				t.emit(token)
			}
		}
		flush()
	}
}

func (t *Tokens) appendCharacters(dst []Token, token Token) []Token {
	var few [8]uint32
	term, bounds := t.Term(token), t.bounds(few[:0], token)
	for i, at := 0, 0; at < len(term); i++ {
		size := runeSize(term[at:])
		character := token.part(at, at+size)
		character.Position, character.PositionLength, character.Type = 1, 1, Single
		at += size
		if len(bounds) > 0 {
			character.Start, character.End = bounds[i], bounds[i+1]
		}
		dst = append(dst, character)
	}
	return dst
}
