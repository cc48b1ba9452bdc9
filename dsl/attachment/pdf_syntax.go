package attachment

import (
	"bytes"
	"strconv"
	"strings"
)

type pdfKind uint8

const (
	pdfNull pdfKind = iota
	pdfNumber
	pdfString
	pdfName
	pdfArray
	pdfDictionary // or a stream, if it has data
	pdfReference
	pdfKeyword // an operator, or the end of an array or dictionary
	pdfEnd     // of the data
)

// pdfObjectSize is about what a pdfObject takes in memory, with room for its slice to grow.
const pdfObjectSize = 128

// pdfObject is a value of ISO 32000, section 7.3.
type pdfObject struct {
	kind           pdfKind
	id, generation int32 // of the object that this refers to, or that it is
	number         float64
	text           string
	items          []pdfObject // of a dictionary, keys and values in turn
	data           []byte      // still encoded
}

func (o pdfObject) is(keyword string) bool { return o.kind == pdfKeyword && o.text == keyword }

// pdfLexer reads objects from a file, a page's content or a character map. It holds the memory of the items of
// arrays and dictionaries, until release is called.
type pdfLexer struct {
	*extraction
	rest  []byte
	items int
}

func (l *pdfLexer) release() {
	l.hold(-l.items * pdfObjectSize)
	l.items = 0
}

func isPDFSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\f' || c == 0
}

func endsPDFWord(c byte) bool {
	switch c {
	case '(', ')', '<', '>', '[', ']', '{', '}', '/', '%':
		return true
	}
	return isPDFSpace(c)
}

func (l *pdfLexer) take(size int) []byte {
	l.spend(size)
	taken := l.rest[:size]
	l.rest = l.rest[size:]
	return taken
}

func (l *pdfLexer) takeUntil(ends func(c byte) bool) []byte {
	size := 0
	for size < len(l.rest) && !ends(l.rest[size]) {
		size++
	}
	return l.take(size)
}

func (l *pdfLexer) skipSpace() {
	for {
		l.takeUntil(func(c byte) bool { return !isPDFSpace(c) })
		if len(l.rest) == 0 || l.rest[0] != '%' {
			return
		}
		l.takeUntil(func(c byte) bool { return c == '\n' || c == '\r' })
	}
}

func (l *pdfLexer) accept(prefix string) bool {
	found := len(l.rest) >= len(prefix) && string(l.rest[:len(prefix)]) == prefix
	if found {
		l.take(len(prefix))
	}
	return found
}

func (l *pdfLexer) next() pdfObject { return l.object(0) }

func (l *pdfLexer) object(depth int) pdfObject {
	if depth > maxDepth {
		fail("the file's objects are nested more than %d deep", maxDepth)
	}
	l.skipSpace()
	switch {
	case len(l.rest) == 0:
		return pdfObject{kind: pdfEnd}
	case !endsPDFWord(l.rest[0]):
		return pdfWord(l.takeUntil(endsPDFWord))
	case l.accept("/"):
		return pdfObject{kind: pdfName, text: unescapeName(string(l.takeUntil(endsPDFWord)))}
	case l.accept("("):
		return pdfObject{kind: pdfString, text: l.literal()}
	case l.accept("["):
		return pdfObject{kind: pdfArray, items: l.itemsUntil("]", depth)}
	case l.accept("<<"):
		return pdfObject{kind: pdfDictionary, items: l.itemsUntil(">>", depth)}
	case l.accept(">>"):
		return pdfObject{kind: pdfKeyword, text: ">>"}
	case l.accept("<"):
		digits := l.takeUntil(func(c byte) bool { return c == '>' })
		l.accept(">")
		return pdfObject{kind: pdfString, text: string(fromHex(digits))}
	}
	return pdfObject{kind: pdfKeyword, text: string(l.take(1))}
}

func pdfWord(word []byte) pdfObject {
	if word[0] <= '9' {
		if number, err := strconv.ParseFloat(string(word), 64); err == nil {
			return pdfObject{kind: pdfNumber, number: number}
		}
	}
	return pdfObject{kind: pdfKeyword, text: string(word)}
}

func (l *pdfLexer) itemsUntil(end string, depth int) (items []pdfObject) {
	for {
		item, n := l.object(depth+1), len(items)
		switch {
		case item.kind == pdfEnd || item.is(end) || item.is("endobj"):
			return items
		case item.is("R") && n >= 2:
			items = append(items[:n-2], pdfObject{kind: pdfReference, id: int32(items[n-2].number)})
		default:
			l.items++
			l.hold(pdfObjectSize)
			items = append(items, item)
		}
	}
}

// literal reads the rest of a string in parentheses.
func (l *pdfLexer) literal() string {
	var text []byte
	for open := 1; ; {
		text = append(text, l.takeUntil(func(c byte) bool { return c == '(' || c == ')' || c == '\\' })...)
		if len(l.rest) == 0 {
			return string(text)
		}
		c := l.take(1)[0]
		switch c {
		case '\\':
			text = l.appendEscaped(text)
			continue
		case '(':
			open++
		default:
			open--
		}
		if open == 0 {
			return string(text)
		}
		text = append(text, c)
	}
}

func (l *pdfLexer) appendEscaped(text []byte) []byte {
	if len(l.rest) == 0 || l.accept("\r\n") || l.accept("\n") || l.accept("\r") {
		return text
	}
	octal, digits := byte(0), 0
	for ; digits < 3 && len(l.rest) > 0 && '0' <= l.rest[0] && l.rest[0] <= '7'; digits++ {
		octal = octal<<3 | (l.take(1)[0] - '0')
	}
	if digits > 0 {
		return append(text, octal)
	}
	c := l.take(1)[0]
	if i := strings.IndexByte("nrtbf", c); i >= 0 {
		c = "\n\r\t\b\f"[i]
	}
	return append(text, c)
}

// fromHex passes over what is no digit, and pads an odd number of them.
func fromHex(digits []byte) (data []byte) {
	count := 0
	for _, c := range bytes.ToLower(digits) {
		value := strings.IndexByte("0123456789abcdef", c)
		if value < 0 {
			continue
		}
		if count%2 == 0 {
			data = append(data, byte(value<<4))
		} else {
			data[count/2] |= byte(value)
		}
		count++
	}
	return data
}

func unescapeName(name string) string {
	if !strings.Contains(name, "#") {
		return name
	}
	var plain []byte
	for i := 0; i < len(name); i++ {
		if name[i] == '#' && i+2 < len(name) {
			plain = append(plain, fromHex([]byte(name[i+1:i+3]))...)
			i += 2
		} else {
			plain = append(plain, name[i])
		}
	}
	return string(plain)
}
