package aggs

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

type stringStats struct {
	*valueSpec
	showsDistribution bool
}

func parseStringStats(p *parser) (_ aggregation, err error) {
	s := new(stringStats)
	s.valueSpec, err = p.values(parse.Options{parse.Var("show_distribution", p.Bool, &s.showsDistribution)})
	return s, err
}

func (s *stringStats) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	c, err := s.resolve(p, acceptedKinds{mapping.Keyword, mapping.Version})
	plan := &aggs.StringStats{Source: c.source}
	if err == nil && c.Kind == mapping.Version {
		plan.AppendText = mapping.AppendVersionText
	}
	return plan, err
}

// measure also returns each character's share, from the largest.
func (s *stringStats) measure(res *result) (outputs, shares []namedNumber) {
	text := aggs.Text{Units: map[uint16]int64{}}
	for _, p := range res.parts {
		text.Add(p.Text)
	}
	lengths, entropy := &text.Lengths, 0.0
	for _, unit := range slices.Sorted(maps.Keys(text.Units)) {
		share := float64(text.Units[unit]) / lengths.Value(aggs.Sum)
		shares, entropy = append(shares, namedNumber{string(rune(unit)), share}), entropy-share*math.Log2(share)
	}
	slices.SortStableFunc(shares, func(a, b namedNumber) int { return cmp.Compare(b.value, a.value) })
	return []namedNumber{
		{"count", float64(res.scaled(lengths.Count))}, {"min_length", lengths.Value(aggs.Min)}, {"max_length", lengths.Value(aggs.Max)},
		{"avg_length", lengths.Value(aggs.Avg)}, {"entropy", entropy},
	}, shares
}

func (s *stringStats) value(_ *schema, res *result, key string) (float64, error) {
	outputs, _ := s.measure(res)
	return namedValue(res, key, outputs)
}

func (s *stringStats) write(r *reducer, res *result) {
	const wholeFigures = 3
	outputs, shares := s.measure(res)
	for i, n := range outputs {
		if i < wholeFigures && isFinite(n.value) {
			r.integer(n.name, int64(n.value))
		} else {
			r.doubleIf(isFinite(n.value), n.name, n.value)
		}
	}
	if s.showsDistribution {
		r.open("distribution", '{')
		for _, n := range shares {
			r.key(n.name)
			r.out = compat.AppendDouble(r.out, n.value)
		}
		r.close('}')
	}
}
