package aggs

import (
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/aggs"
)

// reducer merges shards' results from the top down as it writes them, so that
// nothing is merged or held for a bucket that is not shown.
type reducer struct {
	options Options
	out     []byte
	formats []format // by node
	buckets int
}

// Reduce appends the value of "aggregations". It may change results.
func (q *Request) Reduce(dst []byte, results []*Result) (_ []byte, err error) {
	r := &reducer{options: q.options, out: append(dst, '{'), formats: make([]format, len(q.nodes))}
	for _, n := range q.nodes {
		if r.formats[n.index].Column, err = commonColumn(n, results); err != nil {
			return nil, err
		}
	}
	all := aggs.Group{Members: make([]aggs.Member, len(results))}
	for i, result := range results {
		r.widenKeys(q.roots, result.Partials, result.Columns)
		all.Members[i].Bucket = &aggs.Bucket{Children: result.Partials}
	}
	if err := r.children(q.roots, &all); err != nil {
		return nil, err
	}
	return append(r.out, '}'), nil
}

func isFloat(k mapping.Kind) bool { return k == mapping.Float || k == mapping.Double }

// commonColumn decides how to show a field that indices map differently.
func commonColumn(n *node, results []*Result) (common mapping.Column, err error) {
	_, keyed := n.aggregation.(*terms)
	for _, result := range results {
		switch column := result.Columns[n.index]; {
		case column.Kind == mapping.Unmapped || column.Kind == common.Kind:
		case common.Kind == mapping.Unmapped:
			common = column
		case keyed && (column.Kind.HasTerms() || common.Kind.HasTerms()),
			keyed && (column.Kind == mapping.Unsigned || common.Kind == mapping.Unsigned) && !isFloat(column.Kind) && !isFloat(common.Kind):
			return common, compat.IllegalArgument("Merging/Reducing the aggregations failed when computing the agg [%s] "+
				"because the field you gave in the aggregation query existed as two different types in two different indices", n.name)
		case isFloat(column.Kind):
			common = column
		}
	}
	return common, nil
}

// children writes the aggregations within a bucket.
func (r *reducer) children(nodes []*node, bucket *aggs.Group) error {
	var parts []*aggs.Partial
	for i, n := range nodes {
		if r.options.TypedKeys {
			r.key(n.typeName(n, r) + "#" + n.name)
		} else {
			r.key(n.name)
		}
		r.out = append(r.out, '{')
		if n.meta != nil {
			r.out = append(r.member("meta"), n.meta...)
		}
		parts = bucket.AppendChild(parts[:0], i)
		if err := n.reduce(n, r, parts); err != nil {
			return err
		}
		r.out = append(r.out, '}')
	}
	return nil
}

// countBuckets must be called before so many more buckets are made.
func (r *reducer) countBuckets(n int) error {
	if r.buckets += n; r.buckets > r.options.MaxBuckets {
		return tooManyBuckets(r.options.MaxBuckets)
	}
	return nil
}

// separate writes a comma unless an object or array has just been opened.
func (r *reducer) separate() {
	if last := r.out[len(r.out)-1]; last != '{' && last != '[' {
		r.out = append(r.out, ',')
	}
}

func (r *reducer) key(name string) {
	r.separate()
	r.out = append(compat.AppendString(r.out, name), ':')
}

// member writes a key that needs no escaping, and returns the output for its value to be appended.
func (r *reducer) member(name string) []byte {
	r.separate()
	return append(append(append(r.out, '"'), name...), '"', ':')
}

func (r *reducer) integer(name string, n int64) { r.out = strconv.AppendInt(r.member(name), n, 10) }
