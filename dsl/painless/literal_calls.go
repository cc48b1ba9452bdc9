package painless

// LiteralArguments returns each string literal that a valid script passes as the first argument of a function.
func LiteralArguments(source, function string) (texts []string) {
	tokens := lex(source)
	is := func(i int, symbol string) bool {
		return i >= 0 && tokens[i].kind != tokenString && tokens[i].text == symbol
	}
	for i := 0; i+3 < len(tokens); i++ {
		isCall := is(i, function) && is(i+1, "(") && !is(i-1, ".")
		if isCall && tokens[i+2].kind == tokenString && (is(i+3, ")") || is(i+3, ",")) {
			texts = append(texts, tokens[i+2].text)
		}
	}
	return texts
}
