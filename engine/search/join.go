package search

import (
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// ScoreMode makes one score of those of a document's matching relatives.
type ScoreMode uint8

// ScoreNone gives zero.
const (
	ScoreAvg ScoreMode = iota
	ScoreMax
	ScoreMin
	ScoreSum
	ScoreNone
)

func (m ScoreMode) String() string { return [...]string{"Avg", "Max", "Min", "Total", "None"}[m] }

// relatedScores combines the scores of one document's matching children, or of its parent.
type relatedScores struct {
	count int
	score float64
}

func (r *relatedScores) add(mode ScoreMode, score float32) {
	r.count++
	switch {
	case r.count == 1:
		r.score = float64(score)
	case mode == ScoreMax:
		r.score = math.Max(r.score, float64(score))
	case mode == ScoreMin:
		r.score = math.Min(r.score, float64(score))
	default:
		r.score += float64(score)
	}
}

func (r *relatedScores) total(mode ScoreMode) float32 {
	if mode == ScoreAvg {
		return float32(r.score / float64(r.count))
	}
	return float32(r.score)
}

// eachLeaf opens the reader's leaves in turn, for a query that runs while it is bound.
func (b *binder) eachLeaf(visit func(leaf *openLeaf)) {
	memory := getScratch()
	for i := range b.reader.Leaves {
		visit(memory.open(b.reader, i))
	}
	memory.release()
}

// bindScoredIf returns a plan that can be asked for scores, zero unless they are wanted.
func (b *binder) bindScoredIf(wanted bool, q Query, boost float32) plan {
	if wanted && b.scoring {
		return q.bind(b, boost)
	}
	return constant(q, b.bindFilter(q), 0)
}

// eachScore yields a leaf's live matches.
func (b *binder) eachScore(p plan, leaf *openLeaf) iter.Seq2[uint32, float32] {
	return func(yield func(uint32, float32) bool) {
		s := p.scorer(leaf)
		if s == nil {
			return
		}
		found := &leaf.scratch.frames.push().scoredDocs
		defer leaf.scratch.frames.pop()
		for block := s.next(0); block != noBlock && !b.control.stopped(); block = s.next(block + 1) {
			s.collect(block, noFloor, found)
			for i, doc := range found.docs[:found.n] {
				if !leaf.Deletes.Block(block).Has(doc) && !yield(doc, found.scores[i]) {
					return
				}
			}
		}
	}
}

// blocksOf yields the matches of each block that may have any. The matcher may be nil.
func blocksOf(m matcher) iter.Seq2[int, *Bits] {
	return func(yield func(int, *Bits) bool) {
		if m == nil {
			return
		}
		for block, set := m.next(0), new(Bits); block != noBlock; block = m.next(block + 1) {
			*set = Bits{}
			m.add(block, set)
			if !yield(block, set) {
				return
			}
		}
	}
}

// Roots matches the documents that are not nested in another, with the score 1.
func Roots() Query {
	return Bool{Must: []Query{All{}}, MustNot: []Query{Exists{segment.ChildField}}}
}

// Nested matches the parents of the documents that Children matches. A
// document's parent is the first after it that Parents matches.
type Nested struct {
	Children, Parents Query
	Mode              ScoreMode
}

func (q Nested) String() string                              { return fmt.Sprintf("nested(%s)", q.Children) }
func (q Nested) patterns(c *patternCollector, boost float32) { c.add(boost, q.Children) }

func (q Nested) bind(b *binder, boost float32) plan {
	b = b.forRelatives()
	children, parents := b.bindScoredIf(q.Mode != ScoreNone, q.Children, boost), b.bindFilter(q.Parents)
	if children == nil || parents == nil || b.recorded != nil {
		return nil
	}
	p := newPrecomputedPlan(b.reader, func(_ *openLeaf, _ uint32, score float32) *Explanation {
		return explained(score, fmt.Sprintf("Score based on the child docs that match %s, using score mode %s", q.Children, q.Mode))
	})
	b.eachLeaf(func(leaf *openLeaf) {
		finder := parentFinder{matcher: parents.matcher(leaf), block: -1}
		var parent uint32
		var family relatedScores
		for doc, score := range b.eachScore(children, leaf) {
			if family.count > 0 && doc > parent {
				p.add(leaf.index, parent, family.total(q.Mode))
				family = relatedScores{}
			}
			if family.count == 0 {
				parent = finder.after(doc)
			}
			if parent != LastDoc && doc != parent {
				family.add(q.Mode, score)
			}
		}
		if family.count > 0 {
			p.add(leaf.index, parent, family.total(q.Mode))
		}
	})
	return p.orNil()
}

type parentFinder struct {
	matcher
	block int
	set   Bits
}

// after returns the first match from doc on, or LastDoc.
func (f *parentFinder) after(doc uint32) uint32 {
	for f.matcher != nil {
		if block := int(doc >> blockShift); block != f.block {
			f.block = f.next(block)
			if f.block == noBlock {
				break
			}
			doc, f.set = max(doc, firstDoc(f.block)), Bits{}
			f.add(f.block, &f.set)
		}
		if word := f.set[doc%blockDocs>>6] >> (doc & 63); word != 0 {
			return doc + uint32(bits.TrailingZeros64(word))
		}
		doc = doc | 63 + 1
	}
	return LastDoc
}

// Joined matches the documents of To that share a term of a field with at least
// MinMatches and at most MaxMatches live documents of From. The field must have
// ordinals, and one term a document.
type Joined struct {
	From, To               Query
	Field                  string
	Mode                   ScoreMode
	MinMatches, MaxMatches int
}

func (q Joined) String() string { return fmt.Sprintf("join(%s on %s)", q.From, q.Field) }

func (q Joined) bind(b *binder, boost float32) plan {
	b = b.forRelatives()
	from, to := b.bindScoredIf(q.Mode != ScoreNone, q.From, 1), b.bindScoredIf(false, q.To, 1)
	if from == nil || to == nil || b.recorded != nil {
		return nil
	}
	families := map[string]*relatedScores{}
	b.eachLeaf(func(leaf *openLeaf) {
		keyOf := termReader(leaf.Leaf, q.Field)
		for doc, score := range b.eachScore(from, leaf) {
			if key := keyOf(doc); key != nil {
				if families[string(key)] == nil {
					families[string(key)] = new(relatedScores)
				}
				families[string(key)].add(q.Mode, score)
			}
		}
	})
	keys := TermSet{Field: q.Field}
	for key, family := range families {
		if q.MinMatches <= family.count && family.count <= q.MaxMatches {
			keys.Terms = append(keys.Terms, []byte(key))
		}
	}
	to = b.bindScoredIf(false, Bool{Filter: []Query{q.To, keys}}, 1)
	if to == nil {
		return nil
	}
	p := newPrecomputedPlan(b.reader, func(_ *openLeaf, _ uint32, score float32) *Explanation {
		return explained(score, fmt.Sprintf("Score based on %s, using score mode %s", q, q.Mode))
	})
	b.eachLeaf(func(leaf *openLeaf) {
		keyOf := termReader(leaf.Leaf, q.Field)
		for doc := range b.eachScore(to, leaf) {
			if q.Mode == ScoreNone {
				p.add(leaf.index, doc, boost)
			} else {
				p.add(leaf.index, doc, boost*families[string(keyOf(doc))].total(q.Mode))
			}
		}
	})
	return p.orNil()
}

// termReader returns a function for a document's first term in a field, or nil.
func termReader(leaf *Leaf, field string) func(doc uint32) []byte {
	cursor := values.Column(field, values.Terms).NewCursor(leaf)
	return func(doc uint32) []byte {
		if ordinals := cursor.Values(doc); len(ordinals) > 0 {
			return cursor.Term(ordinals[0])
		}
		return nil
	}
}

// SharingTerm returns the query for the documents that have the same term in a field
// as one document of a reader. The field must have ordinals.
func SharingTerm(r *Reader, field string, doc uint32) Query {
	leaf := r.LeafWith(doc)
	term := termReader(leaf, field)(doc - leaf.Base)
	if term == nil {
		return None{}
	}
	return Term{Field: field, Term: term}
}

// Descendants matches the documents nested in one of a Reader, with the score 1.
// Siblings matches the documents on that one's level.
type Descendants struct {
	Of       uint32
	Siblings Query
}

func (q Descendants) String() string { return fmt.Sprintf("descendants(%d)", q.Of) }

func (q Descendants) bind(b *binder, boost float32) plan {
	first, _ := b.reader.ChildrenOf(q.Of)
	if before := b.bindFilter(Bool{Filter: []Query{DocRange{first, q.Of}, q.Siblings}}); before != nil {
		memory := getScratch()
		leaf := memory.open(b.reader, b.reader.LeafOf(q.Of))
		for block, siblings := range blocksOf(before.matcher(leaf)) {
			if docs := siblings.AppendDocs(nil, leaf.Base+firstDoc(block)); len(docs) > 0 {
				first = docs[len(docs)-1] + 1
			}
		}
		memory.release()
	}
	return DocRange{first, q.Of}.bind(b, boost)
}
