// Package search finds, scores and sorts the documents of one shard.
//
// A Query is a plain value. It is bound once to a Reader, which looks up its
// terms and gives a plan. A plan is opened once for each segment, as a matcher
// where only membership counts, or as a scorer. Both work on one block of 4,096
// documents a call, so that interface calls and bounds are paid for by the block
// and the inner loops are plain.
package search

import (
	"math"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/segment"
)

// Bits is a set of the documents of one block.
type Bits = codec.Bits

const (
	blockDocs  = codec.BlockDocs
	blockShift = codec.BlockShift
	noBlock    = math.MaxInt32
)

// Query selects and scores documents.
type Query interface {
	// bind returns nil if nothing can match. Boost multiplies the scores.
	bind(b *binder, boost float32) plan
	// String writes the query in the manner of Lucene's syntax.
	String() string
}

// filter is a query bound to a Reader, without its scores.
type filter interface {
	// cost estimates how many documents match.
	cost() int
	// matcher returns nil if nothing in the leaf can match.
	matcher(leaf *openLeaf) matcher
}

// plan is a query bound to a Reader. It is safe for concurrent use.
type plan interface {
	filter
	// scorer returns nil if nothing in the leaf can match.
	scorer(leaf *openLeaf) scorer
	// ceiling is a score that no document exceeds.
	ceiling() float32
	// cheapToCount is false if counting the matches costs about as much as
	// scoring them, so that one pass should do both.
	cheapToCount() bool
	// explain says how a matching document got its score.
	explain(leaf *openLeaf, doc uint32, score float32) *Explanation
}

// matcher finds the matches of one segment, deleted ones included. Blocks may
// come in any order, but ascending is quickest.
type matcher interface {
	// next returns the first block from this one on that may have a match, or noBlock.
	next(block int) int
	// add adds the block's matches to set.
	add(block int, set *Bits)
	// narrow removes from set whatever does not match.
	narrow(block int, set *Bits)
}

// counter is a matcher that knows how many documents it matches.
type counter interface{ count() int }

// Scores are never negative.
const (
	noMatch float32 = -1
	noFloor float32 = -1
)

// scorer scores the matches of one segment, deleted ones included, for one goroutine. Calls
// must not go back to an earlier block.
//
// A floor is the score that a document must exceed to be of use, which Lucene calls the minimum
// competitive score. A scorer may skip any work that cannot lift a document above it.
type scorer interface {
	next(block int) int
	// bound is a score that no match in the block exceeds, or noMatch.
	bound(block int) float32
	// collect makes out exactly the block's matches that score above floor.
	collect(block int, floor float32, out *scoredDocs)
	// probe scores the given documents, which ascend within the block. One that
	// does not match gets noMatch.
	probe(block int, docs []uint32, scores []float32)
}

// scoredDocs is ascending documents of one block, with their scores.
type scoredDocs struct {
	n      int
	docs   [blockDocs]uint32
	scores [blockDocs]float32
}

// keepAbove drops the documents that do not score above floor.
func (b *scoredDocs) keepAbove(floor float32) {
	n := 0
	for i, score := range b.scores[:b.n] {
		b.docs[n], b.scores[n] = b.docs[i], score
		n += oneIf(score > floor)
	}
	b.n = n
}

// oneIf compiles without a branch, which data would keep mispredicting.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func firstDoc(block int) uint32 { return uint32(block) << blockShift }

// binder holds what a query needs to become a plan: the reader, the statistics to score by, and
// whether scores are wanted. It is for one goroutine.
type binder struct {
	reader      *Reader
	control     *control
	scoring     bool        // false inside a filter
	global      *Statistics // replaces the reader's own, if not nil
	recorded    *Statistics // receives the reader's own, if not nil
	fields      []*fieldWeight
	similarity  func(field string) Similarity // may be nil
	terms       *segment.TermIterator
	enclosing   []Query         // that a document must match to be a result; see eligibility
	everyVector bool            // see NearestExactly
	scoredTerms []plan          // those that have been bound with scores
	compared    int             // about how many values of columns the plan compares, if it looks at every block
	cache       *FilterCache    // may be nil
	paging      bool            // see Request.Paging
	memory      *memory.Account // may be nil
}

// bindAs binds a query with or without scores, whatever is around it.
func (b *binder) bindAs(scoring bool, q Query, boost float32) plan {
	defer func(outside bool) { b.scoring = outside }(b.scoring)
	b.scoring = scoring
	return q.bind(b, boost)
}

// bindFilter binds a query whose scores do not count.
func (b *binder) bindFilter(q Query) filter {
	if p := b.bindAs(false, q, 1); p != nil {
		return p
	}
	return nil
}

// openLeaf is a segment that one worker is searching.
type openLeaf struct {
	*Leaf
	index   int
	scratch *scratch
}
