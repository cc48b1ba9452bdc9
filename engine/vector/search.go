package vector

import (
	"math/bits"
	"slices"
	"sync"
)

// Part is a Set, and which of its vectors a search may find.
type Part struct {
	*Set
	// Allowed has a bit for each document that may be found, all of which have a vector.
	// It may be nil if every document has one, and may be found.
	Allowed []uint64
	Count   int // of those documents
	// Family, if not nil, gives documents a number. Only the nearest of each number is a hit. The documents of
	// one number must be consecutive, and either all parts have a Family or none.
	Family func(doc uint32) uint32
}

func (p *Part) allows(doc uint32) bool { return p.Allowed == nil || hasBit(p.Allowed, doc) }

// end is above every document that is allowed.
func (p *Part) end() int { return max(64*len(p.Allowed), p.Count) }

// isNarrow reports whether so few vectors are allowed that their rows take less time than the codes of all.
func (p *Part) isNarrow() bool { return p.Count*rowCost < p.Len() }

// Request describes a search.
type Request struct {
	Target *Target
	K      int
	// Candidates is at least K. The more there are, the more lists are scanned.
	Candidates int
	// Exhaustive has every allowed vector compared.
	Exhaustive bool
	// Stopped is asked now and then, and ends the search with what it has found.
	Stopped func() bool
}

// rowsAhead is how many rows before its turn the kernel fetches a row from memory.
const rowsAhead = 6

// leastKept is how many hits a search keeps at least. It goes on while they change, which one hit would too seldom do.
const leastKept = 10

// searcher is the working memory of Search.
type searcher struct {
	Request
	best    best
	parts   []partSearch
	rotator rotator
	point   []float32 // the rotated target
	shared  preparedTarget
	pace    pace

	all, picks   []uint32
	closeness    []float32
	bounds       [runBlocks * blockCodes]float32
	batch, exact queue
}

// partSearch is the state of one Part's search.
type partSearch struct {
	Part
	index  int
	target *preparedTarget
	own    preparedTarget
	// offset turns what is estimated of a point into a closeness.
	offset float32

	queued   queue // the lists that are yet to be scanned
	byList   allowedByList
	progress progress
	pending  queue // documents that passed as codes, each with its bound
}

// preparedTarget is the target as the segments of one origin see it.
type preparedTarget struct {
	ready  bool
	point  []float32
	row    []byte
	probe  probe
	lookup lookupTable
}

func (t *preparedTarget) set(point, origin []float32) {
	t.ready, t.point = true, append(t.point[:0], point...)
	subtract(t.point, origin)
	r := row(resize(&t.row, len(point)+rowTrailer))
	r.quantize(t.point)
	t.probe.set(r)
	t.lookup.set(t.point)
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

// Search returns the nearest vectors that it finds, the nearest first. They are fewer than K only if no more are allowed.
func Search(parts []Part, request Request) []Hit {
	s := searchers.Get().(*searcher)
	s.Request, s.point, s.shared.ready = request, nil, false
	s.best.reset(max(request.K, leastKept))
	s.pace = paceFor(&s.Request, s.best.size, parts)
	resize(&s.parts, len(parts))
	for i, part := range parts {
		p := &s.parts[i]
		p.Part, p.index, p.progress, p.queued, p.pending = part, i, progress{}, p.queued[:0], p.pending[:0]
		if part.Count > 0 && len(part.lists) > 0 {
			s.prepare(p)
			if !s.Exhaustive && (!part.isNarrow() || s.pace.sortsMatches) {
				s.rankLists(p)
			}
		}
	}
	// The parts without lists come in between: a floor saves them work, and they can only raise it.
	s.scanLists(s.pace.least)
	for i := range s.parts {
		if p := &s.parts[i]; p.Count > 0 && p.progress.expected == 0 && len(p.queued) == 0 {
			s.compareAllowed(p)
		}
	}
	s.scanLists(endless)
	s.completeFamilies()
	hits := s.best.nearest(request.K)
	for i := range s.parts {
		s.parts[i].Part = Part{}
	}
	s.Request = Request{}
	searchers.Put(s)
	return hits
}

// completeFamilies scores all the members of each hit's family, as the lists may not have led to the nearest.
func (s *searcher) completeFamilies() {
	if len(s.parts) == 0 || s.parts[0].Family == nil {
		return
	}
	for _, hit := range slices.Clone(s.best.hits) {
		p, first := &s.parts[hit.Part], hit.Doc
		for first > 0 && p.Family(first-1) == hit.family {
			first--
		}
		for doc := first; int(doc) < p.end() && p.Family(doc) == hit.family; doc++ {
			if p.allows(doc) {
				s.score(p, doc)
			}
		}
	}
}

func (s *searcher) prepare(p *partSearch) {
	if s.point == nil {
		s.rotator.use(s.Target.Space)
		s.point = s.rotator.rotate(s.Target.vector)
	}
	p.target, p.offset = &s.shared, 0
	if p.byDistance() && len(p.origin) > 0 {
		p.target = &p.own
		p.own.set(s.point, p.origin)
	} else if !s.shared.ready {
		s.shared.set(s.point, nil)
	}
	if p.onSphere() {
		p.offset = 1
	} else if !p.byDistance() {
		p.offset = Dot(p.origin, s.point)
	}
}

// appendAllowed appends the documents that may be found, of those from 64 × from up to 64 × to.
func (p *Part) appendAllowed(docs []uint32, from, to int) []uint32 {
	if p.Allowed == nil {
		for doc := 64 * from; doc < min(64*to, p.Count); doc++ {
			docs = append(docs, uint32(doc))
		}
		return docs
	}
	for i, word := range p.Allowed[from:to] {
		for ; word != 0; word &= word - 1 {
			docs = append(docs, uint32(64*(from+i)+bits.TrailingZeros64(word)))
		}
	}
	return docs
}

// compareAllowed compares every allowed vector of a part, by its row if it has one.
func (s *searcher) compareAllowed(p *partSearch) {
	const batchSize = 512
	compare := s.compareRows
	if len(p.lists) == 0 {
		compare = s.compareExactly
	}
	words := (p.end() + 63) / 64
	step := max(batchSize*words/p.Count, 1)
	for from := 0; from < words && !s.Stopped(); from += step {
		s.picks, s.batch = p.appendAllowed(s.picks[:0], from, min(from+step, words)), s.batch[:0]
		for _, doc := range s.picks {
			s.batch = append(s.batch, rank(endless, doc))
		}
		compare(p, s.batch)
	}
}

func (s *searcher) compareExactly(p *partSearch, docs []ranked) {
	for _, doc := range docs {
		s.score(p, doc.number())
	}
}

// compareRows estimates documents from their rows, and scores those that might enter, the likeliest first.
func (s *searcher) compareRows(p *partSearch, docs []ranked) {
	picks, estimates := resize(&s.picks, len(docs)), resize(&s.closeness, len(docs))
	for i, doc := range docs {
		picks[i] = p.docs.rank(doc.number())
		if r := p.rows.row(int(picks[i])); i < rowsAhead { // which also keeps a damaged list from sending the kernel out of bounds
			prefetch(r)
		}
	}
	probe, byDistance := &p.target.probe, p.byDistance()
	share, own := float32(forProduct), float32(0)
	if byDistance {
		share, own = forDistance, probe.squaredLength/2
	}
	probe.compare(p.rows, picks, share, estimates)
	s.exact = s.exact[:0]
	for i, estimate := range estimates {
		estimate -= own
		bound := estimate + probe.margin(p.rows.row(int(picks[i])), estimate, s.pace.rowErrors, byDistance) + p.offset
		if !(bound < s.best.floor) {
			s.exact = append(s.exact, rank(bound, docs[i].number()))
		}
	}
	s.exact.order()
	for _, likely := range s.exact[:min(len(s.exact), leastKept)] {
		prefetch(p.At(int(p.docs.rank(likely.number()))))
	}
	for len(s.exact) > 0 && !(s.exact[0].closeness() < s.best.floor) {
		s.score(p, s.exact.pop().number())
	}
}

// margin returns how much the rounding of two rows is likely to have lowered an estimate at most.
func (p *probe) margin(other row, estimate, rowErrors float32, byDistance bool) float32 {
	const perSquaredStep = 1.0 / 12 // the variance of a rounding
	own, others := p.step*p.step*perSquaredStep, other.step()*other.step()*perSquaredStep
	if byDistance { // the errors also add their own squared length to the distance
		return rowErrors*sqrt(-2*estimate*(own+others)) + float32(len(p.levels))*(own+others)*0.75
	}
	return rowErrors * sqrt(p.squaredLength*others+other.squaredLength()*own)
}

func (s *searcher) score(p *partSearch, doc uint32) {
	hit := Hit{Part: p.index, Doc: doc, family: doc, foundAt: p.progress.midway, Closeness: s.Target.Closeness(p.At(int(p.docs.rank(doc))))}
	if hit.Closeness < s.best.floor {
		return
	}
	if p.Family != nil {
		hit.family = p.Family(doc)
	}
	s.best.offer(hit)
}
