package search

import "fmt"

// Listed matches some documents of a Reader, with scores that an earlier search gave them.
type Listed struct {
	// Hits ascend by document, and have no negative score.
	Hits []Hit
	// Explain, if not nil, says how a document came by its score.
	Explain func(doc uint32) *Explanation
}

func (q Listed) String() string { return fmt.Sprintf("listed[%d]", len(q.Hits)) }

func (q Listed) bind(b *binder, boost float32) plan {
	p := newPrecomputedPlan(b.reader, func(leaf *openLeaf, doc uint32, score float32) *Explanation {
		if q.Explain == nil {
			return explained(score, "among the best of all shards")
		}
		earlier := q.Explain(leaf.Base + doc)
		if boost == 1 {
			return earlier
		}
		return explained(score, "product of:", earlier, explained(boost, "boost"))
	})
	for _, hit := range q.Hits {
		leaf := b.reader.LeafOf(hit.Doc)
		p.add(leaf, hit.Doc-b.reader.Leaves[leaf].Base, boost*hit.Score)
	}
	return p.orNil()
}
