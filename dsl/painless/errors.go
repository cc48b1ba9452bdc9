package painless

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

// Failures travel as panics, which Compile and Run recover. That keeps an error
// result off every closure.

// mistake is a compile error.
type compileError struct {
	at    int
	cause *compat.Error
}

func fail(at int, format string, args ...any) {
	panic(&compileError{at, compat.IllegalArgument(format, args...)})
}

func failCast(at int, format string, args ...any) {
	panic(&compileError{at, compat.Errorf(http.StatusBadRequest, "class_cast_exception", format, args...)})
}

// exception is a Java exception. One without a class cannot be caught.
type exception struct {
	class   *Class
	message Value
	fatal   *compat.Error
}

func (e *exception) Class() *Class { return e.class }

// Throw raises an exception of a library class, from a Method.
func Throw(class, format string, args ...any) {
	panic(&exception{class: classes[class], message: String(fmt.Sprintf(format, args...))})
}

// Check throws an IllegalArgumentException if err is not nil. A refusal of memory cannot be caught.
func Check(err error) {
	if err == nil {
		return
	}
	if compat.IsMemoryRefusal(err) {
		Raise(err)
	}
	Throw("IllegalArgumentException", "%s", compat.AsError(err).Reason)
}

// Raise ends a Try, or a script, with an error as it is.
func Raise(err error) {
	if err != nil {
		panic(&exception{fatal: compat.AsError(err)})
	}
}

func throwNull() { Throw("NullPointerException", "Cannot use a value that is null") }

func abort(errorType, format string, args ...any) {
	panic(&exception{fatal: compat.Errorf(http.StatusBadRequest, errorType, format, args...)})
}

// asException panics again with anything else, which is a bug.
func asException(failure any) *exception {
	e, ok := failure.(*exception)
	if !ok {
		panic(failure)
	}
	return e
}

func (e *exception) asError() *compat.Error {
	if e.fatal != nil {
		return e.fatal
	}
	var name strings.Builder
	for i, r := range e.class.Name {
		if unicode.IsUpper(r) && i > 0 {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return compat.Errorf(http.StatusBadRequest, name.String(), "%s", e.message.Text())
}

// scriptError points at an offset in the source, with some text on either side.
func scriptError(reason, language, source string, at int, cause *compat.Error) error {
	const margin, longestName = 25, 256
	at = min(at, len(source))
	start, end := runeStart(source, max(at-margin, 0)), runeStart(source, min(at+margin, len(source)))
	before, after, name := "", "", source
	if start > 0 {
		before = "... "
	}
	if end < len(source) {
		after = " ..."
	}
	if line, _, more := strings.Cut(source[:runeStart(source, min(len(source), longestName))], "\n"); more || len(source) > longestName {
		name = line + " ..."
	}
	characters := func(offset int) int { return utf8.RuneCountInString(source[:offset]) }
	pointer := strings.Repeat(" ", len(before)+characters(at)-characters(start)) + "^---- HERE"
	stack := compat.AppendString([]byte("["), before+source[start:end]+after)
	stack = append(compat.AppendString(append(stack, ','), pointer), ']')
	return compat.Errorf(http.StatusBadRequest, "script_exception", "%s", reason).
		WithJSON("script_stack", stack).With("script", name).With("lang", language).
		WithJSON("position", fmt.Appendf(nil, `{"offset":%d,"start":%d,"end":%d}`, characters(at), characters(start), characters(end))).
		CausedBy(cause)
}

func runeStart(s string, offset int) int {
	for offset > 0 && offset < len(s) && !utf8.RuneStart(s[offset]) {
		offset--
	}
	return offset
}
