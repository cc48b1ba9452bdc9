package mapping

import (
	"cmp"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	dateFormat  = &parameter{name: "format", fallback: quote(javatime.Default.String()), read: readString}
	nanosFormat = &parameter{name: "format", fallback: `"strict_date_optional_time_nanos||epoch_millis"`, read: readString}
	locale      = &parameter{name: "locale", fallback: "null", read: readString}

	dateType = &fieldType{name: "date", build: buildDate, parameters: []*parameter{
		index, docValues, store, dateFormat, locale, nullValue, ignoreMalformed, copyTo, meta, indexScript, onScriptError,
	}}
	dateNanosType = &fieldType{name: "date_nanos", build: buildDateNanos, parameters: []*parameter{
		index, docValues, store, nanosFormat, locale, nullValue, ignoreMalformed, copyTo, meta, indexScript, onScriptError,
	}}

	epochMillis = javatime.MustCompile("epoch_millis")
)

// dates is the Values of a date field: milliseconds, or nanoseconds, since the epoch.
type dates struct {
	Column
	format *javatime.Format
}

func buildDate(d *definition, _ *Field, _ *Mapping) (Values, error) {
	return datesOf(d, Date, dateFormat)
}

// buildDateNanos adds a column of milliseconds, which is what aggregations work in.
func buildDateNanos(d *definition, f *Field, _ *Mapping) (Values, error) {
	values, err := datesOf(d, DateNanos, nanosFormat)
	millis, name := values, f.Name+"#millis"
	millis.Kind = Date
	f.aggregated = &Field{Name: name, Type: f.Type, Values: millis, DocValues: f.DocValues, engine: document.Field{Name: name}}
	return values, err
}

func datesOf(d *definition, kind Kind, format *parameter) (dates, error) {
	values, err := newDates(Column{Kind: kind, DateFormat: d.text(format), Locale: d.text(locale)})
	if err != nil {
		return values, parsingError("Error parsing [format] on field [%s]: %s", d.path, compat.AsError(err).Reason).CausedBy(err)
	}
	return values, nil
}

func newDates(c Column) (dates, error) {
	format, err := c.Dates()
	return dates{c, format}, err
}

// Dates compiles the format of a column of dates.
func (c Column) Dates() (*javatime.Format, error) {
	if c.DateFormat == javatime.Default.String() {
		return javatime.Default, nil
	}
	return javatime.CompileIn(c.DateFormat, c.Locale)
}

func (d dates) parse(text string) (int64, error) {
	if d.Kind == DateNanos {
		return d.format.ParseNanos(text)
	}
	return d.format.Parse(text)
}

func (d dates) add(w *writer, f *Field, value parse.Scalar) error {
	n, err := d.parse(value.Text)
	if err != nil {
		return err
	}
	w.addNumber(f, n)
	if f.aggregated != nil {
		w.addNumber(f.aggregated, n/1e6)
	}
	return nil
}

func (d dates) appendStored(dst []byte, value parse.Scalar) []byte {
	n, _ := d.parse(value.Text)
	return d.AppendValue(dst, n, d.format)
}

func (d dates) printer(format string) (printer, error) {
	shown := d.Column
	shown.DateFormat = cmp.Or(format, d.DateFormat)
	layout, err := shown.Dates()
	return func(dst []byte, value parse.Scalar) []byte {
		n, _ := d.parse(value.Text)
		return d.AppendValue(dst, n, layout)
	}, err
}

func (d dates) column() Column { return d.Column }

// Limit takes in the whole of a rounded date for lte, and leaves it all out for gt.
func (d dates) Limit(b Bound) (int64, bool, error) {
	n, err := d.resolve(b.Value, b.Dates, b.Upper != b.Exclusive)
	limit, ok := b.stepInwards(n, b.Exclusive)
	return limit, ok, err
}

// resolve reads a request's date. Unless the request names a format, a JSON
// number is a count of milliseconds.
func (d dates) resolve(value parse.Scalar, options DateOptions, roundUp bool) (int64, error) {
	format, zone := d.format, cmp.Or(options.Zone, time.UTC)
	if value.Kind == parse.Number {
		format = epochMillis
	}
	format = cmp.Or(options.Format, format)
	if d.Kind == DateNanos {
		return format.ParseMathNanos(value.Text, options.Clock.nowFor(value.Text), zone, roundUp)
	}
	return format.ParseMath(value.Text, options.Clock.nowFor(value.Text), zone, roundUp)
}
