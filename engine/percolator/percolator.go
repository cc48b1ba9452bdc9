// Package percolator searches in reverse: an index holds queries, and a request
// brings the documents. Those are put in a segment on the heap, and each stored query
// that their terms and the rest of the search leave in question is run on it.
package percolator

import (
	"context"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// NewReader returns a reader of documents that are in no index. The sequence number
// of each is its index in docs, and so is its id, unless ids are given. The reader need not be released.
func NewReader(docs []*document.Doc, sources [][]byte, ids ...string) (*search.Reader, error) {
	s, err := buffer.InMemory(docs, sources, ids...)
	if err != nil {
		return nil, err
	}
	return search.NewReader([]search.Leaf{{Segment: s}}), nil
}

// Language reads stored queries, and is safe for concurrent use.
type Language interface {
	// Parse returns what the other methods take. That must depend only on the text, and never change.
	Parse(text []byte) (stored any, err error)
	// Compile returns the query for the Documents.
	Compile(stored any) (search.Query, error)
	// Outline returns a query that matches at least what Compile's does, for any documents and as long as the
	// Version is the same. If it is timed, that is not so for its ranges of numbers.
	Outline(stored any) (q search.Query, timed bool)
}

// Percolator matches stored queries against documents. It is safe for concurrent use.
type Percolator struct {
	// Queries is the shard whose documents each hold a query, as a stored value of Field.
	Queries *search.Reader
	Field   string
	// Documents comes from NewReader.
	Documents *search.Reader
	Language
	Similarity func(field string) search.Similarity
	// Budget, if not nil, caches parsed queries and an index of them, for as long as their segment.
	Budget *memory.Budget
	// Version is comparable, and stands for all that outlines depend on. If it is nil, there is no index.
	Version any

	values sync.Map // of the Documents: a *fieldValues by field
}

// Query matches the stored queries that match a document, each with its best score.
func (p *Percolator) Query() search.Query {
	var candidates search.Query = search.Exists{Field: p.Field}
	if p.Budget != nil && p.Version != nil {
		candidates = search.Where{Name: "candidates", Query: candidates, Test: p.candidates}
	}
	return search.Rescored{Name: "percolate", Query: candidates, Drops: true, Open: p.open}
}

func (p *Percolator) fetcher() *search.Fetcher {
	fetcher := p.Queries.Fetcher()
	fetcher.WantOnly(func(string) bool { return false })
	return fetcher
}

func (p *Percolator) open(leaf *search.Leaf) search.ScoreFunc {
	return func(docs []uint32, scores []float32, _ []search.Bits) error {
		fetcher := p.fetcher()
		defer fetcher.Close()
		for i, doc := range docs {
			hits, _, err := p.run(fetcher, leaf.Base+doc)
			if err != nil {
				return err
			}
			scores[i] = search.NoMatch
			if len(hits) > 0 {
				scores[i] = hits[0].Score
			}
		}
		return nil
	}
}

// Slots returns the query in a document of Queries, and the ascending indexes of the
// documents that it matches. Both are nil if the document holds no query.
func (p *Percolator) Slots(doc uint32) (slots []int, stored search.Query, err error) {
	has, err := search.Matches(p.Queries, search.Exists{Field: p.Field}, []uint32{doc})
	if err != nil || !has[0] {
		return nil, nil, err
	}
	fetcher := p.fetcher()
	defer fetcher.Close()
	hits, stored, err := p.run(fetcher, doc)
	for _, hit := range hits {
		slots = append(slots, int(p.Documents.Version(hit.Doc).SeqNo))
	}
	slices.Sort(slots)
	return slots, stored, err
}

// run returns one stored query, and the documents that it matches, the best first.
func (p *Percolator) run(fetcher *search.Fetcher, doc uint32) ([]search.Hit, search.Query, error) {
	stored, err := p.parsed(fetcher, doc)
	if err != nil {
		return nil, nil, err
	}
	compiled, err := p.Compile(stored)
	if err != nil {
		return nil, nil, err
	}
	request := &search.Request{Query: compiled, Size: p.Documents.DocCount(), Similarity: p.Similarity}
	result, err := search.Search(context.Background(), p.Documents, request)
	return result.Hits, compiled, err
}

// parsedKey names a parsed query in the cache.
type parsedKey struct {
	field string
	doc   uint32
}

// parsed returns a document's query.
func (p *Percolator) parsed(fetcher *search.Fetcher, doc uint32) (stored any, err error) {
	leaf := p.Queries.LeafWith(doc)
	key := parsedKey{p.Field, doc - leaf.Base}
	if p.Budget != nil {
		stored = p.Budget.Cache.Get(leaf.Segment, key)
	}
	if stored != nil {
		return stored, nil
	}
	text, err := p.textOf(fetcher, doc)
	if err != nil {
		return nil, err
	}
	stored, err = p.Parse(text)
	const overhead, growth = 512, 8 // of an entry; of a text that is parsed
	if size := int64(overhead + growth*len(text)); err == nil && p.Budget != nil && size < p.Budget.QueryCache.Limit() {
		p.Budget.Cache.Add(leaf.Segment, memory.Entry{Key: key, Value: stored, Bytes: size, Pool: &p.Budget.QueryCache})
	}
	return stored, err
}

// textOf returns a copy of a document's query, or nil if it has none.
func (p *Percolator) textOf(fetcher *search.Fetcher, doc uint32) (text []byte, err error) {
	stored, err := fetcher.Stored(doc)
	document.EachStored(stored.Fields, func(field, value []byte) {
		if string(field) == p.Field {
			text = slices.Clone(value)
		}
	})
	return text, err
}
