package sql

import (
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/fault"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a name
	quotedToken           // a name in double quotes
	stringToken
	numberToken
	symbolToken
)

type token struct {
	kind         tokenKind
	text         string // without quotes
	start, end   int
	line, column int
}

// lexer cuts a statement into tokens, one at a time. A copy of it looks ahead.
type lexer struct {
	source       string
	at           int
	line, column int
}

// symbols lists the longer before those that they start with.
var symbols = strings.Fields("<=> <> != <= >= :: = < > + - * / % ( ) , . ? { } :")

func syntaxError(line, column int, format string, args ...any) {
	args = append([]any{line, column}, args...)
	fault.Raise(compat.Errorf(http.StatusBadRequest, "parsing_exception", "line %d:%d: "+format, args...))
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) skip(bytes int) {
	l.line, l.column = tabular.PlaceAfter(l.line, l.column, l.rest()[:bytes])
	l.at += bytes
}

func (l *lexer) skipBlanks() {
	for {
		rest := l.rest()
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
			l.skip(size)
		case strings.HasPrefix(rest, "--"):
			l.skip(span(rest, func(c byte) bool { return c != '\n' && c != '\r' }))
		case strings.HasPrefix(rest, "/*"):
			l.skip(l.commentSize())
		default:
			return
		}
	}
}

// commentSize returns that of a comment in brackets, which may hold others.
func (l *lexer) commentSize() int {
	rest, open := l.rest(), 0
	for i := 0; i+1 < len(rest); i++ {
		switch rest[i : i+2] {
		case "/*":
			open, i = open+1, i+1
		case "*/":
			open, i = open-1, i+1
		}
		if open == 0 {
			return i + 1
		}
	}
	syntaxError(l.line, l.column, "the comment is not closed")
	return 0
}

func (l *lexer) next() token {
	l.skipBlanks()
	t, rest, size := token{start: l.at, line: l.line, column: l.column}, l.rest(), 0
	switch {
	case rest == "":
	case rest[0] == '\'':
		t.kind = stringToken
		t.text, size = l.quoted()
	case rest[0] == '"':
		t.kind = quotedToken
		t.text, size = l.quoted()
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		size = l.numberSize()
		t.kind, t.text = numberToken, rest[:size]
	case isWordByte(rest[0]):
		size = span(rest, isWordByte)
		t.kind, t.text = wordToken, rest[:size]
	default:
		t.kind, t.text = symbolToken, l.symbol()
		size = len(t.text)
	}
	l.skip(size)
	t.end = l.at
	return t
}

func (l *lexer) symbol() string {
	for _, symbol := range symbols {
		if strings.HasPrefix(l.rest(), symbol) {
			return symbol
		}
	}
	r, _ := utf8.DecodeRuneInString(l.rest())
	if r == '`' {
		syntaxError(l.line, l.column, "backquoted identifiers not supported; please use double quotes instead")
	}
	syntaxError(l.line, l.column, "extraneous input '%c'", r)
	return ""
}

// quoted reads a text in which a doubled quote stands for one.
func (l *lexer) quoted() (text string, size int) {
	rest := l.rest()
	quote := rest[:1]
	for i := 1; i < len(rest); i++ {
		if rest[i] != rest[0] {
			continue
		}
		if !strings.HasPrefix(rest[i+1:], quote) {
			return strings.ReplaceAll(rest[1:i], quote+quote, quote), i + 1
		}
		i++
	}
	syntaxError(l.line, l.column, "the quote [%s] is not closed", quote)
	return "", 0
}

func (l *lexer) numberSize() int {
	rest := l.rest()
	size := span(rest, isDigit)
	if strings.HasPrefix(rest[size:], ".") {
		size += 1 + span(rest[size+1:], isDigit)
	}
	if size+1 < len(rest) && rest[size]|0x20 == 'e' {
		digits := size + 1
		if rest[digits] == '+' || rest[digits] == '-' {
			digits++
		}
		if n := span(rest[digits:], isDigit); n > 0 {
			size = digits + n
		}
	}
	if size < len(rest) && isWordByte(rest[size]) {
		syntaxError(l.line, l.column, "identifiers must not start with a digit; please use double quotes")
	}
	return size
}

// span returns how many bytes at the start of a text pass a test.
func span(text string, passes func(byte) bool) (n int) {
	for n < len(text) && passes(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '@' }
