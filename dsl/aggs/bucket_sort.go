package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/parse"
)

// bucketSort orders and cuts the buckets of its parent. It has no result of its own.
type bucketSort struct {
	by         order
	from, size int
	gaps       gapPolicy
}

func parseBucketSort(p *parser) (aggregation, error) {
	s := &bucketSort{size: math.MaxInt32}
	err := p.fields(parse.Options{
		parse.Func("sort", func() error { return p.OneOrMany(func() error { return s.parseSort(p) }) }),
		p.atLeast("from", 0, &s.from),
		p.atLeast("size", 1, &s.size),
		p.gapPolicy(&s.gaps),
	})
	if err == nil && len(s.by) == 0 && s.size == math.MaxInt32 && s.from == 0 {
		err = invalid("[%s] is configured to perform nothing. Please set either of [sort, size, from] to use bucket_sort", p.name)
	}
	return s, err
}

// parseSort reads "path", {"path": "desc"} or {"path": {"order": "desc"}}.
func (s *bucketSort) parseSort(p *parser) error {
	add := func(text string) *criterion {
		s.by = append(s.by, criterion{path: path{text: text}})
		return &s.by[len(s.by)-1]
	}
	if p.Kind() != parse.Object {
		return p.String(&add("").path.text)
	}
	return p.Object(func(text string) error {
		descending := &add(text).Descending
		if p.Kind() == parse.Object {
			return p.fields(parse.Options{parse.Var("order", p.direction, descending)})
		}
		return p.direction(descending)
	})
}

func (s *bucketSort) paths() (all []*path) {
	for i := range s.by {
		all = append(all, &s.by[i].path)
	}
	return all
}

func (s *bucketSort) link(n *node) error {
	err := needsBuckets(n)
	for _, p := range s.paths() {
		err = cmp.Or(err, linkPath(p, n))
	}
	return err
}

type sortedBucket struct {
	bucket
	outputs []float64
	label   string // if its key is no number
}

func (s *bucketSort) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var kept []sortedBucket
	parent := r.current[n.parent.index].result
	for i := range buckets {
		outputs := make([]float64, len(s.by))
		for j, p := range s.paths() {
			var err error
			if p.text == keyKey {
				continue
			} else if outputs[j], _, err = s.gaps.read(r, p, n.parent, &buckets[i]); err != nil {
				return nil, err
			}
		}
		if len(outputs) == 0 || slices.ContainsFunc(outputs, isFinite) { // a bucket is skipped if it has nothing to sort by
			kept = append(kept, sortedBucket{buckets[i], outputs, r.sortLabel(parent, &buckets[i])})
		}
	}
	slices.SortStableFunc(kept, func(a, b sortedBucket) int { return s.compare(&a, &b) })
	buckets = buckets[:0]
	for _, b := range kept[min(s.from, len(kept)):min(s.from+s.size, len(kept))] {
		buckets = append(buckets, b.bucket)
	}
	return buckets, nil
}

// sortLabel returns the label of a bucket whose Key alone does not order it.
func (r *reducer) sortLabel(res *result, b *bucket) string {
	if _, isNumber := r.numericKey(res.node, b); isNumber || b.Key.Parts != nil {
		return ""
	}
	return res.aggregation.(multiBucket).label(r, res, b)
}

func (s *bucketSort) compare(a, b *sortedBucket) int {
	for i, by := range s.by {
		order := cmp.Compare(a.outputs[i], b.outputs[i])
		if math.IsNaN(a.outputs[i]) != math.IsNaN(b.outputs[i]) {
			return -order // a gap comes last, and Compare puts it first
		} else if by.path.text == keyKey {
			order = cmp.Or(cmp.Compare(a.label, b.label), a.Key.Compare(b.Key))
		}
		if order != 0 && by.Descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func (s *bucketSort) write(*reducer, *result) {}
