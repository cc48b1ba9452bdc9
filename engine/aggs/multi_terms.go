package aggs

// MultiTerms groups documents by a value of each Dimension. Its Partial has the
// best Buckets, in Order, and OtherDocs.
type MultiTerms struct {
	Dimensions []Dimension
	Ranking
	Children []Plan
}

func (m *MultiTerms) bind(s scope) factory {
	dimensions, count := s.bindDimensions(m.Dimensions)
	children := s.bindAll(m.Children, count)
	return func() aggregator {
		return &multiTerms{plan: m, tuples: newTuples(s, dimensions, children), oneOwner: s.owners == 1}
	}
}

type multiTerms struct {
	plan *MultiTerms
	*tuples
	oneOwner bool // all the buckets are below it
	ranker   *ranker
	keyOf    func(id int64) Key
}

func (m *multiTerms) collect(b *docBatch) error {
	if err := m.count(b, nil); err != nil {
		return err
	}
	return m.descend(b)
}

func (m *multiTerms) absorb(peer aggregator, owners []bucketID) (err error) {
	other := peer.(*multiTerms)
	for i, t := range m.tables[:len(m.tables)-1] {
		if owners, err = t.absorbTable(other.tables[i], owners, true); err != nil {
			return err
		}
	}
	return m.last.absorbBuckets(other.last, owners)
}

func (m *multiTerms) partial(owner bucketID) (p Partial, err error) {
	if m.ranker == nil {
		m.ranker, m.keyOf = m.plan.newRanker(m.last, m.comparer()), m.exporter()
	}
	if m.oneOwner && owner == 0 {
		m.considerAll()
	} else {
		m.considerBelow(0, owner)
	}
	chosen, otherDocs, err := m.ranker.finish()
	p.OtherDocs = otherDocs
	if err == nil {
		p.Buckets, err = m.last.export(chosen, m.keyOf)
	}
	return p, err
}

// considerAll goes through the buckets in the order of their memory, which is much faster than by their owners.
func (m *multiTerms) considerAll() {
	last := m.tables[len(m.tables)-1]
	for id, docs := range last.Counts {
		if docs > 0 {
			m.ranker.consider(last.candidate(int64(id), bucketID(id)))
		}
	}
}

func (m *multiTerms) considerBelow(dimension int, prefix bucketID) {
	for c := range m.tables[dimension].bucketsOf(prefix) {
		c.key = int64(c.id)
		if dimension == len(m.tables)-1 {
			m.ranker.consider(c)
		} else {
			m.considerBelow(dimension+1, c.id)
		}
	}
}
