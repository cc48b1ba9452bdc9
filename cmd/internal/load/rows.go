package load

import (
	"slices"
	"strings"
)

// row is a row of a table that is not blank, with its cells trimmed.
type row struct {
	line, lastLine int
	cells          []string
	rejected       error
	// mayBeSeveral is true if quotes join lines that look like rows of their own.
	mayBeSeveral bool
	// repeatsValues is true if, moreover, those lines all have a number or date in the same column.
	repeatsValues bool
}

// width returns the number of cells, without the empty ones that a spreadsheet pads a row with.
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

// isTotal reports whether the row is a spreadsheet's sum: a label such as "Total", followed by
// nothing but numbers.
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
