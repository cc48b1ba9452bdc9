package query

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-json"
	"github.com/rivo/uniseg"
)

// printer writes one table, page by page. Its writer keeps any error for the next Flush.
type printer interface {
	print(rows [][]json.RawMessage)
}

func (s *session) newPrinter(out *bufio.Writer, columns []column) printer {
	shown := func(text string) string { return text }
	if s.toTerminal {
		shown = visible
	}
	switch s.format {
	case "csv":
		return newCSVPrinter(out, columns, shown)
	case "ndjson":
		return newLinePrinter(out, columns, shown)
	}
	return &alignedPrinter{out: out, columns: columns}
}

// visible spells out the characters that a terminal would obey, in the way of JSON.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch at := strings.IndexRune("\n\r\t", r); {
		case at >= 0:
			shown.WriteString(`\` + "nrt"[at:at+1])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&shown, `\u%04x`, r)
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// width returns how many of a terminal's columns a text takes.
func width(text string) int { return uniseg.StringWidth(text) }

func isText(cell json.RawMessage) bool { return bytes.HasPrefix(cell, []byte(`"`)) }
func isNull(cell json.RawMessage) bool { return len(cell) == 0 || string(cell) == "null" }

// textOf returns a cell for people to read. Numbers stay as the server wrote them.
func textOf(cell json.RawMessage) (text string) {
	var list []json.RawMessage
	switch {
	case isNull(cell):
		return "null"
	case isText(cell) && json.Unmarshal(cell, &text) == nil:
		return text
	case cell[0] == '[' && json.Unmarshal(cell, &list) == nil:
		texts := make([]string, len(list))
		for i, value := range list {
			texts[i] = textOf(value)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	return string(cell)
}

// alignedPrinter makes its columns as wide as the pages so far have needed.
type alignedPrinter struct {
	out     *bufio.Writer
	columns []column
	widths  []int
}

var numberTypes = strings.Fields("byte short integer long unsigned_long half_float float scaled_float double")

func (p *alignedPrinter) print(rows [][]json.RawMessage) {
	var lines [][]string
	first := p.widths == nil
	if first {
		p.widths, lines = make([]int, len(p.columns)), [][]string{nil}
		for _, c := range p.columns {
			lines[0] = append(lines[0], visible(c.Name))
		}
	}
	for _, row := range rows {
		cells := make([]string, min(len(row), len(p.columns)))
		for i := range cells {
			cells[i] = visible(textOf(row[i]))
		}
		lines = append(lines, cells)
	}
	for _, cells := range lines {
		for i, cell := range cells {
			p.widths[i] = max(p.widths[i], width(cell))
		}
	}
	for i, cells := range lines {
		p.printLine(cells)
		if first && i == 0 {
			p.printRule()
		}
	}
}

func (p *alignedPrinter) printLine(cells []string) {
	for i, cell := range cells {
		padding := strings.Repeat(" ", p.widths[i]-width(cell))
		if slices.Contains(numberTypes, p.columns[i].Type) {
			cells[i] = padding + cell
		} else if i < len(cells)-1 {
			cells[i] = cell + padding
		}
	}
	fmt.Fprintln(p.out, strings.Join(cells, " | "))
}

func (p *alignedPrinter) printRule() {
	dashes := make([]string, len(p.widths))
	for i, n := range p.widths {
		dashes[i] = strings.Repeat("-", n)
	}
	fmt.Fprintln(p.out, strings.Join(dashes, "-+-"))
}

type csvPrinter struct {
	out    *bufio.Writer
	writer *csv.Writer
	shown  func(string) string
}

func newCSVPrinter(out *bufio.Writer, columns []column, shown func(string) string) *csvPrinter {
	p := &csvPrinter{out: out, writer: csv.NewWriter(out), shown: shown}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = shown(defused(c.Name))
	}
	p.printRecord(names)
	return p
}

// defused puts an apostrophe before a text that a spreadsheet would take for a formula.
func defused(text string) string {
	if text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		return "'" + text
	}
	return text
}

func (p *csvPrinter) print(rows [][]json.RawMessage) {
	for _, row := range rows {
		record := make([]string, len(row))
		for i, cell := range row {
			if isText(cell) {
				record[i] = p.shown(defused(textOf(cell)))
			} else if !isNull(cell) {
				record[i] = p.shown(textOf(cell))
			}
		}
		p.printRecord(record)
	}
	p.writer.Flush()
}

func (p *csvPrinter) printRecord(record []string) {
	if len(record) == 1 && record[0] == "" { // A reader would pass over an empty line.
		p.writer.Flush()
		fmt.Fprintln(p.out, `""`)
		return
	}
	_ = p.writer.Write(record) // See printer.
}

// linePrinter writes each row as an object on a line.
type linePrinter struct {
	out   *bufio.Writer
	keys  []string
	shown func(string) string
}

func newLinePrinter(out *bufio.Writer, columns []column, shown func(string) string) *linePrinter {
	p := &linePrinter{out: out, shown: shown}
	for _, c := range columns {
		key, _ := json.MarshalWithOption(c.Name, json.DisableHTMLEscape()) // A string always encodes.
		p.keys = append(p.keys, string(key)+":")
	}
	return p
}

func (p *linePrinter) print(rows [][]json.RawMessage) {
	for _, row := range rows {
		members := make([]string, min(len(row), len(p.keys)))
		for i := range members {
			members[i] = p.keys[i] + onOneLine(row[i])
		}
		fmt.Fprintln(p.out, p.shown("{"+strings.Join(members, ",")+"}"))
	}
}

// onOneLine returns JSON without the line breaks and tabs that a document's source may have between its tokens.
func onOneLine(cell json.RawMessage) string {
	if isNull(cell) {
		return "null"
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return -1
		}
		return r
	}, string(cell))
}
