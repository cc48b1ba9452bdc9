package phases

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// rankingExplainer says how the rankings of a request scored the documents of one shard. Tools
// take a retriever's ranks out of these descriptions, so they are worded as Elasticsearch's are.
type rankingExplainer struct {
	rankings []searchrequest.Ranking
	lists    [][]query.RankedDoc
	searches []func(*search.Hit) *search.Explanation // for each ranking that is a search
}

// explainRankings lets the queries that the phase compiles from now on explain the documents of rankings.
func (p *shardPhase) explainRankings() error {
	if p.session.Ranked == nil {
		return nil
	}
	e := &rankingExplainer{rankings: p.Rankings, lists: p.session.Ranked}
	e.searches = make([]func(*search.Hit) *search.Explanation, len(p.Rankings))
	p.session.ExplainRanked = e.explain
	for i, ranking := range p.Rankings {
		if ranking.Search == nil {
			continue
		}
		own := begin(p.session.Context, ranking.Search, p.session.Shard)
		own.session.ExplainRanked = e.explain
		compiled, err := own.session.Compile(own.Query, nil)
		if err != nil {
			return err
		}
		if e.searches[i], err = own.explainer(compiled.Query); err != nil {
			return err
		}
	}
	return nil
}

// explain explains a document that is in the list of a ranking.
func (e *rankingExplainer) explain(ranking int, doc uint32) *search.Explanation {
	at, _ := slices.BinarySearchFunc(e.lists[ranking], doc, func(d query.RankedDoc, doc uint32) int { return cmp.Compare(d.Doc, doc) })
	listed := &e.lists[ranking][at]
	switch f := e.rankings[ranking].Fusion; {
	case f == nil:
		return e.searches[ranking](rescoredHit(listed))
	case f.RankConstant > 0:
		return e.explainReciprocal(f, listed)
	default:
		return e.explainLinear(f, listed)
	}
}

// rescoredParts carries what rescoreWith has recorded in a hit into a list, and rescoredHit carries it back.
func rescoredParts(hit *search.Hit) []query.ScorePart {
	parts := make([]query.ScorePart, len(hit.Values))
	for i, inWindow := range hit.Values {
		if !inWindow.Null {
			parts[i].Rank = 1
		}
	}
	return parts
}

func rescoredHit(listed *query.RankedDoc) *search.Hit {
	hit := &search.Hit{Doc: listed.Doc}
	for _, part := range listed.Parts {
		hit.Values = append(hit.Values, search.Value{Null: part.Rank == 0})
	}
	return hit
}

func (e *rankingExplainer) explainReciprocal(f *searchrequest.Fusion, listed *query.RankedDoc) *search.Explanation {
	sum := &search.Explanation{Match: true, Value: listed.Score}
	var ranks []string
	for i, part := range listed.Parts {
		ranks = append(ranks, strconv.Itoa(part.Rank))
		detail := &search.Explanation{Description: "rrf score: [0], result not found in query " + inputLabel(f, i)}
		if part.Rank > 0 {
			detail = e.explainInput(f, i, listed.Doc, float32(part.Rank), fmt.Sprintf(
				"rrf score: [%s], for rank [%d] in query %s computed as [1 / (%[2]d + %[4]d)], for matching query with score",
				decimal(contribution(f, i, part)), part.Rank, inputLabel(f, i), f.RankConstant))
		}
		sum.Details = append(sum.Details, detail)
	}
	sum.Description = fmt.Sprintf(
		"rrf score: [%s] computed for initial ranks [%s] with rankConstant: [%d] as sum of [1 / (rank + rankConstant)] for each query",
		decimal(listed.Score), strings.Join(ranks, ", "), f.RankConstant)
	return sum
}

func (e *rankingExplainer) explainLinear(f *searchrequest.Fusion, listed *query.RankedDoc) *search.Explanation {
	sum := &search.Explanation{Match: true, Value: listed.Score}
	var scores, weights []string
	for i, part := range listed.Parts {
		scores, weights = append(scores, decimal(part.Score)), append(weights, decimal(f.Inputs[i].Weight))
		detail := &search.Explanation{Description: "weighted score: [0], result not found in query " + inputLabel(f, i)}
		if weighted := contribution(f, i, part); part.Rank > 0 {
			detail = e.explainInput(f, i, listed.Doc, weighted, fmt.Sprintf(
				"weighted score: [%s] in query %s computed as [%s * %s] using score normalizer [%s] "+
					"for original matching query with score:",
				decimal(weighted), inputLabel(f, i), weights[i], scores[i], f.Inputs[i].Normalizer))
		}
		sum.Details = append(sum.Details, detail)
	}
	sum.Description = fmt.Sprintf("weighted linear combination score: [%s] computed for normalized scores [%s] and weights [%s] "+
		"as sum of (weight[i] * score[i]) for each query.", decimal(listed.Score), strings.Join(scores, ", "), strings.Join(weights, ", "))
	return sum
}

func (e *rankingExplainer) explainInput(f *searchrequest.Fusion, input int, doc uint32, value float32, text string) *search.Explanation {
	details := []*search.Explanation{e.explain(f.Inputs[input].Ranking, doc)}
	return &search.Explanation{Match: true, Value: value, Description: text, Details: details}
}

func inputLabel(f *searchrequest.Fusion, input int) string {
	if name := f.Inputs[input].Name; name != "" {
		return fmt.Sprintf("at index [%d] [%s]", input, name)
	}
	return fmt.Sprintf("at index [%d]", input)
}

func decimal(f float32) string { return string(compat.AppendFloat(nil, f)) }
