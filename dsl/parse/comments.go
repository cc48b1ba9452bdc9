package parse

import "bytes"

// BlankComments overwrites the // and /* */ comments of JSON with spaces, so that every reader
// of the text sees plain JSON, with each line and column where it was. A comment that is not
// closed stays, and is reported by the reader.
func BlankComments(data []byte) { blankComments(data, true) }

// BlankCommentsInLines is BlankComments for a JSON value on each line. No comment goes on past
// its line, so a broken line cannot erase those after it.
func BlankCommentsInLines(data []byte) { blankComments(data, false) }

// blankComments jumps from slash to slash. No string holds a line break, so only the line of a
// slash must be read to tell whether it is inside one.
func blankComments(data []byte, spanLines bool) {
	read, inString := 0, false // how far the strings have been followed, and whether one is open there
	for at := 0; ; at++ {
		distance := bytes.IndexByte(data[at:], '/')
		at += distance
		if distance < 0 || at+1 == len(data) {
			return
		}
		if data[at+1] != '/' && data[at+1] != '*' {
			continue
		}
		if lineBreak := bytes.LastIndexByte(data[read:at], '\n'); lineBreak >= 0 {
			read, inString = read+lineBreak, false
		}
		inString = inString != hasOddQuotes(data[read:at])
		read = at
		if inString {
			continue
		}
		length, closed := commentLength(data[at:], spanLines)
		if closed {
			blank(data[at : at+length])
		}
		at += length - 1
		read = at + 1
	}
}

// hasOddQuotes counts the quotes that are not escaped.
func hasOddQuotes(text []byte) (odd bool) {
	if bytes.IndexByte(text, '\\') < 0 {
		return bytes.Count(text, []byte(`"`))%2 == 1
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			odd = !odd
		}
	}
	return odd
}

// commentLength measures the comment that starts a text. One that is not closed takes all that it may.
func commentLength(text []byte, spanLines bool) (length int, closed bool) {
	if text[1] == '/' {
		return lineLength(text), true
	}
	for i := len("/*"); i < len(text); i++ {
		switch {
		case text[i] == '\n' && !spanLines:
			return i, false
		case text[i] == '/' && text[i-1] == '*' && i > len("/*"):
			return i + 1, true
		}
	}
	return len(text), false
}

func lineLength(text []byte) int {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}

func blank(comment []byte) {
	for i, c := range comment {
		if c != '\n' {
			comment[i] = ' '
		}
	}
}
