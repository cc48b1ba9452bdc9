package analysis

import "unicode/utf8"

// The word-break classes of bytes. A byte of a longer character is beyondASCII.
const (
	letter = 1 << iota
	digit
	connector // the underscore
	joinsLetters
	joinsDigits
	keycapBase // # and *, which can start an emoji
	beyondASCII

	wordPart = letter | digit | connector
)

var byteClasses = func() (classes [256]uint8) {
	for c := range 26 {
		classes['a'+c], classes['A'+c] = letter, letter
	}
	for c := range 10 {
		classes['0'+c] = digit
	}
	for c := utf8.RuneSelf; c < len(classes); c++ {
		classes[c] = beyondASCII
	}
	classes['_'] = connector
	classes[':'] = joinsLetters
	classes[','], classes[';'] = joinsDigits, joinsDigits
	classes['.'], classes['\''] = joinsLetters|joinsDigits, joinsLetters|joinsDigits
	classes['#'], classes['*'] = keycapBase, keycapBase
	return classes
}()

// StandardTokenizer finds words by Unicode's rules (UAX #29), as Lucene's
// tokenizer of that name does. It scans ASCII words itself, and hands over
// only the words that touch another character.
func StandardTokenizer(text string, out *Tokens) { addWords(text, 0, MaxTokenLength, out) }

// StandardTokenizerCutting is StandardTokenizer with another longest token.
func StandardTokenizerCutting(longest int) Tokenizer {
	return func(text string, out *Tokens) { addWords(text, 0, longest, out) }
}

// AddWords is for tokenizers in other packages: it adds what StandardTokenizer finds in a text from start on.
func AddWords(text string, start int, out *Tokens) { addWords(text, start, MaxTokenLength, out) }

func addWords(text string, start, longest int, out *Tokens) {
	for start < len(text) {
		class := byteClasses[text[start]]
		if class&(wordPart|beyondASCII) == 0 && (class != keycapBase || classAt(text, start+1) != beyondASCII) {
			start++
			continue
		}
		size, seen := scanASCII(text[start:], longest)
		switch {
		case size == 0:
			var isWord bool
			size, isWord = scanUnicode(text[start:], longest)
			if isWord {
				out.add(start, start+size, typeOfWord(text[start:start+size]))
			}
		case seen&letter != 0:
			out.add(start, start+size, Alphanumeric)
		case seen&digit != 0:
			out.add(start, start+size, Number)
		}
		start += size
	}
}

func classAt(text string, i int) uint8 {
	if i < len(text) {
		return byteClasses[text[i]]
	}
	return 0
}

// scanASCII measures the word, or the run of underscores, at the start of
// text, and returns the classes in it. The size is zero where the answer
// depends on a character beyond ASCII.
func scanASCII(text string, longest int) (size int, seen uint8) {
	if len(text) > longest && text[0] == '_' {
		if excess := excessUnderscores(text, longest); excess > 0 {
			return excess, connector
		}
	}
	text = text[:min(len(text), longest)]
	for ; size < len(text); size++ {
		class := byteClasses[text[size]]
		if class&wordPart != 0 {
			seen |= class
			continue
		}
		if size == 0 || class == beyondASCII {
			return 0, 0
		}
		if class&(joinsLetters|joinsDigits) == 0 {
			break
		}
		after := classAt(text, size+1)
		if after == beyondASCII {
			return 0, 0
		}
		both := byteClasses[text[size-1]] & after
		if joins := both == letter && class&joinsLetters != 0 || both == digit && class&joinsDigits != 0; !joins {
			break
		}
	}
	return size, seen
}

// excessUnderscores counts the leading underscores that are too far from the
// end of their run to be part of a token.
func excessUnderscores(text string, longest int) int {
	run := 0
	for run < len(text) && text[run] == '_' {
		run++
	}
	return run - (longest - 1)
}
