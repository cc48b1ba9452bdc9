package aggs

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// order is the "order" of a bucket aggregation.
type order struct {
	aggs.Order
	paths []string // of each criterion, until they are linked
}

func (o *order) parse(r *parse.Reader) error {
	return r.OneOrMany(func() error {
		before := len(o.paths)
		err := r.Object(func(path string) error {
			var direction string
			if err := r.String(&direction); err != nil {
				return err
			}
			descending := strings.EqualFold(direction, "desc")
			if !descending && !strings.EqualFold(direction, "asc") {
				return r.Errorf("Unknown order direction [%s]", direction)
			}
			// As in Elasticsearch, the last key of one object is the one that counts.
			o.paths, o.Order = append(o.paths[:before], path), append(o.Order[:before], aggs.Criterion{Descending: descending})
			return nil
		})
		if err == nil && len(o.paths) == before {
			err = r.Errorf("Must specify at least one field for [order]")
		}
		return err
	})
}

// link finds what each path names.
func (o *order) link(n *node, fallback aggs.Criterion) error {
	for i, path := range o.paths {
		switch c := &o.Order[i]; path {
		case "_count":
			c.By = aggs.ByDocs
		case "_key":
			c.By = aggs.ByKey
		default:
			if problem := linkMetric(c, n, path); problem != "" {
				return compat.IllegalArgument("Invalid aggregation order path [%s]. %s", path, problem)
			}
		}
	}
	if len(o.Order) == 0 {
		o.Order = aggs.Order{fallback}
	}
	return nil
}

// linkMetric takes a path of the form name, name.key or name[key].
func linkMetric(c *aggs.Criterion, n *node, path string) (problem string) {
	name, key, bracketed := strings.Cut(strings.TrimSuffix(path, "]"), "[")
	if dot := strings.LastIndexByte(path, '.'); !bracketed && dot >= 0 {
		name, key = path[:dot], path[dot+1:]
	}
	name, _, _ = strings.Cut(name, ">")
	c.By, c.Child = aggs.ByMetric, slices.IndexFunc(n.children, func(child *node) bool { return child.name == name })
	if c.Child < 0 {
		return "The provided aggregation [" + name + "] does not exist."
	}
	m, isMetric := n.children[c.Child].aggregation.(*metric)
	statistic := slices.Index(statisticNames, key)
	switch {
	case !isMetric || strings.Contains(path, ">"):
		return "Buckets can only be sorted on a metrics aggregation directly below them."
	case m.all && key == "":
		return "When ordering on a multi-value metrics aggregation a metric name must be specified."
	case m.all && statistic >= 0:
		c.Statistic = aggs.Statistic(statistic)
	case !m.all && (key == "" || key == "value"):
		c.Statistic = m.statistic
	default:
		return "Unknown metric name [" + key + "] on aggregation [" + name + "]."
	}
	return ""
}
