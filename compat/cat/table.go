// Package cat lays out the tables of the _cat API, as aligned text or as JSON.
package cat

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

// Column describes one column of a table whose rows are of type R.
type Column[R any] struct {
	names string
	help  string
	shown bool // without an h parameter
	value func(*R) Cell
}

// Shown returns a column that the table has by default. names are its name and
// aliases, separated by commas.
func Shown[R any](names, help string, value func(*R) Cell) Column[R] {
	return Column[R]{names: names, help: help, shown: true, value: value}
}

// OnRequest returns a column that must be asked for.
func OnRequest[R any](names, help string, value func(*R) Cell) Column[R] {
	return Column[R]{names: names, help: help, shown: false, value: value}
}

// Table is a list of columns.
type Table[R any] []Column[R]

// Options are the parameters that all _cat endpoints share.
type Options struct {
	Columns  []string // h: names, aliases or patterns
	Sort     []string // s: name, name:asc or name:desc
	Header   bool     // v
	JSON     bool
	ByteUnit int64         // 0 for the largest that fits
	TimeUnit time.Duration // 0 for the largest that fits
}

// AppendHelp appends a line about each column.
func (t Table[R]) AppendHelp(dst []byte) []byte {
	var nameWidth, aliasWidth int
	for _, c := range t {
		name, aliases, _ := strings.Cut(c.names, ",")
		nameWidth = max(nameWidth, len(name))
		aliasWidth = max(aliasWidth, len(aliases))
	}
	for _, c := range t {
		name, aliases, _ := strings.Cut(c.names, ",")
		dst = fmt.Appendf(dst, "%-*s | %-*s | %s\n", nameWidth, name, aliasWidth, aliases, c.help)
	}
	return dst
}

// Append sorts rows as asked and appends the table.
func (t Table[R]) Append(dst []byte, rows []R, o *Options) ([]byte, error) {
	if err := t.sort(rows, o.Sort); err != nil {
		return dst, err
	}
	titles, columns := t.choose(o.Columns)
	cells := make([][]Cell, len(rows))
	for i := range rows {
		for _, c := range columns {
			cells[i] = append(cells[i], c.value(&rows[i]))
		}
	}
	if o.JSON {
		return appendJSON(dst, titles, cells, o), nil
	}
	return appendText(dst, titles, cells, o), nil
}

func (t Table[R]) find(name string) int {
	return slices.IndexFunc(t, func(c Column[R]) bool { return slices.Contains(strings.Split(c.names, ","), name) })
}

// choose returns the columns that the h parameter asks for, each titled with the name that was
// used. It skips unknown names as Elasticsearch does, because dashboards ask every server for the
// same columns.
func (t Table[R]) choose(wanted []string) (titles []string, columns Table[R]) {
	add := func(title string, c Column[R]) {
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
			columns = append(columns, c)
		}
	}
	for _, c := range t {
		if name, _, _ := strings.Cut(c.names, ","); c.shown && len(wanted) == 0 {
			add(name, c)
		}
	}
	for _, want := range wanted {
		for _, c := range t {
			names := strings.Split(c.names, ",")
			if slices.Contains(names, want) {
				add(want, c)
			} else if slices.ContainsFunc(names, func(name string) bool { return compat.Match(want, name) }) {
				add(names[0], c)
			}
		}
	}
	return titles, columns
}

func (t Table[R]) sort(rows []R, keys []string) error {
	for _, key := range slices.Backward(keys) {
		name, descending := strings.CutSuffix(strings.TrimSuffix(key, ":asc"), ":desc")
		i := t.find(name)
		if i < 0 {
			return compat.IllegalArgument("Unable to sort by unknown sort key `%s`", name)
		}
		slices.SortStableFunc(rows, func(a, b R) int {
			if descending {
				a, b = b, a
			}
			return t[i].value(&a).compare(t[i].value(&b))
		})
	}
	return nil
}

func appendJSON(dst []byte, titles []string, rows [][]Cell, o *Options) []byte {
	dst = append(dst, '[')
	for i, row := range rows {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, '{')
		for j, cell := range row {
			if j > 0 {
				dst = append(dst, ',')
			}
			dst = append(compat.AppendString(dst, titles[j]), ':')
			if cell.kind == null {
				dst = append(dst, "null"...)
			} else {
				dst = compat.AppendString(dst, cell.format(o))
			}
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// appendText aligns columns of numbers to the right and all others to the left.
func appendText(dst []byte, titles []string, rows [][]Cell, o *Options) []byte {
	if o.Header {
		header := make([]Cell, len(titles))
		for j, title := range titles {
			header[j] = Text(title)
		}
		rows = slices.Insert(rows, 0, header)
	}
	widths := make([]int, len(titles))
	numeric := make([]bool, len(titles))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell.format(o)))
			numeric[j] = numeric[j] || cell.kind > text
		}
	}
	for _, row := range rows {
		for j, cell := range row {
			if j > 0 {
				dst = append(dst, ' ')
			}
			switch {
			case numeric[j]:
				dst = fmt.Appendf(dst, "%*s", widths[j], cell.format(o))
			case j < len(row)-1:
				dst = fmt.Appendf(dst, "%-*s", widths[j], cell.format(o))
			default:
				dst = append(dst, cell.format(o)...)
			}
		}
		dst = append(dst, '\n')
	}
	return dst
}
