package aggs

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// sortedHits is an aggregation of the first documents in an order.
type sortedHits struct {
	*hits.Options
	index int // among the request's sorts
}

func (p *parser) newSorted(o *hits.Options) sortedHits {
	p.request.sorts, p.request.queries = append(p.request.sorts, o), append(p.request.queries, o.Queries()...)
	return sortedHits{o, len(p.request.sorts) - 1}
}

func (s sortedHits) newPlan(p *planner) (_ *aggs.TopHits, err error) {
	var request search.Request
	if p.sorts[s.index], err = s.BindSort(p.Session, p.within, &request); err == nil {
		p.orders[s.index], err = s.Order(p.sorts[s.index : s.index+1])
	}
	return &aggs.TopHits{Sort: request.Sort, Size: s.From + s.Size, TrackScores: request.TrackScores}, err
}

// topHit is a hit, and what its shard loaded for it.
type topHit struct {
	*search.Hit
	loaded []byte
}

// bestHits returns the page of hits from all shards. Ties go to the earlier shard.
func (s sortedHits) bestHits(schema *schema, res *result) (all []topHit) {
	for _, p := range res.parts {
		for i := 0; p.Hits != nil && i < len(p.Hits.List); i++ {
			all = append(all, topHit{Hit: &p.Hits.List[i]})
			if i < len(p.Hits.Loaded) {
				all[len(all)-1].loaded = p.Hits.Loaded[i]
			}
		}
	}
	slices.SortStableFunc(all, func(a, b topHit) int { return schema.orders[s.index].Compare(a.Hit, b.Hit) })
	return all[min(s.From, len(all)):min(s.From+s.Size, len(all))]
}

type topHits struct{ sortedHits }

func parseTopHits(p *parser) (aggregation, error) {
	o, err := hits.ParseOptions(p.Reader, p.kind, nil)
	if err != nil {
		return nil, err
	}
	return topHits{p.newSorted(o)}, nil
}

func (t topHits) plan(n *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	if err := t.CheckInnerWindow(p.Shard, n.name); err != nil {
		return nil, err
	}
	matched, err := p.matched()
	if err != nil {
		return nil, err
	}
	plan, err := t.newPlan(p)
	plan.Load = func(found []search.Hit) ([][]byte, error) { return t.Fetch(p.Session, matched, found) }
	return plan, err
}

// value takes _score, _sort or _source.field, of a single hit.
func (t topHits) value(s *schema, res *result, key string) (x float64, err error) {
	unsupported := compat.IllegalArgument("path not supported for [%s]: [%s].", res.name, key)
	switch {
	case t.Size != 1:
		return 0, compat.IllegalArgument("property paths for top_hits [%s] require configuring it with size to 1", res.name)
	case key == "_sort":
		key = "sort"
	case key != "_score" && !strings.HasPrefix(key, "_source."):
		return 0, unsupported
	}
	all := t.bestHits(s, res)
	if len(all) == 0 {
		return math.NaN(), nil
	}
	var found []parse.Scalar
	if err := source.Values(all[0].loaded, key, func(value parse.Scalar) {
		found = append(found, value)
	}); err == nil && key == "_score" && found == nil {
		return math.NaN(), nil // the hit was sorted without one
	} else if err != nil || len(found) != 1 {
		return 0, unsupported
	} else if found[0].Kind != parse.Number {
		return 0, notANumber("String", res.name)
	}
	return parse.ToFloat64(found[0].Text)
}

func (t topHits) write(r *reducer, res *result) {
	total, best := int64(0), float32(math.NaN())
	for _, p := range res.parts {
		if p.Hits != nil {
			total += p.Hits.Total
			if cmp.Less(best, p.Hits.MaxScore) { // NaN is less than any score
				best = p.Hits.MaxScore
			}
		}
	}
	r.open("hits", '{')
	if r.options.TotalAsInt {
		r.integer("total", total)
	} else {
		r.open("total", '{')
		r.integer("value", total)
		r.string("relation", "eq")
		r.close('}')
	}
	if math.IsNaN(float64(best)) || t.SortKeys() > 0 && !t.TrackScores {
		r.null("max_score")
	} else {
		r.out = compat.AppendFloat(r.member("max_score"), best)
	}
	r.open("hits", '[')
	for _, w := range t.bestHits(&r.schema, res) {
		r.separate()
		r.out = append(r.out, w.loaded...)
	}
	r.out = append(r.out, "]}"...)
}
