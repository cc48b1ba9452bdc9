package aggs

import (
	"math"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// sizes says how many buckets are wanted, and how large they must be.
type sizes struct {
	size, shardSize       int
	minDocs, shardMinDocs int
}

func (s *sizes) options(p *parser) parse.Options {
	return parse.Options{
		p.atLeast("size", 1, &s.size),
		p.atLeastAs("shard_size", "shardSize", 1, &s.shardSize),
		p.atLeastAs("min_doc_count", "minDocCount", 0, &s.minDocs),
		p.atLeastAs("shard_min_doc_count", "shardMinDocCount", 0, &s.shardMinDocs),
	}
}

// setShardSize sets the shard size, unless the request names one.
func (s *sizes) setShardSize(shardSize int) {
	if s.shardSize == 0 {
		s.shardSize = min(shardSize, math.MaxInt32)
	}
	s.shardSize, s.shardMinDocs = max(s.shardSize, s.size), min(s.shardMinDocs, s.minDocs)
}

// defaultShardSize asks shards for more buckets than are shown, which makes the merged counts
// more exact.
func (s *sizes) defaultShardSize() int { return s.size + s.size/2 + 10 }

// topBuckets is what terms and multi_terms share: each shard sends its top buckets, and the top
// ones of those are shown.
type topBuckets struct {
	sizes
	order      order
	showErrors bool
}

func (t *topBuckets) options(p *parser) parse.Options {
	t.sizes = sizes{size: 10, minDocs: 1}
	return t.sizes.options(p).With(parse.Options{
		parse.Var("order", p.order, &t.order),
		parse.Var("show_term_doc_count_error", p.Bool, &t.showErrors),
		p.hint("collect_mode", "depth_first", "breadth_first"),
	})
}

func (t *topBuckets) link(n *node) error {
	err := t.order.link(n, aggs.Criterion{By: aggs.ByDocs, Descending: true})
	if err == nil && t.order.byKey() {
		t.setShardSize(t.size)
	}
	t.setShardSize(t.defaultShardSize())
	return err
}

func (t *topBuckets) ranking(p *planner) (aggs.Ranking, error) {
	order, err := t.order.bind(&p.schema)
	return aggs.Ranking{Order: order, Size: t.shardSize, MinDocs: int64(t.shardMinDocs)}, err
}

// unknownError is the error bound where the order allows none.
const unknownError = -1

// shardError returns the most documents that a shard can have under a key it did not send.
func (t *topBuckets) shardError(p *aggs.Partial) int64 {
	switch first := t.order[0]; {
	case len(p.Buckets) < t.shardSize || first.By == aggs.ByKey:
		return 0
	case first.By == aggs.ByDocs && first.Descending:
		return p.Buckets[len(p.Buckets)-1].Docs
	}
	return unknownError
}

func (t *topBuckets) errorBound(parts []*aggs.Partial) (bound int64) {
	for _, p := range parts {
		e := t.shardError(p)
		bound += e
		if e == unknownError {
			return unknownError
		}
	}
	return bound
}

func (t *topBuckets) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, t.minDocs)
	if err == nil {
		err = r.checkBuckets(min(len(groups), t.size))
	}
	if err != nil {
		return err
	}
	best, err := t.order.best(&r.schema, groups, t.size)
	if err != nil {
		return err
	}
	bound, otherDocs := t.errorBound(res.parts), sumDocs(groups)-sumDocs(best)
	if len(res.parts) == 1 {
		bound = min(bound, 0)
	}
	for _, p := range res.parts {
		otherDocs += p.OtherDocs
	}
	head := writer{out: make([]byte, 0, 80)}
	head.integer("doc_count_error_upper_bound", bound)
	head.integer("sum_other_doc_count", res.scaled(otherDocs))
	res.head = head.out
	return r.show(res, best)
}

func sumDocs(groups []aggs.Group) (docs int64) {
	for _, g := range groups {
		docs += g.Docs
	}
	return docs
}

func (t *topBuckets) writeWith(r *reducer, res *result, writeKey func(aggs.Key)) {
	bound := t.errorBound(res.parts)
	r.writeBuckets(res, false, func(b *bucket) {
		writeKey(b.Key)
		r.integer("doc_count", b.Docs)
		if !t.showErrors {
			return
		}
		own := bound // less the shards that sent the key
		for i := 0; i < len(b.Members) && bound != unknownError; i++ {
			own -= t.shardError(res.parts[b.Members[i].Part])
		}
		r.integer("doc_count_error_upper_bound", own)
	})
}

// byValue is an aggregation with a bucket for each value.
type byValue struct{ *valueSpec }

func (v byValue) keyValues() []*valueSpec { return []*valueSpec{v.valueSpec} }

func (v byValue) label(r *reducer, _ *result, b *bucket) string {
	return r.formatOf(v.valueSpec).keyText(b.Key)
}

func (v byValue) number(s *schema, key int64) (float64, bool) {
	f := s.formatOf(v.valueSpec)
	return f.float(key), !f.Kind.HasTerms()
}

// typeLetter tells strings, longs and doubles apart.
func (v byValue) typeLetter(s *schema) string {
	switch kind := s.formatOf(v.valueSpec).Kind; {
	case kind == mapping.Unmapped || kind.HasTerms():
		return "s"
	case isFloat(kind):
		return "d"
	}
	return "l"
}

func (p *parser) keyValues(more parse.Options) (byValue, error) {
	v, err := p.values(more)
	v.asKeys = true
	return byValue{v}, err
}

func (p *parser) termsHint(hint *string) parse.Options {
	return parse.Options{p.oneOf("execution_hint", hint, "map", "global_ordinals", "bytes_hash")}
}

type terms struct {
	byValue
	topBuckets
	filters termFilters
	hint    string
}

func parseTerms(p *parser) (_ aggregation, err error) {
	t := new(terms)
	t.byValue, err = p.keyValues(t.topBuckets.options(p).With(t.filters.options(p)).With(p.termsHint(&t.hint)))
	return t, err
}

func (t *terms) plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := t.resolve(p, scalars)
	if err != nil {
		return nil, err
	}
	if t.hint == "map" && c.source.Terms && c.source.Stored() { // only the terms of matches get a number, not all of the field's
		c.source = c.source.MapTerms(func(dst, term []byte) []byte { return append(dst, term...) })
	}
	plan := &aggs.Terms{Source: c.source, WithEmpty: t.minDocs == 0, Children: children}
	if plan.Ranking, err = t.ranking(p); err == nil {
		plan.Accept, err = t.filters.acceptor(n, c.format)
	}
	return plan, err
}

func (t *terms) typeName(s *schema) string { return t.typeLetter(s) + "terms" }

func (t *terms) write(r *reducer, res *result) {
	t.writeWith(r, res, func(key aggs.Key) { r.termKey(key, r.formatOf(t.valueSpec)) })
}
