package search

import (
	"encoding/hex"
	"math"

	"github.com/taut-search/taut/engine/segment"
)

// BM25's parameters. Every step below rounds to float32 where Lucene's does,
// and the explicit conversions also keep Go from fusing a multiply and an add.
const (
	k1           float32 = 1.2
	lengthWeight float32 = 0.75 // b
)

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
	name    string
	docs    int64
	perNorm [256]float32 // 1 / (k1 * (1 - b + b * length / average length))
}

func (b *binder) fieldWeight(name string) *fieldWeight {
	for _, f := range b.fields {
		if f.name == name {
			return f
		}
	}
	stats := b.fieldStatistics(name)
	f := &fieldWeight{name: name, docs: stats.Docs}
	average := float32(float64(stats.Tokens) / float64(stats.Docs))
	for norm := range f.perNorm {
		length := float32(segment.DecodeLength(byte(norm)))
		f.perNorm[norm] = 1 / float32(k1*((1-lengthWeight)+float32(lengthWeight*length)/average))
	}
	b.fields = append(b.fields, f)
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

// idf returns the weight of a term that the reader has in docFreq documents.
func (b *binder) idf(f *fieldWeight, term []byte, docFreq int) float32 {
	n := int64(docFreq)
	if b.recorded != nil {
		b.recorded.Terms[termKey(f.name, term)] = n
	}
	if b.global != nil {
		n = max(n, b.global.Terms[termKey(f.name, term)])
	}
	return float32(math.Log(1 + (float64(f.docs-n)+0.5)/(float64(n)+0.5)))
}

// bm25 scores one term or phrase.
type bm25 struct {
	weight  float32
	perNorm *[256]float32
}

// newBM25 keeps the textbook's factor k1+1, as Elasticsearch does.
func newBM25(f *fieldWeight, boost, idf float32) bm25 {
	return bm25{weight: float32(boost*(1+k1)) * idf, perNorm: &f.perNorm}
}

func (s bm25) score(freq uint32, norm byte) float32 {
	return s.ofRatio(float32(freq) * s.perNorm[norm])
}

// ofRatio never falls as the ratio grows, even after rounding: bounds rely on it.
func (s bm25) ofRatio(ratio float32) float32 { return s.weight - s.weight/(1+float32(ratio)) }
