package query

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenBareOperator // +, - or ! before a space, which is plain text
	tokenQuoted
	tokenPrefix
	tokenStar
	tokenRange
	tokenPattern // a word with wildcards that is no prefix; its text keeps the escapes
	tokenRegexp
	tokenTilde
	tokenAnd
	tokenOr
	tokenNot
	tokenPlus
	tokenOpen
	tokenClose
	tokenColon
	tokenBoost
)

type token struct {
	kind   tokenKind
	text   string // without escapes
	bounds interval
}

const (
	luceneSpace = " \t\n\r\u3000"
	endsWord    = luceneSpace + `!():^[]"{}~/`
	syntaxError = "query_syntax_exception"
)

var (
	punctuation = map[byte]tokenKind{'(': tokenOpen, ')': tokenClose, ':': tokenColon, '+': tokenPlus, '-': tokenNot, '!': tokenNot}
	operators   = map[string]tokenKind{"AND": tokenAnd, "&&": tokenAnd, "OR": tokenOr, "||": tokenOr, "NOT": tokenNot, "*": tokenStar}
)

func syntaxErrorf(format string, args ...any) error {
	return compat.Errorf(http.StatusBadRequest, syntaxError, format, args...)
}

// lexer splits Lucene's query syntax into tokens.
type lexer struct{ rest string }

func tokenize(text string) (tokens []token, err error) {
	const maxTokens = 8 * MaxClauses // more than any query within the clause limit needs
	for l := (lexer{text}); len(tokens) < maxTokens; {
		t, err := l.next()
		tokens = append(tokens, t)
		if err != nil || t.kind == tokenEnd {
			return tokens, err
		}
	}
	return nil, syntaxErrorf("too many boolean clauses")
}

func (l *lexer) take(size int) (taken string) {
	taken, l.rest = l.rest[:size], l.rest[size:]
	return taken
}

func (l *lexer) takeAny(set string) string {
	return l.take(len(l.rest) - len(strings.TrimLeft(l.rest, set)))
}

func (l *lexer) next() (token, error) {
	l.takeAny(luceneSpace)
	if l.rest == "" {
		return token{}, nil
	}
	if kind, ok := punctuation[l.rest[0]]; ok {
		if text := l.take(1); (kind == tokenPlus || kind == tokenNot) && l.takeAny(luceneSpace) != "" {
			return token{kind: tokenBareOperator, text: text}, nil
		}
		return token{kind: kind}, nil
	}
	switch l.rest[0] {
	case '"':
		return l.quoted()
	case '[', '{':
		return l.interval()
	case '^':
		l.take(1)
		return token{kind: tokenBoost, text: l.takeAny("0123456789.")}, nil
	case '~':
		l.take(1)
		text, _, _, err := l.until(endsWord)
		return token{kind: tokenTilde, text: text}, err
	case '/':
		return l.regexp()
	case ']', '}':
		return token{}, syntaxErrorf("unexpected '%c'", l.rest[0])
	}
	return l.word()
}

// until reads up to one of the stop characters, resolving escapes. It also
// counts the wildcards that were not escaped, and tells whether * came last.
func (l *lexer) until(stops string) (text string, wildcards int, endsInStar bool, err error) {
	var out strings.Builder
	for l.rest != "" {
		r, size := utf8.DecodeRuneInString(l.rest)
		if strings.ContainsRune(stops, r) {
			break
		}
		l.take(size)
		endsInStar = r == '*'
		switch r {
		case '*', '?':
			wildcards++
		case '\\':
			if r, err = l.escaped(); err != nil {
				return "", 0, false, err
			}
		}
		out.WriteRune(r)
	}
	return out.String(), wildcards, endsInStar, nil
}

func (l *lexer) escaped() (rune, error) {
	r, size := utf8.DecodeRuneInString(l.rest)
	if size == 0 {
		return 0, syntaxErrorf("Term can not end with escape character.")
	}
	l.take(size)
	if r != 'u' {
		return r, nil
	}
	digits := l.take(min(4, len(l.rest)))
	code, err := strconv.ParseUint(digits, 16, 16)
	if err != nil || len(digits) < 4 {
		return 0, syntaxErrorf("Truncated Unicode escape sequence.")
	}
	return rune(code), nil
}

func (l *lexer) word() (token, error) {
	start := l.rest
	text, wildcards, endsInStar, err := l.until(endsWord)
	switch kind, isOperator := operators[start[:len(start)-len(l.rest)]]; {
	case isOperator:
		return token{kind: kind, text: text}, err
	case wildcards == 0:
		return token{kind: tokenWord, text: text}, err
	case wildcards == 1 && endsInStar:
		return token{kind: tokenPrefix, text: strings.TrimSuffix(text, "*")}, err
	}
	return token{kind: tokenPattern, text: start[:len(start)-len(l.rest)]}, err
}

func (l *lexer) regexp() (token, error) {
	for end := 1; end < len(l.rest); end++ {
		if l.rest[end] == '/' {
			return token{kind: tokenRegexp, text: l.take(end + 1)[1:end]}, nil
		}
		if strings.HasPrefix(l.rest[end:], `\/`) {
			end++
		}
	}
	return token{}, syntaxErrorf("a regular expression is not closed")
}

func (l *lexer) quoted() (token, error) {
	l.take(1)
	text, _, _, err := l.until(`"`)
	if err != nil || l.rest == "" {
		return token{}, syntaxErrorf("a quote is not closed")
	}
	l.take(1)
	return token{kind: tokenQuoted, text: text}, nil
}

// interval reads [a TO b], where a brace in place of a bracket leaves that end out.
func (l *lexer) interval() (_ token, err error) {
	in := interval{excludeFrom: l.take(1) == "{"}
	if in.from, err = l.bound(); err != nil {
		return token{}, err
	}
	if to, err := l.bound(); err != nil || to.Text != "TO" {
		return token{}, syntaxErrorf("a range lacks its TO")
	}
	if in.to, err = l.bound(); err != nil {
		return token{}, err
	}
	l.takeAny(luceneSpace)
	if l.rest == "" || l.rest[0] != ']' && l.rest[0] != '}' {
		return token{}, syntaxErrorf("a range is not closed")
	}
	in.excludeTo = l.take(1) == "}"
	return token{kind: tokenRange, bounds: in}, nil
}

func (l *lexer) bound() (parse.Scalar, error) {
	l.takeAny(luceneSpace)
	if strings.HasPrefix(l.rest, `"`) {
		t, err := l.quoted()
		return parse.Text(t.text), err
	}
	text, wildcards, _, err := l.until(" ]}")
	switch {
	case text == "":
		return parse.Scalar{}, syntaxErrorf("a range lacks a bound")
	case text == "*" && wildcards == 1:
		return parse.Scalar{}, nil
	}
	return parse.Text(text), err
}
