package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// syntax reports where and how the input is not JSON. jx says only which byte it did not expect,
// so the input is read again by encoding/json, whose errors also say what it was reading.
func (r *Reader) syntax() error {
	problem, isSyntax := errors.AsType[*json.SyntaxError](json.Unmarshal(r.data, new(struct{})))
	switch {
	case isSyntax && endsEarly(problem, r.data):
		r.offset = len(r.data)
		return r.malformed("Unexpected end of file")
	case !isSyntax:
		return r.malformed("Invalid JSON: a value is malformed")
	}
	r.offset = max(int(problem.Offset)-1, 0)
	return r.malformed("Invalid JSON: %s", describeSyntax(problem.Error(), r.data[:r.offset], r.data[r.offset:]))
}

// endsEarly reports whether the input is right as far as it goes. encoding/json reads a space after the end.
func endsEarly(problem *json.SyntaxError, data []byte) bool {
	message := problem.Error()
	return strings.HasPrefix(message, "unexpected end") ||
		strings.HasPrefix(message, "invalid character ' '") && int(problem.Offset) == len(data) && !bytes.HasSuffix(data, []byte(" "))
}

// describeSyntax puts an error of encoding/json into plain words. The input is cut in two where it goes wrong.
func describeSyntax(message string, before, rest []byte) string {
	found, _ := utf8.DecodeRune(rest)
	closes := found == '}' || found == ']'
	says := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case says("in string literal") && (found == '\n' || found == '\r'):
		return `a string lacks its closing quote, or holds a line break that must be written as \n`
	case says("in string literal"):
		return fmt.Sprintf(`the control character %q in a string must be written as \u%04x`, found, found)
	case says("in string escape code"):
		return fmt.Sprintf(`\%c is no escape; a backslash in a string must be written as \\`, found)
	case says("hexadecimal"):
		return `\u must be followed by four hexadecimal digits`
	case says("numeric literal"):
		return "a number lacks a digit"
	case bytes.HasPrefix(rest, []byte("/*")):
		return "a comment is not closed"
	case closes && bytes.HasSuffix(bytes.TrimRight(before, whitespace), []byte(",")):
		return fmt.Sprintf("there is a comma too many before %q", found)
	case strings.ContainsRune("'‘’“”", found):
		return fmt.Sprintf("keys and strings must be in straight double quotes, not %c", found)
	case says("beginning of object key"):
		return fmt.Sprintf("a key in double quotes is missing before %q", found)
	case says("after top-level value"):
		return "there is more after the end of the value"
	case says("after array element") || says("after object key:value pair"):
		return describeSeparator(found, before)
	case says("after object key"):
		return "a colon is missing after a key"
	case closes || found == ',':
		return fmt.Sprintf("a value is missing before %q", found)
	}
	return "a value must be a number, true, false, null, an object, an array, or a text in double quotes"
}

// describeSeparator says what is wrong with a character that follows a member or an element.
func describeSeparator(found rune, before []byte) string {
	switch {
	case found == '}':
		return "an array is not closed before '}'"
	case found == ']':
		return "an object is not closed before ']'"
	case found >= '0' && found <= '9' && bytes.HasSuffix(before, []byte("0")):
		return "a number may not start with a zero"
	}
	return fmt.Sprintf("a comma is missing before %q", found)
}
