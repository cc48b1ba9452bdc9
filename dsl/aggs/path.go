package aggs

import (
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
)

// The ends of a path that name no aggregation.
const (
	countKey       = "_count"
	keyKey         = "_key"
	bucketCountKey = "_bucket_count"
)

// path leads from a bucket to a number, as in "sales['hat']>price.avg".
type path struct {
	text  string
	steps []step
	key   string // within the last step, or the bucket itself if there are none
}

// step is an aggregation, and for one with many buckets perhaps the label of one.
type step struct {
	*node
	label *string
}

// link finds the aggregations below a node. It returns the first name that is none.
func (p *path) link(from *node) (unknown string, ok bool) {
	elements := strings.Split(p.text, ">")
	for i, element := range elements {
		name, key, bracketed := strings.Cut(element, "[")
		key = strings.TrimSuffix(key, "]")
		last := i == len(elements)-1
		if dot := strings.LastIndexByte(name, '.'); last && !bracketed && dot >= 0 && from.child(name) == nil {
			name, key = name[:dot], name[dot+1:]
		} else if label, rest, found := strings.Cut(key, "']."); found && last {
			key, p.key = label+"'", rest
		}
		next := step{node: from.child(name)}
		switch {
		case next.node == nil && last && (element == countKey || element == keyKey || element == bucketCountKey):
			p.key = element
			return "", true
		case next.node == nil:
			return name, false
		case next.shape == manyBuckets && len(key) >= 2 && key[0] == '\'' && key[len(key)-1] == '\'':
			next.label = new(key[1 : len(key)-1])
		case last && next.shape != metricShape && next.child(key) != nil:
			p.steps = append(p.steps, next)
			next.node = next.child(key)
		case last:
			p.key = key
		}
		p.steps, from = append(p.steps, next), next.node
	}
	return "", true
}

// follow returns the result that a path ends at, or the bucket. Both are nil if
// a pipeline or a label has none here.
func (r *reducer) follow(steps []step, from *bucket) (*result, *bucket, error) {
	for i, s := range steps {
		res := from.resultOf(s.node)
		switch {
		case res == nil:
			return nil, nil, nil
		case s.shape == oneBucket:
			from = &res.buckets[0]
		case s.label != nil:
			from = r.labelled(res, *s.label)
			if from == nil {
				return nil, nil, nil
			}
		case i < len(steps)-1:
			return nil, nil, notANumber("Object[]", s.name)
		default:
			return res, nil, nil
		}
	}
	return nil, from, nil
}

func (r *reducer) labelled(res *result, label string) *bucket {
	for i := range res.buckets {
		if res.aggregation.(multiBucket).label(r, res, &res.buckets[i]) == label {
			return &res.buckets[i]
		}
	}
	return nil
}

// numberAt returns the number that a path leads to from a bucket of a node.
func (r *reducer) numberAt(p *path, n *node, from *bucket) (x float64, found bool, err error) {
	res, b, err := r.follow(p.steps, from)
	if len(p.steps) > 0 {
		n = p.steps[len(p.steps)-1].node
	}
	switch {
	case res == nil && b == nil:
		return math.NaN(), false, err
	case b != nil && (p.key == countKey || p.key == "doc_count" || p.key == ""):
		return float64(b.Docs), true, nil
	case b != nil && p.key == keyKey:
		if x, ok := r.numericKey(n, b); ok {
			return x, true, nil
		}
		return 0, false, notANumber("String", n.name)
	case b != nil:
		return 0, false, compat.IllegalArgument("Unknown key [%s] in the path [%s]", p.key, p.text)
	case res.shape == manyBuckets && p.key == bucketCountKey:
		return float64(len(res.buckets)), true, nil
	}
	if m, ok := res.aggregation.(metricAggregation); ok {
		x, err = m.value(&r.schema, res, p.key)
		return x, err == nil, err
	}
	return 0, false, notANumber(res.kind, res.name)
}

// numberKeyed is an aggregation whose keys may be numbers.
type numberKeyed interface {
	number(s *schema, key int64) (float64, bool)
}

func (r *reducer) numericKey(n *node, b *bucket) (float64, bool) {
	if k, ok := n.aggregation.(numberKeyed); ok {
		return k.number(&r.schema, b.Key.Number)
	}
	return 0, false
}

const wantsANumber = "buckets_path must reference either a number value or a single value numeric metric aggregation"

func notANumber(what, name string) error {
	return compat.IllegalArgument(wantsANumber+", got: [%s] at aggregation [%s]", what, name)
}

// unknownKey is the error for a key that a metricAggregation lacks.
func unknownKey(res *result, key string) error {
	if key == "" {
		return compat.IllegalArgument(wantsANumber+", but [%s] contains multiple values. Please specify which to use.", res.name)
	}
	return compat.IllegalArgument("Unknown metric name [%s] on aggregation [%s]", key, res.name)
}

// singleValue returns the number of a metricAggregation that has only one, if the key names it.
func singleValue(res *result, key string, x float64) (float64, error) {
	if key != "" && key != "value" {
		return 0, unknownKey(res, key)
	}
	return x, nil
}

// namedNumber is one of a result's several numbers.
type namedNumber struct {
	name  string
	value float64
}

// namedValue returns the number that a key names, of a metricAggregation that has several.
func namedValue(res *result, key string, all []namedNumber) (float64, error) {
	for _, n := range all {
		if n.name == key {
			return n.value, nil
		}
	}
	return 0, unknownKey(res, key)
}
