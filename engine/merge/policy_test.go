package merge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func apply(segments []Candidate, r Range) (_ []Candidate, written int64) {
	var merged Candidate
	for _, c := range segments[r.From:r.To] {
		merged.Bytes, merged.Docs = merged.Bytes+c.liveBytes(), merged.Docs+c.Docs-c.Reclaimable
	}
	return slices.Replace(segments, r.From, r.To, merged), merged.Bytes
}

func TestThePolicyKeepsFewSegmentsForLittleRewriting(t *testing.T) {
	// Below the floor, where it is cheap, the policy rewrites more to keep fewer.
	for flushBytes, mostRewrites := range map[int64]int64{100 << 10: 7, 20 << 20: 5} {
		rng := rand.New(rand.NewPCG(1, 1))
		var segments []Candidate
		var flushed, rewritten, written int64
		for range 3000 {
			size := 1000 + rng.Int64N(flushBytes)
			segments, flushed = append(segments, Candidate{Bytes: size, Docs: int(size / 100)}), flushed+size
			for r := Pick(segments); r != (Range{}); r = Pick(segments) {
				segments, written = apply(segments, r)
				rewritten += written
			}
			if len(segments) > 45 {
				t.Fatalf("%d segments hold %d MB", len(segments), flushed>>20)
			}
		}
		if rewritten > mostRewrites*flushed {
			t.Errorf("flushes of up to %d bytes were rewritten %.1f times", flushBytes, float64(rewritten)/float64(flushed))
		}
	}
}

func TestDeletesAreReclaimed(t *testing.T) {
	segments := []Candidate{{Bytes: 100 << 20, Docs: 100, Reclaimable: 15}, {Bytes: 100 << 20, Docs: 100, Reclaimable: 20}}
	if r := Pick(segments); r != (Range{}) {
		t.Fatalf("picked %v below the tolerance", r)
	}
	segments[1].Reclaimable = 30
	if Pick(segments) != (Range{1, 2}) {
		t.Fatalf("picked %v", Pick(segments))
	}
}

func TestVectorsEndInFewSegmentsForLittleRewriting(t *testing.T) {
	const refreshes, docs, perDoc = 5000, 100, 2000
	var segments []Candidate
	rewritten := 0
	for range refreshes {
		segments = append(segments, Candidate{Bytes: docs * perDoc, Docs: docs, Vectors: docs, VectorBytes: docs * perDoc * 3 / 4})
		for r := PickForVectors(segments); r != (Range{}); r = PickForVectors(segments) {
			var merged Candidate
			for _, c := range segments[r.From:r.To] {
				merged.Bytes, merged.Docs, merged.VectorBytes = merged.Bytes+c.Bytes, merged.Docs+c.Docs, merged.VectorBytes+c.VectorBytes
			}
			merged.Vectors, rewritten = merged.Docs, rewritten+merged.Docs
			segments = slices.Replace(segments, r.From, r.To, merged)
		}
	}
	var roots float64
	for _, c := range segments {
		roots += math.Sqrt(float64(c.Docs) / (refreshes * docs))
	}
	if perDocument := rewritten / (refreshes * docs); roots > 2 || perDocument > 12 {
		t.Errorf("a search costs %.1f times that of one segment, and each document was rewritten %d times", roots, perDocument)
	}
	mostlyText := Candidate{Bytes: 1 << 30, Docs: 1e6, Vectors: 1e4, VectorBytes: 1 << 24}
	if r := PickForVectors([]Candidate{mostlyText, mostlyText}); r != (Range{}) {
		t.Errorf("segments with few vectors were merged for them: %v", r)
	}
}
