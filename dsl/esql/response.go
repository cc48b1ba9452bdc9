package esql

import (
	"fmt"
	"strconv"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/table"
)

// Answer is all that a query has found. It is plain data, so it can be kept, and sent to the node that is asked for it.
type Answer struct {
	Headings []tabular.Heading
	Table    *table.Table
	Report   table.Report
	Warnings []string
	Columnar bool
	Profiled bool
	Partial  bool
	Took     time.Duration
}

// RowWarnings returns the warnings about rows on which an expression has failed.
func RowWarnings(failures []table.Warning) (warnings []string) {
	told := map[table.Origin]bool{}
	for _, w := range failures {
		place := fmt.Sprintf("Line %d:%d: ", w.Line, w.Column)
		if !told[w.Origin] {
			told[w.Origin] = true
			warnings = append(warnings,
				fmt.Sprintf("%sevaluation of [%s] failed, treating result as null. Only first %d failures recorded.",
					place, w.Text, table.MaxWarnings))
		}
		warnings = append(warnings, place+w.Cause)
	}
	return warnings
}

// Page returns the Answer's table, without the columns that are all null if that is asked for.
func (a *Answer) Page(dropNullColumns bool) *tabular.Page {
	p := &tabular.Page{End: a.Table.Rows}
	for i, heading := range a.Headings {
		if cells := &a.Table.Columns[i]; !dropNullColumns || cells.Len() > 0 {
			p.Columns = append(p.Columns, tabular.PageColumn{Heading: heading, Cells: cells, Printer: tabular.PrinterOf(heading.Type)})
		}
	}
	return p
}

// AppendMembers appends the members of the response's object.
func (a *Answer) AppendMembers(dst []byte, output *memory.Output, dropNullColumns bool) (_ []byte, err error) {
	dst = strconv.AppendInt(append(dst, `"took":`...), a.Took.Milliseconds(), 10)
	dst = strconv.AppendBool(append(dst, `,"is_partial":`...), a.Partial)
	dst = strconv.AppendInt(append(dst, `,"documents_found":`...), int64(a.Report.DocumentsFound), 10)
	dst = strconv.AppendInt(append(dst, `,"values_loaded":`...), int64(a.Report.ValuesLoaded), 10)
	if dropNullColumns {
		dst = a.Page(false).AppendHeadings(append(dst, `,"all_columns":`...))
	}
	page := a.Page(dropNullColumns)
	dst = page.AppendHeadings(append(dst, `,"columns":`...))
	dst, err = page.AppendJSON(append(dst, `,"values":`...), output, a.Columnar)
	if err != nil || !a.Profiled {
		return dst, err
	}
	profile, err := json.Marshal(a.profile())
	return append(compat.AppendKey(dst, "profile"), profile...), err
}

type profileView struct {
	Query struct {
		Nanos time.Duration `json:"took_nanos"`
	} `json:"query"`
	Drivers []driverView `json:"drivers"`
}

// driverView is a worker.
type driverView struct {
	Description string         `json:"description"`
	Scan        string         `json:"scan,omitempty"`
	Start       int64          `json:"start_millis"`
	Stop        int64          `json:"stop_millis"`
	Nanos       time.Duration  `json:"took_nanos"`
	Operators   []operatorView `json:"operators"`
}

type operatorView struct {
	Operator string `json:"operator"`
	Status   struct {
		Batches int           `json:"pages_processed"`
		Rows    int           `json:"rows_received"`
		Nanos   time.Duration `json:"process_nanos"`
	} `json:"status"`
}

func (a *Answer) profile() (view profileView) {
	view.Query.Nanos = a.Took
	for _, p := range a.Report.Profiles {
		driver := driverView{
			Description: "data", Scan: p.Scan, Start: p.Started.UnixMilli(), Stop: p.Started.Add(p.Took).UnixMilli(), Nanos: p.Took,
			Operators: make([]operatorView, len(p.Operators)),
		}
		if p.Scan == "" {
			driver.Description = "final"
		}
		for i, o := range p.Operators {
			shown := &driver.Operators[i]
			shown.Operator, shown.Status.Batches, shown.Status.Rows, shown.Status.Nanos = o.Stage, o.Batches, o.Rows, o.Took
		}
		view.Drivers = append(view.Drivers, driver)
	}
	return view
}
