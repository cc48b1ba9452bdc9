package query

import (
	"slices"
	"strings"
	"unicode"
)

// statement is the text of a query, and as much of its syntax as the command needs to know.
type statement struct {
	text  string // without a final semicolon
	sql   bool
	blank bool // there is nothing but comments
	ended bool // by a semicolon
	open  bool // it stops within a string or a comment
	// oneLine is the same query without comments or line breaks, except for those in strings.
	oneLine string
}

// sqlWords start SQL. So does SHOW, unless INFO follows.
var sqlWords = []string{"select", "show", "describe", "desc", "explain", "with", "sys"}

func readStatement(text string) statement {
	words := strings.FieldsFunc(strings.ToLower(scan(text, true).oneLine), func(r rune) bool { return !unicode.IsLetter(r) })
	words = append(words, "", "")
	return scan(text, slices.Contains(sqlWords, words[0]) && (words[0] != "show" || words[1] != "info"))
}

func scan(text string, sql bool) statement {
	s := statement{text: text, sql: sql}
	var flat strings.Builder
	last, gap := 0, false // where the last token starts, and whether blanks or comments have followed it
	for at := 0; at < len(text); {
		length, closed := commentLength(text[at:], sql)
		if length == 0 && strings.IndexByte(" \t\r\n", text[at]) >= 0 {
			length = 1
		}
		if length > 0 {
			at, gap, s.open = at+length, flat.Len() > 0, !closed
			continue
		}
		if gap {
			flat.WriteByte(' ')
		}
		length, closed = tokenLength(text[at:], sql)
		flat.WriteString(text[at : at+length])
		last, at, gap, s.open = at, at+length, false, !closed
	}
	s.oneLine = flat.String()
	s.blank, s.ended = strings.Trim(s.oneLine, "; ") == "", !s.open && strings.HasSuffix(s.oneLine, ";")
	if s.ended {
		s.text = text[:last]
	}
	return s
}

// commentLength returns the length of the comment at the start of a text, or 0. Comments in brackets nest.
func commentLength(text string, sql bool) (length int, closed bool) {
	if strings.HasPrefix(text, "//") || sql && strings.HasPrefix(text, "--") {
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	}
	for depth := 0; length < len(text); {
		switch rest := text[length:]; {
		case strings.HasPrefix(rest, "/*"):
			depth, length = depth+1, length+2
		case depth > 0 && strings.HasPrefix(rest, "*/"):
			depth, length = depth-1, length+2
		case depth > 0:
			length++
		}
		if depth == 0 {
			return length, true
		}
	}
	return length, false
}

// tokenLength returns the length of the string or quoted name at the start of a text, and otherwise 1.
func tokenLength(text string, sql bool) (length int, closed bool) {
	if raw, is := strings.CutPrefix(text, `"""`); is && !sql {
		inside, after, closed := strings.Cut(raw, `"""`)
		if !closed {
			return len(text), false
		}
		return len(inside) + 6 + min(2, len(after)-len(strings.TrimLeft(after, `"`))), true
	}
	quote := text[0]
	if quote != '"' && quote != '`' && (quote != '\'' || !sql) {
		return 1, true
	}
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] == quote:
			return at + 1, true
		case text[at] == '\\' && quote == '"' && !sql:
			at++
		case text[at] == '\n' && quote == '"' && !sql: // That is a mistake, which the server will point out.
			return at, true
		}
	}
	return len(text), false
}
