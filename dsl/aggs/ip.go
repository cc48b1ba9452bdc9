package aggs

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

type ipRanges struct {
	*valueSpec
	ranges []ipRange // in order
	keyed  bool
}

type ipRange struct {
	aggs.Range
	key string
}

func parseIPRange(p *parser) (_ aggregation, err error) {
	a := new(ipRanges)
	var written []writtenRange
	if a.valueSpec, err = p.values(parse.Options{
		parse.Var("ranges", p.ranges, &written), parse.Var("keyed", p.Bool, &a.keyed),
	}); err != nil {
		return nil, err
	} else if len(written) == 0 {
		return nil, noRanges(p.node)
	}
	a.ranges = make([]ipRange, len(written))
	for i, w := range written {
		if a.ranges[i], err = newIPRange(w); err != nil {
			return nil, err
		}
	}
	compareEnds := func(x, y *aggs.Key, open aggs.Key) int { return cmp.Or(x, &open).Compare(*cmp.Or(y, &open)) }
	slices.SortStableFunc(a.ranges, func(x, y ipRange) int {
		return cmp.Or(compareEnds(x.From, y.From, aggs.Key{Number: -1}), compareEnds(x.To, y.To, aggs.Key{Number: 1}))
	})
	return a, nil
}

func newIPRange(w writtenRange) (r ipRange, err error) {
	if w.mask != "" {
		first, last, err := mapping.IPs{}.Network(w.mask)
		if address, _ := netip.AddrFromSlice(first); !address.IsUnspecified() {
			r.From = &aggs.Key{Term: first}
		}
		if address, _ := netip.AddrFromSlice(last); address.Next().IsValid() {
			r.To = &aggs.Key{Term: address.Next().AsSlice()}
		}
		r.key = cmp.Or(w.key, w.mask)
		return r, err
	}
	end := func(value parse.Scalar) (key *aggs.Key, text string) {
		if !value.Given() || err != nil {
			return nil, "*"
		}
		key = new(aggs.Key)
		key.Term, err = mapping.IP.ParseTerm(value)
		return key, mapping.IP.TermText(key.Term)
	}
	var from, to string
	r.From, from = end(w.from)
	r.To, to = end(w.to)
	r.key = cmp.Or(w.key, from+"-"+to)
	return r, err
}

func (a *ipRanges) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := a.resolve(p, addresses)
	plan := &aggs.Ranges{Source: c.source, Children: children}
	for _, r := range a.ranges {
		plan.Ranges = append(plan.Ranges, r.Range)
	}
	return plan, err
}

func (a *ipRanges) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 0) // as in Elasticsearch, a gap of a histogram has none
	if err != nil {
		return err
	}
	return r.show(res, groups)
}

func (a *ipRanges) label(_ *reducer, _ *result, b *bucket) string { return a.ranges[b.Key.Number].key }

func (a *ipRanges) write(r *reducer, res *result) {
	r.writeBuckets(res, a.keyed, func(b *bucket) {
		own := a.ranges[b.Key.Number]
		if !a.keyed {
			r.string("key", own.key)
		}
		if own.From != nil {
			r.string("from", mapping.IP.TermText(own.From.Term))
		}
		if own.To != nil {
			r.string("to", mapping.IP.TermText(own.To.Term))
		}
		r.integer("doc_count", b.Docs)
	})
}

type ipPrefix struct {
	*valueSpec
	length, minDocs          int
	ipv6, showsLength, keyed bool
	mask                     net.IPMask
}

func parseIPPrefix(p *parser) (_ aggregation, err error) {
	a := &ipPrefix{length: -1, minDocs: 1}
	a.valueSpec, err = p.values(parse.Options{
		parse.Var("prefix_length", p.Int, &a.length),
		parse.Var("is_ipv6", p.Bool, &a.ipv6),
		parse.Var("append_prefix_length", p.Bool, &a.showsLength),
		parse.Var("keyed", p.Bool, &a.keyed),
		p.atLeast("min_doc_count", 1, &a.minDocs),
	})
	bits := 8 * net.IPv4len
	if a.ipv6 {
		bits = 8 * net.IPv6len
	}
	a.mask = net.CIDRMask(a.length, bits)
	if err == nil && a.mask == nil {
		err = compat.IllegalArgument("[prefix_length] must be in range [0, %d] while value is [%d]", bits, a.length)
	}
	return a, err
}

// appendNetwork masks as many of an address's last bytes as the mask has.
func (a *ipPrefix) appendNetwork(dst, address []byte) []byte {
	for i, b := range address[len(address)-len(a.mask):] {
		dst = append(dst, b&a.mask[i])
	}
	return dst
}

func (a *ipPrefix) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := a.resolve(p, addresses)
	if err != nil {
		return nil, err
	}
	c.source = c.source.MapTerms(a.appendNetwork)
	return &aggs.Terms{
		Source: c.source, Ranking: aggs.Ranking{Order: aggs.Order{{By: aggs.ByKey}}, Size: math.MaxInt32}, Children: children,
	}, nil
}

func (a *ipPrefix) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, a.minDocs)
	if err != nil {
		return err
	}
	return r.show(res, groups)
}

func (a *ipPrefix) label(_ *reducer, _ *result, b *bucket) string {
	if a.showsLength {
		return mapping.IP.TermText(b.Key.Term) + "/" + strconv.Itoa(a.length)
	}
	return mapping.IP.TermText(b.Key.Term)
}

func (a *ipPrefix) write(r *reducer, res *result) {
	r.writeBuckets(res, a.keyed, func(b *bucket) {
		if !a.keyed {
			r.string("key", a.label(r, res, b))
		}
		if !a.ipv6 {
			r.string("netmask", net.IP(a.mask).String())
		}
		r.integer("doc_count", b.Docs)
		r.out = strconv.AppendBool(r.member("is_ipv6"), a.ipv6)
		r.integer("prefix_length", int64(a.length))
	})
}
