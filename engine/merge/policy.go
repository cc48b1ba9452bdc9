package merge

import "math"

// Candidate describes a segment to the policy.
type Candidate struct {
	Bytes       int64
	Docs        int
	Reclaimable int  // documents that a merge would drop
	Busy        bool // in a merge already
	Compact     bool
	// Vectors counts those that are searched through lists, and VectorBytes is the size of their exact copies.
	Vectors     int
	VectorBytes int64
}

// Range is the neighbouring segments [From, To). The zero Range is none.
type Range struct{ From, To int }

const (
	// perTier segments of like size may pile up, and merge at once. Each document
	// is rewritten once for each factor of perTier that the shard grows.
	perTier = 8
	// Segments below floorBytes count as that large, so tiny ones do not linger.
	floorBytes = 2 << 20
	// maxBytes keeps the longest merge, and the disk that it needs, bounded.
	maxBytes = 5 << 30
	// A shard may waste up to one part in deletesTolerated on deleted documents.
	deletesTolerated = 5
)

func (c Candidate) liveBytes() int64 {
	return int64(float64(c.Bytes) * float64(c.Docs-c.Reclaimable) / float64(c.Docs))
}

// Surplus returns how many more segments there are than their total size calls for.
func Surplus(segments []Candidate) int {
	var bytes int64
	count := 0
	for _, c := range segments {
		if c.liveBytes() < maxBytes/2 { // Larger segments are never merged with another.
			bytes, count = bytes+c.liveBytes(), count+1
		}
	}
	allowed := 0
	for tier := int64(floorBytes); bytes > 0; tier = min(tier*perTier, maxBytes) {
		allowed += int(min(perTier, (bytes+tier-1)/tier))
		bytes -= perTier * tier
	}
	return count - max(allowed, perTier)
}

// Pick returns the merge to start in the background, if one is due.
func Pick(segments []Candidate) Range {
	surplus := Surplus(segments)
	for i, c := range segments {
		if c.Busy && i > 0 && segments[i-1].Busy {
			surplus-- // A running merge will remove it.
		}
	}
	if surplus > 0 {
		if r := cheapest(segments); r != (Range{}) {
			return r
		}
	}
	return mostDeleted(segments)
}

// cheapest prefers many segments of equal size, then deletes, then small ones.
func cheapest(segments []Candidate) (best Range) {
	bestCost := math.Inf(1)
	for from := range segments {
		var live, onDisk, floored, largest float64
		for to := from + 1; to <= min(from+perTier, len(segments)) && !segments[to-1].Busy; to++ {
			size := float64(segments[to-1].liveBytes())
			live, onDisk = live+size, onDisk+float64(segments[to-1].Bytes)
			if live > maxBytes {
				break
			}
			floored, largest = floored+max(size, floorBytes), max(largest, size, floorBytes)
			cost := largest / floored * math.Pow(live, 0.05) * (live / onDisk) * (live / onDisk)
			if to-from > 1 && cost < bestCost {
				best, bestCost = Range{from, to}, cost
			}
		}
	}
	return best
}

func mostDeleted(segments []Candidate) (best Range) {
	var total, wasted, most int64
	for i, c := range segments {
		waste := c.Bytes - c.liveBytes()
		total += c.Bytes
		if c.Busy {
			continue
		}
		wasted += waste
		if waste > most {
			best, most = Range{i, i + 1}, waste
		}
	}
	if wasted < floorBytes || wasted*deletesTolerated <= total {
		return Range{}
	}
	return best
}

// PickForVectors returns a merge that is worth its cost once writes have slowed. A search for vectors takes time
// by the root of each segment's size, so twenty segments cost it over four times as much as one.
//
// A segment is rewritten only to grow by a third or more, which keeps the cost of a document logarithmic.
func PickForVectors(segments []Candidate) Range {
	const leastVectors, mostForLargest, leastForVectors = 2000, 0.75, 0.2 // the last two are shares of the bytes
	for from := range segments {
		var (
			best                       Range
			live, largest, vectorBytes int64
			vectors                    int
		)
		for to := from + 1; to <= len(segments) && !segments[to-1].Busy; to++ {
			c := segments[to-1]
			live, largest = live+c.liveBytes(), max(largest, c.liveBytes())
			vectors, vectorBytes = vectors+c.Vectors, vectorBytes+c.VectorBytes
			if live > maxBytes {
				break
			}
			isBalanced := to-from > 1 && float64(largest) <= mostForLargest*float64(live)
			if isBalanced && vectors >= leastVectors && float64(vectorBytes) >= leastForVectors*float64(live) {
				best = Range{from, to}
			}
		}
		if best != (Range{}) {
			return best
		}
	}
	return Range{}
}

// PickForced returns the next merge towards at most limit segments. As in
// Lucene, a limit of one also asks for that segment to have no deletes. It must be compact too.
func PickForced(segments []Candidate, limit int) (best Range) {
	if len(segments) == 1 && limit == 1 && (segments[0].Reclaimable > 0 || !segments[0].Compact) {
		return Range{0, 1}
	}
	width, least := len(segments)-limit+1, int64(math.MaxInt64)
	for from := 0; width > 1 && from+width <= len(segments); from++ {
		var bytes int64
		for _, c := range segments[from : from+width] {
			bytes += c.liveBytes()
		}
		if bytes < least {
			best, least = Range{from, from + width}, bytes
		}
	}
	return best
}

// PickDeletes returns a segment that is over a tenth deleted, Elasticsearch's
// threshold for only_expunge_deletes.
func PickDeletes(segments []Candidate) Range {
	for i, c := range segments {
		if c.Reclaimable*10 > c.Docs {
			return Range{i, i + 1}
		}
	}
	return Range{}
}
