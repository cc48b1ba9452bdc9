package compat

import "bytes"

// AppendPretty appends valid JSON in the layout of Elasticsearch's ?pretty.
// Strings and numbers are copied as they are.
func AppendPretty(dst, src []byte) []byte {
	depth := 0
	for src = trimSpace(src); len(src) > 0; src = trimSpace(src) {
		c, size := src[0], 1
		switch c {
		case '"':
			size = stringLength(src)
			dst = append(dst, src[:size]...)
		case '{', '[':
			if rest := trimSpace(src[1:]); len(rest) > 0 && (rest[0] == '}' || rest[0] == ']') {
				dst = append(dst, c, ' ', rest[0])
				src = rest
				break
			}
			depth++
			dst = appendLine(append(dst, c), depth)
		case '}', ']':
			depth--
			dst = append(appendLine(dst, depth), c)
		case ',':
			dst = appendLine(append(dst, c), depth)
		case ':':
			dst = append(dst, " : "...)
		default:
			dst = append(dst, c)
		}
		src = src[size:]
	}
	return append(dst, '\n')
}

// maxIndent keeps the output of a deeply nested document in proportion to its size.
const maxIndent = 32

func appendLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range min(depth, maxIndent) {
		dst = append(dst, "  "...)
	}
	return dst
}

func trimSpace(src []byte) []byte { return bytes.TrimLeft(src, " \t\r\n") }

// stringLength measures the JSON string that src starts with, quotes included.
func stringLength(src []byte) int {
	for i := 1; i < len(src); i++ {
		switch src[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(src)
}
