package aggs

import (
	"cmp"
	"sync"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// Significant finds the values that are more common among the documents than
// in a background. Its Partial has the best Buckets, and Population.
type Significant struct {
	Source values.Source
	// Indexed, if not empty, names the field in whose postings the background of
	// a term is counted, for a Source that is too slow to read for all documents.
	Indexed string
	// Background matches root documents. Level, if not nil, matches all documents
	// of the kind that is collected, of which those in such a root then count.
	Background, Level search.Query
	Score             func(term, all Population) float64
	Accept            func(Key) bool // may be nil
	Size              int
	MinDocs           int64
	Children          []Plan
}

// Population counts documents among those aggregated and in the background.
type Population struct{ Subset, Superset int64 }

func (p *Significant) bind(s scope) factory {
	v := s.bindSource(p.Source)
	keys := newValueKeys(v)
	shared, sizes := s.layOut(keys.size(), p.Children), s.layOut(1, nil)
	background := p.bindBackground(s, keys)
	return func() aggregator {
		return &significant{
			Significant: p, grouper: shared.newGrouper(v, keys), distinct: keys, sizes: sizes.newBuckets(), background: background,
		}
	}
}

type significant struct {
	*Significant
	grouper
	distinct   *valueKeys
	sizes      *buckets // of the owners
	background *background

	accept func(key int64) bool
	keyOf  func(key int64) Key
}

func (s *significant) collect(b *docBatch) error {
	if err := s.sizes.addAll(b); err != nil {
		return err
	}
	return s.grouper.collect(b)
}

func (s *significant) absorb(peer aggregator, owners []bucketID) error {
	if err := s.sizes.absorbBuckets(peer.(*significant).sizes, owners); err != nil {
		return err
	}
	return s.buckets.absorb(peer, owners)
}

func (s *significant) partial(owner bucketID) (p Partial, err error) {
	if s.keyOf == nil {
		s.accept, s.keyOf = s.distinct.acceptor(s.Accept), s.distinct.exporter()
	}
	p.Population = &Population{Subset: s.sizes.candidate(0, s.sizes.find(owner, 0)).docs}
	if p.Population.Superset, err = s.background.size(); err != nil {
		return p, err
	}
	best := topCandidates{size: s.Size, compare: func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.metricValue, a.metricValue), s.source.compare(b.key, a.key))
	}}
	for c := range s.bucketsOf(owner) {
		if c.docs < s.MinDocs || s.accept != nil && !s.accept(c.key) {
			continue
		}
		docs, err := s.background.frequency(c.key, s.keyOf)
		if err != nil {
			return p, err
		}
		c.metricValue = s.Score(Population{c.docs, docs}, *p.Population)
		best.offer(c)
	}
	chosen := best.sorted()
	p.Buckets, err = s.export(chosen, s.keyOf)
	for i := 0; err == nil && i < len(chosen); i++ {
		p.Buckets[i].Background, err = s.background.frequency(chosen[i].key, s.keyOf)
	}
	return p, err
}

// background counts the documents to compare with. Only Partials ask it.
type background struct {
	run       *Run
	size      func() (int64, error)
	keyCounts func() (*table, error) // nil if a field's postings are asked instead

	indexed string
	filter  search.Query // nil if the field's statistics will do
	known   []uint32     // by key: what the postings said, plus one
	terms   segment.TermIterator
}

func (p *Significant) bindBackground(s scope, keys *valueKeys) *background {
	g := &background{run: s.Run, indexed: p.Indexed}
	if _, all := p.Background.(search.All); all && p.Level == nil && p.Indexed != "" && !s.reader.Restricted() {
		g.size = func() (int64, error) { return indexedDocs(s.reader), nil }
		return g
	}
	var docs docFilter = s.prepare(p.Background, false)
	if p.Level != nil {
		docs = s.descendants(p.Background, p.Level)
	}
	g.filter = p.Background
	if p.Indexed == "" {
		g.keyCounts = newKeyCounter(s, keys, docs)
	}
	g.size = sync.OnceValues(func() (size int64, _ error) {
		err := s.scan(docs, func(b *docBatch) error {
			size += int64(b.count)
			return nil
		})
		return size, err
	})
	return g
}

// indexedDocs counts as the statistics of terms do: deleted documents too.
func indexedDocs(r *search.Reader) (docs int64) {
	for _, leaf := range r.Leaves {
		docs += int64(leaf.Segment.DocCount())
		if leaf.Segment.Tombstones() != nil {
			docs -= int64(leaf.Segment.Tombstones().Len())
		}
	}
	return docs
}

func (g *background) frequency(key int64, keyOf func(int64) Key) (int64, error) {
	if g.keyCounts != nil {
		counts, err := g.keyCounts()
		return counts.candidate(key, counts.find(0, key)).docs, err
	}
	if err := grow(g.run, &g.known, int(key)+1); err != nil {
		return 0, err
	}
	if g.known[key] == 0 {
		docs, err := g.countTerm(keyOf(key).Term)
		if err != nil {
			return 0, err
		}
		g.known[key] = uint32(docs) + 1
	}
	return int64(g.known[key] - 1), nil
}

func (g *background) countTerm(term []byte) (docs int64, _ error) {
	reader := g.run.reader
	if g.filter != nil {
		both := search.Bool{Filter: []search.Query{search.Term{Field: g.indexed, Term: term}, g.filter}}
		result, err := search.Search(g.run.ctx, reader, &search.Request{Query: both, CountUpTo: search.CountAll})
		return result.Total, err
	}
	for _, leaf := range reader.Leaves {
		if terms := leaf.Segment.Field(g.indexed).Terms(); terms != nil && g.terms.Reset(terms).SeekExact(term) {
			docs += int64(g.terms.DocFreq())
		}
	}
	return docs, nil
}
