package aggs

import (
	"fmt"
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// pipeline is an aggregation that works on the results of others.
type pipeline interface {
	// paths returns all that it reads, from a bucket of its parent.
	paths() []*path
	// run gets the parent's buckets, which it may add results to, reorder or drop.
	run(r *reducer, n *node, buckets []bucket) ([]bucket, error)
}

// orderPipelines puts each pipeline after those that it reads.
func (n *node) orderPipelines() error {
	waits := func(p *node, unfinished []*node) bool {
		return slices.ContainsFunc(p.aggregation.(pipeline).paths(), func(path *path) bool {
			return len(path.steps) > 0 && slices.Contains(unfinished, path.steps[0].node)
		})
	}
	for rest := n.pipelines; len(rest) > 0; rest = rest[1:] {
		i := slices.IndexFunc(rest, func(p *node) bool { return !waits(p, rest) })
		if i < 0 {
			return compat.IllegalArgument("Cyclical dependency found with pipeline aggregator [%s]", rest[0].name)
		}
		ready := rest[i]
		copy(rest[1:], rest[:i])
		rest[0] = ready
	}
	return nil
}

func invalid(format string, args ...any) error {
	return compat.ValidationFailed(fmt.Sprintf(format, args...))
}

// linkPath links a path that starts in the buckets of a pipeline's parent.
func linkPath(p *path, n *node) error {
	switch unknown, ok := p.link(n.parent); {
	case ok:
		return nil
	case len(p.steps) == 0:
		return invalid("No aggregation found for path [%s]", p.text)
	default:
		return invalid("No aggregation [%s] found for path [%s]", unknown, p.text)
	}
}

// needsBuckets checks that a pipeline's parent has many buckets.
func needsBuckets(n *node) error {
	if n.top() {
		return invalid("%s aggregation [%s] must be declared inside of another aggregation", n.kind, n.name)
	} else if n.parent.shape != manyBuckets {
		return invalid("%s aggregation [%s] must be declared inside of a multi-bucket aggregation", n.kind, n.name)
	}
	return nil
}

// needsHistogram checks that the buckets of a pipeline's parent are a series.
func needsHistogram(n *node) error {
	const problem = "%s aggregation [%s] must have a histogram, date_histogram or auto_date_histogram as parent"
	if n.top() {
		return invalid(problem+" but doesn't have a parent", n.kind, n.name)
	} else if !slices.Contains([]string{"histogram", "date_histogram", "auto_date_histogram"}, n.parent.kind) {
		return invalid(problem, n.kind, n.name)
	}
	return nil
}

// gapPolicy says what stands for the value of a bucket that is empty or has none.
type gapPolicy string

const (
	skipGaps    gapPolicy = "skip"
	insertZeros gapPolicy = "insert_zeros"
	keepValues  gapPolicy = "keep_values"
)

func (p *parser) gapPolicy(policy *gapPolicy) parse.Option {
	*policy = skipGaps
	return p.oneOf("gap_policy", (*string)(policy), string(insertZeros), string(skipGaps), string(keepValues))
}

// read returns the number at a path from a bucket of a node. A gap to skip is
// NaN. It is not found if the path leads to nothing in this bucket.
func (g gapPolicy) read(r *reducer, p *path, n *node, b *bucket) (x float64, found bool, err error) {
	x, found, err = r.numberAt(p, n, b)
	counts := len(p.steps) == 0 && p.key == countKey
	switch {
	case isFinite(x) && (b.Docs > 0 || counts || g == keepValues):
		return x, found, err
	case g == insertZeros:
		return 0, found, err
	}
	return math.NaN(), found, err
}

// input is what most pipelines have: one path, a gap policy and a format.
type input struct {
	path   path
	gaps   gapPolicy
	format format
}

func (in *input) commonOptions(p *parser) parse.Options {
	return parse.Options{
		p.gapPolicy(&in.gaps),
		p.StringFunc("format", func(pattern string) (err error) {
			in.format.decimal, err = compat.ParseDecimalFormat(pattern)
			return err
		}),
	}
}

func (in *input) parse(p *parser, more parse.Options) error {
	return in.parseWith(p, in.commonOptions(p).With(more))
}

// parseWith reads buckets_path, and no other options than those of a table.
func (in *input) parseWith(p *parser, table parse.Options) error {
	var paths []string
	err := p.fields(table.With(parse.Options{parse.Var("buckets_path", p.Strings, &paths)}))
	switch {
	case err != nil:
		return err
	case len(paths) == 0:
		return p.Errorf("Missing required field [buckets_path] for %s aggregation [%s]", p.kind, p.name)
	case len(paths) > 1:
		return invalid("buckets_path must contain a single entry for aggregation [%s]", p.name)
	}
	in.path.text = paths[0]
	return nil
}

func (in *input) paths() []*path { return []*path{&in.path} }

// A pipeline's result is, unless it says otherwise, a simple value: the first of its outputs.

func (in *input) typeName(*schema) string { return "simple_value" }

func (in *input) value(_ *schema, res *result, key string) (float64, error) {
	return singleValue(res, key, res.outputs[0])
}

func (in *input) write(r *reducer, res *result) { r.output("value", res.outputs[0], &in.format) }

// add gives a bucket a pipeline's result.
func (b *bucket) add(n *node, outputs ...float64) *result {
	b.children = append(b.children, result{node: n, outputs: outputs})
	return &b.children[len(b.children)-1]
}
