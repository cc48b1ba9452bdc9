package analysis

// Shingles joins each run of Min to Max tokens into one.
type Shingles struct {
	Min, Max          int
	Separator, Filler string // the filler stands in for a gap
	Unigrams          bool   // keep the tokens themselves
	UnigramsIfNone    bool   // keep them if there are too few for a shingle
}

// Filter treats the tokens as a sequence, as Lucene's does: stacked ones follow each other.
func (s Shingles) Filter(t *Tokens) {
	items := s.withFillers(t)
	unigrams := s.Unigrams || s.UnigramsIfNone && len(items) < s.Min
	trailing := t.trailingGap()
	t.List, t.Positions = t.List[:0], 0
	for i := 0; i < len(items) && !t.full(); i++ {
		before, anyToken := len(t.List), false
		for size := 1; size <= s.Max && i+size <= len(items); size++ {
			anyToken = anyToken || items[i+size-1].PositionLength > 0
			if !anyToken || size < s.Min && (size > 1 || !unigrams) {
				continue
			}
			token := items[i]
			if size > 1 {
				token = t.join(items[i:i+size], s.Separator)
			}
			token.Position, token.PositionLength = t.Positions, uint32(max(1, size-s.Min+1))
			if unigrams && size > 1 {
				token.PositionLength++
			}
			t.emit(token)
		}
		if len(t.List) > before {
			t.Positions++
		}
	}
	t.Positions += trailing
}

// withFillers returns the tokens, with one of no PositionLength for each gap
// that a shingle can reach.
func (s Shingles) withFillers(t *Tokens) []Token {
	filler, items, next := t.withTerm(Token{}, []byte(s.Filler)), t.spare[:0], uint32(0)
	fill := func(upTo, offset uint32) {
		filler.Start, filler.End = offset, offset
		for range min(int(upTo)-int(next), s.Max-1) {
			items = append(items, filler)
		}
	}
	for _, token := range t.List {
		fill(token.Position, token.Start)
		items, next = append(items, token), token.Position+1
	}
	fill(t.Positions, t.size())
	t.spare = items
	return items
}

// join makes a shingle of some tokens.
func (t *Tokens) join(parts []Token, separator string) Token {
	start, shingle := len(t.terms), parts[0]
	for i, part := range parts {
		if i > 0 {
			t.terms = append(t.terms, separator...)
		}
		t.terms = append(t.terms, t.Term(part)...)
	}
	shingle.End, shingle.Type, shingle.Keyword = parts[len(parts)-1].End, Shingle, false
	return t.withTail(shingle, start)
}

// FixedShingles makes shingles of one size along every path through the
// tokens, leaving gaps empty. With padEnd the last tokens start one too.
func FixedShingles(size int, padEnd bool) Filter {
	return func(t *Tokens) {
		list, parts := t.take(), make([]Token, 0, size)
		var extend func(parts []Token, position uint32)
		extend = func(parts []Token, position uint32) {
			next := leaving(list, position)
			switch {
			case t.full():
			case len(parts) == size:
				shingle := t.join(parts, " ")
				shingle.PositionLength = 1
				t.emit(shingle)
			case len(next) > 0 && next[0].Position == position:
				for _, token := range next {
					extend(append(parts, token), token.end())
				}
			case padEnd || position < t.Positions:
				extend(append(parts, Token{End: parts[len(parts)-1].End}), position+1)
			}
		}
		for _, token := range list {
			extend(append(parts, token), token.end())
		}
	}
}
