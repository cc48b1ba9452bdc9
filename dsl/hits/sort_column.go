package hits

import (
	"math"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// sortColumn is a sortField on one shard.
type sortColumn struct {
	*sortField
	mapping.Column              // of the sort values
	field          string       // in the engine; empty if unmapped
	held           mapping.Kind // what the field holds, before numeric_type
	dates          *javatime.Format
}

func (f *sortField) column(s *reading.Shard) (c sortColumn, err error) {
	c.sortField = f
	switch field := s.Mapping.Field(f.name); {
	case f.distance != nil:
		return c, c.bindDistance(s, field)
	case f.script != nil:
		c.Kind = f.script.kind
	case f.name == scoreField:
		c.Kind = mapping.Float
	case f.name == docField || f.name == shardDocField:
		c.Kind = mapping.Integer
	case field != nil:
		c.field = field.Name
		c.Column, err = field.Column()
	case f.unmappedType != "":
		c.Column, err = mapping.ColumnOfType(f.unmappedType)
	default:
		err = s.Errorf("No mapping found for [%s] in order to sort on", f.name)
	}
	c.held = c.Kind
	if err == nil && f.numericType != "" {
		err = c.cast(s)
	}
	switch {
	case err != nil:
	case c.held == mapping.GeoShape:
		err = compat.IllegalArgument("can't sort on geo_shape field")
	case c.held == mapping.GeoPoint:
		err = compat.IllegalArgument("can't sort on geo_point field without using specific sorting feature, like geo_distance")
	case f.format != "" && !c.Kind.IsDate():
		err = compat.Unsupported("A [format] in a sort by [%s], which is no date,", f.name)
	case f.format != "":
		c.dates, err = javatime.Compile(f.format)
	}
	return c, err
}

var numericTypes = map[string]mapping.Kind{
	"long": mapping.Integer, "double": mapping.Double, "date": mapping.Date, "date_nanos": mapping.DateNanos,
}

func (c *sortColumn) cast(s *reading.Shard) error {
	kind, known := numericTypes[c.numericType]
	switch {
	case !known:
		return compat.IllegalArgument("invalid value for [numeric_type], must be [long, double, date, date_nanos], got %s", c.numericType)
	case c.held.HasTerms():
		return s.Errorf("[numeric_type] option cannot be set on a non-numeric field, got %s", c.name)
	case kind.IsDate() && !c.held.IsDate():
		kind = mapping.Integer
	}
	c.Kind, c.Narrow = kind, false
	return nil
}

// converter returns what makes a sort value of a value in the field, or nil if it is one.
func (c *sortColumn) converter() func(int64) int64 {
	const nanosPerMilli = 1_000_000
	switch from := c.held.Encoding(); {
	case c.held == mapping.DateNanos && c.Kind == mapping.Date:
		return func(n int64) int64 { return n / nanosPerMilli }
	case c.held == mapping.Date && c.Kind == mapping.DateNanos:
		return func(n int64) int64 { return min(max(n, 0), math.MaxInt64/nanosPerMilli) * nanosPerMilli }
	case from == c.Kind.Encoding():
		return nil
	case c.Kind == mapping.Double:
		return func(n int64) int64 { return document.EncodeFloat64(from.Float(n)) }
	default:
		return func(n int64) int64 { return int64(min(max(from.Float(n), -0x1p63), 0x1p63-0x1p10)) }
	}
}

func (o *Options) sortColumns(s *reading.Shard) (columns []sortColumn, err error) {
	columns = make([]sortColumn, len(o.sort))
	for i := range o.sort {
		if columns[i], err = o.sort[i].column(s); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (c *sortColumn) key(s *reading.Session, within *mapping.Nested, scored search.Query) (key search.SortKey, err error) {
	key = c.order(c.Kind.HasTerms())
	if c.mode != nil {
		key.Mode = *c.mode
	} else if c.descending {
		key.Mode = values.Max
	}
	switch {
	case c.Kind.HasTerms() && key.Mode != values.Min && key.Mode != values.Max:
		err = s.Errorf("we only support AVG, MEDIAN and SUM on number based fields")
	case c.missing.Given():
		key.Missing, err = c.parse(s, c.missing)
	case c.Kind.HasTerms():
		key.Missing.Null = true
	default:
		key.Missing.Number = c.absent()
	}
	if err != nil {
		return key, err
	}
	key.Source, err = c.source(s, within, scored)
	if key.Source.Missing != nil { // the field's own stand-in leaves no document without a value
		key.Missing = *key.Source.Missing
	}
	if c.distance != nil && c.field != "" && c.nested == nil {
		key = key.OfDistances(s.Scripts().Values(s.Mapping.Field(c.field)), c.distance.origins, c.distance.unit)
	}
	return key, err
}

// absent returns the largest or smallest value of the column's type, which is
// what Elasticsearch sorts a document without one by.
func (c *sortColumn) absent() int64 {
	var highest int64 = math.MaxInt64
	switch {
	case c.Kind == mapping.Float:
		highest = document.EncodeFloat32(float32(math.Inf(1)))
	case c.Kind == mapping.Double:
		highest = document.EncodeFloat64(math.Inf(1))
	case c.Narrow:
		highest = math.MaxInt32
	}
	switch {
	case c.missingFirst == c.descending || c.distance != nil:
		return highest
	case c.Kind == mapping.DateNanos && c.dates == nil:
		return 0
	}
	return ^highest // in every encoding, the opposite end
}

// parse reads a value of search_after, or a stand-in for missing values.
func (c *sortColumn) parse(s *reading.Session, value parse.Scalar) (v search.Value, err error) {
	switch {
	case c.Kind.HasTerms() && !value.Given():
		v.Null = true
	case c.Kind.HasTerms():
		v.Term, err = c.Kind.ParseTerm(value)
	case !value.Given() && c.dates != nil:
		v.Number = c.absent()
	case !value.Given():
		err = compat.IllegalArgument("a numeric sort value cannot be null")
	case c.Kind.IsDate() && value.Kind == parse.Number: // a sort value as it is held, whatever the sort's format
		v.Number, err = parse.ToInt64(value.Text)
	default:
		v.Number, err = c.ParseNumber(value, mapping.DateOptions{Clock: s.Clock, Format: c.dates})
	}
	return v, err
}

// appendValue appends a hit's sort value as JSON.
func (c *sortColumn) appendValue(dst []byte, v search.Value) []byte {
	switch {
	case v.Null || c.dates != nil && v.Number == c.absent():
		return append(dst, "null"...)
	case c.Kind.HasTerms():
		return compat.AppendString(dst, c.Kind.TermText(v.Term))
	case c.Kind == mapping.Boolean:
		return strconv.AppendInt(dst, v.Number, 10)
	}
	return c.AppendValue(dst, v.Number, c.dates)
}

func (c *sortColumn) comparedAs() mapping.Kind {
	if c.Kind.HasTerms() && c.field == "" && c.script == nil && !c.missing.Given() {
		return mapping.Unmapped
	}
	return c.Kind
}

// BindSort gives the engine's request its sort, for the documents of a nested
// level or the roots. It returns the kind of each key, which is Unmapped for terms that no hit has.
func (o *Options) BindSort(s *reading.Session, within *mapping.Nested, into *search.Request) ([]mapping.Kind, error) {
	columns, err := o.sortColumns(s.Shard)
	if err != nil {
		return nil, err
	}
	kinds := make([]mapping.Kind, len(columns))
	into.Sort, into.TrackScores = make([]search.SortKey, len(columns)), o.TrackScores
	for i := range columns {
		kinds[i] = columns[i].comparedAs()
		if into.Sort[i], err = columns[i].key(s, within, into.Query); err != nil {
			return nil, err
		}
		if o.sort[i].name == docField && within == nil && !o.AnyOrder && len(s.Mapping.IndexSortKeys()) > 0 {
			into.Sort[i] = into.Sort[i].InIndexOrder(s.Mapping.IndexSortKeys(), s.Budget())
		}
	}
	return kinds, nil
}

// After returns the hit that values of search_after stand for.
func (o *Options) After(s *reading.Session, values []parse.Scalar) (*Hit, error) {
	columns, err := o.sortColumns(s.Shard)
	switch {
	case err != nil:
		return nil, err
	case len(columns) == 0:
		return nil, compat.IllegalArgument("Sort must contain at least one field.")
	case len(columns) != len(values):
		return nil, compat.IllegalArgument("search_after has %d value(s) but sort has %d.", len(values), len(columns))
	}
	after := []Hit{{Doc: search.LastDoc, Values: make([]search.Value, len(columns))}}
	for i, value := range values {
		if after[0].Values[i], err = columns[i].parse(s, value); err != nil {
			return nil, compat.IllegalArgument("Failed to parse search_after value for field [%s].", o.sort[i].name).CausedBy(err)
		}
	}
	o.ShiftShardDocs(after, -s.Ordinal)
	return &after[0], nil
}

// ShiftShardDocs turns the engine's document numbers into values of _shard_doc,
// which lead with the shard's Ordinal.
func (o *Options) ShiftShardDocs(hits []Hit, ordinal int) {
	for k := range o.sort {
		for i := 0; i < len(hits) && o.sort[k].name == shardDocField; i++ {
			hits[i].Values[k].Number += int64(ordinal) << 32
		}
	}
}
