package aggs

import (
	"hash/fnv"
	"math"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// sampler is sampler, or with values, diversified_sampler.
type sampler struct {
	single
	size, perValue int
	diversity      *valueSpec
}

func parseSampler(p *parser) (_ aggregation, err error) {
	s := &sampler{size: 100, perValue: 1}
	table := parse.Options{p.atLeastAs("shard_size", "shardSize", 1, &s.size)}
	if p.kind == "sampler" {
		return s, p.fields(table)
	}
	table = append(table, p.atLeastAs("max_docs_per_value", "maxDocsPerValue", 1, &s.perValue))
	s.diversity, err = p.values(table.With(p.termsHint(new(string))))
	return s, err
}

func (s *sampler) typeName(*schema) string { return "sampler" }

func (s *sampler) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	plan := &aggs.Sample{Size: s.size, PerValue: s.perValue, Children: children}
	if s.diversity == nil {
		return plan, nil
	}
	c, err := s.diversity.resolve(p, scalars)
	plan.Diversity = &c.source
	return plan, err
}

// randomSampler reports the size of the sample as its own count. The counts and sums below it
// are scaled up to all documents.
type randomSampler struct {
	single
	probability float64
	seed        int
	shardSeed   *int
}

func parseRandomSampler(p *parser) (aggregation, error) {
	s := &randomSampler{seed: math.MinInt}
	err := p.fields(parse.Options{
		parse.Var("probability", p.Float64, &s.probability),
		parse.Var("seed", p.Int, &s.seed),
		parse.Func("shard_seed", func() error {
			s.shardSeed = new(0)
			return p.Int(s.shardSeed)
		}),
	})
	if s.seed == math.MinInt {
		s.seed = int(int32(p.request.options.Clock.Now().UnixNano()))
	}
	if err == nil && (s.probability <= 0 || s.probability > 0.5 && s.probability != 1) {
		err = compat.IllegalArgument("[probability] must be between 0 and 0.5, or exactly 1.0, was [%s]",
			compat.FormatDouble(s.probability))
	}
	return s, err
}

func (s *randomSampler) link(n *node) error {
	switch unfit := findUnscalable(n); {
	case !n.top():
		return compat.IllegalArgument("[random_sampler] aggregation [%s] cannot have a parent aggregation", n.name)
	case len(n.children) == 0:
		return compat.IllegalArgument("[random_sampler] aggregation [%s] must have sub-aggregations", n.name)
	case unfit != nil:
		return compat.IllegalArgument("[random_sampler] aggregation [%s] does not support sampling [%s] aggregation [%s]",
			n.name, unfit.kind, unfit.name)
	}
	return nil
}

// findUnscalable returns an aggregation below n that a sample says nothing about.
func findUnscalable(n *node) *node {
	for _, child := range n.children {
		if slices.Contains([]string{"cardinality", "nested", "reverse_nested", "sampler", "diversified_sampler", "children", "parent"},
			child.kind) {
			return child
		} else if below := findUnscalable(child); below != nil {
			return below
		}
	}
	return nil
}

func (s *randomSampler) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	shard := fnv.New32()
	if s.shardSeed != nil {
		shard.Write([]byte(strconv.Itoa(*s.shardSeed)))
	} else {
		shard.Write([]byte(p.Index + "/" + strconv.Itoa(p.Number)))
	}
	return &aggs.RandomSample{Probability: s.probability, Seed: uint64(s.seed)<<32 | uint64(shard.Sum32()), Children: children}, nil
}

func (s *randomSampler) write(r *reducer, res *result) {
	r.integer("seed", int64(s.seed))
	if s.shardSeed != nil {
		r.integer("shard_seed", int64(*s.shardSeed))
	}
	r.double("probability", s.probability)
	s.single.write(r, res)
}
