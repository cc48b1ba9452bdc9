package parse

import "bytes"

// FindString looks for a member of an object, which must be valid JSON, without reading the others.
// The key comes with its quotes. It returns the member's value, with its quotes too.
//
// It reports false unless the member is a string, comes before any inner object, and has no escape before it.
func FindString(object, key []byte) (value []byte, found bool) {
	// Quotes are everywhere, so the search starts at the key's first letter.
	at := bytes.Index(object, key[1:]) - 1
	if at < 0 || object[at] != '"' {
		return nil, false
	}
	rest, isKey := bytes.CutPrefix(object[at+len(key):], []byte(":"))
	rest = bytes.TrimPrefix(rest, []byte(" "))
	if !isKey || len(rest) == 0 || rest[0] != '"' {
		return nil, false
	}
	passed := object[:len(object)-len(rest)]
	isPlain := bytes.IndexByte(passed, '\\') < 0 && bytes.Count(passed[:at], []byte("{")) == 1
	opensString := bytes.Count(passed[:at], []byte(`"`))%2 == 0
	end := StringEnd(rest, 1)
	return rest[:min(end+1, len(rest))], isPlain && opensString && end < len(rest)
}

// StringEnd returns where the closing quote of a string is, or the length of the JSON. Start is after the opening quote.
func StringEnd(json []byte, start int) int {
	for at := start; ; at++ {
		quote := bytes.IndexByte(json[at:], '"')
		if quote < 0 {
			return len(json)
		}
		at += quote
		backslashes := 0
		for json[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}
