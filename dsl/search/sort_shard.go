package search

import (
	"math"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// sortColumn is a sortField on one shard.
type sortColumn struct {
	mapping.Column
	format *javatime.Format // if the request names one
}

var numericTypes = map[string]document.Encoding{"long": document.Integer, "date": document.Integer, "double": document.Float64}

func (f *sortField) column(s *Shard) (c sortColumn, err error) {
	switch field := s.Mapping.Field(f.name); {
	case f.name == scoreField:
		c.Kind = mapping.Float
	case f.name == docField:
		c.Kind = mapping.Integer
	case field != nil:
		c.Column, err = field.Column()
	case f.unmappedType != "":
		c.Column, err = mapping.ColumnOfType(f.unmappedType)
	default:
		err = s.errorf("No mapping found for [%s] in order to sort on", f.name)
	}
	encoding, knownType := numericTypes[f.numericType]
	switch {
	case err != nil:
	case f.numericType != "" && (!knownType || c.Kind.HasTerms() || encoding != c.Kind.Encoding()):
		err = compat.Unsupported("A [numeric_type] of [%s] for the field [%s]", f.numericType, f.name)
	case f.format != "" && c.Kind != mapping.Date:
		err = compat.Unsupported("A [format] in a sort by [%s], which is no date,", f.name)
	case f.format != "":
		c.format, err = javatime.Compile(f.format)
	}
	return c, err
}

func (q *Request) sortColumns(s *Shard) (columns []sortColumn, err error) {
	columns = make([]sortColumn, len(q.sort))
	for i := range q.sort {
		if columns[i], err = q.sort[i].column(s); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (f *sortField) key(s *Shard, c *sortColumn, now time.Time) (key search.SortKey, err error) {
	key = f.order(c.Kind.HasTerms())
	key.Field, key.Encoding, key.Mode = f.name, c.Kind.Encoding(), search.Min
	if f.mode != nil {
		key.Mode = *f.mode
	} else if f.descending {
		key.Mode = search.Max
	}
	switch {
	case key.By == search.ByTerm && key.Mode != search.Min && key.Mode != search.Max:
		err = s.errorf("we only support AVG, MEDIAN and SUM on number based fields")
	case f.name == mapping.IndexField: // no document has it, and all of them mean this
		key.Missing.Term = []byte(s.Index)
	case f.missing.Given():
		key.Missing, err = c.parse(f.missing, now)
	case key.By == search.ByTerm:
		key.Missing.Null = true
	default:
		key.Missing.Number = c.extreme(f.missingFirst == f.descending)
	}
	return key, err
}

// extreme returns the largest or smallest value of the column's type, which is
// what Elasticsearch shows for a document without one.
func (c *sortColumn) extreme(largest bool) int64 {
	var highest int64 = math.MaxInt64
	switch {
	case c.Kind == mapping.Float:
		highest = document.EncodeFloat32(float32(math.Inf(1)))
	case c.Kind == mapping.Double:
		highest = document.EncodeFloat64(math.Inf(1))
	case c.Narrow:
		highest = math.MaxInt32
	}
	if largest {
		return highest
	}
	return ^highest // in every encoding, the opposite end
}

// parse reads a value of search_after, or a stand-in for missing values.
func (c *sortColumn) parse(value parse.Scalar, now time.Time) (v search.Value, err error) {
	switch {
	case c.Kind.HasTerms() && !value.Given():
		v.Null = true
	case c.Kind.HasTerms():
		v.Term, err = c.Kind.ParseTerm(value)
	case !value.Given():
		err = compat.IllegalArgument("a numeric sort value cannot be null")
	default:
		v.Number, err = c.ParseNumber(value, mapping.DateOptions{Now: now, Format: c.format})
	}
	return v, err
}

// appendValue appends a hit's sort value as JSON.
func (c *sortColumn) appendValue(dst []byte, v search.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case c.Kind.HasTerms():
		return compat.AppendString(dst, c.Kind.TermText(v.Term))
	case c.Kind == mapping.Float:
		return compat.AppendFloat(dst, document.DecodeFloat32(v.Number))
	case c.Kind == mapping.Double:
		return compat.AppendDouble(dst, document.DecodeFloat64(v.Number))
	case c.format != nil:
		return compat.AppendString(dst, string(c.format.Append(nil, v.Number, time.UTC)))
	}
	return strconv.AppendInt(dst, v.Number, 10)
}

// bindSort gives the engine's request its sort and its starting point, and
// returns the kind of each key.
func (q *Request) bindSort(s *Shard, into *search.Request) ([]mapping.Kind, error) {
	columns, err := q.sortColumns(s)
	if err != nil {
		return nil, err
	}
	kinds := make([]mapping.Kind, len(columns))
	into.Sort = make([]search.SortKey, len(columns))
	for i := range columns {
		kinds[i] = columns[i].Kind
		if into.Sort[i], err = q.sort[i].key(s, &columns[i], q.now); err != nil {
			return nil, err
		}
	}
	if q.searchAfter != nil {
		into.After, err = q.afterHit(columns)
	}
	return kinds, err
}

func (q *Request) afterHit(columns []sortColumn) (after *Hit, err error) {
	if len(columns) == 0 {
		return nil, compat.IllegalArgument("Sort must contain at least one field.")
	}
	if len(columns) != len(q.searchAfter) {
		return nil, compat.IllegalArgument("search_after has %d value(s) but sort has %d.", len(q.searchAfter), len(columns))
	}
	after = &Hit{Doc: search.LastDoc, Values: make([]search.Value, len(columns))}
	for i, value := range q.searchAfter {
		if after.Values[i], err = columns[i].parse(value, q.now); err != nil {
			return nil, compat.IllegalArgument("Failed to parse search_after value for field [%s].", q.sort[i].name).CausedBy(err)
		}
	}
	return after, nil
}
