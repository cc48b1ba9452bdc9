package attachment

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// xmlEvent is a start tag, an end tag, or the text inside the element that was last opened.
type xmlEvent struct {
	start, end string // names without their prefix
	attributes []xml.Attr
	text       []byte // valid until the next event
	inside     string // empty for text that follows an end tag
}

func (event xmlEvent) attribute(name string) string {
	for _, attribute := range event.attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// fromUTF16 turns markup into UTF-8 if it starts as UTF-16 does: with a byte order mark, or with a wide bracket.
func fromUTF16(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 16)
	start, _ := buffered.Peek(2) // an error comes again with the next read
	switch string(start) {
	case "\xFF\xFE", "<\x00":
		return transform.NewReader(buffered, unicode.BOMOverride(utf16LE.NewDecoder()))
	case "\xFE\xFF", "\x00<":
		return transform.NewReader(buffered, unicode.BOMOverride(utf16BE.NewDecoder()))
	}
	return buffered
}

// fromDeclared decodes what follows an XML declaration. If that could be read, the text is no longer UTF-16, whatever it says.
func fromDeclared(label string, r io.Reader) (io.Reader, error) {
	if _, name := charset.Lookup(label); strings.HasPrefix(name, "utf-16") {
		return r, nil
	}
	return charset.NewReaderLabel(label, r)
}

// xmlEvents reads a document without a stack of its elements. Entities that it declares are not expanded.
func (e *extraction) xmlEvents(r io.Reader) iter.Seq[xmlEvent] {
	const maxXMLToken = maxToken / 4 // attributes take ten times their size
	return func(yield func(xmlEvent) bool) {
		limited := &io.LimitedReader{R: meteredReader{fromUTF16(r), e}}
		decoder := xml.NewDecoder(limited)
		decoder.Strict, decoder.Entity, decoder.CharsetReader = false, xml.HTMLEntity, fromDeclared
		for inside := ""; ; {
			limited.N = maxXMLToken
			token, err := decoder.RawToken()
			if limited.N == 0 {
				fail("a tag or a text of the file is longer than %d MB", maxXMLToken>>20)
			}
			if errors.Is(err, io.EOF) {
				return
			}
			check(err)
			var event xmlEvent
			switch token := token.(type) {
			case xml.StartElement:
				event.start, event.attributes, inside = token.Name.Local, token.Attr, token.Name.Local
			case xml.EndElement:
				event.end, inside = token.Name.Local, ""
			case xml.CharData:
				event.text, event.inside = token, inside
			}
			if !yield(event) {
				return
			}
		}
	}
}

func readXML(e *extraction, file []byte) {
	e.ContentType = strings.Replace(e.ContentType, "text/xml", "application/xml", 1)
	for event := range e.xmlEvents(bytes.NewReader(file)) {
		if text := bytes.TrimSpace(event.text); len(text) > 0 {
			e.write(string(text))
		} else {
			e.separate(" ")
		}
	}
}
