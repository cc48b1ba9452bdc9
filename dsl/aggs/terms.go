package aggs

import (
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
)

type terms struct {
	values
	order                 order
	size, shardSize       int
	minDocs, shardMinDocs int
	include, exclude      termFilter
	showErrors            bool
}

func parseTerms(r *parse.Reader, kind string) (aggregation, error) {
	t := &terms{size: 10, minDocs: 1}
	return t, t.parse(r, func(key string) error {
		switch key {
		case "size":
			return readAtLeast(r, key, 1, &t.size)
		case "shard_size":
			return readAtLeast(r, key, 1, &t.shardSize)
		case "min_doc_count":
			return readAtLeast(r, key, 0, &t.minDocs)
		case "shard_min_doc_count":
			return readAtLeast(r, key, 0, &t.shardMinDocs)
		case "order":
			return t.order.parse(r)
		case "include":
			return t.include.parse(r, true)
		case "exclude":
			return t.exclude.parse(r, false)
		case "show_term_doc_count_error":
			return r.Bool(&t.showErrors)
		case "execution_hint", "collect_mode": // they never change a result
			return r.String(new(string))
		}
		return r.Unknown(kind, key)
	})
}

func readAtLeast(r *parse.Reader, name string, least int, into *int) error {
	if err := r.Int(into); err != nil || *into >= least {
		return err
	}
	return compat.IllegalArgument("[%s] must be greater than or equal to %d. Found [%d]", name, least, *into)
}

func (t *terms) link(n *node) error {
	if t.include.partitions > 0 && t.exclude.given() {
		return compat.IllegalArgument("Cannot specify any excludes when using a partition-based include")
	}
	if err := t.order.link(n, aggs.Criterion{By: aggs.ByDocs, Descending: true}); err != nil {
		return err
	}
	if t.shardSize == 0 && !t.byKey() {
		t.shardSize = min(t.size+t.size/2+10, math.MaxInt32) // spare buckets make the merged counts more exact
	}
	t.shardSize, t.shardMinDocs = max(t.shardSize, t.size), min(t.shardMinDocs, t.minDocs)
	return nil
}

func (t *terms) byKey() bool { return t.order.Order[0].By == aggs.ByKey }

func (t *terms) plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := t.resolve(n, p, mapping.Keyword)
	if err != nil {
		return nil, err
	}
	plan := &aggs.Terms{
		Field: c.field, Numbers: !c.Kind.HasTerms(), Encoding: c.Kind.Encoding(), Children: children,
		Order: t.order.Order, Size: t.shardSize, MinDocs: int64(t.shardMinDocs), WithEmpty: t.minDocs == 0,
	}
	if c.Kind == mapping.Unmapped {
		return plan, nil
	}
	if c.missing.Given() {
		plan.Missing = new(aggs.Key)
		*plan.Missing, err = c.parseKey(c.missing)
		if d, _ := compat.ParseDecimal(c.missing.Text); c.Kind == mapping.Integer && d.Fraction != 0 {
			err = compat.Unsupported("A [missing] value with a fraction for the integer field [%s]", t.field)
		}
	}
	if err == nil {
		plan.Accept, err = acceptor(&t.include, &t.exclude, n, c)
	}
	return plan, err
}

func (t *terms) typeName(n *node, r *reducer) string {
	switch kind := r.formats[n.index].Kind; {
	case kind == mapping.Unmapped || kind.HasTerms():
		return "sterms"
	case isFloat(kind):
		return "dterms"
	}
	return "lterms"
}

// widenKeys turns one shard's integer keys into floats where another shard has floats.
func (r *reducer) widenKeys(nodes []*node, partials []aggs.Partial, columns []mapping.Column) {
	for i, n := range nodes {
		_, keyed := n.aggregation.(*terms)
		widen := keyed && isFloat(r.formats[n.index].Kind) && !isFloat(columns[n.index].Kind)
		for j := range partials[i].Buckets {
			b := &partials[i].Buckets[j]
			if widen {
				b.Key.Number = document.EncodeFloat64(columns[n.index].Kind.Encoding().Float(b.Key.Number))
			}
			r.widenKeys(n.children, b.Children, columns)
		}
	}
}

// unknownError is the error bound where the order allows none.
const unknownError = -1

// shardError returns the most documents that a shard can have under a key it did not send.
func (t *terms) shardError(p *aggs.Partial) int64 {
	switch {
	case len(p.Buckets) < t.shardSize || t.byKey():
		return 0
	case t.order.LargestFirst():
		return p.Buckets[len(p.Buckets)-1].Docs
	}
	return unknownError
}

func (t *terms) reduce(n *node, r *reducer, parts []*aggs.Partial) error {
	var errorBound, otherDocs int64
	for _, p := range parts {
		otherDocs += p.OtherDocs
		if e := t.shardError(p); e == unknownError || errorBound == unknownError {
			errorBound = unknownError
		} else {
			errorBound += e
		}
	}
	groups := slices.DeleteFunc(aggs.MergeBuckets(parts), func(g aggs.Group) bool { return g.Docs < int64(t.minDocs) })
	if err := r.countBuckets(min(len(groups), t.size)); err != nil {
		return err
	}
	best := t.order.Best(groups, t.size)
	if len(parts) == 1 && errorBound != unknownError {
		r.integer("doc_count_error_upper_bound", 0)
	} else {
		r.integer("doc_count_error_upper_bound", errorBound)
	}
	r.integer("sum_other_doc_count", otherDocs+sumDocs(groups)-sumDocs(best))
	r.out = append(r.member("buckets"), '[')
	for i := range best {
		r.separate()
		r.out = append(r.out, '{')
		t.writeKey(r, &r.formats[n.index], best[i].Key)
		r.integer("doc_count", best[i].Docs)
		if t.showErrors {
			r.integer("doc_count_error_upper_bound", t.bucketError(&best[i], parts, errorBound))
		}
		if err := r.children(n.children, &best[i]); err != nil {
			return err
		}
		r.out = append(r.out, '}')
	}
	r.out = append(r.out, ']')
	return nil
}

func sumDocs(groups []aggs.Group) (docs int64) {
	for _, g := range groups {
		docs += g.Docs
	}
	return docs
}

// bucketError takes the shards that sent a key out of the error of all shards.
func (t *terms) bucketError(g *aggs.Group, parts []*aggs.Partial, errorBound int64) int64 {
	if errorBound == unknownError {
		return unknownError
	}
	for _, m := range g.Members {
		errorBound -= t.shardError(parts[m.Part])
	}
	return errorBound
}

func (t *terms) writeKey(r *reducer, f *format, key aggs.Key) {
	switch {
	case f.Kind.HasTerms():
		r.out = compat.AppendString(r.member("key"), f.Kind.TermText(key.Term))
	case isFloat(f.Kind):
		r.out = compat.AppendDouble(r.member("key"), document.DecodeFloat64(key.Number))
	case f.Kind == mapping.Unsigned:
		r.out = f.AppendValue(r.member("key"), key.Number, nil)
	default:
		r.integer("key", key.Number)
		if f.hasText() {
			r.out = f.appendText(r.member("key_as_string"), key.Number, t.zone)
		}
	}
}
