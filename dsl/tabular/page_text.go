package tabular

import (
	"bytes"
	"unicode/utf8"

	"github.com/taut-search/taut/engine/memory"
)

// Format is a way to write a table.
type Format string

// The formats.
const (
	JSON    Format = "json"
	Aligned Format = "txt"
	CSV     Format = "csv"
	TSV     Format = "tsv"
)

// Layout says how a table is written as text.
type Layout struct {
	Format    Format
	Delimiter rune // of CSV
	NoHeader  bool
	// Widths are those of Aligned columns. If they are nil, AppendText sets them, so that a later page can use the same.
	Widths []int
}

// AppendText appends the table in any format but JSON.
func (p *Page) AppendText(dst []byte, output *memory.Output, l *Layout) (_ []byte, err error) {
	if l.Format == Aligned && l.Widths == nil {
		l.Widths = p.Widths()
	}
	if !l.NoHeader {
		dst = p.appendHeader(dst, l)
	}
	var cell []byte
	for row := p.First; row < p.End && err == nil; row++ {
		for i := range p.Columns {
			cell = p.Columns[i].appendText(cell[:0], row, l.Format)
			dst = l.appendCell(dst, i, cell)
		}
		dst, err = output.Drain(l.endLine(dst))
	}
	return dst, err
}

func (c *PageColumn) appendText(dst []byte, row int, format Format) []byte {
	first, end := c.Cells.Span(row)
	switch {
	case first == end && format == Aligned:
		return append(dst, "null"...)
	case first == end:
		return dst
	case first+1 == end:
		return c.Printer.AppendText(dst, c.Cells.Value(first))
	}
	dst = append(dst, '[')
	for at := first; at < end; at++ {
		dst = append(c.Printer.AppendText(dst, c.Cells.Value(at)), ", "...)
	}
	return append(dst[:len(dst)-2], ']')
}

// Widths returns those that Aligned columns need.
func (p *Page) Widths() []int {
	const narrowest = 15
	widths := make([]int, len(p.Columns))
	var cell []byte
	for i := range p.Columns {
		widths[i] = max(narrowest, utf8.RuneCountInString(p.Columns[i].Name))
		for row := p.First; row < p.End; row++ {
			cell = p.Columns[i].appendText(cell[:0], row, Aligned)
			widths[i] = max(widths[i], utf8.RuneCount(cell))
		}
	}
	return widths
}

func (p *Page) appendHeader(dst []byte, l *Layout) []byte {
	for i, c := range p.Columns {
		var name []byte
		if l.Format == Aligned {
			name = repeated(nil, ' ', (l.Widths[i]-utf8.RuneCountInString(c.Name))/2)
		}
		dst = l.appendCell(dst, i, append(name, c.Name...))
	}
	dst = l.endLine(dst)
	if l.Format != Aligned {
		return dst
	}
	for i, width := range l.Widths {
		dst = repeated(repeated(dst, '+', min(i, 1)), '-', width)
	}
	return l.endLine(dst)
}

func repeated(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}

func (l *Layout) appendCell(dst []byte, column int, cell []byte) []byte {
	switch l.Format {
	case Aligned:
		dst = append(repeated(dst, '|', min(column, 1)), cell...)
		return repeated(dst, ' ', l.Widths[column]-utf8.RuneCount(cell))
	case TSV:
		dst = repeated(dst, '\t', min(column, 1))
		for _, c := range cell {
			if at := bytes.IndexByte([]byte("\t\n\r"), c); at >= 0 {
				dst = append(dst, '\\', "tnr"[at])
			} else {
				dst = append(dst, c)
			}
		}
		return dst
	}
	if column > 0 {
		dst = utf8.AppendRune(dst, l.Delimiter)
	}
	if !bytes.ContainsAny(cell, "\"\r\n") && !bytes.ContainsRune(cell, l.Delimiter) {
		return append(dst, cell...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
}

func (l *Layout) endLine(dst []byte) []byte {
	if l.Format == CSV {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}
