package mapping

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var ipType = &fieldType{name: "ip", build: buildIP, parameters: []*parameter{
	index, docValues, store, ignoreMalformed, nullValue, copyTo, meta, indexScript, onScriptError, dimension,
}}

// IPs is the Values of an ip field. A term is the 16 bytes of an IPv6 address,
// or of an IPv4 address mapped into IPv6.
type IPs struct{}

func buildIP(_ *definition, f *Field, _ *Mapping) (Values, error) {
	f.indexTerms(document.Docs)
	return IPs{}, nil
}

func parseAddress(text string) ([16]byte, error) {
	withoutZone, _, _ := strings.Cut(text, "%")
	address, err := netip.ParseAddr(withoutZone)
	if err != nil {
		return [16]byte{}, compat.IllegalArgument("'%s' is not an IP string literal.", text)
	}
	return address.As16(), nil
}

func (IPs) add(w *writer, f *Field, value parse.Scalar) error {
	address, err := parseAddress(value.Text)
	if err == nil && (f.Indexed || f.DocValues) {
		w.scratch = append(w.scratch[:0], address[:]...)
		w.addTerm(f, w.scratch)
	}
	return err
}

func (IPs) appendStored(dst []byte, value parse.Scalar) []byte {
	address, _ := parseAddress(value.Text)
	return compat.AppendString(dst, IP.TermText(address[:]))
}

func (IPs) column() Column { return Column{Kind: IP} }

func (IPs) Term(value parse.Scalar) ([]byte, error) {
	address, err := parseAddress(value.Text)
	return address[:], err
}

// Network returns the first and last term of a block such as "10.0.0.0/8".
func (IPs) Network(block string) (first, last []byte, err error) {
	text, length, _ := strings.Cut(block, "/")
	low, err := parseAddress(text)
	if err != nil {
		return nil, nil, err
	}
	width := 32
	if strings.Contains(text, ":") {
		width = 128
	}
	bits, err := strconv.Atoi(length)
	if err != nil || bits < 0 || bits > width {
		return nil, nil, compat.IllegalArgument("Illegal prefix length [%s] in [%s]. Must be 0-32 for IPv4 ranges, 0-128 for IPv6 ranges",
			length, block)
	}
	high := low
	for bit := range width - bits {
		low[15-bit/8] &^= 1 << (bit % 8)
		high[15-bit/8] |= 1 << (bit % 8)
	}
	return low[:], high[:], nil
}
