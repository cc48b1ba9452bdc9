// Package aggs reads Elasticsearch's aggregations, plans them for a shard, and
// reduces the shards' results into the response.
//
// An aggregation is one file and one row of the parsers table.
package aggs

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// Limits on a request's aggregations.
const (
	MaxDepth = 100
	MaxCount = 1000
)

// aggregation is one type of aggregation with its options.
type aggregation interface {
	// link checks the aggregation against its sub-aggregations, once they are read.
	link(n *node) error
	plan(n *node, s *planner, children []aggs.Plan) (aggs.Plan, error)
	// typeName is the prefix of the aggregation's name under typed_keys.
	typeName(n *node, r *reducer) string
	// reduce merges the shards' results, and writes the members of the JSON object.
	reduce(n *node, r *reducer, parts []*aggs.Partial) error
}

var parsers = map[string]func(*parse.Reader, string) (aggregation, error){
	"avg":            parseMetric,
	"date_histogram": parseDateHistogram,
	"max":            parseMetric,
	"min":            parseMetric,
	"stats":          parseMetric,
	"sum":            parseMetric,
	"terms":          parseTerms,
	"value_count":    parseMetric,
}

// missingAggregations are Elasticsearch's, and are refused as such.
var missingAggregations = strings.Fields(`adjacency_matrix auto_date_histogram avg_bucket boxplot bucket_correlation
	bucket_count_ks_test bucket_script bucket_selector bucket_sort cardinality cartesian_bounds cartesian_centroid
	categorize_text change_point children composite cumulative_cardinality cumulative_sum date_range derivative
	diversified_sampler extended_stats extended_stats_bucket filter filters frequent_item_sets geo_bounds geo_centroid
	geo_distance geo_line geohash_grid geohex_grid geotile_grid global histogram inference ip_prefix ip_range matrix_stats
	max_bucket median_absolute_deviation min_bucket missing moving_fn moving_percentiles multi_terms nested normalize
	parent percentile_ranks percentiles percentiles_bucket random_sampler range rare_terms rate reverse_nested sampler
	scripted_metric serial_diff significant_terms significant_text stats_bucket string_stats sum_bucket t_test terms_set
	time_series top_hits top_metrics variable_width_histogram weighted_avg`)

// node is an aggregation in its place in the tree.
type node struct {
	aggregation
	name, kind string
	index      int // among all nodes of the request
	top        bool
	meta       []byte
	children   []*node
}

// Options are what aggregations take from the rest of a request.
type Options struct {
	Now        time.Time
	MaxBuckets int
	TypedKeys  bool
}

// Request is a request's aggregations. It is immutable.
type Request struct {
	options Options
	roots   []*node
	nodes   []*node
}

// Parse reads the value of "aggs". It returns nil if there are none.
func Parse(r *parse.Reader, options Options) (*Request, error) {
	q := &Request{options: options}
	var err error
	if q.roots, err = q.parseLevel(r, 0); err != nil || len(q.roots) == 0 {
		return nil, err
	}
	return q, nil
}

func (q *Request) parseLevel(r *parse.Reader, depth int) (level []*node, err error) {
	err = r.Object(func(name string) error {
		switch {
		case depth >= MaxDepth:
			return compat.IllegalArgument("The nested depth of the aggregations exceeds the maximum of [%d]", MaxDepth)
		case len(q.nodes) >= MaxCount:
			return compat.IllegalArgument("A search may have at most [%d] aggregations", MaxCount)
		case name == "" || strings.ContainsAny(name, "[]>"):
			return r.Errorf("Invalid aggregation name [%s]. Aggregation names can contain any character except '[', ']', and '>'", name)
		}
		n := &node{name: name, index: len(q.nodes), top: depth == 0}
		q.nodes, level = append(q.nodes, n), append(level, n)
		if err := r.Object(func(key string) error { return q.parseMember(r, n, key, depth) }); err != nil {
			return err
		}
		if n.aggregation == nil {
			return r.Errorf("Missing definition for aggregation [%s]", name)
		}
		return n.link(n)
	})
	return level, err
}

func (q *Request) parseMember(r *parse.Reader, n *node, key string, depth int) (err error) {
	read := parsers[key]
	switch {
	case r.Kind() != parse.Object:
		return r.Errorf("Expected [START_OBJECT] under [%s], but got a [%s] in [%s]", key, r.Kind(), n.name)
	case key == "meta":
		return r.Raw(&n.meta)
	case (key == "aggs" || key == "aggregations") && n.children != nil:
		return r.Errorf("Found two sub aggregation definitions under [%s]", n.name)
	case key == "aggs" || key == "aggregations":
		n.children, err = q.parseLevel(r, depth+1)
		return err
	case n.aggregation != nil:
		return r.Errorf("Found two aggregation type definitions in [%s]: [%s] and [%s]", n.name, n.kind, key)
	case read != nil:
		n.kind = key
		n.aggregation, err = read(r, key)
		return err
	case slices.Contains(missingAggregations, key):
		return compat.Unsupported("The [%s] aggregation", key)
	}
	return r.Errorf("Unknown aggregation type [%s]", key).
		CausedBy(compat.Errorf(http.StatusBadRequest, "named_object_not_found_exception", "%s unknown field [%s]", r.Position(), key))
}
