package bulk

import (
	"bytes"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// lines walks an NDJSON body.
type lines struct {
	rest   []byte
	number int // of the line last returned, from 1
}

// next returns a line without its BOM, CR and LF.
func (l *lines) next() (line []byte, ok bool) {
	if len(l.rest) == 0 {
		return nil, false
	}
	line, l.rest, _ = bytes.Cut(l.rest, []byte{'\n'})
	l.number++
	return parse.TrimBOM(bytes.TrimSuffix(line, []byte{'\r'})), true
}

// nextFilled is like next, but skips blank lines.
func (l *lines) nextFilled() (line []byte, ok bool) {
	for {
		if line, ok = l.next(); !ok || !isBlank(line) {
			return line, ok
		}
	}
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

// checkEnding refuses a body that seems to have been cut short.
func checkEnding(api string, body []byte) error {
	last, hint := body[bytes.LastIndexByte(body, '\n')+1:], ""
	switch {
	case isBlank(last):
		return nil
	case bytes.IndexByte(last, 0) >= 0:
		hint = ", in UTF-8: it has zero bytes, as UTF-16 does"
	case bytes.IndexByte(last, '\r') >= 0:
		hint = ": a carriage return alone does not end a line"
	}
	return compat.IllegalArgument(`The %s request must be terminated by a newline [\n]%s`, api, hint)
}
