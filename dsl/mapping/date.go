package mapping

import (
	"cmp"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
)

var (
	dateFormat = &parameter{name: "format", fallback: quote(javatime.Default.String()), read: readString}

	dateType = &fieldType{name: "date", build: buildDate, parameters: []*parameter{
		index, docValues, store, dateFormat, nullValue, ignoreMalformed, copyTo, meta, script, missing("locale", `"en"`),
	}}

	epochMillis = javatime.MustCompile("epoch_millis")
)

// dates is the Values of a date field: milliseconds since the epoch.
type dates struct{ format *javatime.Format }

func buildDate(d *definition, f *Field, _ Settings) (Values, error) {
	values, err := newDates(d.text(dateFormat))
	if err != nil {
		return nil, parsingError("Error parsing [format] on field [%s]: %s", f.Name, compat.AsError(err).Reason).CausedBy(err)
	}
	return values, nil
}

func newDates(spec string) (dates, error) {
	format, err := Column{DateFormat: spec}.Dates()
	return dates{format}, err
}

// Dates compiles the format of a Date column.
func (c Column) Dates() (*javatime.Format, error) {
	if c.DateFormat == javatime.Default.String() {
		return javatime.Default, nil
	}
	return javatime.Compile(c.DateFormat)
}

func (d dates) add(w *writer, f *Field, value parse.Scalar) error {
	millis, err := d.format.Parse(value.Text)
	if err == nil {
		w.addNumber(f, millis)
	}
	return err
}

func (d dates) appendStored(dst []byte, value parse.Scalar) []byte {
	millis, _ := d.format.Parse(value.Text)
	return compat.AppendString(dst, string(d.format.Append(nil, millis, time.UTC)))
}

func (d dates) column() Column { return Column{Kind: Date, DateFormat: d.format.String()} }

// Limit takes in the whole of a rounded date for lte, and leaves it all out for gt.
func (d dates) Limit(b Bound) (int64, bool, error) {
	millis, err := d.resolve(b.Value, b.Dates, b.Upper != b.Exclusive)
	limit, ok := b.stepInwards(millis, b.Exclusive)
	return limit, ok, err
}

// resolve reads a request's date. Unless the request names a format, a JSON
// number is a count of milliseconds.
func (d dates) resolve(value parse.Scalar, options DateOptions, roundUp bool) (int64, error) {
	format := d.format
	if value.Kind == parse.Number {
		format = epochMillis
	}
	return cmp.Or(options.Format, format).ParseMath(value.Text, options.Now, cmp.Or(options.Zone, time.UTC), roundUp)
}
