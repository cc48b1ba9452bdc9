package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/segment"
)

// WeightedTerm is a term of a field, among others that stand for the same word.
type WeightedTerm struct {
	Field  string
	Term   []byte
	Weight float32
}

func describeTerms(terms []WeightedTerm, separator string) string {
	parts := make([]string, len(terms))
	for i, t := range terms {
		parts[i] = (Term{t.Field, t.Term}).String()
		if t.Weight != 1 {
			parts[i] += "^" + decimal(t.Weight)
		}
	}
	return strings.Join(parts, separator)
}

func (b *binder) lookUpAll(terms []WeightedTerm) (found []*termPlan, docFreqs []int64) {
	for _, t := range terms {
		found = append(found, b.lookUp(t.Field, t.Term))
		docFreqs = append(docFreqs, b.docFreq(found[len(found)-1]))
	}
	return found, docFreqs
}

// Blended is a DisMax of one word in several fields. It evens out their document frequencies,
// so that a field does not score highest merely because the word is rare in it.
type Blended struct {
	Terms      []WeightedTerm
	TieBreaker float32
}

func (q Blended) String() string { return "blended(terms:[" + describeTerms(q.Terms, ", ") + "])" }

func (q Blended) patterns(c *patternCollector, boost float32) {
	for _, t := range q.Terms {
		c.addTerms(t.Field, boost*t.Weight, t.Term)
	}
}

func (q Blended) bind(b *binder, boost float32) plan {
	found, docFreqs := b.lookUpAll(q.Terms)
	// Each step down in frequency counts as one document more, so that the field
	// where the word is most common still wins a tie.
	steps := slices.Compact(slices.SortedFunc(slices.Values(docFreqs), func(x, y int64) int { return cmp.Compare(y, x) }))
	top, fields := slices.Max(docFreqs), make([]FieldStatistics, len(found))
	for i, t := range found {
		fields[i] = b.fieldStatistics(t.field)
		if docFreqs[i] > 0 {
			top = min(top, fields[i].Tokens)
		}
	}
	clauses := make([]plan, len(found))
	for i, t := range found {
		clauses[i] = b.weighTerm(t, boost*q.Terms[i].Weight, min(top+int64(slices.Index(steps, docFreqs[i])), fields[i].Docs))
	}
	return bestOf(clauses, q.TieBreaker)
}

// Pooled scores several terms as if they were one, whose frequency is the
// weighted sum of theirs. Within one field those are synonyms. Across fields it
// is BM25F, for which the fields' lengths are pooled as well.
type Pooled struct {
	Terms []WeightedTerm
	// Fields, for BM25F, names every field with its weight, and no Term.
	Fields []WeightedTerm
}

func (q Pooled) String() string {
	if q.Fields != nil {
		return fmt.Sprintf("CombinedFieldQuery(%s)", describeTerms(q.Terms, " "))
	}
	return fmt.Sprintf("Synonym(%s)", describeTerms(q.Terms, " "))
}

func (q Pooled) patterns(c *patternCollector, boost float32) {
	Blended{Terms: q.Terms}.patterns(c, boost)
}

func (q Pooled) bind(b *binder, boost float32) plan {
	found, docFreqs := b.lookUpAll(q.Terms)
	var weight bm25
	var having []filter
	if b.scoring {
		weight = q.fieldWeight(b).weigh(boost, slices.Max(docFreqs))
	}
	for _, t := range found {
		if t.docFreq > 0 {
			having = append(having, t)
		}
	}
	return newFrequencyPlan(q, anyOf(having, 1), true, weight, func(leaf *openLeaf) frequencyFunc { return q.open(leaf, found) })
}

func (q Pooled) fieldWeight(b *binder) *fieldWeight {
	if q.Fields == nil {
		return b.fieldWeight(q.Terms[0].Field)
	}
	var pooled FieldStatistics
	for _, f := range q.Fields {
		stats := b.fieldStatistics(f.Field)
		pooled = FieldStatistics{max(pooled.Docs, stats.Docs), int64(float64(pooled.Tokens) + float64(f.Weight)*float64(stats.Tokens))}
	}
	return b.newFieldWeight(q.Fields[0].Field, pooled)
}

func (q Pooled) open(leaf *openLeaf, found []*termPlan) frequencyFunc {
	postings, norms := make([]*segment.Postings, len(found)), []*segment.Norms{leaf.Segment.Field(q.Terms[0].Field).Norms()}
	for i, t := range found {
		postings[i] = t.read(leaf)
	}
	for _, f := range q.Fields {
		norms = append(norms, leaf.Segment.Field(f.Field).Norms())
	}
	return func(doc uint32) (freq float32, norm byte) {
		for i, p := range postings {
			if p == nil {
				continue
			}
			if at, has := p.Seek(doc); has {
				freq += q.Terms[i].Weight * float32(p.ExtraFreqs()[at]+1)
			}
		}
		if q.Fields == nil {
			return freq, norms[0].At(doc)
		}
		var length float32
		for i, n := range norms[1:] {
			if n != nil {
				length += q.Fields[i].Weight * float32(segment.DecodeLength(n.At(doc)))
			}
		}
		return freq, segment.EncodeLength(uint32(max(1, math.Round(float64(length)))))
	}
}

// read returns the term's postings in a leaf, or nil.
func (t *termPlan) read(leaf *openLeaf) *segment.Postings {
	if t.lists[leaf.index].DocFreq() == 0 {
		return nil
	}
	return leaf.scratch.read(&t.lists[leaf.index])
}
