package search

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/document"
)

// SparseVector matches the documents that have any of some tokens in a Weighted field. It scores
// them by the dot product of their weights and its own.
type SparseVector struct {
	Field   string
	Tokens  []WeightedToken
	Pruning *Pruning // nil keeps every token
}

// WeightedToken is one dimension of a sparse vector. Its Weight is not negative.
type WeightedToken struct {
	Token  []byte
	Weight float32
}

// Pruning drops the tokens of a query that are both common and light, which cost the most and count the least.
type Pruning struct {
	// FreqRatio is how many times the field's mean document frequency makes a token common.
	FreqRatio float32
	// WeightRatio is the share of the query's largest weight up to which a token is light.
	WeightRatio float32
	// OnlyPruned keeps just the tokens that would be dropped.
	OnlyPruned bool
}

func (q SparseVector) String() string {
	parts := make([]string, len(q.Tokens))
	for i, t := range q.Tokens {
		parts[i] = printable(t.Token) + "^" + decimal(t.Weight)
	}
	return q.Field + ":{" + strings.Join(parts, " ") + "}"
}

func (q SparseVector) bind(b *binder, boost float32) plan {
	keeps := q.keeper(b.reader)
	plans := make([]plan, 0, len(q.Tokens))
	for _, token := range q.Tokens {
		if t := b.lookUp(q.Field, token.Token); t.docFreq > 0 && keeps(token.Weight, t.docFreq) {
			t.weight, t.linear = boost*token.Weight, true
			plans = append(plans, tokenPlan{t})
		}
	}
	return sumOfAny(plans, 1)
}

// keeper returns whether a token stays in the query. The mean document frequency is estimated as
// Elasticsearch does, with the tokens of the segment that has the most standing for those of the shard.
func (q SparseVector) keeper(r *Reader) func(weight float32, docFreq int) bool {
	if q.Pruning == nil {
		return func(float32, int) bool { return true }
	}
	var postings, docs, distinct int64
	for _, leaf := range r.Leaves {
		if terms := leaf.Segment.Field(q.Field).Terms(); terms != nil {
			postings += terms.PostingCount()
			docs += int64(terms.DocCount())
			distinct = max(distinct, int64(terms.Len()))
		}
	}
	var heaviest float32
	for _, token := range q.Tokens {
		heaviest = max(heaviest, token.Weight)
	}
	common := q.Pruning.FreqRatio * (float32(postings) / float32(docs) / float32(distinct))
	light := q.Pruning.WeightRatio * heaviest
	return func(weight float32, docFreq int) bool {
		pruned := float32(docFreq)/float32(docs) >= common && weight <= light
		return pruned == q.Pruning.OnlyPruned
	}
}

// tokenPlan is the plan of one token of a sparse vector.
type tokenPlan struct{ *termPlan }

// ceiling does not know the token's largest weight. The bounds of its blocks do.
func (tokenPlan) ceiling() float32 { return float32(math.Inf(1)) }

func (t tokenPlan) explain(leaf *openLeaf, doc uint32, score float32) *Explanation {
	s := t.openScorer(leaf, t.bm25)
	at, _ := s.postings.Seek(doc)
	title := fmt.Sprintf("Linear function on the %s field for the %s feature, computed as w * S from:", t.field, printable(t.term))
	return explained(score, title, explained(t.weight, "w, weight of this function"),
		explained(document.WeightOf(s.postings.ExtraFreqs()[at]+1), "S, feature value"))
}

// The rest is how a termScorer scores a token.

func (s *termScorer) scoreWeight(freq uint32) float32 { return s.weight * document.WeightOf(freq) }

// anyLength makes a block's best ratio its largest frequency.
var anyLength = (*[256]float32)(slices.Repeat([]float32{1}, 256))

// weightBound returns the best score in one block of a token's postings.
func (s *termScorer) weightBound(i int) float32 {
	if freq, known := s.postings.BestRatio(i, anyLength); known {
		return s.scoreWeight(uint32(freq))
	}
	s.postings.Load(i) // the list's only block
	return s.scoreWeight(slices.Max(s.postings.ExtraFreqs()) + 1)
}

func (s *termScorer) appendWeightsAbove(out *scoredDocs, floor float32, docs, extraFreqs []uint32) {
	weight, n := s.weight, uint(out.n)
	extraFreqs = extraFreqs[:len(docs)]
	for i, doc := range docs {
		score := weight * document.WeightOf(extraFreqs[i]+1)
		out.docs[n%blockDocs], out.scores[n%blockDocs] = doc, score
		n += uint(oneIf(score > floor))
	}
	out.n = int(n)
}
