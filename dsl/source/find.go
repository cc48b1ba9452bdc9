package source

import (
	"bytes"

	"github.com/taut-search/taut/dsl/parse"
)

const (
	// A value that is deeper, or has a longer path, is not looked for.
	maxFoundDepth, maxFoundPath = 32, 256
	// unnamed stands in a path for a key that is not followed. Only an escape has this byte in a key.
	unnamed = '\\'
)

// FindValues visits the numbers and strings of a source, with their paths. A string is given without
// its quotes, and with its escapes. It checks nothing, and takes a member that lacks its value, as
// where a vector has been cut out. The paths are built in the memory of scratch.
func FindValues(source, scratch []byte, visit func(path []byte, start, end int)) {
	var keyStarts [maxFoundDepth + 1]int // in the path, for each open object
	path, depth, isNamed := scratch[:0], 0, false
	for at := 0; at < len(source); at++ {
		switch c := source[at]; {
		case c == '"':
			start := at + 1
			at = parse.StringEnd(source, start)
			if isKey(source, at+1) {
				path = appendKey(path[:keyStarts[depth]], source[start:at])
				isNamed = bytes.IndexByte(path, unnamed) < 0
			} else if isNamed {
				visit(path, start, at)
			}
		case c == '-' || c-'0' <= 9:
			start := at
			for at+1 < len(source) && isInNumber(source[at+1]) {
				at++
			}
			if isNamed {
				visit(path, start, at+1)
			}
		case c == '{' && depth < maxFoundDepth:
			if depth > 0 {
				path = append(path, '.')
			}
			depth++
			keyStarts[depth] = len(path)
		case c == '}' && depth > 1:
			path = path[:keyStarts[depth]-1]
			depth--
			isNamed = bytes.IndexByte(path, unnamed) < 0
		case c == '{' || c == '}' || c == '/': // too deep, the end, or a comment
			return
		}
	}
}

func isKey(source []byte, after int) bool {
	for after < len(source) && source[after] <= ' ' {
		after++
	}
	return after < len(source) && source[after] == ':'
}

func appendKey(path, key []byte) []byte {
	if len(path)+len(key) > maxFoundPath {
		return append(path, unnamed)
	}
	return append(path, key...)
}

func isInNumber(c byte) bool { return c-'0' <= 9 || c == '.' || c|0x20 == 'e' || c == '+' || c == '-' }
