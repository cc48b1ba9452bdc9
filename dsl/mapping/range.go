package mapping

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

var (
	integerRangeType = rangeTypeOf(integerType)
	longRangeType    = rangeTypeOf(longType)
	floatRangeType   = rangeTypeOf(floatType)
	doubleRangeType  = rangeTypeOf(doubleType)
	dateRangeType    = rangeTypeOf(dateType, dateFormat, locale)
	ipRangeType      = rangeTypeOf(ipType)
)

func rangeTypeOf(ends *fieldType, own ...*parameter) *fieldType {
	parameters := append([]*parameter{index, docValues, store, coerce, copyTo, meta}, own...)
	return &fieldType{name: ends.name + "_range", parameters: parameters, build: func(d *definition, f *Field, m *Mapping) (Values, error) {
		values, err := ends.build(d, f, m)
		f.takesObjects, f.engine.Postings, f.engine.Ordinals = true, document.Docs, f.DocValues
		return &Ranges{ends: values}, err
	}}
}

// Ranges is the Values of a range field. A term is a range's first value and
// then its last, each in bytes that sort as the values do.
type Ranges struct {
	opaque
	ends Values // Numbers or IPs
}

// Ends describes the ends of the field's ranges.
func (r *Ranges) Ends() Column { return r.ends.column() }

// Numbers returns the ends of a term, unless they are addresses. An open end is that of int64.
func (r *Ranges) Numbers(term []byte) (first, last int64) {
	return document.EncodeUnsigned(binary.BigEndian.Uint64(term)), document.EncodeUnsigned(binary.BigEndian.Uint64(term[8:]))
}

// end returns the last value inside a bound, or nil if there is none.
func (r *Ranges) end(b Bound) ([]byte, error) {
	numbers, ok := r.ends.(Numbers)
	if !ok {
		return addressEnd(b)
	}
	limit, err := int64(math.MinInt64), error(nil)
	if b.Value.Given() {
		limit, ok, err = numbers.Limit(b)
	} else if b.Upper {
		limit = math.MaxInt64
	}
	if !ok {
		return nil, err
	}
	return binary.BigEndian.AppendUint64(nil, document.DecodeUnsigned(limit)), err
}

func addressEnd(b Bound) ([]byte, error) {
	switch {
	case b.Value.Given():
	case b.Upper:
		return bytes.Repeat([]byte{0xFF}, 16), nil
	default:
		return make([]byte, 16), nil
	}
	raw, err := parseAddress(b.Value.Text)
	address := netip.AddrFrom16(raw)
	if b.Exclusive && b.Upper {
		address = address.Prev()
	} else if b.Exclusive {
		address = address.Next()
	}
	return address.AsSlice(), err
}

// span returns a range's two ends, or nil if it is empty.
func (r *Ranges) span(from, to Bound) (first, last []byte, err error) {
	from.Upper, to.Upper = false, true
	if ips, ok := r.ends.(IPs); ok && from.Value == to.Value && strings.Contains(from.Value.Text, "/") {
		return ips.Network(from.Value.Text)
	}
	first, fromErr := r.end(from)
	last, toErr := r.end(to)
	if first == nil || last == nil || bytes.Compare(first, last) > 0 {
		first, last = nil, nil
	}
	return first, last, cmp.Or(fromErr, toErr)
}

// Point returns a value as half a term, to be compared with the ends of ranges. It is nil if no range can hold the value.
func (r *Ranges) Point(value Bound) ([]byte, error) {
	first, _, err := r.span(value, value)
	return first, err
}

// Query matches the ranges that stand in a relation to another: intersects,
// which is the default, contains or within. A bound without a value is open.
func (r *Ranges) Query(field string, from, to Bound, relation string) (search.Query, error) {
	first, last, err := r.span(from, to)
	if err != nil || first == nil {
		return search.None{}, err
	}
	upTo := func(start []byte) []byte { return slices.Concat(start, bytes.Repeat([]byte{0xFF}, len(start))) }
	endIs := func(sign int, limit, least, most []byte) search.Query {
		accept := func(term []byte) bool { return bytes.Compare(term[len(limit):], limit) != -sign }
		return search.TermFilter{Field: field, Min: least, Max: most, Accept: accept, Key: fmt.Sprintf("range end %d %x", sign, limit)}
	}
	switch strings.ToLower(relation) {
	case "contains":
		return endIs(+1, last, nil, upTo(first)), nil
	case "within":
		return endIs(-1, last, first, upTo(last)), nil
	}
	return endIs(+1, first, nil, upTo(last)), nil
}

func (r *Ranges) add(w *writer, f *Field, value parse.Scalar) error {
	from, to := Bound{Value: value}, Bound{Value: value}
	if _, isIP := r.ends.(IPs); !isIP || !strings.Contains(value.Text, "/") || isStructure(value) {
		var err error
		if from, to, err = r.readBounds(value); err != nil {
			return err
		}
	}
	first, last, err := r.span(from, to)
	switch {
	case err != nil:
		return err
	case first == nil:
		return compat.IllegalArgument("min value (%s) is greater than max value (%s)", from.Value.Text, to.Value.Text)
	case f.Indexed || f.DocValues:
		w.addTerm(f, append(first, last...))
	}
	return nil
}

func (r *Ranges) readBounds(value parse.Scalar) (from, to Bound, err error) {
	if value.Kind != parse.Object {
		return from, to, compat.IllegalArgument("expected an object but got [%s]", value.Text)
	}
	err = readJSON(value, func(in *parse.Reader) error {
		end := func(key string, b *Bound) parse.Option {
			return parse.Func(key, func() error {
				b.Exclusive = len(key) == len("gt")
				err := in.Scalar(&b.Value)
				if err != nil || !b.Value.Given() {
					return err
				}
				return r.checkEnd(b)
			}).Nullable()
		}
		return in.Options("range", parse.Options{
			end("gt", &from), end("gte", &from), end("lt", &to), end("lte", &to),
			parse.Others(func(key string) error { return compat.IllegalArgument("unknown parameter [%s] in a range", key) }),
		})
	})
	return from, to, err
}

// checkEnd holds a document's bound to the rules of documents, not those of queries.
func (r *Ranges) checkEnd(b *Bound) error {
	d, isDate := r.ends.(dates)
	if !isDate {
		return r.ends.add(nil, new(Field), b.Value) // a field that indexes nothing
	}
	b.Dates.Format = d.format
	if strings.HasPrefix(b.Value.Text, "now") {
		return compat.IllegalArgument("now is not used at indexing time")
	}
	return nil
}

func (r *Ranges) printer(format string) (printer, error) {
	show := r.ends.appendStored
	if d, isDate := r.ends.(dates); isDate {
		var err error
		if show, err = d.printer(format); err != nil {
			return nil, err
		}
	}
	return func(dst []byte, value parse.Scalar) []byte {
		if value.Kind != parse.Object {
			return value.AppendJSON(dst)
		}
		dst = append(dst, '{')
		_ = readJSON(value, func(in *parse.Reader) error { // add has read it
			return in.Object(func(key string) error {
				var end parse.Scalar
				err := in.Scalar(&end)
				if end.Given() {
					dst = show(compat.AppendKey(dst, key), end)
				}
				return err
			})
		})
		return append(dst, '}')
	}, nil
}
