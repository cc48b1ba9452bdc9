package compat

import (
	"strings"

	"github.com/go-faster/jx"
)

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become
// U+FFFD, so that a response is valid JSON whatever a request held.
func AppendString(dst []byte, s string) []byte {
	w := jx.Writer{Buf: dst}
	w.Str(strings.ToValidUTF8(s, "\uFFFD"))
	return w.Buf
}
