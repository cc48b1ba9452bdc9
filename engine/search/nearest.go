package search

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/taut-search/taut/engine/vector"
)

// Nearest matches the K live documents whose vectors are found nearest to a target. Their scores are exact.
type Nearest struct {
	Field  string
	Target *vector.Target
	// K, Candidates and Exhaustive are those of a vector.Request.
	K, Candidates int
	Exhaustive    bool
	// Filter, if not nil, must match a document for it to be among the K.
	Filter Query
	// Parents, if not nil, makes K count parents, each by its nearest child.
	Parents Query
	// MinScore drops some of the K. It comes before any boost.
	MinScore float32
}

func (q Nearest) String() string { return fmt.Sprintf("knn(%s)[%d]", q.Field, q.K) }

// NearestExactly is a query in which each Nearest matches every vector that reaches its MinScore.
// Inner hits use it, to rank all the children of a hit.
type NearestExactly struct{ Query Query }

func (q NearestExactly) String() string { return q.Query.String() }

func (q NearestExactly) bind(b *binder, boost float32) plan {
	exact := *b
	exact.everyVector = true
	return q.Query.bind(&exact, boost)
}

func (q Nearest) bind(b *binder, boost float32) plan {
	if b.everyVector {
		return Rescored{Query: Exists{q.Field}, Open: q.scoreEach, Drops: true, Name: "vector similarity"}.bind(b, boost)
	}
	if b.recorded != nil { // only the statistics of terms are wanted
		return nil
	}
	gathered := partsPool.Get().(*vectorParts)
	defer gathered.release()
	gathered.gather(b.forRelatives(), &q)
	hits := vector.Search(gathered.parts, vector.Request{
		Target: q.Target, K: q.K, Candidates: q.Candidates, Exhaustive: q.Exhaustive, Stopped: b.control.stopped,
	})
	slices.SortFunc(hits, func(x, y vector.Hit) int { return cmp.Compare(x.Doc, y.Doc) })
	p := newPrecomputedPlan(b.reader, func(_ *openLeaf, _ uint32, score float32) *Explanation {
		return explained(score, "within top k documents")
	})
	for _, hit := range hits {
		if score := q.Target.Score(hit.Closeness); score >= q.MinScore {
			p.add(hit.Part, hit.Doc, score*boost)
		}
	}
	return p.orNil()
}

func (q Nearest) scoreEach(leaf *Leaf) ScoreFunc {
	set, err := leaf.Segment.Field(q.Field).Vectors()
	return func(docs []uint32, scores []float32, _ []Bits) error {
		if err != nil {
			return err
		}
		for i, doc := range docs {
			scores[i] = q.Target.Score(q.Target.Closeness(set.Of(doc)))
			if scores[i] < q.MinScore {
				scores[i] = NoMatch
			}
		}
		return nil
	}
}

// vectorParts is each leaf's vectors, with those that one search may find.
type vectorParts struct {
	parts  []vector.Part
	blocks []Bits // backs the filter's matches in all leaves
}

var partsPool = sync.Pool{New: func() any { return new(vectorParts) }}

func (v *vectorParts) release() {
	clear(v.parts)
	partsPool.Put(v)
}

func (v *vectorParts) gather(b *binder, q *Nearest) {
	leaves := b.reader.Leaves
	v.parts = slices.Grow(v.parts[:0], len(leaves))[:len(leaves)]
	for i := range leaves {
		set, err := leaves[i].Segment.Field(q.Field).Vectors()
		if err != nil {
			b.control.fail(err)
		}
		if set != nil && set.Space == q.Target.Space {
			v.parts[i] = vector.Part{Set: set, Count: set.Len()}
			if set.Len() < leaves[i].Segment.DocCount() || leaves[i].Deletes != nil {
				live := liveVectors(b.reader, q.Field)[i]
				v.parts[i].Allowed, v.parts[i].Count = wordsOf(live.blocks), live.count
			}
		}
	}
	if q.Filter != nil {
		v.narrow(b, b.bindFilter(q.Filter))
	}
	if q.Parents != nil {
		v.groupByParent(b, q.Parents)
	}
}

// narrow allows only the matches of a filter, which may be nil.
func (v *vectorParts) narrow(b *binder, f filter) {
	total := b.reader.docs/blockDocs + len(b.reader.Leaves)
	v.blocks = slices.Grow(v.blocks[:0], total)[:total]
	rest := v.blocks
	b.eachLeaf(func(leaf *openLeaf) {
		part := &v.parts[leaf.index]
		var m matcher
		if f != nil && part.Count > 0 {
			m = f.matcher(leaf)
		}
		part.Count = 0
		if m == nil {
			return
		}
		blocks := rest[:leaf.Segment.BlockCount()]
		rest = rest[len(blocks):]
		clear(blocks)
		for block := m.next(0); block != noBlock && !b.control.stopped(); block = m.next(block + 1) {
			m.add(block, &blocks[block])
			if part.Allowed != nil {
				blocks[block].And((*Bits)(part.Allowed[block*len(Bits{}):]))
			}
			part.Count += blocks[block].Count()
		}
		part.Allowed = wordsOf(blocks)
	})
}

func (v *vectorParts) groupByParent(b *binder, parents Query) {
	for i, blocks := range levelOf(b, parents) {
		words := wordsOf(blocks)
		v.parts[i].Family = func(doc uint32) uint32 { return nextBit(words, doc) }
	}
}

func wordsOf(blocks []Bits) []uint64 {
	return unsafe.Slice(&unsafe.SliceData(blocks)[0], len(blocks)*len(Bits{}))
}

type liveSet struct {
	blocks []Bits
	count  int
}

// liveVectors returns, for each leaf, the live documents that have a vector. The reader keeps them.
func liveVectors(r *Reader, field string) []liveSet {
	type key string
	return Derived(r, key(field), func() []liveSet {
		sets := make([]liveSet, len(r.Leaves))
		for i, leaf := range r.Leaves {
			sets[i].blocks = make([]Bits, leaf.Segment.BlockCount())
			f := leaf.Segment.Field(field)
			if f == nil {
				continue
			}
			present, _ := f.Present() // Field.Vectors reports the same error
			for block := range sets[i].blocks {
				set := &sets[i].blocks[block]
				*set = *present.Block(block)
				leaf.DropDeleted(block, set)
				sets[i].count += set.Count()
			}
		}
		return sets
	})
}
