package compat

import (
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become
// U+FFFD, so that a response is valid JSON whatever a request held.
func AppendString(dst []byte, s string) []byte {
	w := jx.Writer{Buf: dst}
	w.Str(strings.ToValidUTF8(s, "\uFFFD"))
	return w.Buf
}

// AppendBytes is AppendString for bytes. It does not allocate for valid UTF-8.
func AppendBytes(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		return AppendString(dst, string(text))
	}
	w := jx.Writer{Buf: dst}
	w.ByteStr(text)
	return w.Buf
}
