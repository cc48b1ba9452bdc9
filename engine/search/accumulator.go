package search

import "math"

// accumulator adds up the scores of clauses for a list of candidates, which shrinks as they
// fail. The candidates are the frame's docs, and the frame's scores hold the answers of the
// current clause.
type accumulator struct{ *frame }

// start makes some documents the candidates, each with one matching clause.
func (t accumulator) start(from *scoredDocs) {
	t.n = copy(t.docs[:], from.docs[:from.n])
	for i, score := range from.scores[:from.n] {
		t.sums[i], t.counts[i] = float64(score), 1
	}
}

// addClause adds one clause's scores. It then drops the candidates that have matched
// fewer than need clauses, or whose sum is not above floor.
func (t accumulator) addClause(clause scorer, block, need int, floor float64) {
	if t.n > 0 {
		clause.probe(block, t.docs[:t.n], t.scores[:t.n])
		t.addScores(t.scores[:t.n])
		t.keep(need, floor)
	}
}

func (t accumulator) addScores(scores []float32) {
	for i, score := range scores {
		matched := oneIf(score >= 0)
		t.sums[i] += float64(math.Float32frombits(math.Float32bits(score) & -uint32(matched)))
		t.counts[i] += uint16(matched)
	}
}

func (t accumulator) keep(need int, floor float64) {
	n := 0
	for i, sum := range t.sums[:t.n] {
		count := t.counts[i]
		t.docs[n], t.sums[n], t.counts[n] = t.docs[i], sum, count
		n += oneIf(sum > floor) & oneIf(int(count) >= need)
	}
	t.n = n
}

// finish makes out the candidates whose rounded sum is above floor.
func (t accumulator) finish(floor float32, out *scoredDocs) {
	out.n = copy(out.docs[:], t.docs[:t.n])
	for i, sum := range t.sums[:t.n] {
		out.scores[i] = float32(sum)
	}
	out.keepAbove(floor)
}

// probeSum is probe for a sum of clauses. The first, as many as required, must
// all match, and at least need in total.
func probeSum(s *scratch, clauses []scorer, required, need, block int, docs []uint32, scores []float32) {
	t := accumulator{s.frames.push()}
	defer s.frames.pop()
	t.n = copy(t.docs[:], docs)
	clear(t.sums[:t.n])
	clear(t.counts[:t.n])
	for i, clause := range clauses {
		t.addClause(clause, block, max(min(i+1, required), need-(len(clauses)-1-i)), math.Inf(-1))
	}
	survivor := 0
	for i, doc := range docs {
		scores[i] = noMatch
		if survivor < t.n && t.docs[survivor] == doc {
			scores[i] = float32(t.sums[survivor])
			survivor++
		}
	}
}

// clauseFloor returns what one clause must score above for a sum to pass floor,
// when the others add at most rest.
func clauseFloor(floor float32, rest float64) float32 {
	needed := float64(floor) - rest
	if needed < 0 {
		return noFloor
	}
	rounded := float32(needed)
	if float64(rounded) > needed {
		rounded = math.Nextafter32(rounded, noFloor)
	}
	return rounded
}

// padded raises a sum of bounds a little, against rounding. Subtracting any one bound from the
// result then leaves at least the sum of the others.
func padded(total float64) float64 { return total * (1 + 0x1p-36) }

// asBound keeps a bound finite, so that it can be subtracted.
func asBound(total float64) float32 { return float32(min(total, math.MaxFloat32)) }
