// Package aggs reads Elasticsearch's aggregations, plans them for a shard, and
// reduces the shards' results into the response.
//
// An aggregation is one file and one row of the kinds table. Its type says by
// the interfaces that it implements what part it takes in each step.
package aggs

import (
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/aggs"
)

// Limits on a request's aggregations.
const (
	MaxDepth = 100
	MaxCount = 1000
)

// aggregation is one type of aggregation with its options.
type aggregation interface {
	// write appends the members of the result's JSON object.
	write(r *reducer, res *result)
}

// linker is an aggregation that checks where it stands in the tree, once the whole tree has
// been read.
type linker interface{ link(n *node) error }

// collector is an aggregation that shards run: any but a pipeline.
type collector interface {
	plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error)
}

// merger is an aggregation with work to do before pipelines run, such as choosing its buckets.
type merger interface {
	merge(r *reducer, res *result) error
}

// multiBucket is an aggregation with many buckets. A label is a bucket's key as text.
type multiBucket interface {
	label(r *reducer, res *result, b *bucket) string
}

// metricAggregation is an aggregation with numbers that a path can name. If it has a single
// one, its key is "". Whether value fails must not depend on the result, so that paths can be
// checked before there is one.
type metricAggregation interface {
	value(s *schema, res *result, key string) (float64, error)
}

// typeNamer is an aggregation whose name under typed_keys differs from its type in the request.
type typeNamer interface{ typeName(s *schema) string }

type shape uint8

const (
	metricShape shape = iota
	oneBucket
	manyBuckets
	pipelineShape
)

type kind struct {
	shape shape
	parse func(p *parser) (aggregation, error)
}

var kinds = map[string]kind{
	"adjacency_matrix":         {manyBuckets, parseAdjacencyMatrix},
	"auto_date_histogram":      {manyBuckets, parseAutoDateHistogram},
	"categorize_text":          {manyBuckets, parseCategorizeText},
	"composite":                {manyBuckets, parseComposite},
	"counted_terms":            {manyBuckets, parseCountedTerms},
	"date_histogram":           {manyBuckets, parseDateHistogram},
	"date_range":               {manyBuckets, parseRange},
	"filters":                  {manyBuckets, parseFilters},
	"geo_distance":             {manyBuckets, parseGeoDistance},
	"geohash_grid":             {manyBuckets, parseGeoGrid},
	"geotile_grid":             {manyBuckets, parseGeoGrid},
	"histogram":                {manyBuckets, parseHistogram},
	"ip_prefix":                {manyBuckets, parseIPPrefix},
	"ip_range":                 {manyBuckets, parseIPRange},
	"multi_terms":              {manyBuckets, parseMultiTerms},
	"range":                    {manyBuckets, parseRange},
	"rare_terms":               {manyBuckets, parseRareTerms},
	"significant_terms":        {manyBuckets, parseSignificant},
	"significant_text":         {manyBuckets, parseSignificant},
	"terms":                    {manyBuckets, parseTerms},
	"time_series":              {manyBuckets, parseTimeSeries},
	"variable_width_histogram": {manyBuckets, parseVariableWidth},

	"children":            {oneBucket, parseJoin},
	"diversified_sampler": {oneBucket, parseSampler},
	"filter":              {oneBucket, parseFilter},
	"global":              {oneBucket, parseGlobal},
	"missing":             {oneBucket, parseMissing},
	"nested":              {oneBucket, parseNested},
	"parent":              {oneBucket, parseJoin},
	"random_sampler":      {oneBucket, parseRandomSampler},
	"reverse_nested":      {oneBucket, parseNested},
	"sampler":             {oneBucket, parseSampler},

	"avg":                       {metricShape, parseStatistic},
	"boxplot":                   {metricShape, parseBoxplot},
	"cardinality":               {metricShape, parseCardinality},
	"extended_stats":            {metricShape, parseStats},
	"geo_bounds":                {metricShape, parseGeoBounds},
	"geo_centroid":              {metricShape, parseGeoCentroid},
	"geo_line":                  {metricShape, parseGeoLine},
	"matrix_stats":              {metricShape, parseMatrixStats},
	"max":                       {metricShape, parseStatistic},
	"median_absolute_deviation": {metricShape, parseDeviation},
	"min":                       {metricShape, parseStatistic},
	"percentile_ranks":          {metricShape, parsePercentiles},
	"percentiles":               {metricShape, parsePercentiles},
	"rate":                      {metricShape, parseRate},
	"scripted_metric":           {metricShape, parseScriptedMetric},
	"stats":                     {metricShape, parseStats},
	"string_stats":              {metricShape, parseStringStats},
	"sum":                       {metricShape, parseStatistic},
	"t_test":                    {metricShape, parseTTest},
	"top_hits":                  {metricShape, parseTopHits},
	"top_metrics":               {metricShape, parseTopMetrics},
	"value_count":               {metricShape, parseStatistic},
	"weighted_avg":              {metricShape, parseWeightedAvg},

	"avg_bucket":             {pipelineShape, parseBucketStatistic},
	"bucket_script":          {pipelineShape, parseBucketScript},
	"bucket_selector":        {pipelineShape, parseBucketSelector},
	"bucket_sort":            {pipelineShape, parseBucketSort},
	"cumulative_cardinality": {pipelineShape, parseCumulativeCardinality},
	"cumulative_sum":         {pipelineShape, parseCumulativeSum},
	"derivative":             {pipelineShape, parseDerivative},
	"extended_stats_bucket":  {pipelineShape, parseBucketStats},
	"max_bucket":             {pipelineShape, parseBucketStatistic},
	"min_bucket":             {pipelineShape, parseBucketStatistic},
	"moving_fn":              {pipelineShape, parseMovingFunction},
	"moving_percentiles":     {pipelineShape, parseMovingPercentiles},
	"normalize":              {pipelineShape, parseNormalize},
	"percentiles_bucket":     {pipelineShape, parseBucketPercentiles},
	"serial_diff":            {pipelineShape, parseSerialDiff},
	"stats_bucket":           {pipelineShape, parseBucketStats},
	"sum_bucket":             {pipelineShape, parseBucketStatistic},
}

// Kinds returns the name of every kind of aggregation.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// missingAggregations are aggregations of Elasticsearch that taut lacks. They are refused by
// name.
var missingAggregations = strings.Fields(`bucket_correlation bucket_count_ks_test
	cartesian_bounds cartesian_centroid change_point frequent_item_sets geohex_grid inference`)

// node is an aggregation in its place in the tree.
type node struct {
	aggregation
	name, kind string
	shape      shape
	index      int // among all nodes of the request
	meta       []byte
	parent     *node // nil for the root, which stands for the request
	children   []*node
	pipelines  []*node // in the order in which they run
	scale      float64 // how many documents one stands for, below a random_sampler
}

func (n *node) top() bool { return n.parent.parent == nil }

// above returns the nearest ancestor that passes a test, or nil.
func (n *node) above(test func(*node) bool) *node {
	for n = n.parent; n.parent != nil; n = n.parent {
		if test(n) {
			return n
		}
	}
	return nil
}

func (n *node) child(name string) *node {
	for _, child := range slices.Concat(n.children, n.pipelines) {
		if child.name == name {
			return child
		}
	}
	return nil
}

// Options are what aggregations take from the rest of a request.
type Options struct {
	Clock      *mapping.Clock
	MaxBuckets int
	TypedKeys  bool
	TotalAsInt bool
}

// Request is a request's aggregations. It is immutable.
type Request struct {
	options Options
	root    node
	nodes   []*node
	values  []*valueSpec
	sorts   []*hits.Options
	queries []query.Query
}

// Queries returns the queries within the aggregations.
func (q *Request) Queries() []query.Query { return q.queries }

// Kinds yields the kind of each aggregation, at any depth.
func (q *Request) Kinds() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, n := range q.nodes {
			if !yield(n.kind) {
				return
			}
		}
	}
}

// Inherit completes a Request with the options of its search's own hits.
func (q *Request) Inherit(outer *hits.Options) {
	for _, inner := range q.sorts {
		inner.InheritFields(outer)
	}
}

// Parse reads the value of "aggs". It returns nil if there are none.
func Parse(r *parse.Reader, options Options) (*Request, error) {
	q := &Request{options: options, root: node{scale: 1, shape: oneBucket}}
	if err := q.parseLevel(r, &q.root, 0); err != nil || len(q.nodes) == 0 {
		return nil, err
	}
	return q, q.root.linkAll()
}

func (q *Request) parseLevel(r *parse.Reader, parent *node, depth int) error {
	return r.Object(func(name string) error {
		switch {
		case depth >= MaxDepth:
			return compat.IllegalArgument("The nested depth of the aggregations exceeds the maximum of [%d]", MaxDepth)
		case len(q.nodes) >= MaxCount:
			return compat.IllegalArgument("A search may have at most [%d] aggregations", MaxCount)
		case name == "" || strings.ContainsAny(name, "[]>"):
			return r.Errorf("Invalid aggregation name [%s]. Aggregation names can contain any character except '[', ']', and '>'", name)
		}
		n := &node{name: name, index: len(q.nodes), parent: parent}
		q.nodes = append(q.nodes, n)
		p := &parser{r, n, q}
		switch err := r.Object(func(kind string) error { return p.member(kind, depth) }); {
		case err != nil:
			return err
		case n.aggregation == nil:
			return r.Errorf("Missing definition for aggregation [%s]", name)
		case n.shape == pipelineShape:
			parent.pipelines = append(parent.pipelines, n)
		default:
			parent.children = append(parent.children, n)
		}
		return nil
	})
}

func (p *parser) member(key string, depth int) (err error) {
	n := p.node
	switch kind, known := kinds[key]; {
	case (key == "aggs" || key == "aggregations") && p.Absent(): // Elasticsearch refuses a null meta
		return nil
	case p.Kind() != parse.Object:
		return p.Errorf("Expected [START_OBJECT] under [%s], but got a [%s] in [%s]", key, p.Kind(), n.name)
	case key == "meta":
		return p.Raw(&n.meta)
	case (key == "aggs" || key == "aggregations") && len(n.children)+len(n.pipelines) > 0:
		return p.Errorf("Found two sub aggregation definitions under [%s]", n.name)
	case key == "aggs" || key == "aggregations":
		return p.request.parseLevel(p.Reader, n, depth+1)
	case n.aggregation != nil:
		return p.Errorf("Found two aggregation type definitions in [%s]: [%s] and [%s]", n.name, n.kind, key)
	case known:
		n.kind, n.shape = key, kind.shape
		n.aggregation, err = kind.parse(p)
		return err
	case slices.Contains(missingAggregations, key):
		return compat.Unsupported("The [%s] aggregation", key)
	}
	return p.Errorf("Unknown aggregation type [%s]", key).
		CausedBy(compat.Errorf(http.StatusBadRequest, "named_object_not_found_exception", "%s unknown field [%s]", p.Position(), key))
}

// linkAll links the nodes below n, each before its own children.
func (n *node) linkAll() error {
	all := slices.Concat(n.children, n.pipelines)
	if len(all) > 0 && (n.shape == metricShape || n.shape == pipelineShape) {
		return compat.Errorf(http.StatusBadRequest, "aggregation_initialization_exception",
			"Aggregator [%s] of type [%s] cannot accept sub-aggregations", n.name, n.kind)
	}
	for _, child := range all {
		child.scale = n.scale
		if sampler, ok := n.aggregation.(*randomSampler); ok {
			child.scale /= sampler.probability
		}
		if l, ok := child.aggregation.(linker); ok {
			if err := l.link(child); err != nil {
				return err
			}
		}
		if err := child.linkAll(); err != nil {
			return err
		}
	}
	return n.orderPipelines()
}

// Types returns the names of the aggregations.
func Types() []string { return slices.Sorted(maps.Keys(kinds)) }
