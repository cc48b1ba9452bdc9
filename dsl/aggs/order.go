package aggs

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/aggs"
)

// order is the "order" of a bucket aggregation.
type order []criterion

type criterion struct {
	aggs.Criterion
	path path
}

func (p *parser) direction(descending *bool) error {
	var direction string
	if err := p.String(&direction); err != nil {
		return err
	}
	*descending = strings.EqualFold(direction, "desc")
	if !*descending && !strings.EqualFold(direction, "asc") {
		return p.Errorf("Unknown order direction [%s]", direction)
	}
	return nil
}

func (p *parser) order(o *order) error {
	return p.OneOrMany(func() error {
		before := len(*o)
		err := p.Object(func(text string) error {
			// As in Elasticsearch, the last key of one object is the one that counts.
			*o = append((*o)[:before], criterion{path: path{text: text}})
			return p.direction(&(*o)[before].Descending)
		})
		if err == nil && len(*o) == before {
			err = p.Errorf("Must specify at least one field for [order]")
		}
		return err
	})
}

// link finds what each path names.
func (o *order) link(n *node, fallback aggs.Criterion) error {
	for i := range *o {
		switch c := &(*o)[i]; c.path.text {
		case countKey:
			c.By = aggs.ByDocs
		case keyKey:
			c.By = aggs.ByKey
		default:
			if problem := c.linkMetric(n); problem != "" {
				return compat.IllegalArgument("Invalid aggregation order path [%s]. %s", c.path.text, problem)
			}
		}
	}
	if len(*o) == 0 {
		*o = order{{Criterion: fallback}}
	}
	return nil
}

func (c *criterion) linkMetric(n *node) (problem string) {
	unknown, ok := c.path.link(n)
	steps := c.path.steps
	if !ok || len(steps) == 0 || slices.ContainsFunc(steps, func(s step) bool { return s.shape == pipelineShape }) {
		return "The provided aggregation [" + unknown +
			"] either does not exist, or is a pipeline aggregation and cannot be used to sort the buckets."
	}
	c.By, c.Child = aggs.ByMetric, slices.Index(n.children, steps[0].node)
	last := steps[len(steps)-1]
	_, measures := last.aggregation.(metricAggregation)
	switch key := c.path.key; {
	case slices.ContainsFunc(steps, func(s step) bool { return s.shape == manyBuckets }):
		return "Buckets can only be sorted on a sub-aggregator path that is built out of zero or more single-bucket aggregations " +
			"within the path and a final single-bucket or a metrics aggregation at the path end."
	case last.shape == oneBucket && key != "" && key != "doc_count" && key != countKey:
		return "Ordering on a single-bucket aggregation can only be done on its doc_count."
	case last.shape == metricShape && (!measures || last.kind == "top_hits"):
		return "Can't sort by a [" + last.kind + "] aggregation [" + last.name + "]"
	}
	return ""
}

// bind returns the engine's order.
func (o order) bind(s *schema) (aggs.Order, error) {
	bound := make(aggs.Order, len(o))
	for i := range o {
		c := &o[i]
		bound[i] = c.Criterion
		if c.By != aggs.ByMetric {
			continue
		}
		if _, err := c.output(s, nil); err != nil {
			return nil, compat.IllegalArgument("Invalid aggregation order path [%s]. %s", c.path.text, compat.AsError(err).Reason)
		}
		bound[i].MetricValue = func(parts []*aggs.Partial) float64 {
			x, _ := c.output(s, parts)
			return x
		}
	}
	return bound, nil
}

// output takes the shards' results of the path's first step.
func (c *criterion) output(s *schema, parts []*aggs.Partial) (float64, error) {
	steps := c.path.steps
	for ; steps[0].shape == oneBucket; steps = steps[1:] {
		var group aggs.Group
		for _, p := range parts {
			for i := range p.Buckets {
				group.Docs, group.Members = group.Docs+p.Buckets[i].Docs, append(group.Members, aggs.Member{Bucket: &p.Buckets[i]})
			}
		}
		if len(steps) == 1 {
			return float64(group.Docs), nil
		}
		parts = group.AppendChild(nil, slices.Index(steps[0].children, steps[1].node))
	}
	return steps[0].aggregation.(metricAggregation).value(s, &result{node: steps[0].node, parts: parts}, c.path.key)
}

func (o order) byKey() bool { return o[0].By == aggs.ByKey }

// best returns the first n of groups that come by ascending key.
func (o order) best(s *schema, groups []aggs.Group, n int) ([]aggs.Group, error) {
	if o.byKey() && !o[0].Descending || len(groups) == 0 {
		return groups[:min(n, len(groups))], nil
	}
	bound, err := o.bind(s)
	if err != nil {
		return nil, err
	}
	return bound.Best(groups, n), nil
}
