package parse

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

const contentError = "x_content_parse_exception"

// Position is the place of a key or value in the input. It counts from 1.
type Position struct{ Line, Column int }

func (p Position) String() string { return fmt.Sprintf("[%d:%d]", p.Line, p.Column) }

// Position returns the place of the last key or scalar that was read.
func (r *Reader) Position() Position {
	before := r.data[:r.offset]
	return Position{1 + bytes.Count(before, []byte("\n")), len(before) - bytes.LastIndexByte(before, '\n')}
}

// Errorf returns a parsing_exception at the current position.
func (r *Reader) Errorf(format string, args ...any) *compat.Error {
	at := r.Position()
	return compat.Errorf(http.StatusBadRequest, "parsing_exception", format, args...).
		WithJSON("line", []byte(strconv.Itoa(at.Line))).
		WithJSON("col", []byte(strconv.Itoa(at.Column)))
}

// Unknown refuses a key that the object named owner does not have.
func (r *Reader) Unknown(owner, key string) *compat.Error {
	return r.malformed("[%s] unknown field [%s]", owner, key)
}

// Resembling returns the first known word that differs from a word by one letter, or "".
func Resembling(word string, known []string) string {
	for _, other := range known {
		a, b := word, other
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		if rest, otherRest := a[min(1, len(a)):], b[min(1, len(b)):]; rest == otherRest || rest == b || a == otherRest {
			return other
		}
	}
	return ""
}

// unknownAmong is Unknown with a hint, if a known key differs by one letter.
func (r *Reader) unknownAmong(owner, key string, known []string) *compat.Error {
	err := r.Unknown(owner, key)
	if other := Resembling(key, known); other != "" {
		err.Reason += " did you mean [" + other + "]?"
	}
	return err
}

// Malformed refuses the value of a key, for a cause.
func (r *Reader) Malformed(owner, key string, cause error) *compat.Error {
	return r.malformed("[%s] failed to parse field [%s]", owner, key).CausedBy(cause)
}

// Expected refuses the next value, which is not what was wanted.
func (r *Reader) Expected(wanted string) error {
	found := r.Kind()
	if found == Invalid {
		return r.Skip()
	}
	if len(r.keys) > 0 {
		return r.Errorf("[%s] expected [%s] but found [%s]", r.keys[len(r.keys)-1], wanted, found)
	}
	return r.Errorf("Expected [%s] but found [%s]", wanted, found)
}

// IsMalformed reports whether err is about the form of the JSON, not its meaning.
func IsMalformed(err error) bool { return compat.IsType(err, contentError) }

func (r *Reader) malformed(format string, args ...any) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, contentError, "%s %s", r.Position(), fmt.Sprintf(format, args...))
}

func (r *Reader) invalidUTF8() error {
	for {
		c, size := utf8.DecodeRune(r.data[r.offset:])
		if c == utf8.RuneError && size == 1 {
			return r.malformed("Invalid UTF-8 byte 0x%x", r.data[r.offset])
		}
		r.offset += size
	}
}
