package tabular

// PlaceAfter returns the line and the column that follow a part of a query's text. Columns count characters, from 1.
func PlaceAfter(line, column int, part string) (int, int) {
	for _, r := range part {
		column++
		if r == '\n' {
			line, column = line+1, 1
		}
	}
	return line, column
}
