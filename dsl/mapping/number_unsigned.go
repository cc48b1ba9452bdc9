package mapping

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var unsignedLongType = &fieldType{
	name:       "unsigned_long",
	parameters: []*parameter{index, docValues, store, ignoreMalformed, nullValue, copyTo, meta, dimension, metric},
	build:      func(*definition, *Field, *Mapping) (Values, error) { return unsigneds{}, nil },
}

// unsigneds is the Values of an unsigned_long field.
type unsigneds struct{}

// nearest returns the column value at or below a number, or the least of all
// for a negative one, and says on which side of the number that lies.
func (unsigneds) nearest(text string) (int64, big.Accuracy, error) {
	if u, err := strconv.ParseUint(text, 10, 64); err == nil {
		return document.EncodeUnsigned(u), big.Exact, nil
	}
	const maxDigits = 1000 // parsing is quadratic
	f, _, err := big.ParseFloat(strings.TrimSpace(text[:min(len(text), maxDigits)]), 10, 128, big.ToZero)
	if err != nil || len(text) > maxDigits {
		return 0, big.Exact, compat.IllegalArgument("For input string: \"%.50s\"", text)
	}
	u, side := f.Uint64()
	if side == big.Exact && !f.IsInt() {
		side = big.Below
	}
	return document.EncodeUnsigned(u), side, nil
}

func (n unsigneds) encode(text string) (int64, error) {
	encoded, side, err := n.nearest(text)
	switch {
	case side == big.Exact:
		return encoded, err
	case side == big.Above || encoded == math.MaxInt64:
		return 0, compat.IllegalArgument("Value [%s] is out of range for unsigned long.", text)
	}
	return 0, compat.IllegalArgument("Value \"%s\" has a decimal part", text)
}

func (n unsigneds) add(w *writer, f *Field, value parse.Scalar) error {
	if err := checkNumeric(value, true); err != nil {
		return err
	}
	encoded, err := n.encode(value.Text)
	if err == nil {
		w.addNumber(f, encoded)
	}
	return err
}

func (n unsigneds) appendStored(dst []byte, value parse.Scalar) []byte {
	encoded, _ := n.encode(value.Text)
	return n.column().AppendValue(dst, encoded, nil)
}

func (unsigneds) column() Column { return Column{Kind: Unsigned} }

func (n unsigneds) Limit(b Bound) (int64, bool, error) {
	encoded, side, err := n.nearest(b.Value.Text)
	limit, ok := b.stepInwards(encoded, side == big.Exact && b.Exclusive || side == big.Below && !b.Upper || side == big.Above && b.Upper)
	return limit, ok, err
}
