package vector

import "math/bits"

const (
	// runBlocks is the most blocks that one call of the kernel scans, since nothing can interrupt it.
	runBlocks = 32
	// rescoreBatch is how many rows are worth fetching from memory side by side.
	rescoreBatch = 12
)

// rankLists queues a part's lists by how likely they are to hold a hit.
func (s *searcher) rankLists(p *partSearch) {
	heads := p.lists
	picks := ascending(&s.all, len(heads))
	if p.isNarrow() {
		p.byList.sort(&p.Part)
		p.progress.handicap = narrowHandicap
	}
	closeness := resize(&s.closeness, len(picks))
	if p.byDistance() {
		p.target.probe.compare(p.centroids, picks, forDistance, closeness)
	} else {
		// The best of a list lies some standard deviations beyond its mean.
		perRadius := 3 * sqrt(p.target.probe.squaredLength/float32(p.Dims))
		p.target.probe.compare(p.centroids, picks, forProduct, closeness)
		for i, list := range picks {
			closeness[i] = closeness[i]*heads[list].shrink + perRadius*heads[list].radius
		}
	}
	p.queued.fill(closeness, picks)
}

// scanLists scans lists, always of the part that has made the least progress, up to a limit or until the pace ends the search.
func (s *searcher) scanLists(limit float32) {
	for !s.Stopped() {
		var next *partSearch
		for i := range s.parts {
			if p := &s.parts[i]; len(p.queued) > 0 && (next == nil || p.progress.at < next.progress.at) {
				next = p
			}
		}
		if next != nil && next.progress.at < limit && (next.progress.at < s.pace.goal(&s.best) || !s.best.full()) {
			s.scanList(next, next.queued.pop().number())
		} else if !s.rescorePending() {
			return
		}
	}
}

// rescorePending reports whether there was anything to rescore.
func (s *searcher) rescorePending() (found bool) {
	for i := range s.parts {
		if p := &s.parts[i]; len(p.pending) > 0 {
			s.rescore(p)
			found = true
		}
	}
	return found
}

func (s *searcher) scanList(p *partSearch, list uint32) {
	members := p.lists[list].size
	expected := float32(members) * float32(p.Count) / float32(p.Len())
	if !p.isNarrow() {
		p.progress.enter(expected, &p.Part)
		s.scanCodes(p, list)
		p.progress.advance(float32(members)*p.shareAllowed(list), expected, &p.Part) // now that the list is in the cache
		return
	}
	allowed := p.byList.counts[list]
	p.progress.enter(float32(allowed), &p.Part)
	p.progress.advance(float32(allowed), expected, &p.Part)
	if allowed*rowCost > members {
		s.scanCodes(p, list)
		return
	}
	p.pending = p.byList.take(list, p.pending)
	if len(p.pending) >= 2*rescoreBatch {
		s.compareRows(p, p.pending)
		p.pending = p.pending[:0]
	}
}

// shareAllowed estimates, from a few members of each block, how much of a list is allowed.
func (p *Part) shareAllowed(list uint32) float32 {
	const stride = 8
	head, size := &p.lists[list], blockSize(p.rows.width)
	if p.Count == p.Len() || head.size == 0 {
		return 1
	}
	tried, allowed := 0, 0
	for member := 0; member < int(head.size); member += stride {
		docs := block(p.codes[(int(head.firstBlock)+member/blockCodes)*size:][:size]).docs()
		tried, allowed = tried+1, allowed+oneIf(hasBit(p.Allowed, docs[member%blockCodes]))
	}
	return float32(allowed) / float32(tried)
}

func (s *searcher) scanCodes(p *partSearch, list uint32) {
	head, size := &p.lists[list], blockSize(p.rows.width)
	if len(p.queued) > 0 {
		prefetch(p.codes[int(p.lists[p.queued[0].number()].firstBlock)*size:])
	}
	base, factors := s.estimatorFor(p, list)
	blocks := p.codes[int(head.firstBlock)*size:][:(int(head.size)+blockCodes-1)/blockCodes*size]
	var masks [runBlocks]uint32
	for len(blocks) > 0 {
		run := blocks[:min(len(blocks), runBlocks*size)]
		blocks = blocks[len(run):]
		factors.floor = s.best.floor - base
		scan(run, p.target.lookup.entries, &factors, s.bounds[:], masks[:])
		for i, mask := range masks[:len(run)/size] {
			if mask == 0 {
				continue
			}
			docs, bounds := block(run[i*size:][:size]).docs(), s.bounds[i*blockCodes:]
			for ; mask != 0; mask &= mask - 1 {
				if slot := bits.TrailingZeros32(mask); p.allows(docs[slot]) {
					p.pending = append(p.pending, rank(base+bounds[slot], docs[slot]))
				}
			}
		}
		if len(p.pending) >= rescoreBatch || !s.best.full() {
			s.rescore(p)
		}
		if len(blocks) > 0 && s.Stopped() {
			return
		}
	}
}

// estimatorFor returns what turns a list's codes into bounds on their closeness: the base is added to what the factors give.
func (s *searcher) estimatorFor(p *partSearch, list uint32) (base float32, f scanFactors) {
	const codeVariance = 0.36 // of a code's product with a vector of the length 1, before its factor
	probe, lookup := &p.target.probe, &p.target.lookup
	centroid, shrink := p.centroids.row(int(list)), p.lists[list].shrink
	var product [1]float32
	probe.compare(p.centroids, []uint32{list}, forProduct, product[:])
	base, squaredLength := shrink*product[0], probe.squaredLength
	if p.byDistance() {
		squaredLength += shrink*shrink*centroid.squaredLength() - 2*base
		base = -squaredLength / 2
	}
	base += probe.margin(centroid, base, s.pace.rowErrors, p.byDistance()) + p.offset
	margin := s.pace.codeErrors * sqrt(codeVariance*squaredLength+lookup.variance)
	return base, scanFactors{scale: lookup.scale, offset: lookup.offset + margin}
}

// rescore compares the rows of a part's pending documents. If they are many, the likeliest go first, and may rule out the rest.
func (s *searcher) rescore(p *partSearch) {
	if len(p.pending) > 2*rescoreBatch {
		p.pending.order()
		s.batch = s.batch[:0]
		for len(p.pending) > 0 && len(s.batch) < max(rescoreBatch, s.best.size) {
			s.batch = append(s.batch, p.pending.pop())
		}
		s.compareRows(p, s.batch)
	}
	kept, floor := 0, rank(s.best.floor, ^uint32(0))
	for _, doc := range p.pending {
		p.pending[kept] = doc
		kept += oneIf(doc >= floor)
	}
	s.compareRows(p, p.pending[:kept])
	p.pending = p.pending[:0]
}
