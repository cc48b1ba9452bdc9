package search

import "github.com/taut-search/taut/engine/segment"

type termScorer struct {
	termMatcher
	bm25
	norms  *segment.Norms
	linear bool

	// One block of postings often spans many blocks of documents.
	boundOf   int
	lastBound float32
}

func (t *termPlan) openScorer(leaf *openLeaf, weight bm25) termScorer {
	return termScorer{
		termMatcher: newTermMatcher(leaf, &t.lists[leaf.index]),
		bm25:        weight,
		norms:       leaf.Segment.Field(t.field).Norms(),
		linear:      t.linear,
		boundOf:     -1,
	}
}

// postingsBound returns the best score in one block of postings.
func (s *termScorer) postingsBound(i int) float32 {
	if i != s.boundOf {
		s.boundOf, s.lastBound = i, s.weight
		if s.linear {
			s.lastBound = s.weightBound(i)
		} else if ratio, known := s.postings.BestRatio(i, s.perNorm); known {
			s.lastBound = s.ofRatio(ratio)
		}
	}
	return s.lastBound
}

func (s *termScorer) bound(block int) float32 {
	best := noMatch
	if s.next(block) != block {
		return best
	}
	for i := s.overlapping(block); s.within(i, block); i++ {
		if bound := s.postingsBound(i); bound > best {
			best = bound
		}
	}
	return best
}

func (s *termScorer) collect(block int, floor float32, out *scoredDocs) {
	out.n = 0
	for i := s.overlapping(block); s.within(i, block); i++ {
		if floor >= 0 && s.postingsBound(i) <= floor {
			continue
		}
		s.postings.Load(i)
		if from, to := s.span(block); from < to {
			s.appendAbove(out, floor, s.postings.Docs()[from:to], s.postings.ExtraFreqs()[from:to])
		}
	}
}

func (s *termScorer) appendAbove(out *scoredDocs, floor float32, docs, extraFreqs []uint32) {
	if s.linear {
		s.appendWeightsAbove(out, floor, docs, extraFreqs)
		return
	}
	weight, dense, n := s.bm25, s.norms.Dense(), uint(out.n)
	extraFreqs = extraFreqs[:len(docs)]
	for i, doc := range docs {
		var norm byte
		if int(doc) < len(dense) {
			norm = dense[doc]
		} else {
			norm = s.norms.At(doc)
		}
		score := weight.score(extraFreqs[i]+1, norm)
		out.docs[n%blockDocs], out.scores[n%blockDocs] = doc, score
		n += uint(oneIf(score > floor))
	}
	out.n = int(n)
}

func (s *termScorer) probe(_ int, docs []uint32, scores []float32) {
	for i, doc := range docs {
		switch at, found := s.postings.Seek(doc); {
		case !found:
			scores[i] = noMatch
		case s.linear:
			scores[i] = s.scoreWeight(s.postings.ExtraFreqs()[at] + 1)
		default:
			scores[i] = s.score(s.postings.ExtraFreqs()[at]+1, s.norms.At(doc))
		}
	}
}
