package analysis

// Decompounder stacks on each term the words of a dictionary that are found inside it.
type Decompounder struct {
	Dictionary             Words
	MinWord                int // shorter terms are left alone
	MinSubword, MaxSubword int
	OnlyLongest            bool // of those that start at one character
}

// Filter adds the subwords.
func (d Decompounder) Filter(t *Tokens) {
	grams := NGrams{Min: d.MinSubword, Max: d.MaxSubword}
	for _, token := range t.take() {
		t.emit(token)
		term, lastFrom := t.Term(token), -1
		if Length(term) < d.MinWord {
			continue
		}
		grams.each(term, t, func(from, to int) {
			if !d.Dictionary.Has(term[from:to]) {
				return
			}
			if d.OnlyLongest && from == lastFrom {
				t.List = t.List[:len(t.List)-1]
			}
			t.emit(token.part(from, to))
			lastFrom = from
		})
	}
}
