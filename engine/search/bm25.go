package search

import (
	"encoding/hex"
	"fmt"
	"math"

	"github.com/taut-search/taut/engine/segment"
)

// Similarity is how a field's terms score: by BM25, or if Boolean, by their boost alone.
//
// Every step below rounds to float32 where Lucene's does, and the explicit
// conversions also keep Go from fusing a multiply and an add.
type Similarity struct {
	K1, B   float32
	Boolean bool
}

// DefaultSimilarity is BM25 with its usual parameters.
var DefaultSimilarity = Similarity{K1: 1.2, B: 0.75}

// Statistics holds the counts behind a query's scores, deleted documents
// included. Summed over shards, they make all shards score alike.
type Statistics struct {
	Fields map[string]FieldStatistics
	Terms  map[string]int64 // document frequencies, by termKey
}

// FieldStatistics counts the documents that have a term in a field, and its tokens.
type FieldStatistics struct{ Docs, Tokens int64 }

func termKey(field string, term []byte) string { return field + " " + hex.EncodeToString(term) }

// CollectStatistics returns the counts that q's scores depend on.
func CollectStatistics(r *Reader, q Query) *Statistics {
	stats := new(Statistics)
	stats.Add(&Statistics{})
	q.bind(&binder{reader: r, control: new(control), scoring: true, recorded: stats, terms: new(segment.TermIterator)}, 1)
	return stats
}

// Add adds another shard's counts.
func (s *Statistics) Add(other *Statistics) {
	if s.Fields == nil || s.Terms == nil {
		s.Fields, s.Terms = map[string]FieldStatistics{}, map[string]int64{}
	}
	for name, field := range other.Fields {
		s.Fields[name] = FieldStatistics{s.Fields[name].Docs + field.Docs, s.Fields[name].Tokens + field.Tokens}
	}
	for key, docFreq := range other.Terms {
		s.Terms[key] += docFreq
	}
}

// fieldWeight is the part of BM25 that the terms of a field share.
type fieldWeight struct {
	Similarity
	name    string
	docs    int64
	average float32      // length
	perNorm [256]float32 // 1 / (k1 * (1 - b + b * length / average))
}

func (b *binder) fieldWeight(name string) *fieldWeight {
	for _, f := range b.fields {
		if f.name == name {
			return f
		}
	}
	b.fields = append(b.fields, b.newFieldWeight(name, b.fieldStatistics(name)))
	return b.fields[len(b.fields)-1]
}

func (b *binder) newFieldWeight(name string, stats FieldStatistics) *fieldWeight {
	f := &fieldWeight{
		Similarity: DefaultSimilarity, name: name, docs: stats.Docs, average: float32(float64(stats.Tokens) / float64(stats.Docs)),
	}
	if b.similarity != nil {
		f.Similarity = b.similarity(name)
	}
	for norm := range f.perNorm {
		length := float32(segment.DecodeLength(byte(norm)))
		f.perNorm[norm] = 1 / float32(f.K1*((1-f.B)+float32(f.B*length)/f.average))
		if f.Boolean {
			f.perNorm[norm] = float32(math.Inf(1)) // any frequency saturates
		}
	}
	return f
}

func (b *binder) fieldStatistics(name string) (stats FieldStatistics) {
	if b.global != nil && b.global.Fields[name].Docs > 0 {
		return b.global.Fields[name]
	}
	for _, leaf := range b.reader.Leaves {
		if terms := leaf.Segment.Field(name).Terms(); terms != nil {
			stats.Docs += int64(terms.DocCount())
			stats.Tokens += terms.TokenCount()
		}
	}
	if b.recorded != nil {
		b.recorded.Fields[name] = stats
	}
	return stats
}

// docFreq returns how many documents count as having a term.
func (b *binder) docFreq(t *termPlan) int64 {
	n := int64(t.docFreq)
	if b.recorded != nil {
		b.recorded.Terms[termKey(t.field, t.term)] = n
	}
	if b.global != nil {
		n = max(n, b.global.Terms[termKey(t.field, t.term)])
	}
	return n
}

func (f *fieldWeight) idf(docFreq int64) float32 {
	return float32(math.Log(1 + (float64(max(0, f.docs-docFreq))+0.5)/(float64(docFreq)+0.5)))
}

// bm25 scores one term or phrase. Its zero value scores nothing but zero.
type bm25 struct {
	weight        float32
	perNorm       *[256]float32
	weightDetails *weightDetails
}

// weightDetails is what a weight was made of, for explanations.
type weightDetails struct {
	*fieldWeight
	boost, idf float32
	docFreqs   []int64
}

// weigh sums the idf of several terms. It keeps the textbook's factor k1+1, as
// Elasticsearch does.
func (f *fieldWeight) weigh(boost float32, docFreqs ...int64) bm25 {
	idf := 0.0
	for _, n := range docFreqs {
		idf += float64(f.idf(n))
	}
	s := bm25{
		weight: boost, perNorm: &f.perNorm,
		weightDetails: &weightDetails{fieldWeight: f, boost: boost * (1 + f.K1), idf: float32(idf), docFreqs: docFreqs},
	}
	if !f.Boolean {
		s.weight = s.weightDetails.boost * s.weightDetails.idf
	}
	return s
}

func (s bm25) score(freq uint32, norm byte) float32 {
	return s.ofRatio(float32(freq) * s.perNorm[norm])
}

// scoreFraction scores a frequency that need not be whole. A weight without lengths, as that of
// intervals, is multiplied by plain saturation: freq / (freq + 1).
func (s bm25) scoreFraction(freq float32, norm byte) float32 {
	if s.perNorm == nil {
		return s.weight * (1 - 1/(1+freq))
	}
	return s.ofRatio(freq * s.perNorm[norm])
}

// ofRatio never falls as the ratio grows, even after rounding: bounds rely on it.
func (s bm25) ofRatio(ratio float32) float32 { return s.weight - s.weight/(1+float32(ratio)) }

func (s bm25) explain(q Query, doc uint32, score, freq float32, norm byte) *Explanation {
	b := s.weightDetails
	title := fmt.Sprintf("weight(%s in %d) [PerFieldSimilarity], result of:", q, doc)
	if b.Boolean {
		return explained(score, title, explained(score, "score(BooleanWeight), computed from:", explained(score, "boost, query boost")))
	}
	idf := explained(b.idf, "idf, sum of:")
	for _, n := range b.docFreqs {
		idf.Details = append(idf.Details, explained(b.fieldWeight.idf(n), "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:",
			explained(float32(n), "n, number of documents containing term"),
			explained(float32(b.docs), "N, total number of documents with field")))
	}
	if len(idf.Details) == 1 {
		idf = idf.Details[0]
	}
	tf := explained(1-1/(1+freq*s.perNorm[norm]), "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:",
		explained(freq, "freq, occurrences of term within document"), explained(b.K1, "k1, term saturation parameter"),
		explained(b.B, "b, length normalization parameter"), explained(float32(segment.DecodeLength(norm)), "dl, length of field"),
		explained(b.average, "avgdl, average length of field"))
	return explained(score, title, explained(score, fmt.Sprintf("score(freq=%s), computed as boost * idf * tf from:", decimal(freq)),
		explained(b.boost, "boost"), idf, tf))
}
