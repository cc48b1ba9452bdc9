package compat

import (
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become
// U+FFFD, so that a response is valid JSON whatever a request held.
func AppendString(dst []byte, s string) []byte { return appendQuoted(dst, s) }

// AppendBytes is AppendString for bytes.
func AppendBytes(dst, text []byte) []byte { return appendQuoted(dst, text) }

// appendQuoted appends text as a JSON string. It does not allocate if nothing needs escaping. That
// matters for ids and index names, of which a response has one for every hit or item.
func appendQuoted[Text string | []byte](dst []byte, text Text) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			w := jx.Writer{Buf: dst}
			w.Str(strings.ToValidUTF8(string(text), "\uFFFD"))
			return w.Buf
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// AppendKey starts the next member of an open JSON object.
func AppendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(AppendString(dst, key), ':')
}
