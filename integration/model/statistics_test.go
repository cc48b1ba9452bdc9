package model

import (
	"maps"
	"math"
	"slices"
)

// checkStatistics compares t_test, normalize and moving_percentiles of the counters. An expression gives half of each.
func (h *history) checkStatistics(ix *index) {
	h.refresh(ix)
	var halves []float64
	counts := map[float64]float64{}
	for _, doc := range ix.docs {
		for _, n := range doc.values[counter] {
			halves = append(halves, float64(n)/2)
			counts[float64(n)]++
		}
	}
	half := object{"lang": "expression", "source": "doc['n'].value / parts", "params": object{"parts": 2}}
	reply := h.doOn(pick(h, h.machines), "GET", "/"+ix.name+"/_search?size=0", object{
		"query": object{"exists": object{"field": counter}},
		"aggs": object{
			"test": object{"t_test": object{"a": object{"field": counter}, "b": object{"script": half}, "type": "paired"}},
			"steps": object{"histogram": object{"field": counter, "interval": 1, "min_doc_count": 0}, "aggs": object{
				"share":  object{"normalize": object{"buckets_path": "_count", "method": "percent_of_sum"}},
				"own":    object{"percentiles": object{"field": counter, "percents": []int{0}}},
				"so_far": object{"moving_percentiles": object{"buckets_path": "own", "window": 2000, "shift": 1}},
			}},
		},
	})
	type number struct{ Value float64 }
	got := decode[struct {
		Aggregations struct {
			Test  struct{ Value any }
			Steps struct {
				Buckets []struct {
					Key   float64
					Share number
					SoFar struct{ Values map[string]float64 } `json:"so_far"`
				}
			}
		}
	}](h, reply).Aggregations
	p, _ := got.Test.Value.(float64)
	if want := pairedTTest(halves); len(counts) > 1 && math.Abs(p-want) > 1e-6 {
		h.Fatalf("the differences %v have the p-value %v: %v", halves, want, reply)
	}
	shares := 0.0
	for _, bucket := range got.Steps.Buckets {
		shares += bucket.Share.Value
		least := slices.Min(slices.Collect(maps.Keys(counts)))
		if math.Abs(bucket.Share.Value-counts[bucket.Key]/float64(len(halves))) > 1e-9 || bucket.SoFar.Values["0.0"] != least {
			h.Fatalf("the counters are %v: %+v", counts, bucket)
		}
	}
	if math.Abs(shares-float64(min(len(halves), 1))) > 1e-9 {
		h.Fatalf("the counters are %v: %v", counts, reply)
	}
}

// pairedTTest returns the two-sided p-value of some differences. With t = √df tan θ, Student's
// density is in proportion to cos θ to the power of df - 1, which this integrates.
func pairedTTest(differences []float64) float64 {
	var mean, squares float64
	count := float64(len(differences))
	for _, d := range differences {
		mean += d / count
	}
	for _, d := range differences {
		squares += (d - mean) * (d - mean)
	}
	beyond := func(from float64) (area float64) {
		const strips = 4000
		width := (math.Pi/2 - from) / strips
		for i := range strips {
			area += width * math.Pow(math.Cos(from+(float64(i)+0.5)*width), count-2)
		}
		return area
	}
	return beyond(math.Atan(math.Abs(mean)*math.Sqrt(count/squares))) / beyond(0)
}
