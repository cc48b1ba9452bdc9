package analysis

// Predicate makes the test for the tokens of one text, which come to it in order.
type Predicate func(t *Tokens) func(Token) (bool, error)

// KeepIf drops the tokens that fail a test.
func KeepIf(predicate Predicate) Filter {
	return eachTested(predicate, func(t, _ *Tokens, token Token, passed bool) {
		if passed {
			t.emit(token)
		}
	})
}

// ApplyIf sends each token that passes a test through some filters, on its own.
func ApplyIf(predicate Predicate, filters []Filter) Filter {
	return eachTested(predicate, func(t, scratch *Tokens, token Token, passed bool) {
		if passed {
			t.emitFiltered(token, filters, scratch)
		} else {
			t.emit(token)
		}
	})
}

func eachTested(predicate Predicate, then func(t, scratch *Tokens, token Token, passed bool)) Filter {
	return func(t *Tokens) {
		test, scratch := predicate(t), new(Tokens)
		for _, token := range t.take() {
			var passed bool
			if t.full() {
				return
			}
			passed, t.err = test(token)
			if t.err == nil {
				then(t, scratch, token, passed)
			}
		}
	}
}

// Offsets returns what turns the offsets of the tokens into those that users see.
func (t *Tokens) Offsets() Offsets { return Offsets{Text: t.source} }
