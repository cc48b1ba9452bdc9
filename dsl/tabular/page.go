package tabular

import (
	"net/netip"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/table"
)

// Printer writes the values of a type. One with no Append is for terms that are their own text.
type Printer struct {
	Append func(dst []byte, v table.Value) []byte
	// Bare says that the text is JSON as it is. Otherwise it is that of a string.
	Bare bool
}

// AppendText appends the text of a value.
func (p Printer) AppendText(dst []byte, v table.Value) []byte {
	if p.Append == nil {
		return append(dst, v.Term...)
	}
	return p.Append(dst, v)
}

// AppendJSON appends a value as JSON.
func (p Printer) AppendJSON(dst []byte, v table.Value) []byte {
	switch {
	case p.Append == nil:
		return compat.AppendString(dst, v.Term)
	case p.Bare:
		return p.Append(dst, v)
	}
	start := len(dst)
	dst = p.Append(dst, v)
	end := len(dst)
	dst = compat.AppendBytes(dst, dst[start:end])
	return append(dst[:start], dst[end:]...)
}

var (
	millisFormat = javatime.MustCompile("strict_date_optional_time")
	nanosFormat  = javatime.MustCompile("strict_date_optional_time_nanos")
)

// PrinterOf returns the Printer of a type of this package or of the engine, and for any other that of its Kind.
func PrinterOf(t table.Type) Printer {
	switch {
	case t == Date:
		return Printer{Append: func(dst []byte, v table.Value) []byte { return millisFormat.Append(dst, v.Number, time.UTC) }}
	case t == DateNanos:
		return Printer{Append: func(dst []byte, v table.Value) []byte { return nanosFormat.AppendNanos(dst, v.Number, time.UTC) }}
	case t == IP:
		return Printer{Append: func(dst []byte, v table.Value) []byte {
			address, _ := netip.AddrFromSlice([]byte(v.Term))
			return address.Unmap().AppendTo(dst)
		}}
	case t == Version:
		return Printer{Append: func(dst []byte, v table.Value) []byte { return mapping.AppendVersionText(dst, []byte(v.Term)) }}
	case IsSpatial(t):
		return Printer{Append: func(dst []byte, v table.Value) []byte { return AppendWKT(dst, v.Term) }}
	case t == Source:
		return Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte { return append(dst, v.Term...) }}
	case t.Kind == table.Bytes:
		return Printer{}
	case t.Kind == table.Bool:
		return Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte { return strconv.AppendBool(dst, v.Number != 0) }}
	case t.Kind == table.Float64:
		return Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte { return compat.AppendDouble(dst, v.Float()) }}
	case t.Kind == table.Uint64:
		return Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte { return strconv.AppendUint(dst, v.Uint(), 10) }}
	}
	return Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte { return strconv.AppendInt(dst, v.Number, 10) }}
}

// Page is the rows from First to before End of a result, ready to be written.
type Page struct {
	Columns    []PageColumn
	First, End int
}

// PageColumn is one column of a Page.
type PageColumn struct {
	Heading
	Cells   *table.Cells
	Printer Printer
}

// AppendHeadings appends an array with the name and the type of each column.
func (p *Page) AppendHeadings(dst []byte) []byte {
	dst = append(dst, '[')
	for i, c := range p.Columns {
		dst = compat.AppendString(append(afterFirst(dst, i), `{"name":`...), c.Name)
		dst = compat.AppendString(append(dst, `,"type":`...), c.Type.Name)
		if c.Mapped != nil {
			dst = append(dst, `,"original_types":[`...)
			for j, mapped := range c.Mapped {
				dst = compat.AppendString(afterFirst(dst, j), mapped)
			}
			dst = append(dst, ']')
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// afterFirst appends the comma that all items but the first have before them.
func afterFirst(dst []byte, item int) []byte {
	if item > 0 {
		return append(dst, ',')
	}
	return dst
}

// AppendJSON appends the cells as an array of rows, or of columns. A cell of several values is an array.
func (p *Page) AppendJSON(dst []byte, output *memory.Output, columnar bool) (_ []byte, err error) {
	outer, inner := p.End-p.First, len(p.Columns)
	if columnar {
		outer, inner = inner, outer
	}
	dst = append(dst, '[')
	for i := range outer {
		dst = append(afterFirst(dst, i), '[')
		for j := range inner {
			row, column := i, j
			if columnar {
				row, column = j, i
			}
			if dst, err = output.Drain(p.Columns[column].appendJSON(afterFirst(dst, j), p.First+row)); err != nil {
				return dst, err
			}
		}
		dst = append(dst, ']')
	}
	return append(dst, ']'), nil
}

func (c *PageColumn) appendJSON(dst []byte, row int) []byte {
	first, end := c.Cells.Span(row)
	switch end - first {
	case 0:
		return append(dst, "null"...)
	case 1:
		return c.Printer.AppendJSON(dst, c.Cells.Value(first))
	}
	dst = append(dst, '[')
	for at := first; at < end; at++ {
		dst = c.Printer.AppendJSON(afterFirst(dst, at-first), c.Cells.Value(at))
	}
	return append(dst, ']')
}
