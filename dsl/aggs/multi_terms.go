package aggs

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// maxDimensions bounds the parts of a key, and the fields of a matrix.
const maxDimensions = 1000

func tooManyDimensions(n *node) error {
	return compat.IllegalArgument("The [%s] aggregation [%s] may read at most [%d] fields", n.kind, n.name, maxDimensions)
}

type multiTerms struct {
	topBuckets
	parts []*valueSpec
}

func parseMultiTerms(p *parser) (aggregation, error) {
	t := new(multiTerms)
	readPart := func() error {
		if len(t.parts) == maxDimensions {
			return tooManyDimensions(p.node)
		}
		v := p.newValues("")
		t.parts, v.asKeys = append(t.parts, v), true
		return v.read(p, v.zonedOptions(p))
	}
	err := p.fields(t.options(p).With(parse.Options{parse.Func("terms", func() error { return p.OneOrMany(readPart) })}))
	if err == nil && len(t.parts) < 2 {
		err = compat.IllegalArgument("The [terms] parameter in the aggregation [%s] must be present and have at least 2 fields or scripts.",
			p.name)
	}
	return t, err
}

func (t *multiTerms) keyValues() []*valueSpec { return t.parts }

func (t *multiTerms) plan(_ *node, p *planner, children []aggs.Plan) (_ aggs.Plan, err error) {
	plan := &aggs.MultiTerms{Children: children}
	for _, v := range t.parts {
		c, err := v.resolve(p, scalars)
		if err != nil {
			return nil, err
		}
		plan.Dimensions = append(plan.Dimensions, aggs.Dimension{Source: c.source})
	}
	plan.Ranking, err = t.ranking(p)
	return plan, err
}

func (t *multiTerms) label(r *reducer, _ *result, b *bucket) string { return t.keyText(r, b.Key) }

func (t *multiTerms) keyText(r *reducer, key aggs.Key) string {
	texts := make([]string, len(t.parts))
	for i, v := range t.parts {
		texts[i] = r.formatOf(v).keyText(key.Parts[i])
	}
	return strings.Join(texts, "|")
}

func (t *multiTerms) write(r *reducer, res *result) {
	t.writeWith(r, res, func(key aggs.Key) {
		r.open("key", '[')
		for i, v := range t.parts {
			r.separate()
			r.out = r.formatOf(v).appendShown(r.out, key.Parts[i])
		}
		r.close(']')
		r.string("key_as_string", t.keyText(r, key))
	})
}
