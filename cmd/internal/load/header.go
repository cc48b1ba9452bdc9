package load

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const headerAdvice = "give the header's line with --header-line, or the names with --columns"

// commentMarks start comments, as does "#". Some include a space, because without it they could
// start a column's name.
var commentMarks = []string{"//", "/*", "-- ", "; ", "% "}

// isComment reports whether the row is a comment. A header whose first column is named "#" is not
// one.
func (r row) isComment() bool {
	if len(r.cells) == 0 {
		return false
	}
	first := strings.TrimSpace(r.cells[0])
	marked := slices.ContainsFunc(commentMarks, func(mark string) bool { return strings.HasPrefix(first, mark) })
	return marked || strings.HasPrefix(first, "#") && (first != "#" || r.width() == 1)
}

// leadingComments returns the number of rows up to and including the last comment that has only
// comments and titles above it.
func leadingComments(rows []row) (count int) {
	afterTitle := false
	for at, r := range rows {
		switch {
		// Under a lone cell, "#fff" may be a value of a table with one column.
		case r.isComment() && (!afterTitle || r.width() > 1 && strings.HasPrefix(r.cells[0], "# ")):
			count = at + 1
		case r.width() == 1:
			afterTitle = true
		default:
			return count
		}
	}
	return count
}

// commentsAboveValues counts the comments at the start of a file without a header, where "#fff" may be a value.
func commentsAboveValues(rows []row) (count int) {
	for count < len(rows) && rows[count].isComment() && strings.HasPrefix(rows[count].cells[0]+" ", "# ") {
		count++
	}
	return count
}

// findSeparator picks the character that cuts the most rows into the same number
// of cells. The comma loses a tie, as it is the likeliest to be part of a value.
func findSeparator(head []byte, quotes string) rune {
	head = bytes.ToValidUTF8(head, []byte("?"))
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		rows, _ := newRowReader(bytes.NewReader(head), separator, quotes).sample()
		rows = rows[leadingComments(rows):]
		if at := provenHeader(rows); at >= 0 {
			rows = rows[at:]
		}
		if cells, count := mostCommonSize(rows, func(r row) int { return len(r.cells) }); cells > 1 && count > bestRows {
			best, bestRows = separator, count
		}
	}
	return best
}

// mostCommonSize returns the size that most rows have, and how many have it. A tie goes to the
// larger size.
func mostCommonSize(rows []row, measure func(row) int) (size, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		n := measure(r)
		counts[n]++
		if counts[n] > count || counts[n] == count && n > size {
			size, count = n, counts[n]
		}
	}
	return size, count
}

// findHeader returns the position of the header in rows. If line is 0, that is the first row that
// is no comment and fills most of the table's width. The rows above it are titles.
func findHeader(rows []row, line int) (int, error) {
	at := slices.IndexFunc(rows, func(r row) bool { return r.line == line })
	if line == 0 {
		at = guessHeader(rows)
	}
	switch {
	case at < 0:
		return 0, errors.New("no row names the columns: " + headerAdvice)
	case rows[at].rejected != nil:
		return 0, fmt.Errorf("line %d: %w", rows[at].line, rows[at].rejected)
	case line > 0:
		return at, nil
	}
	header := rows[at]
	// A header may be written as a comment, or start with a name such as #id.
	mayBeAbove := at > 0 && rows[at-1].isComment() && rows[at-1].width() > 1 && rows[at-1].width() >= header.width()
	if value := slices.IndexFunc(header.cells, isValue); value >= 0 {
		if mayBeAbove && isTagged(rows[at-1]) {
			return at - 1, nil
		}
		return 0, fmt.Errorf("line %d holds %q, so it may not be the header: %s", header.line, header.cells[value], headerAdvice)
	}
	if mayBeAbove && rows[at-1].width() == header.width() && !namesValues(header, rows[at+1:]) {
		return 0, fmt.Errorf("line %d may be a comment, or the header: %s", rows[at-1].line, headerAdvice)
	}
	return at, nil
}

// isTagged reports whether a row that looks like a comment is really a header, such as "#id,name"
// or "% of sales,name".
func isTagged(r row) bool {
	first := r.cells[0]
	isName := strings.HasPrefix(first, "#") && !strings.Contains(first, " ") || strings.HasPrefix(first, "% ")
	return isName && !slices.ContainsFunc(r.cells, isValue)
}

func guessHeader(rows []row) int {
	comments := leadingComments(rows)
	rows = rows[comments:]
	at := provenHeader(rows)
	if at < 0 {
		width, _ := mostCommonSize(rows, row.width)
		at = slices.IndexFunc(rows, func(r row) bool { return r.rejected != nil || 2*len(r.filled()) > width })
	}
	if at < 0 {
		return at
	}
	return comments + at
}

// provenHeader finds a header by the numbers or dates under it, however many titles stand above. It returns -1 for none.
func provenHeader(rows []row) int {
	cellsByWidth := map[int]int{}
	var width int // the width whose rows hold the most cells in total
	for _, r := range rows {
		if n := r.width(); n > 1 {
			cellsByWidth[n] += n
			if cellsByWidth[n] > cellsByWidth[width] {
				width = n
			}
		}
	}
	at := slices.IndexFunc(rows, func(r row) bool { return r.rejected != nil || len(r.cells) >= width && 2*len(r.filled()) > width })
	if width == 0 || at < 0 || !namesValues(rows[at], rows[at+1:]) {
		return -1
	}
	return at
}

// namesValues reports whether a row holds only names, with mostly numbers or dates under one of them.
func namesValues(header row, below []row) bool {
	const enough = 100
	below = below[:min(len(below), enough)]
	if slices.ContainsFunc(header.cells, isValue) {
		return false
	}
	for column, name := range header.cells {
		var values int
		for _, r := range below {
			if column < len(r.cells) && isValue(r.cells[column]) {
				values++
			}
		}
		if name != "" && !isPlaceholder(name) && 2*values > len(below) {
			return true
		}
	}
	return false
}

func isValue(cell string) bool { return isNumber(cell) || isDate(cell) }
