package parse

import "bytes"

// FindString looks for a member of an object, which must be valid JSON, without reading the others.
// The key comes with its quotes. It returns the member's value, with its quotes too.
//
// It reports false unless the member is a string, comes before any inner object, and has no escape in it or before it.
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
	value = rest[:bytes.IndexByte(rest[1:], '"')+2]
	passed := object[:len(object)-len(rest)+len(value)]
	isPlain := bytes.IndexByte(passed, '\\') < 0 && bytes.Count(passed[:at], []byte("{")) == 1
	opensString := bytes.Count(passed[:at], []byte(`"`))%2 == 0
	return value, isPlain && opensString
}
