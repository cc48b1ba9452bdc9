package esql

import (
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// scanner reads the text of a query. What counts as a token depends on the command, so the parser
// asks for the kind that it expects. Between calls the scanner stands at the start of a token.
//
// After the first mistake it stands at the end of the text, so that loops end, and err keeps that mistake.
type scanner struct {
	text string
	mark
	lastEnd int // of the token before
	err     error
}

// mark is a place in the text. Lines and columns count from 1, and columns count characters.
type mark struct{ offset, line, column int }

func newScanner(text string) scanner {
	s := scanner{text: text, mark: mark{line: 1, column: 1}}
	s.take(len(text) - len(strings.TrimPrefix(text, "\uFEFF")))
	s.column = max(1, s.column-utf8.RuneCountInString(text[:s.lastEnd]))
	return s
}

func (s *scanner) rest() string { return s.text[s.offset:] }
func (s *scanner) atEnd() bool  { return s.offset == len(s.text) }

func (s *scanner) advance(n int) {
	s.line, s.column = tabular.PlaceAfter(s.line, s.column, s.rest()[:n])
	s.offset += n
}

// take returns the next n bytes as a token, and moves past the blanks and comments after it.
func (s *scanner) take(n int) string {
	token := s.rest()[:n]
	s.advance(n)
	s.lastEnd = s.offset
	for {
		rest := s.rest()
		switch {
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			s.advance(len(line))
		case strings.HasPrefix(rest, "/*"):
			s.skipComment()
		case rest != "" && strings.IndexByte(" \t\r\n", rest[0]) >= 0:
			s.advance(1)
		default:
			return token
		}
	}
}

// skipComment passes a comment, which may hold others.
func (s *scanner) skipComment() {
	rest := s.rest()
	for at, depth := 0, 0; at+1 < len(rest); at++ {
		switch rest[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			depth, at = depth-1, at+1
		}
		if depth == 0 {
			s.advance(at + 1)
			return
		}
	}
	s.fail(s.mark, "the comment is not closed")
}

// since returns the part of the query from a mark to the last token.
func (s *scanner) since(start mark) table.Origin {
	return table.Origin{Line: start.line, Column: start.column, Text: s.text[start.offset:max(start.offset, s.lastEnd)]}
}

func (s *scanner) fail(at mark, format string, args ...any) {
	s.failWith(compat.Errorf(http.StatusBadRequest, "parsing_exception", "line %d:%d: %s", at.line, at.column,
		fmt.Sprintf(format, args...)))
}

func (s *scanner) failWith(err error) {
	if s.err == nil {
		s.err = err
	}
	s.offset = len(s.text)
}

// expected fails with what should have come next.
func (s *scanner) expected(what string) {
	found := s.peekWord()
	if found == "" {
		_, size := utf8.DecodeRuneInString(s.rest())
		found = s.rest()[:size]
	}
	if s.atEnd() {
		found = "<EOF>"
	}
	s.fail(s.mark, "mismatched input '%.100s' expecting %s", found, what)
}

func (s *scanner) sees(symbol string) bool { return strings.HasPrefix(s.rest(), symbol) }

// accept takes a symbol if it comes next.
func (s *scanner) accept(symbol string) bool {
	seen := s.sees(symbol)
	if seen {
		s.take(len(symbol))
	}
	return seen
}

func (s *scanner) expect(symbol string) {
	if !s.accept(symbol) {
		s.expected("'" + symbol + "'")
	}
}

func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// lengthOf returns how many bytes at the start of a text pass a test.
func lengthOf(text string, passes func(c byte) bool) (n int) {
	for n < len(text) && passes(text[n]) {
		n++
	}
	return n
}

// peekWord returns the unquoted name or keyword that comes next, or "".
func (s *scanner) peekWord() string {
	rest := s.rest()
	if rest == "" || isDigit(rest[0]) || !isWordByte(rest[0]) && rest[0] != '@' {
		return ""
	}
	return rest[:1+lengthOf(rest[1:], isWordByte)]
}

func (s *scanner) seesKeyword(keyword string) bool { return strings.EqualFold(s.peekWord(), keyword) }

// keyword takes a keyword, in any case, if it comes next.
func (s *scanner) keyword(keyword string) bool {
	seen := s.seesKeyword(keyword)
	if seen {
		s.take(len(keyword))
	}
	return seen
}

func (s *scanner) expectKeyword(keyword string) {
	if !s.keyword(keyword) {
		s.expected("'" + keyword + "'")
	}
}

// quotedName returns the name in backticks at the start of a text, and its length with them. That is 0 if they are not closed.
func quotedName(text string) (name string, length int) {
	for at := 1; at < len(text); at++ {
		if strings.HasPrefix(text[at:], "``") {
			at++
		} else if text[at] == '`' {
			return strings.ReplaceAll(text[1:at], "``", "`"), at + 1
		}
	}
	return "", 0
}

var escapes = map[byte]byte{'t': '\t', 'n': '\n', 'r': '\r', '"': '"', '\\': '\\'}

// quotedString takes a string in quotes, or a raw one in triple quotes.
func (s *scanner) quotedString() string {
	start, rest := s.mark, s.rest()
	if !s.sees(`"`) {
		s.expected("a string in double quotes")
		return ""
	}
	if raw, is := strings.CutPrefix(rest, `"""`); is {
		if end := strings.Index(raw, `"""`); end >= 0 {
			end += min(2, lengthOf(raw[end+3:], func(c byte) bool { return c == '"' })) // The text may end in quotes.
			s.take(end + 6)
			return raw[:end]
		}
	}
	var text strings.Builder
	for at := 1; at < len(rest) && rest[at] != '\n' && rest[at] != '\r'; at++ {
		c := rest[at]
		if c == '"' {
			s.take(at + 1)
			return text.String()
		}
		if c == '\\' && at+1 < len(rest) {
			at++
			c = escapes[rest[at]]
			if c == 0 {
				s.fail(start, `token recognition error at: '\%.1s': write a backslash twice, or use triple quotes`, rest[at:])
				return ""
			}
		}
		text.WriteByte(c)
	}
	s.fail(start, "the string is not closed")
	return ""
}

// numberLength returns the length of the unsigned number at the start of a text, and whether it is whole.
func numberLength(text string) (n int, whole bool) {
	n, whole = lengthOf(text, isDigit), true
	if strings.HasPrefix(text[n:], ".") {
		fraction := lengthOf(text[n+1:], isDigit)
		if n+fraction > 0 {
			n, whole = n+1+fraction, false
		}
	}
	if n > 0 && n < len(text) && text[n]|0x20 == 'e' {
		sign := min(1, lengthOf(text[n+1:], func(c byte) bool { return c == '+' || c == '-' }))
		if digits := lengthOf(text[n+1+sign:], isDigit); digits > 0 {
			n, whole = n+1+sign+digits, false
		}
	}
	return n, whole
}
