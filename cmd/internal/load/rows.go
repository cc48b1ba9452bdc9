package load

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// The rows that are read ahead to learn the header and the columns' types.
const sampleRows, sampleBytes = 50_000, 16 << 20

// row is a row of a table that is not blank, with its cells trimmed.
type row struct {
	line     int
	cells    []string
	rejected error
}

// width leaves out the empty cells that a spreadsheet pads a row with.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r row) filled() []string {
	return slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
}

type rowReader struct{ *csv.Reader }

func newRowReader(text io.Reader, separator rune) rowReader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t' && separator != ' '
	return rowReader{reader}
}

// next ends with io.EOF.
func (reader rowReader) next() (row, error) {
	for {
		cells, err := reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return row{line: bad.StartLine, rejected: fmt.Errorf("%w, up to line %d: a cell with a quote is put in quotes, and its own are doubled", bad.Err, bad.Line)}, nil
		} else if err != nil {
			return row{}, err
		}
		r := row{cells: cells}
		r.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff")); !utf8.ValidString(cell) {
				return row{}, fmt.Errorf("stopped at line %d: %w", r.line, errNotUTF8)
			}
		}
		if r.width() > 0 {
			return r, nil
		}
	}
}

func (reader rowReader) sample() (rows []row, err error) {
	for len(rows) < sampleRows && reader.InputOffset() < sampleBytes {
		r, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// findSeparator picks the character that cuts the most rows into the same number
// of cells. The comma loses a tie, as it is the likeliest to be part of a value.
func findSeparator(head []byte) rune {
	head = bytes.ToValidUTF8(head, []byte("?"))
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		rows, _ := newRowReader(bytes.NewReader(head), separator).sample()
		if cells, count := commonest(rows, func(r row) int { return len(r.cells) }); cells > 1 && count > bestRows {
			best, bestRows = separator, count
		}
	}
	return best
}

// commonest returns the size that most rows have, or the larger of two such.
func commonest(rows []row, measure func(row) int) (size, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		n := measure(r)
		if counts[n]++; counts[n] > count || counts[n] == count && n > size {
			size, count = n, counts[n]
		}
	}
	return size, count
}

// findHeader returns the position of the first row that fills most of the table's
// width. Those above it are titles.
func findHeader(rows []row, line int) (int, error) {
	width, _ := commonest(rows, row.width)
	at := slices.IndexFunc(rows, func(r row) bool {
		if line > 0 {
			return r.line == line
		}
		return r.rejected != nil || 2*len(r.filled()) > width
	})
	if at < 0 {
		return 0, errors.New("no row names the columns: give its line with --header-line, or the names with --columns")
	}
	header := rows[at]
	if header.rejected != nil {
		return 0, fmt.Errorf("line %d: %w", header.line, header.rejected)
	}
	for _, cell := range header.cells {
		if line == 0 && (isNumber(cell) || isDate(cell)) {
			return 0, fmt.Errorf("line %d holds %q, so it may not be the header: give the header's line with --header-line, or the names with --columns", header.line, cell)
		}
	}
	return at, nil
}

// isTotal tells a spreadsheet's sum from a row of data: it has its label, and
// nothing else but numbers.
func (r row) isTotal() bool {
	for i, cell := range r.cells {
		if cell == "" {
			continue
		}
		isLabel := func(label string) bool { return strings.EqualFold(strings.TrimSuffix(cell, ":"), label) }
		return slices.ContainsFunc([]string{"total", "totals", "subtotal", "grand total", "sum"}, isLabel) &&
			!slices.ContainsFunc(r.cells[i+1:], func(cell string) bool { return cell != "" && !isNumber(cell) })
	}
	return false
}
