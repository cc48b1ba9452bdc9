package aggs

import (
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

type composite struct {
	size    int
	sources []*compositeSource // nil if not given
	after   map[string]parse.Scalar
}

func parseComposite(p *parser) (aggregation, error) {
	c := &composite{size: 10}
	err := p.fields(parse.Options{
		p.atLeast("size", 1, &c.size),
		parse.Func("sources", func() error {
			c.sources = []*compositeSource{}
			return p.OneOrMany(func() error { return p.Object(func(name string) error { return c.parseSource(p, name) }) })
		}),
		parse.Func("after", func() error {
			c.after = map[string]parse.Scalar{}
			return p.Object(func(name string) error {
				var value parse.Scalar
				err := p.Scalar(&value)
				c.after[name] = value
				return err
			})
		}),
	})
	if limit := p.request.options.MaxBuckets; err == nil && c.size > limit {
		err = tooManyBuckets(limit)
	}
	return c, err
}

func (c *composite) parseSource(p *parser, name string) error {
	if len(c.sources) == maxDimensions {
		return tooManyDimensions(p.node)
	} else if slices.ContainsFunc(c.sources, func(s *compositeSource) bool { return s.name == name }) {
		return compat.IllegalArgument("Composite source names must be unique, found duplicates: [%s]", name)
	}
	s := &compositeSource{name: name}
	c.sources = append(c.sources, s)
	err := p.Object(func(kind string) error { return s.parse(p, kind) })
	if err == nil && s.keys == nil {
		err = p.Errorf("The source [%s] has no type", name)
	}
	return err
}

func (c *composite) link(n *node) error {
	unfit := n.above(func(outer *node) bool {
		return !slices.Contains([]string{"nested", "reverse_nested", "filter", "random_sampler"}, outer.kind)
	})
	switch {
	case c.sources == nil:
		return required("sources")
	case len(c.sources) == 0:
		return compat.IllegalArgument("Composite [sources] cannot be null or empty")
	case unfit != nil:
		return compat.IllegalArgument("[composite] aggregation cannot be used with a parent aggregation of type: [%s]", unfit.kind)
	case c.after != nil && len(c.after) != len(c.sources):
		return compat.IllegalArgument("[after] has %d value(s) but [sources] has %d", len(c.after), len(c.sources))
	}
	for _, s := range c.sources {
		if value, given := c.after[s.name]; c.after != nil && !given {
			return compat.IllegalArgument("Missing value for [after.%s] among [%s]", s.name,
				strings.Join(slices.Sorted(maps.Keys(c.after)), ", "))
		} else if given && !value.Given() && !s.WithNull {
			return compat.IllegalArgument("Invalid value for [after.%s], expected comparable, got [null]", s.name)
		}
	}
	return nil
}

func (c *composite) keyValues() (all []*valueSpec) {
	for _, s := range c.sources {
		all = append(all, s.valueSpec)
	}
	return all
}

func (c *composite) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	plan := &aggs.Composite{Size: c.size, Children: children}
	for _, s := range c.sources {
		dimension, after := s.Dimension, c.after[s.name]
		err := s.keys.bind(p, s.valueSpec, after, &dimension)
		key := aggs.Key{Null: true}
		if err == nil && after.Given() {
			if key, err = s.keys.parse(p.formatOf(s.valueSpec), s.valueSpec, after); err != nil {
				err = compat.IllegalArgument(
					"Cannot set after key in the composite aggregation [%s] - incompatible value in the source [%s]: %s",
					s.owner.name, s.name, compat.AsError(err).Reason).CausedBy(err)
			}
		}
		if err != nil {
			return nil, err
		}
		plan.Dimensions = append(plan.Dimensions, dimension)
		if c.after != nil {
			plan.After = append(plan.After, key)
		}
	}
	return plan, nil
}

func (c *composite) compare(a, b aggs.Group) int {
	for i, s := range c.sources {
		x, y := a.Key.Parts[i], b.Key.Parts[i]
		reversed := s.Descending
		if x.Null || y.Null {
			reversed = !s.NullsFirst
		}
		if order := x.Compare(y); order != 0 && reversed {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func (c *composite) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 1)
	if err != nil || len(groups) == 0 {
		return err
	}
	slices.SortFunc(groups, c.compare)
	groups = groups[:min(len(groups), c.size)]
	last := groups[len(groups)-1].Key
	for i, s := range c.sources {
		if err := s.checkRoundTrip(r.formatOf(s.valueSpec), last.Parts[i]); err != nil {
			return err
		}
	}
	var head writer
	c.writeKey(&head, &r.schema, "after_key", last)
	res.head = head.out
	return r.show(res, groups)
}

func (c *composite) writeKey(w *writer, schema *schema, name string, key aggs.Key) {
	w.open(name, '{')
	for i, s := range c.sources {
		w.key(s.name)
		w.out = s.appendKey(w.out, schema.formatOf(s.valueSpec), key.Parts[i])
	}
	w.close('}')
}

func (c *composite) label(r *reducer, _ *result, b *bucket) string {
	parts := make([]string, len(c.sources))
	for i, s := range c.sources {
		parts[i] = s.name + "=" + strings.Trim(string(s.appendKey(nil, r.formatOf(s.valueSpec), b.Key.Parts[i])), `"`)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (c *composite) write(r *reducer, res *result) {
	r.writeBuckets(res, false, func(b *bucket) {
		c.writeKey(&r.writer, &r.schema, "key", b.Key)
		r.integer("doc_count", b.Docs)
	})
}
