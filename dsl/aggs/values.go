package aggs

import (
	"cmp"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
)

// values holds the options of every aggregation that reads a field.
type values struct {
	field     string
	missing   parse.Scalar
	format    string
	zone      *time.Location
	valueType mapping.Kind // of a field that is not mapped
}

var valueTypes = map[string]mapping.Kind{
	"string": mapping.Keyword, "ip": mapping.IP, "date": mapping.Date, "boolean": mapping.Boolean,
	"byte": mapping.Integer, "short": mapping.Integer, "integer": mapping.Integer, "long": mapping.Integer,
	"float": mapping.Double, "double": mapping.Double, "number": mapping.Double, "numeric": mapping.Double,
}

// parse reads an aggregation's body. It passes the keys that it does not know to other.
func (v *values) parse(r *parse.Reader, other func(key string) error) error {
	v.zone = time.UTC
	err := r.Object(func(key string) error {
		switch key {
		case "field":
			return r.String(&v.field)
		case "missing":
			return r.Scalar(&v.missing)
		case "format":
			return r.String(&v.format)
		case "value_type":
			return v.parseType(r)
		case "script":
			return compat.Unsupported("A [script] in an aggregation")
		}
		return other(key)
	})
	if err == nil && v.field == "" {
		err = compat.IllegalArgument("Required one of fields [field, script], but none were specified. ")
	}
	return err
}

func (v *values) parseType(r *parse.Reader) error {
	var name string
	if err := r.String(&name); err != nil {
		return err
	}
	if v.valueType = valueTypes[name]; v.valueType == mapping.Unmapped {
		return compat.IllegalArgument("Unknown value type [%s]", name)
	}
	return nil
}

// resolved is values on one shard.
type resolved struct {
	mapping.Column
	field    string // in the engine
	typeName string
	missing  parse.Scalar
	dates    mapping.DateOptions
}

// resolve finds the field, and records its column for the reduce. An unmapped
// field with a missing value is taken to be of the fallback kind.
func (v *values) resolve(n *node, p *planner, fallback mapping.Kind) (c resolved, err error) {
	c = resolved{field: v.field, missing: v.missing, dates: mapping.DateOptions{Now: p.options.Now, Zone: v.zone}}
	if f := p.Mapping.Field(v.field); f != nil {
		f = f.Aggregated()
		c.field, c.typeName = f.Name, f.Type
		if c.Column, err = f.Column(); err != nil {
			return c, err
		}
		if m, counts := n.aggregation.(*metric); c.Kind == mapping.GeoPoint && (!counts || !m.onlyCounts()) {
			return c, v.unsupportedBy(n, c)
		}
	} else if v.missing.Given() {
		c.Column = mapping.Column{Kind: cmp.Or(v.valueType, fallback), DateFormat: javatime.Default.String()}
	}
	if v.field == mapping.IndexField { // no document has it, and all of them mean this
		c.missing = parse.Text(p.Index)
	}
	switch {
	case v.format == "" || c.Kind == mapping.Unmapped:
	case c.Kind == mapping.Date:
		c.DateFormat = v.format
		c.dates.Format, err = c.Dates()
	case c.Kind.HasTerms() || c.Kind == mapping.Boolean:
		err = compat.IllegalArgument("Field [%s] of type [%s] does not support custom formats", v.field, c.typeName)
	default:
		err = compat.Unsupported("A [format] for the numbers of field [%s]", v.field)
	}
	p.columns[n.index] = c.Column
	return c, err
}

func (v *values) unsupportedBy(n *node, c resolved) error {
	return compat.IllegalArgument("Field [%s] of type [%s] is not supported for aggregation [%s]", v.field, c.typeName, n.kind)
}

// missingNumber returns the column value that stands in for none, or nil.
func (c resolved) missingNumber() (*int64, error) {
	if !c.missing.Given() {
		return nil, nil
	}
	n, err := c.ParseNumber(c.missing, c.dates)
	return &n, err
}

// format shows a column's numbers as text.
type format struct {
	mapping.Column
	dates *javatime.Format // compiled when first needed
	text  []byte
}

// hasText reports whether numbers are also shown as a string.
func (f *format) hasText() bool { return f.Kind == mapping.Date || f.Kind == mapping.Boolean }

// appendText appends a value as a JSON string.
func (f *format) appendText(dst []byte, n int64, zone *time.Location) []byte {
	if f.Kind == mapping.Boolean {
		return append(strconv.AppendBool(append(dst, '"'), n != 0), '"')
	}
	if f.Kind != mapping.Date {
		return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
	}
	if f.dates == nil {
		f.dates, _ = f.Dates() // it was compiled when the request was planned
	}
	f.text = f.dates.Append(f.text[:0], n, zone)
	return compat.AppendString(dst, string(f.text))
}
