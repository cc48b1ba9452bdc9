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
	return func() aggregator { return &multiTerms{plan: m, tuples: newTuples(s, dimensions, children)} }
}

type multiTerms struct {
	plan *MultiTerms
	*tuples
	ranker *ranker
	keyOf  func(id int64) Key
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
	m.considerBelow(0, owner)
	chosen, otherDocs, err := m.ranker.finish()
	p.OtherDocs = otherDocs
	if err == nil {
		p.Buckets, err = m.last.export(chosen, m.keyOf)
	}
	return p, err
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
