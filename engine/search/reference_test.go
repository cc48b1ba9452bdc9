package search_test

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// The reference looks at every document and knows nothing of postings, blocks or
// bounds. A score of -1 is no match.

func (c *corpus) each(score func(d *plainDoc) float32) []float32 {
	scores := make([]float32, len(c.docs))
	for i, d := range c.docs {
		scores[i] = score(d)
	}
	return scores
}

func scoreIf(matches bool, score float32) float32 {
	if matches {
		return score
	}
	return -1
}

func (d *plainDoc) dotProduct(tokens []search.WeightedToken, boost float32) float32 {
	sum, matches := 0.0, false
	for _, token := range tokens {
		var largest float32
		for position, term := range d.terms["body"] {
			if term == string(token.Token) {
				largest, matches = max(largest, d.weightAt(position)), true
			}
		}
		sum += float64(boost * token.Weight * largest)
	}
	return scoreIf(matches, float32(sum))
}

func (c *corpus) scores(query search.Query, boost float32) []float32 {
	anyTerm := func(field string, accept func(string) bool) []float32 {
		return c.each(func(d *plainDoc) float32 { return scoreIf(slices.ContainsFunc(d.terms[field], accept), boost) })
	}
	anyNumber := func(field string, accept func(int64) bool) []float32 {
		return c.each(func(d *plainDoc) float32 { return scoreIf(slices.ContainsFunc(d.numbers[field], accept), boost) })
	}
	switch q := query.(type) {
	case search.All, search.None:
		return c.each(func(*plainDoc) float32 { return scoreIf(q == search.All{}, boost) })
	case search.Exists:
		return c.each(func(d *plainDoc) float32 { return scoreIf(len(d.terms[q.Field])+len(d.numbers[q.Field]) > 0, boost) })
	case search.Term:
		return c.bm25(search.Phrase{Field: q.Field, Terms: [][]byte{q.Term}, Positions: []int{0}}, boost)
	case search.SparseVector:
		return c.each(func(d *plainDoc) float32 { return d.dotProduct(q.Tokens, boost) })
	case search.Phrase:
		return c.bm25(q, boost)
	case search.Proximity:
		phrase := search.Phrase{Field: q.Field, Positions: q.Rule.(proximity.Phrase).Offsets}
		for _, w := range q.Words {
			phrase.Terms = append(phrase.Terms, w.Terms...)
		}
		return c.bm25(phrase, boost)
	case search.Where:
		scores := c.scores(q.Query, boost)
		for doc := 0; doc < len(scores); doc += 3 {
			scores[doc] = -1
		}
		return scores
	case search.Rescored:
		scores, doubled := c.scores(q.Query, 1), c.scores(q.Filters[0], 1)
		for doc, score := range scores {
			scores[doc] = scoreIf(score >= 0 && doc%5 != 0, boost*score*(1.5+scoreIf(doubled[doc] >= 0, 1)/2))
		}
		return scores
	case search.TermSet:
		set := map[string]bool{}
		for _, term := range q.Terms {
			set[string(term)] = true
		}
		return anyTerm(q.Field, func(term string) bool { return set[term] })
	case search.Prefix:
		return anyTerm(q.Field, func(term string) bool { return strings.HasPrefix(term, string(q.Prefix)) })
	case search.Automaton:
		return anyTerm(q.Field, func(term string) bool { return q.DFA.Matches([]byte(term)) })
	case search.TermRange:
		return anyTerm(q.Field, func(term string) bool {
			return (q.Min == nil || term > string(q.Min) || !q.ExcludeMin && term == string(q.Min)) &&
				(q.Max == nil || term < string(q.Max) || !q.ExcludeMax && term == string(q.Max))
		})
	case search.NumberRange:
		return anyNumber(q.Field, func(n int64) bool { return q.Min <= n && n <= q.Max })
	case search.NumberSet:
		return anyNumber(q.Field, func(n int64) bool { return slices.Contains(q.Values, n) })
	case search.Boost:
		return c.scores(q.Query, boost*q.Factor)
	case search.ConstantScore:
		scores := c.scores(q.Query, 1)
		for i := range scores {
			scores[i] = scoreIf(scores[i] >= 0, boost)
		}
		return scores
	case search.DisMax:
		sums, counts, best := c.combine(q.Queries, boost)
		for i := range best {
			best[i] = scoreIf(counts[i] > 0, float32(float64(best[i])+float64(q.TieBreaker)*(sums[i]-float64(best[i]))))
		}
		return best
	}
	return c.boolScores(query.(search.Bool), boost)
}

func (c *corpus) combine(queries []search.Query, boost float32) (sums []float64, counts []int, best []float32) {
	sums, counts, best = make([]float64, len(c.docs)), make([]int, len(c.docs)), make([]float32, len(c.docs))
	for _, q := range queries {
		for i, score := range c.scores(q, boost) {
			if score >= 0 {
				sums[i], counts[i], best[i] = sums[i]+float64(score), counts[i]+1, max(best[i], score)
			}
		}
	}
	return sums, counts, best
}

func (c *corpus) boolScores(q search.Bool, boost float32) []float32 {
	must, musts, scores := c.combine(q.Must, boost)
	should, shoulds, _ := c.combine(q.Should, boost)
	_, filters, _ := c.combine(q.Filter, 1)
	_, excluded, _ := c.combine(q.MustNot, 1)
	for i := range scores {
		matches := musts[i] == len(q.Must) && filters[i] == len(q.Filter) && excluded[i] == 0 &&
			shoulds[i] >= q.MinShouldMatch && musts[i]+filters[i]+shoulds[i] > 0
		scores[i] = scoreIf(matches, float32(must[i])+float32(should[i]))
	}
	return scores
}

func (c *corpus) bm25(q search.Phrase, boost float32) []float32 {
	keyword := q.Field == "tags" || q.Field == "code"
	var docs, tokens, idf float64
	docFreqs := make([]float64, len(q.Terms))
	for _, d := range c.docs {
		terms := d.terms[q.Field]
		if keyword {
			terms = slices.Compact(slices.Clone(terms)) // there are at most two
		}
		docs, tokens = docs+float64(min(1, len(terms))), tokens+float64(len(terms))
		for i, term := range q.Terms {
			if slices.Contains(terms, string(term)) {
				docFreqs[i]++
			}
		}
	}
	for _, n := range docFreqs {
		idf += math.Log(1 + (docs-n+0.5)/(n+0.5))
	}
	return c.each(func(d *plainDoc) float32 {
		terms := d.terms[q.Field]
		freq, length := occurrences(terms, q), float64(segment.DecodeLength(segment.EncodeLength(uint32(len(terms)))))
		if keyword {
			freq, length = min(freq, 1), 1
		}
		return scoreIf(freq > 0, boost*float32(idf*2.2*freq/(freq+1.2*(0.25+0.75*length*docs/tokens))))
	})
}

func occurrences(terms []string, q search.Phrase) (n float64) {
starts:
	for start := range terms {
		for i, term := range q.Terms {
			if at := start + q.Positions[i] - q.Positions[0]; at >= len(terms) || terms[at] != string(term) {
				continue starts
			}
		}
		n++
	}
	return n
}

func (c *corpus) sortValue(key *search.SortKey, doc uint32, score float32) search.Value {
	terms, numbers := slices.Sorted(slices.Values(c.docs[doc].terms[key.Source.Field()])),
		slices.Sorted(slices.Values(c.docs[doc].numbers[key.Source.Field()]))
	switch {
	case key.By == search.ByScore:
		return search.Value{Number: document.EncodeFloat32(score)}
	case key.By == search.ByDoc:
		return search.Value{Number: int64(doc)}
	case len(terms)+len(numbers) == 0:
		return key.Missing
	case key.Source.Terms:
		return search.Value{Term: []byte(terms[int(key.Mode)*(len(terms)-1)])}
	case len(numbers) == 1:
		return search.Value{Number: numbers[0]}
	}
	n, sum := len(numbers), int64(0)
	for _, v := range numbers {
		sum += v
	}
	mean := func(sum int64, n int) int64 { return int64(math.Round(float64(sum) / float64(n))) }
	return search.Value{Number: []int64{numbers[0], numbers[n-1], sum, mean(sum, n), mean(numbers[(n-1)/2]+numbers[n/2], 2)}[key.Mode]}
}

// sorted orders hits by the keys, or by score without any.
func (c *corpus) sorted(hits []search.Hit, keys []search.SortKey) []search.Hit {
	hits = slices.Clone(hits)
	for i := range hits {
		for k := range keys {
			hits[i].Values = append(hits[i].Values, c.sortValue(&keys[k], hits[i].Doc, hits[i].Score))
		}
	}
	slices.SortFunc(hits, func(a, b search.Hit) int {
		for k := range keys {
			if order := keys[k].Compare(a.Values[k], b.Values[k]); order != 0 {
				return order
			}
		}
		if len(keys) == 0 && a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Compare(a.Doc, b.Doc)
	})
	return hits
}
