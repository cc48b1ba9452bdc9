package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file is looked at to tell its format and separator.
const headBytes = 64 << 10

var errNotUTF8 = errors.New("this is not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252")

// open picks a reader by the flag, the file's name, and then its first characters.
func (l *loader) open(ctx context.Context, name string, raw io.Reader) (records, error) {
	text, err := decode(raw, l.Encoding)
	if err != nil {
		return nil, err
	}
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start := bytes.TrimSpace(head)
	switch {
	case len(start) == 0 && len(head) < headBytes:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return nil, errors.New("it is a workbook or a zip archive: save it as CSV, or unpack it")
	case bytes.IndexByte(head, 0) >= 0:
		return nil, errors.New(
			"it holds a NUL byte, so it is not text, or is UTF-16 without a byte order mark, which needs --encoding utf-16le")
	case endsLinesWithReturns(start):
		text = bufio.NewReader(returnsAsNewlines{text})
	}
	firstLine := start[:max(0, bytes.IndexAny(start, "\r\n"))]
	if len(firstLine) == 0 {
		firstLine = start
	}
	firstLine = bytes.TrimSpace(firstLine)
	isArray := bytes.HasPrefix(start, []byte("["))
	switch format := cmp.Or(l.Format, formatOfName(name)); {
	case format == "csv", format == "" && !isArray && !bytes.HasPrefix(start, []byte("{")):
		return l.openTable(ctx, name, text, bytes.ReplaceAll(head, []byte("\r"), []byte("\n")))
	case format == "bulk", l.Format == "" && isAction(firstLine):
		if l.ID != "" {
			return nil, errors.New("it is in bulk format, which gives its own ids: leave out --id")
		}
		return bulkRecords(text), nil
	case isArray, string(firstLine) == "{":
		return streamRecords(text, isArray), nil
	}
	return lineRecords(text), nil
}

func formatOfName(name string) string {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv", ".tsv":
		return "csv"
	case ".json", ".ndjson", ".jsonl":
		return "json"
	}
	return ""
}

// decode inflates a gzipped file, and turns it into UTF-8.
func decode(raw io.Reader, encodingName string) (_ *bufio.Reader, err error) {
	buffered := bufio.NewReader(raw)
	raw = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if raw, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	from := encoding.Nop
	if encodingName != "" {
		if from, err = htmlindex.Get(encodingName); err != nil {
			return nil, fmt.Errorf("--encoding %s: %w", encodingName, err)
		}
	}
	return bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(from.NewDecoder())), headBytes), nil
}

// endsLinesWithReturns reports whether lines end in a carriage return alone. It checks only the
// first line, because line breaks within cells may be of another kind.
func endsLinesWithReturns(start []byte) bool {
	at := bytes.IndexAny(start, "\r\n")
	return at >= 0 && !bytes.HasPrefix(bytes.TrimLeft(start[at:], "\r"), []byte("\n"))
}

// returnsAsNewlines reads a file whose lines end in a carriage return alone, as
// Excel's "CSV (Macintosh)" does.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
