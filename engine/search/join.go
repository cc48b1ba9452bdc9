package search

import "iter"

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
		r.score = max(r.score, float64(score))
	case mode == ScoreMin:
		r.score = min(r.score, float64(score))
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

// eachScoredBlock yields the blocks of a leaf that have live matches, after it has put those in rows. Their scores are nil unless wanted.
func (b *binder) eachScoredBlock(p plan, leaf *openLeaf, wanted bool, rows *[]uint16) iter.Seq2[int, []float32] {
	return func(yield func(int, []float32) bool) {
		if wanted {
			b.eachCollected(p.scorer(leaf), leaf, rows, yield)
			return
		}
		for block, matches := range blocksOf(p.matcher(leaf)) {
			leaf.DropDeleted(block, matches)
			*rows = matches.AppendRows((*rows)[:0])
			if b.control.stopped() || len(*rows) > 0 && !yield(block, nil) {
				return
			}
		}
	}
}

func (b *binder) eachCollected(s scorer, leaf *openLeaf, rows *[]uint16, yield func(int, []float32) bool) {
	if s == nil {
		return
	}
	found := &leaf.scratch.frames.push().scoredDocs
	defer leaf.scratch.frames.pop()
	for block := s.next(0); block != noBlock && !b.control.stopped(); block = s.next(block + 1) {
		s.collect(block, noFloor, found)
		live, deleted := (*rows)[:0], leaf.Deletes.Block(block)
		for i, doc := range found.docs[:found.n] {
			if !deleted.Has(doc) {
				found.scores[len(live)] = found.scores[i]
				live = append(live, uint16(doc%blockDocs))
			}
		}
		*rows = live
		if len(live) > 0 && !yield(block, found.scores[:len(live)]) {
			return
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
