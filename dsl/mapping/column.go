package mapping

import (
	"net/netip"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

// Kind is what the values of a column stand for.
type Kind uint8

// The kinds of columns. Keyword and IP hold terms; the others numbers.
const (
	Unmapped Kind = iota
	Keyword
	IP
	Integer
	Float
	Double
	Date
	Boolean
)

// Column describes a field's values. It is plain data that travels with a
// shard's results, so that a node without the mapping can print them.
type Column struct {
	Kind       Kind
	DateFormat string
	Narrow     bool // an Integer or Boolean that sorts as 32 bits
}

// ColumnOfType returns the Column that a field of the named type would have.
func ColumnOfType(name string) (Column, error) {
	kind, err := typeNamed(name, "")
	if err != nil || kind.build == nil {
		return Column{}, compat.IllegalArgument("No mapper found for type [%s]", name)
	}
	f, err := buildField(newDefinition("unmapped", kind), Settings{})
	if err != nil {
		return Column{}, err
	}
	return f.Column()
}

// HasTerms reports whether the values are terms, not numbers.
func (k Kind) HasTerms() bool { return k == Keyword || k == IP }

// Encoding returns how the numbers are held.
func (k Kind) Encoding() document.Encoding {
	switch k {
	case Float:
		return document.Float32
	case Double:
		return document.Float64
	default:
		return document.Integer
	}
}

// TermText returns a term as users write it.
func (k Kind) TermText(term []byte) string {
	if address, ok := netip.AddrFromSlice(term); ok && k == IP {
		return address.Unmap().String()
	}
	return string(term)
}

// ParseTerm reverses TermText.
func (k Kind) ParseTerm(value parse.Scalar) ([]byte, error) {
	if k == IP {
		return IPs{}.Term(value)
	}
	return termOf(value), nil
}

// ParseNumber returns the column value of a number, date or boolean in a request.
func (c Column) ParseNumber(value parse.Scalar, dates DateOptions) (int64, error) {
	switch {
	case c.Kind == Float || c.Kind == Double:
		return floats{wide: c.Kind == Double}.encode(value.Text)
	case c.Kind == Date:
		values, err := newDates(c.DateFormat)
		if err != nil {
			return 0, err
		}
		return values.resolve(value, dates, false)
	case c.Kind == Boolean && value.Text == "true":
		return 1, nil
	case c.Kind == Boolean && value.Text == "false":
		return 0, nil
	}
	return parse.ToInt64(value.Text)
}
