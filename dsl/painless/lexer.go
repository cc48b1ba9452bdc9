package painless

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenSymbol // an operator, punctuation or keyword
	tokenNumber
	tokenString
	tokenRegex
)

type token struct {
	kind tokenKind
	text string // a string's is unescaped; a regex keeps its slashes and flags
	at   int
}

var (
	keywords = strings.Fields("if in else while do for continue break return new try catch throw this instanceof true false null")
	// symbols lists each before those that it starts with.
	symbols = strings.Fields(`>>>= === !== ==~ >>> <<= >>= == != <= >= && || ++ -- += -= *= /= %= &= |= ^= << >> -> :: ?. ?: =~
		{ } [ ] ( ) . , ; ! ~ * / % + - < > & ^ | ? : = $`)

	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(0[xX][0-9a-fA-F]+[lL]?|[0-9]+([lL]|(\.[0-9]+)?([eE][+-]?[0-9]+)?[fFdD]?))`)
	})
)

type lexer struct {
	source string
	at     int
	last   token
}

func lex(source string) (tokens []token) {
	for l := (lexer{source: source}); ; {
		l.skipBlanks()
		l.last = l.next()
		tokens = append(tokens, l.last)
		if l.last.kind == tokenEnd {
			return tokens
		}
	}
}

func (l *lexer) skipBlanks() {
	for {
		rest := strings.TrimLeft(l.source[l.at:], " \t\r\n")
		l.at = len(l.source) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			l.at += strings.IndexAny(rest+"\n", "\r\n")
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				fail(l.at, "unexpected character [/*]. The comment has no end.")
			}
			l.at += end + 4
		default:
			return
		}
	}
}

func isDigit(c byte) bool     { return c-'0' < 10 }
func isNameStart(c byte) bool { return c == '_' || (c|0x20)-'a' < 26 }

func (l *lexer) take(kind tokenKind, size int) token {
	l.at += size
	return token{kind, l.source[l.at-size : l.at], l.at - size}
}

func (l *lexer) next() token {
	rest := l.source[l.at:]
	afterDot := l.last.is(".") || l.last.is("?.")
	switch {
	case rest == "":
		return l.take(tokenEnd, 0)
	case isNameStart(rest[0]) || afterDot && isDigit(rest[0]):
		size := 1
		for size < len(rest) && (isNameStart(rest[size]) || isDigit(rest[size])) {
			size++
		}
		if !afterDot && slices.Contains(keywords, rest[:size]) {
			return l.take(tokenSymbol, size)
		}
		return l.take(tokenName, size)
	case isDigit(rest[0]):
		return l.take(tokenNumber, len(numberPattern().FindString(rest)))
	case rest[0] == '"' || rest[0] == '\'':
		return l.quoted(rest)
	case rest[0] == '/' && !l.last.endsValue():
		return l.regex(rest)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return l.take(tokenSymbol, len(symbol))
		}
	}
	fail(l.at, "unexpected character [%c].", []rune(rest[:min(len(rest), 4)])[0])
	return token{}
}

func (t token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

// endsValue tells a division from a regular expression.
func (t token) endsValue() bool {
	return t.kind == tokenName || t.kind == tokenNumber || t.kind == tokenString || t.is(")") || t.is("]") || t.is("++") || t.is("--")
}

func (l *lexer) quoted(rest string) token {
	var text strings.Builder
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == rest[0]:
			return token{tokenString, text.String(), l.take(tokenString, i+1).at}
		case rest[i] != '\\':
		case i+1 < len(rest) && (rest[i+1] == '\\' || rest[i+1] == rest[0]):
			i++
		default:
			fail(l.at, `unexpected character [%s]. The only valid escape sequences in strings starting with [%c] are [\\] and [\%[2]c].`,
				rest[:min(i+2, len(rest))], rest[0])
		}
		text.WriteByte(rest[i])
	}
	fail(l.at, "unexpected character [%s].", rest)
	return token{}
}

func (l *lexer) regex(rest string) token {
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case '/':
			return l.take(tokenRegex, len(rest)-len(strings.TrimLeft(rest[i+1:], "cilmsUux")))
		}
	}
	fail(l.at, "unexpected character [/]. The regular expression has no end.")
	return token{}
}
