package aggs

import (
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/aggs"
)

// sibling is a pipeline that sums up the buckets of an aggregation beside it.
type sibling struct {
	input
	outer []step // to that aggregation
	inner path   // from each of its buckets
}

func (s *sibling) link(n *node) error {
	unknown, ok := s.path.link(n.parent)
	switch at := slices.IndexFunc(s.path.steps, func(s step) bool { return s.shape == manyBuckets && s.label == nil }); {
	case len(s.path.steps) == 0:
		return invalid("buckets_path aggregation does not exist for aggregation [%s]: %s", n.name, s.path.text)
	case !ok:
		return invalid("No aggregation [%s] found for path [%s]", unknown, s.path.text)
	case at < 0:
		return invalid(
			"The first aggregation in buckets_path must be a multi-bucket aggregation for aggregation [%s] found :%s for buckets path: %s",
			n.name, s.path.steps[0].kind, s.path.text)
	case at == len(s.path.steps)-1 && s.path.key == "":
		return notANumber(s.path.steps[at].kind, s.path.steps[at].name)
	default:
		s.outer, s.inner = s.path.steps[:at+1], path{s.path.text, s.path.steps[at+1:], s.path.key}
		return nil
	}
}

// each calls summarize for each of the parent's buckets, with the sibling's
// result there, and the numbers and buckets in that which are no gaps.
func (s *sibling) each(
	r *reducer, buckets []bucket, summarize func(into *bucket, of *result, numbers []float64, from []*bucket),
) ([]bucket, error) {
	var from []*bucket
	for i := range buckets {
		res, _, err := r.follow(s.outer, &buckets[i])
		var numbers []float64
		from = from[:0]
		for j := 0; res != nil && j < len(res.buckets) && err == nil; j++ {
			x, found := 0.0, false
			x, found, err = s.gaps.read(r, &s.inner, res.node, &res.buckets[j])
			if found && !math.IsNaN(x) {
				numbers, from = append(numbers, x), append(from, &res.buckets[j])
			}
		}
		if err != nil {
			return nil, err
		}
		summarize(&buckets[i], res, numbers, from)
	}
	return buckets, nil
}

// run keeps the numbers themselves as the outputs.
func (s *sibling) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	return s.each(r, buckets, func(into *bucket, _ *result, numbers []float64, _ []*bucket) { into.add(n, numbers...) })
}

func statsOfAll(numbers []float64) (all aggs.Stats) {
	for _, x := range numbers {
		all.Observe(x)
	}
	return all
}

// bucketStatistic is avg_bucket, sum_bucket, min_bucket or max_bucket.
type bucketStatistic struct {
	sibling
	which aggs.Statistic
}

func parseBucketStatistic(p *parser) (aggregation, error) {
	s := &bucketStatistic{which: statistics[strings.TrimSuffix(p.kind, "_bucket")]}
	return s, s.parse(p, nil)
}

func (s *bucketStatistic) showsKeys() bool { return s.which == aggs.Min || s.which == aggs.Max }

func (s *bucketStatistic) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	return s.each(r, buckets, func(into *bucket, of *result, numbers []float64, from []*bucket) {
		value := new(statsOfAll(numbers)).Value(s.which)
		res := into.add(n, value)
		if !s.showsKeys() {
			return
		}
		var head writer
		head.output("value", value, &s.format)
		head.open("keys", '[')
		for i, x := range numbers {
			if x == value {
				head.separate()
				head.out = compat.AppendString(head.out, of.aggregation.(multiBucket).label(r, of, from[i]))
			}
		}
		head.close(']')
		res.head = head.out
	})
}

func (s *bucketStatistic) typeName(schema *schema) string {
	if s.showsKeys() {
		return "bucket_metric_value"
	}
	return s.input.typeName(schema)
}

func (s *bucketStatistic) write(r *reducer, res *result) {
	if res.head == nil {
		s.input.write(r, res)
	}
}

// bucketStats is stats_bucket or extended_stats_bucket.
type bucketStats struct {
	sibling
	summary
	kind string
}

func parseBucketStats(p *parser) (aggregation, error) {
	s := &bucketStats{kind: p.kind}
	return s, s.parse(p, s.options(p))
}

func (s *bucketStats) typeName(*schema) string { return s.kind }

func (s *bucketStats) value(_ *schema, res *result, key string) (float64, error) {
	return s.valueOf(statsOfAll(res.outputs), res, key)
}

func (s *bucketStats) write(r *reducer, res *result) {
	s.writeStats(r, statsOfAll(res.outputs), &s.format)
}

type bucketPercentiles struct {
	sibling
	percents
}

func parseBucketPercentiles(p *parser) (aggregation, error) {
	s := new(bucketPercentiles)
	if err := s.parse(p, s.options(p, "percents")); err != nil {
		return nil, err
	}
	s.at = slices.Compact(s.at)
	return s, s.check(p.node)
}

func (s *bucketPercentiles) typeName(*schema) string { return "percentiles_bucket" }

// nearest returns one of the numbers, without interpolating.
func nearest(numbers []float64, percent float64) float64 {
	slices.Sort(numbers)
	if len(numbers) == 0 {
		return math.NaN()
	}
	return numbers[int(math.Round(percent/100*float64(len(numbers)-1)))]
}

func (s *bucketPercentiles) value(_ *schema, res *result, key string) (float64, error) {
	percent, err := s.point(res, key)
	if err != nil || !slices.Contains(s.at, percent) {
		return 0, unknownKey(res, key)
	}
	return nearest(res.outputs, percent), nil
}

func (s *bucketPercentiles) write(r *reducer, res *result) {
	s.writeValues(r, &s.format, func(i int) float64 { return nearest(res.outputs, s.at[i]) })
}
