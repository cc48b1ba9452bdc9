// Package attachment extracts the text and the metadata of a file: plain text, HTML, XML, RTF, PDF, EPUB,
// and the files of Microsoft Office and OpenDocument.
//
// Files come from strangers. So every reader counts the bytes that it examines and those that it keeps,
// and gives up at a limit. The limits do not depend on a clock, so a file has the same result on any node.
// Inside the package a reader ends by a panic, which Extract turns into an error.
package attachment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/abadojack/whatlanggo"
	"github.com/gabriel-vasile/mimetype"
)

const (
	// A file may take baseWork bytes of reading, and workPerByte more for each of its own, up to maxWork.
	// Real spreadsheets unpack to some 30 times their size.
	baseWork, workPerByte, maxWork = 32 << 20, 100, 512 << 20
	// maxHeld bounds the bytes that are kept at once: the text, unpacked streams, and tables of strings or objects.
	maxHeld = 96 << 20
	// maxDepth bounds the nesting of whatever is read by recursion.
	maxDepth = 100
)

// Options says how to read a file.
type Options struct {
	// MaxCharacters is where the text is cut, in UTF-16 code units. If it is negative, the text is not cut.
	MaxCharacters int
	// Name is the file's name, if it is known. It tells apart formats that are all plain text.
	Name string
	// Reserve, if not nil, is told of each growth of the memory in use. Its error ends the extraction.
	Reserve func(bytes int) error
}

// Result is what a file holds.
type Result struct {
	Text        string
	Length      int // of Text, in UTF-16 code units
	ContentType string
	// Metadata is by the names of Elasticsearch's attachment processor, such as "title". Dates are in UTC.
	Metadata map[string]string
}

var readers = map[string]func(*extraction, []byte){
	"text/html": readHTML, "application/xhtml+xml": readHTML, "text/xml": readXML, "text/rtf": readRTF,
	"application/pdf": readPDF, "application/zip": readZip, "application/x-ole-storage": readCompoundFile,
	"text/plain": readText, "image/svg+xml": readXML, "message/rfc822": readVerbatim,
}

// Extract reads a file. One of an unknown format has a content type and no text.
func Extract(file []byte, options Options) (result Result, err error) {
	e := &extraction{Options: options, work: min(baseWork+workPerByte*len(file), maxWork)}
	e.ContentType, e.Metadata = "application/octet-stream", map[string]string{}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stop:
			err = cause.err
		case runtime.Error: // in a library that trusted the file
			err = errBroken
		default:
			panic(cause)
		}
		result = e.Result
		result.Text = e.text.String()
	}()
	if len(file) == 0 {
		return result, nil
	}
	detected := detect(file)
	e.ContentType, _, _ = strings.Cut(detected.String(), ";")
	for format := detected; format != nil; format = format.Parent() {
		name, _, _ := strings.Cut(format.String(), ";")
		if read := readers[name]; read != nil {
			read(e, file)
			break
		}
	}
	return result, nil
}

// detect finds a file's format. The library takes anything with %PDF- near its start for a PDF, since some have junk
// before it. Such a file must also have objects and a root here, or else it only mentions the format.
func detect(file []byte) *mimetype.MIME {
	detected := mimetype.Detect(file)
	marker := []byte("%PDF-")
	if !detected.Is("application/pdf") || bytes.HasPrefix(bytes.TrimLeft(file, "\uFEFF \t\r\n"), marker) ||
		bytes.Contains(file, []byte("endobj")) && bytes.Contains(file, []byte("/Root")) {
		return detected
	}
	const head = 16 << 10 // more than the library reads
	return mimetype.Detect(bytes.ReplaceAll(file[:min(len(file), head)], marker, []byte("%pdf-")))
}

// likelyLanguages are those that a short text is taken to be in. Among all, the guess for a sentence is often wrong.
var likelyLanguages = whatlanggo.Options{Whitelist: map[whatlanggo.Lang]bool{
	whatlanggo.Eng: true, whatlanggo.Deu: true, whatlanggo.Fra: true, whatlanggo.Spa: true, whatlanggo.Ita: true,
	whatlanggo.Por: true, whatlanggo.Nld: true, whatlanggo.Pol: true, whatlanggo.Ron: true, whatlanggo.Swe: true,
	whatlanggo.Rus: true, whatlanggo.Ukr: true, whatlanggo.Arb: true, whatlanggo.Heb: true, whatlanggo.Hin: true,
}}

// Language guesses the ISO 639-1 code of a text's language from its start. It is empty if there are no letters.
func Language(text string) string {
	const sample = 2000
	text = text[:min(len(text), sample)]
	guess := whatlanggo.Detect(text)
	if !guess.IsReliable() {
		guess = whatlanggo.DetectWithOptions(text, likelyLanguages)
	}
	return guess.Lang.Iso6391()
}

var (
	errBroken    = errors.New("the file is broken")
	errEncrypted = errors.New("the file is encrypted")
)

// stop ends an extraction. It has no error if the text has only reached its limit.
type stop struct{ err error }

func check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

func fail(format string, args ...any) { check(fmt.Errorf(format, args...)) }

// extraction is the state of reading one file. Readers set the metadata first, since they may not reach the text's end.
type extraction struct {
	Options
	Result
	text           strings.Builder
	work           int // what is left
	held, reserved int
}

// spend counts bytes that are examined.
func (e *extraction) spend(bytes int) {
	e.work -= bytes
	if e.work < 0 {
		fail("the file unpacks to more than %d MB plus %d times its size, or to more than %d MB", baseWork>>20, workPerByte, maxWork>>20)
	}
}

// hold counts bytes that are kept. A reader that drops them gives a negative number.
func (e *extraction) hold(bytes int) {
	e.held += bytes
	if e.held > maxHeld {
		fail("the file needs more than %d MB of memory", maxHeld>>20)
	}
	if e.held > e.reserved && e.Reserve != nil {
		const step = 64 << 10
		check(e.Reserve(e.held - e.reserved + step))
		e.reserved = e.held + step
	}
}

// write adds to the text, and ends the extraction when that is long enough.
func (e *extraction) write(text string) {
	e.spend(len(text))
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	end := len(text)
	for i, r := range text {
		units := utf16.RuneLen(r)
		if e.MaxCharacters >= 0 && e.Length+units > e.MaxCharacters {
			end = i
			break
		}
		e.Length += units
	}
	e.hold(2 * end) // the builder grows by copying
	e.text.WriteString(text[:end])
	if end < len(text) {
		panic(stop{})
	}
}

// separate writes a space, tab or line end, unless the text is at the start of a line or already ends in it.
func (e *extraction) separate(separator string) {
	if text := e.text.String(); text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, separator) {
		e.write(separator)
	}
}

// describe sets a property, unless it is already set.
func (e *extraction) describe(property, value string) {
	value = strings.Trim(value, " \t\r\n\x00")
	if property == "date" || strings.HasSuffix(property, "_date") || property == "modified" {
		value = inUTC(value)
	}
	if property != "" && value != "" && e.Metadata[property] == "" {
		e.hold(len(value))
		e.Metadata[property] = strings.ToValidUTF8(value, string(utf8.RuneError))
	}
}

// dateLayouts are ISO 8601's, and then PDF's without the apostrophes.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateOnly, "20060102150405Z0700", "20060102150405Z07", "20060102150405", "20060102",
}

// inUTC returns nothing for what is no date, because that would not fit a field which other files have made a date.
func inUTC(date string) string {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, date); err == nil && t.Year() > 1601 {
			return t.UTC().Format(time.RFC3339)
		}
	}
	return ""
}

// meteredReader spends what is read through it.
type meteredReader struct {
	io.Reader
	e *extraction
}

func (m meteredReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.e.spend(n + 1)
	return n, err
}

// readAll returns what could be read before an error, and holds its capacity.
func (e *extraction) readAll(r io.Reader) ([]byte, error) {
	var data []byte
	for {
		if len(data) == cap(data) {
			more := max(len(data)/2, 2048)
			e.hold(more)
			data = append(make([]byte, 0, len(data)+more), data...)
		}
		n, err := meteredReader{r, e}.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil {
			return data, err
		}
	}
}
