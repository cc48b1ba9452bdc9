package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// The rows that are read ahead to learn the header and the columns' types.
	sampleRows, sampleBytes = 50_000, 16 << 20
	// maxQuotedBytes bounds the search for a closing quote. A server takes no larger request by default.
	maxQuotedBytes = 100 << 20
)

// The values of --quotes.
const quotesEnclose, quotesAreText = "csv", "text"

const quoteAdvice = "a cell with a quote is put in quotes, and its own are doubled; --quotes text reads all quotes as plain text"

var (
	errUnclosedQuote = errors.New("a quote opens a cell, and none closes it: " + quoteAdvice)
	errInnerQuote    = errors.New("a cell in quotes holds a single quote: " + quoteAdvice)
)

type line struct {
	number int
	text   string // without its line break
}

// rowReader reads RFC 4180, and also the quotes that people leave in cells, as in 27" or
// "Heroes" (live). encoding/csv either refuses those, or lets one swallow the rows after it.
type rowReader struct {
	text      *bufio.Reader
	separator string
	plain     bool // no quote encloses anything

	lines, bytes int    // how much of text has been read
	unread       []line // to be read again, since the quote before them was never closed
	pastComments bool
}

func newRowReader(text io.Reader, separator rune, quotes string) *rowReader {
	return &rowReader{text: bufio.NewReader(text), separator: string(separator), plain: quotes == quotesAreText}
}

func (reader *rowReader) nextLine() (line, error) {
	if len(reader.unread) > 0 {
		next := reader.unread[0]
		reader.unread = reader.unread[1:]
		return next, nil
	}
	text, err := reader.text.ReadString('\n')
	if err != nil && (text == "" || !errors.Is(err, io.EOF)) {
		return line{}, err
	}
	reader.lines++
	reader.bytes += len(text)
	if !utf8.ValidString(text) {
		return line{}, fmt.Errorf("stopped at line %d: %w", reader.lines, errNotUTF8)
	}
	return line{number: reader.lines, text: strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")}, nil
}

// next returns the next row that is not blank, or io.EOF at the end.
func (reader *rowReader) next() (row, error) {
	for {
		first, err := reader.nextLine()
		if err != nil {
			return row{}, err
		}
		r, err := reader.readRow(first)
		if err != nil {
			return row{}, err
		}
		for i, cell := range r.cells {
			r.cells[i] = strings.TrimSpace(strings.TrimPrefix(cell, byteOrderMark))
		}
		if r.rejected != nil || r.width() > 0 {
			reader.pastComments = reader.pastComments || !r.isComment()
			return r, nil
		}
	}
}

// byteOrderMark starts a line where files have been joined.
const byteOrderMark = "\ufeff"

func (reader *rowReader) readRow(first line) (row, error) {
	text := strings.TrimPrefix(first.text, byteOrderMark)
	r := row{line: first.number, lastLine: first.number}
	if reader.plain || !strings.Contains(text, `"`) {
		r.cells = strings.Split(text, reader.separator)
		return r, nil
	}
	s := rowScanner{rowReader: reader, lines: []line{first}, rest: text}
	asText := row{line: r.line, lastLine: r.line, cells: strings.Split(text, reader.separator)}
	s.inComment = !reader.pastComments && asText.isComment()
	for more := true; more; s.rest, more = strings.CutPrefix(s.rest, reader.separator) {
		opened := len(s.lines)
		cell, err := s.cell()
		switch {
		case err == nil:
			r.cells = append(r.cells, cell)
			continue
		case s.inComment:
			return asText, nil
		case !errors.Is(err, errUnclosedQuote) && !errors.Is(err, errInnerQuote):
			return row{}, err
		}
		if len(s.lines) > opened {
			reader.unread = slices.Concat(s.lines[opened:], reader.unread)
		}
		return row{line: r.line, lastLine: s.lines[opened-1].number, rejected: err}, nil
	}
	r.lastLine = s.lines[len(s.lines)-1].number
	r.mayBeSeveral = len(s.lines) > 1 && s.linesLookLikeRows(len(r.cells))
	r.repeatsValues = r.mayBeSeveral && s.linesRepeatValues(len(r.cells))
	return r, nil
}

// rowScanner reads one row that has quotes.
type rowScanner struct {
	*rowReader
	lines     []line // the lines of the row so far
	rest      string // the unread part of the last line
	inComment bool   // the row is a comment, and so ends with its line
}

// cell reads one cell. Afterwards rest is empty, or starts with a separator.
func (s *rowScanner) cell() (string, error) {
	asText, _, _ := strings.Cut(s.rest, s.separator)
	afterText := s.rest[len(asText):]
	inside, quoted := strings.CutPrefix(s.skipSpaces(s.rest), `"`)
	if !quoted {
		s.rest = afterText
		return asText, nil
	}
	lines := len(s.lines)
	s.rest = inside
	value, err := s.upToClosingQuote()
	if err != nil {
		return "", err
	}
	s.rest = s.skipSpaces(s.rest)
	switch {
	case s.rest == "" || strings.HasPrefix(s.rest, s.separator):
		return value, nil
	case len(s.lines) > lines:
		return "", errUnclosedQuote
	case strings.Contains(value, s.separator) || strings.HasSuffix(strings.TrimSpace(asText), `"`):
		return "", errInnerQuote
	}
	// The quotes enclose only the first words of the cell, so they are plain text.
	s.rest = afterText
	return asText, nil
}

func (s *rowScanner) skipSpaces(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) && string(r) != s.separator })
}

func (s *rowScanner) upToClosingQuote() (string, error) {
	var value strings.Builder
	for {
		before, after, found := strings.Cut(s.rest, `"`)
		value.WriteString(before)
		s.rest = after
		switch {
		case found && strings.HasPrefix(after, `"`):
			value.WriteByte('"')
			s.rest = after[1:]
			continue
		case found:
			return value.String(), nil
		case s.inComment || value.Len() > maxQuotedBytes:
			return "", errUnclosedQuote
		}
		next, err := s.nextLine()
		if errors.Is(err, io.EOF) {
			return "", errUnclosedQuote
		}
		if err != nil {
			return "", err
		}
		value.WriteByte('\n')
		s.lines = append(s.lines, next)
		s.rest = next.text
	}
}

// linesLookLikeRows reports whether most lines of the row have as many cells as all of it.
func (s *rowScanner) linesLookLikeRows(cells int) bool {
	var filled, alike int
	for _, l := range s.lines {
		if strings.TrimSpace(l.text) == "" {
			continue
		}
		filled++
		if strings.Count(l.text, s.separator)+1 == cells {
			alike++
		}
	}
	return 2*alike > filled
}

// linesRepeatValues reports whether each line of the row has as many cells as all of it, and a number or date in the same one.
func (s *rowScanner) linesRepeatValues(cells int) bool {
	repeats := slices.Repeat([]bool{true}, cells)
	for _, l := range s.lines {
		if strings.TrimSpace(l.text) == "" {
			continue
		}
		plain := strings.Split(l.text, s.separator)
		if len(plain) != cells {
			return false
		}
		for i, cell := range plain {
			repeats[i] = repeats[i] && isValue(strings.TrimSpace(cell))
		}
	}
	return slices.Contains(repeats, true)
}

func (reader *rowReader) sample() (rows []row, err error) {
	for len(rows) < sampleRows && (reader.bytes < sampleBytes || len(reader.unread) > 0) {
		r, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}
