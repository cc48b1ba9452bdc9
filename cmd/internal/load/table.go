package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// CSVOptions are the flags that resolve the ambiguities of a table.
type CSVOptions struct {
	Separator  string            `placeholder:"CHAR" help:"What stands between cells, if it is not found by itself."`
	Quotes     string            `enum:",csv,text" default:"" placeholder:"csv|text" help:"Whether quotes enclose cells, or are plain text."`
	HeaderLine int               `placeholder:"N" xor:"header" help:"The line that names the columns."`
	Columns    []string          `placeholder:"NAME" xor:"header" help:"The columns' names, for a file without a header."`
	Decimal    string            `enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark."`
	Dates      string            `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"The order of a date such as 01/02/2024."`
	Types      map[string]string `name:"type" mapsep:"none" placeholder:"COLUMN=TYPE" help:"Read a column as text, integer, decimal, boolean, date or vector. Repeatable."`
	KeepTotals bool              `help:"Load rows such as \"Total,,1234\" too."`
}

// table turns rows into documents.
type table struct {
	CSVOptions
	header  row
	columns []column
	// hasLongCells is set if some row has a cell of several lines that do not look like rows.
	hasLongCells bool
}

func (l *loader) openTable(ctx context.Context, name string, text io.Reader, head []byte) (records, error) {
	separator, declared := l.CSV.separator(head)
	reader := newRowReader(text, separator, l.CSV.Quotes)
	sample, err := reader.sample()
	if err != nil {
		return nil, err
	}
	if declared && len(sample) > 0 {
		sample = sample[1:]
	}
	t := &table{CSVOptions: l.CSV, header: row{cells: l.CSV.Columns}}
	titles := sample[:commentsAboveValues(sample)]
	if len(t.Columns) == 0 {
		at, err := findHeader(sample, t.HeaderLine)
		if err != nil {
			return nil, err
		}
		titles = sample[:at]
		t.header = sample[at]
		sample = sample[at+1:]
	} else {
		sample = sample[len(titles):]
	}
	for _, title := range titles {
		l.meter.Printf("%s:%d: passed over, as it stands above the table: %.80q", name, title.line, strings.Join(title.filled(), " "))
	}
	if err := t.learnQuotes(sample); err != nil {
		return nil, err
	}
	mapped, err := l.mappedTypes(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.learnColumns(sample, mapped, l.ID); err != nil {
		return nil, err
	}
	var described []string
	for _, c := range t.columns {
		described = append(described, fmt.Sprintf("%s (%s)", c.name, cmp.Or(c.kind, "empty")))
	}
	l.meter.Printf("%s: %s", name, strings.Join(described, ", "))
	for _, c := range t.columns {
		if c.mayBeSerials() && t.Types[c.name] == "" && mapped[c.name] == "" {
			l.meter.Printf("%s: the column %q is loaded as numbers, though each value %s", name, c.name, serialCause)
		}
	}
	return t.records(sample, reader), l.mapColumns(ctx, t.columns)
}

// separator returns the character between cells, and whether the first line declares it, as Excel's
// "sep=;" does.
func (o CSVOptions) separator(head []byte) (separator rune, declared bool) {
	first, _, _ := strings.Cut(string(head), "\n")
	named, declared := strings.CutPrefix(first, "sep=")
	declared = declared && len(named) == 1
	if !declared {
		named = ""
	}
	if given := cmp.Or(strings.NewReplacer(`\t`, "\t", "tab", "\t").Replace(o.Separator), named); given != "" {
		separator, _ = utf8.DecodeRuneInString(given)
		return separator, declared
	}
	return findSeparator(head, o.Quotes), declared
}

// learnQuotes returns an error if the sample has quotes that may be stray, and would join several
// rows into one.
func (t *table) learnQuotes(sample []row) error {
	t.hasLongCells = slices.ContainsFunc(sample, func(r row) bool { return r.lastLine > r.line && t.check(r) == nil })
	for _, r := range slices.Concat([]row{t.header}, sample) {
		if err := t.checkQuotes(r); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return nil
}

func (t *table) checkQuotes(r row) error {
	isAmbiguous := r.repeatsValues || r.mayBeSeveral && !t.hasLongCells
	if isAmbiguous && t.Quotes != quotesEnclose {
		return fmt.Errorf("a quote opens a cell that ends on line %d, but these lines look like rows: "+
			"give --quotes text if they are, or --quotes csv if they are one", r.lastLine)
	}
	return nil
}

func (t *table) learnColumns(sample []row, mapped map[string]kind, idField string) error {
	sample = slices.DeleteFunc(slices.Clone(sample), func(r row) bool { return t.repeatsHeader(r) || t.check(r) != nil })
	width := t.header.width()
	for _, r := range sample {
		width = max(width, r.width())
	}
	named := map[string]bool{}
	for i, name := range t.header.cells[:width] {
		name = cmp.Or(strings.Join(strings.Fields(name), " "), fmt.Sprint("column_", i+1))
		if named[name] {
			return fmt.Errorf("two columns are named %q: rename one", name)
		}
		named[name] = true
		c := column{name: name, kind: cmp.Or(kind(t.Types[name]), mapped[name]), decimal: t.Decimal, dates: t.Dates}
		if mapped[name] == date {
			// A date field also accepts epoch numbers, so the column's kind must still be inferred.
			c.kind = kind(t.Types[name])
			c.mappedAsDate = true
		}
		if name == idField {
			c.kind = cmp.Or(c.kind, text) // an id is kept letter for letter
		}
		for _, r := range sample {
			if i < len(r.cells) && r.cells[i] != "" {
				c.sample = append(c.sample, cell{r.line, r.cells[i]})
			}
		}
		t.columns = append(t.columns, c)
	}
	for name, given := range t.Types {
		if !named[name] {
			return fmt.Errorf("--type %s=%s: there is no such column", name, given)
		}
		if !slices.Contains([]kind{text, integer, decimal, boolean, date, vector}, kind(given)) {
			return fmt.Errorf("--type %s=%s: the types are text, integer, decimal, boolean, date and vector", name, given)
		}
	}
	return inferColumns(t.columns)
}

func (t *table) repeatsHeader(r row) bool { return slices.Equal(r.cells, t.header.cells) }

// check refuses a row whose cells may have slipped into the wrong columns.
func (t *table) check(r row) error {
	misshapen := len(r.cells) < t.header.width() || r.width() > len(t.header.cells)
	switch err := cmp.Or(r.rejected, t.checkQuotes(r)); {
	case err != nil:
		return err
	case misshapen && r.lastLine > r.line:
		return fmt.Errorf("the header has %d cells, and this row, which quotes extend to line %d, has %d: %s",
			t.header.width(), r.lastLine, len(r.cells), quoteAdvice)
	case misshapen:
		return fmt.Errorf("the header has %d cells, and this row %d", t.header.width(), len(r.cells))
	case !t.KeepTotals && r.isTotal():
		return errors.New("this looks like a sum of other rows; --keep-totals loads it")
	}
	return nil
}

func (t *table) records(sample []row, reader *rowReader) records {
	return func(yield func(record, error) bool) {
		for {
			var r row
			var err error
			if len(sample) > 0 {
				r, sample = sample[0], sample[1:]
			} else if r, err = reader.next(); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(record{}, err)
				}
				return
			}
			if t.repeatsHeader(r) {
				continue
			}
			result := record{line: r.line, typed: true}
			result.Document, result.rejected = t.document(r)
			if !yield(result, nil) {
				return
			}
		}
	}
}

func (t *table) document(r row) ([]byte, error) {
	if err := t.check(r); err != nil {
		return nil, err
	}
	if r.width() > len(t.columns) {
		return nil, fmt.Errorf("cell %d has no name in the header", r.width())
	}
	var e jx.Encoder
	e.ObjStart()
	for i, value := range r.cells[:r.width()] {
		c := &t.columns[i]
		if value == "" || c.kind != text && c.kind != "" && isPlaceholder(value) {
			continue
		}
		if (c.kind == date || c.mappedAsDate && t.Types[c.name] == "") && isSerial(cell{value: value}) {
			return nil, fmt.Errorf("%q in the column %q %s", value, c.name, serialCause)
		}
		e.FieldStart(c.name)
		if !c.encode(&e, value) {
			return nil, fmt.Errorf("%q does not fit the column %q, which is read as %s; --type chooses another type", value, c.name, c.kind)
		}
	}
	e.ObjEnd()
	return e.Bytes(), nil
}
