package sql

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/engine/table"
)

// MaxStringBytes bounds a string that a function makes.
const MaxStringBytes = 1 << 20

var stringFunctions = []*function{
	define("ASCII", "string", "The code of the first character.", byRow(table.Integer, func(r *table.Row) error {
		if first, size := utf8.DecodeRuneInString(r.Text(0)); size > 0 {
			return r.AddInt(int64(first))
		}
		return nil
	})),
	measure("BIT_LENGTH", "The number of bits in UTF-8.", func(s string) int { return 8 * len(s) }),
	define("CHAR", "integer", "The character with a code from 0 to 255.", byRow(table.Keyword, func(r *table.Row) error {
		if code := r.Int(0); code >= 0 && code <= 255 {
			return r.AddText(string(rune(code)))
		}
		return nil
	})),
	measure("CHAR_LENGTH CHARACTER_LENGTH", "The number of characters.", utf8.RuneCountInString),
	define("CONCAT", "string string", "Joins two strings. Null counts as empty.", concat),
	define("INSERT", "string integer integer string", "Replaces so many characters from a position on.", byRow(table.Keyword, insert)),
	define("LCASE", "string", "In lower case.", shared(functions.Lower(""))),
	define("LEFT", "string integer", "The first characters.", byRow(table.Keyword, func(r *table.Row) error {
		return r.AddText(r.Text(0)[:offsetOf(r.Text(0), r.Int(1))])
	})),
	measure("LENGTH", "The number of characters, without trailing blanks.", func(s string) int {
		return utf8.RuneCountInString(trimRight(s))
	}),
	define("LOCATE", "string string integer?", "Where the first string is in the second, from a position on, or 0.", locate),
	edit("LTRIM", "Without leading blanks.", func(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }),
	measure("OCTET_LENGTH", "The number of bytes in UTF-8.", func(s string) int { return len(s) }),
	define("POSITION", "string string", "Where the first string is in the second, or 0.", locate),
	define("REPEAT", "string integer", "A string so many times, or null for none.", byRow(table.Keyword, func(r *table.Row) error {
		if r.Int(1) <= 0 {
			return nil
		}
		return addRepeated(r, r.Text(0), r.Int(1))
	})),
	define("REPLACE", "string string string", "Replaces each occurrence of the second string by the third.", byRow(table.Keyword, replace)),
	define("RIGHT", "string integer", "The last characters.", byRow(table.Keyword, func(r *table.Row) error {
		s := r.Text(0)
		return r.AddText(s[offsetOf(s, int64(utf8.RuneCountInString(s))-max(r.Int(1), 0)):])
	})),
	edit("RTRIM", "Without trailing blanks.", trimRight),
	define("SPACE", "integer", "So many spaces.", byRow(table.Keyword, func(r *table.Row) error {
		if r.Int(0) < 0 {
			return nil
		}
		return addRepeated(r, " ", r.Int(0))
	})),
	define("STARTS_WITH", "string string", "Whether the first starts with the second.", func(c *call) table.Expr {
		return functions.StartsWith(c.at, c.args[0].Expr, c.args[1].Expr)
	}),
	define("SUBSTRING", "string integer integer", "So many characters from a position on.", byRow(table.Keyword, func(r *table.Row) error {
		start, end, err := charactersAt(r)
		if err != nil {
			return err
		}
		return r.AddText(r.Text(0)[start:end])
	})),
	edit("TRIM", "Without leading and trailing blanks.", strings.TrimSpace),
	define("UCASE", "string", "In upper case.", shared(functions.Upper(""))),
}

func byRow(t table.Type, row func(r *table.Row) error) func(c *call) table.Expr {
	return func(c *call) table.Expr { return c.rows(t, row) }
}

func shared(f *table.Function) func(c *call) table.Expr {
	return func(c *call) table.Expr { return table.Call(c.at, f, c.cells()...) }
}

func measure(names, doc string, f func(string) int) *function {
	return define(names, "string", doc, byRow(table.Integer, func(r *table.Row) error { return r.AddInt(int64(f(r.Text(0)))) }))
}

func edit(names, doc string, f func(string) string) *function {
	return define(names, "string", doc, byRow(table.Keyword, func(r *table.Row) error { return r.AddText(f(r.Text(0))) }))
}

func trimRight(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

// offsetOf returns how many bytes the first characters of a string take.
func offsetOf(s string, characters int64) int {
	for offset := range s {
		if characters <= 0 {
			return offset
		}
		characters--
	}
	return len(s)
}

// charactersAt returns the part of the first argument that the next two stand for: a position from 1, and a length.
func charactersAt(r *table.Row) (start, end int, err error) {
	if r.Int(2) < 0 {
		return 0, 0, fmt.Errorf("[length] out of the allowed range [0, 2147483647], received [%d]", r.Int(2))
	}
	start = offsetOf(r.Text(0), max(r.Int(1), 1)-1)
	return start, start + offsetOf(r.Text(0)[start:], r.Int(2)), nil
}

func checkSize(bytes float64) error {
	if bytes > MaxStringBytes {
		return fmt.Errorf("required result size (%.0f) exceeds the limit (%d)", bytes, MaxStringBytes)
	}
	return nil
}

func addJoined(r *table.Row, parts ...string) error {
	joined := r.Buffer
	for _, part := range parts {
		joined = append(joined, part...)
	}
	if err := checkSize(float64(len(joined))); err != nil {
		return err
	}
	return r.AddBuffer(joined)
}

func addRepeated(r *table.Row, s string, times int64) error {
	if err := checkSize(float64(len(s)) * float64(times)); err != nil {
		return err
	}
	return r.AddText(strings.Repeat(s, int(times)))
}

// orElse returns an argument that has a constant in place of null.
func (c *call) orElse(i int, otherwise *table.Constant) table.Expr {
	return table.Coalesce(otherwise.Type(), c.convert(c.at, c.args[i].Expr, otherwise.Type()), otherwise)
}

func concat(c *call) table.Expr {
	c.args[0].Expr, c.args[1].Expr = c.orElse(0, keywordConstant("")), c.orElse(1, keywordConstant(""))
	return c.rows(table.Keyword, func(r *table.Row) error { return addJoined(r, r.Text(0), r.Text(1)) })
}

func insert(r *table.Row) error {
	s := r.Text(0)
	start, end, err := charactersAt(r)
	switch {
	case err != nil:
		return err
	case r.Int(1) > int64(utf8.RuneCountInString(s))+1:
		return r.AddText(s)
	}
	return addJoined(r, s[:start], r.Text(3), s[end:])
}

func locate(c *call) table.Expr {
	if len(c.args) > 2 {
		c.args[2].Expr = c.orElse(2, integerConstant(1))
	}
	return c.rows(table.Integer, func(r *table.Row) error {
		s, start := r.Text(1), 0
		if r.Len() > 2 {
			start = offsetOf(s, r.Int(2)-1)
		}
		at := strings.Index(s[start:], r.Text(0))
		if at < 0 {
			return r.AddInt(0)
		}
		return r.AddInt(int64(utf8.RuneCountInString(s[:start+at])) + 1)
	})
}

func replace(r *table.Row) error {
	s, old, replacement := r.Text(0), r.Text(1), r.Text(2)
	if old == "" {
		return r.AddText(s)
	}
	if err := checkSize(float64(len(s) + strings.Count(s, old)*(len(replacement)-len(old)))); err != nil {
		return err
	}
	return r.AddText(strings.ReplaceAll(s, old, replacement))
}
