package functions

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
)

var ipFunctions = []*Definition{
	{Name: "cidr_match", Parameters: takes(addresses.named("ip"), stringTypes.named("block").repeated()), build: cidrMatch,
		Doc: "Says whether an address is in any of some blocks.", Example: `CIDR_MATCH("10.1.2.3", "::1/128", "10.0.0.0/8")`, Result: `true`},
	{Name: "ip_prefix", Parameters: takes(addresses.named("ip"), integers.named("v4_bits"), integers.named("v6_bits")),
		build: calling(ipPrefix),
		Doc:   "Keeps the first bits of an address.", Example: `IP_PREFIX("10.1.2.3", 16, 64)`, Result: `"10.1.0.0"`},
}

// network is the addresses from the first to the last, as terms.
type network struct{ first, last string }

// parseNetwork reads a block in CIDR notation, or a single address.
func parseNetwork(text string) (network, error) {
	switch {
	case strings.Contains(text, "/"):
	case strings.Contains(text, ":"):
		text += "/128"
	default:
		text += "/32"
	}
	first, last, err := mapping.IPs{}.Network(text)
	return network{string(first), string(last)}, err
}

func (n network) has(address string) bool { return n.first <= address && address <= n.last }

func cidrMatch(c *Call) (table.Expr, error) {
	var matches []table.Expr
	for _, block := range c.Arguments[1:] {
		f := inNetwork
		if v, isConstant := table.SingleValue(block.Expr); isConstant {
			if n, err := parseNetwork(v.Term); err == nil {
				f = predicate("cidr_match", &table.Test{Terms: func(field string) search.Query {
					return search.TermRange{Field: field, Min: []byte(n.first), Max: []byte(n.last)}
				}}, n.has)
			}
		}
		matches = append(matches, table.Call(c.Origin, f, c.arg(0), block.Expr))
	}
	return table.Or(c.Origin, matches...), nil
}

var inNetwork = &table.Function{Name: "cidr_match", Type: table.Boolean, Row: func(r *table.Row) error {
	n, err := parseNetwork(r.Text(1))
	if err != nil {
		return reasonOf(err)
	}
	return r.AddBool(n.has(r.Text(0)))
}}

var ipPrefix = &table.Function{Name: "ip_prefix", Type: tabular.IP, Row: func(r *table.Row) error {
	const width4, width6 = 32, 128
	bits4, bits6 := r.Int(1), r.Int(2)
	if bits4 < 0 || bits4 > width4 {
		return fmt.Errorf("prefix length v4 must be in range [0, 32], found %d", bits4)
	}
	if bits6 < 0 || bits6 > width6 {
		return fmt.Errorf("prefix length v6 must be in range [0, 128], found %d", bits6)
	}
	address, _ := netip.AddrFromSlice([]byte(r.Text(0)))
	if address.Is4In6() {
		bits6 = width6 - width4 + bits4
	}
	masked := netip.PrefixFrom(address, int(bits6)).Masked().Addr().As16()
	return r.AddBuffer(append(r.Buffer, masked[:]...))
}}

// zeroBases gives the base of an IPv4 address's numbers that start with a zero, or 0 to refuse them.
var zeroBases = map[string]int{"reject": 0, "octal": 8, "decimal": 10}

func toIP(c *Call) (table.Expr, error) {
	base := 0
	if c.Options != nil {
		err := parse.Read(c.Options, func(r *parse.Reader) error {
			return r.Options("to_ip", parse.Options{r.StringFunc("leading_zeros", func(text string) (err error) {
				base, err = named("way to read leading zeros", zeroBases)(text)
				return err
			})})
		})
		if err != nil {
			return nil, c.problemf("invalid options of [%s]: %v", c.Origin.Text, reasonOf(err))
		}
	}
	e := c.arg(0)
	if base != 0 && tabular.IsString(e.Type()) {
		e = table.Call(c.Origin, eachValue(editing(fmt.Sprint("zeros ", base), func(s string) string { return withoutZeros(s, base) })), e)
	}
	return Convert(c.Origin, e, tabular.IP), nil
}

func withoutZeros(address string, base int) string {
	parts := strings.SplitN(address, ".", 4)
	for i, part := range parts {
		if n, err := strconv.ParseUint(part, base, 8); err == nil && part[0] == '0' {
			parts[i] = strconv.FormatUint(n, 10)
		}
	}
	return strings.Join(parts, ".")
}
