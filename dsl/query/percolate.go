package query

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// percolate matches the stored queries that match some documents. It runs each
// stored query that the rest of the search leaves in question.
type percolate struct {
	common
	field, label string
	sources      [][]byte
	lookup       Lookup
}

// Percolation tells, for a hit of a percolate query, which of its documents matched.
type Percolation struct {
	Name    string
	Sources [][]byte
	Slots   func(doc uint32) (slots []int, stored search.Query, err error)
}

func parsePercolate(p *parser) (Query, error) {
	q := &percolate{common: plain}
	p.hasNames = true
	addSource := func() error {
		q.sources = append(q.sources, nil)
		return p.Raw(&q.sources[len(q.sources)-1])
	}
	err := p.fields(&q.common, options{
		"field": into(p.String, &q.field), "name": into(p.String, &q.label), "document": addSource, "documents": func() error {
			return p.Array(addSource)
		},
		"index": into(p.String, &q.lookup.Index), "id": into(p.String, &q.lookup.ID), "routing": into(p.String, &q.lookup.Routing),
	})
	if q.lookup.ID != "" {
		p.needs(q.lookup)
	}
	if err == nil && (len(q.sources) == 0) == (q.lookup.ID == "" || q.lookup.Index == "") {
		err = compat.IllegalArgument("[percolate] needs either [document], [documents], or an [index] and [id]")
	}
	return q, p.requires(err, q.field != "", "field")
}

func (q *percolate) compile(c *Compiler) (search.Query, error) {
	f, sources := c.Mapping.Field(q.field), q.sources
	switch {
	case f == nil:
		return nil, c.errorf("field [%s] does not exist", q.field)
	case f.Type != "percolator":
		return nil, c.errorf("expected field [%s] to be of type [percolator], but is of type [%s]", q.field, f.Type)
	case sources == nil:
		sources = [][]byte{c.source(q.lookup)}
		if len(sources[0]) == 0 {
			return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "indexed document [%s/%s] couldn't be found",
				q.lookup.Index, q.lookup.ID)
		}
	}
	p, err := newPercolator(c, f.Name, sources)
	if err = cmp.Or(err, c.expensive("percolate")); err != nil {
		return nil, err
	}
	c.Percolations = append(c.Percolations, Percolation{Name: cmp.Or(q.label, f.Name), Sources: sources, Slots: p.slots})
	return search.Rescored{Name: "percolate", Query: search.Exists{Field: f.Name}, Drops: true, Open: p.open}, nil
}

type percolator struct {
	settings Compiler // for stored queries; its Reader holds the documents
	queries  *search.Reader
	field    string
}

// InMemory returns a reader of documents that are in no index.
func InMemory(m *mapping.Mapping, sources [][]byte) (*search.Reader, error) {
	docs := make([]*document.Doc, len(sources))
	for i := 0; i < len(docs); {
		docs[i] = new(document.Doc)
		addition, err := m.ParseDocument([]byte("_temp_id"), []byte("_temp_routing"), sources[i], docs[i])
		if addition != nil && err == nil {
			m, err = m.MergeDynamic(addition) // for this reader only
		} else {
			i++
		}
		if err != nil {
			return nil, err
		}
	}
	s, err := buffer.InMemory(docs, sources)
	if err != nil {
		return nil, err
	}
	return search.NewReader([]search.Leaf{{Segment: s}}), nil
}

func newPercolator(c *Compiler, field string, sources [][]byte) (*percolator, error) {
	reader, err := InMemory(c.Mapping, sources)
	if err != nil {
		return nil, err
	}
	settings := Compiler{Mapping: c.Mapping, Index: c.Index, IndexUUID: c.IndexUUID, Clock: c.Clock, Limits: c.Limits, Reader: reader}
	settings.Scripts = c.Scripts.On(settings.Reader)
	return &percolator{settings: settings, queries: c.Reader, field: field}, nil
}

// run returns the documents that one stored query matches, the best first.
func (p *percolator) run(fetcher *search.Fetcher, doc uint32) (hits []search.Hit, compiled search.Query, err error) {
	stored, err := fetcher.Stored(doc)
	var text []byte
	document.EachStored(stored.Fields, func(field, value []byte) {
		if string(field) == p.field {
			text = slices.Clone(value)
		}
	})
	if err == nil {
		compiled, err = compileStored(p.settings, text)
	}
	if err != nil {
		return nil, nil, err
	}
	documents := p.settings.Reader
	result, err := search.Search(context.Background(), documents,
		&search.Request{Query: compiled, Size: documents.DocCount(), Similarity: p.settings.Mapping.Similarity})
	return result.Hits, compiled, err
}

func (p *percolator) open(leaf *search.Leaf) search.ScoreFunc {
	return func(docs []uint32, scores []float32, _ []search.Bits) error {
		fetcher := p.queries.Fetcher()
		defer fetcher.Close()
		for i, doc := range docs {
			hits, _, err := p.run(fetcher, leaf.Base+doc)
			scores[i] = search.NoMatch
			if err != nil {
				return err
			}
			if len(hits) > 0 {
				scores[i] = hits[0].Score
			}
		}
		return nil
	}
}

func (p *percolator) slots(doc uint32) (slots []int, stored search.Query, err error) {
	if has, err := search.Matches(p.queries, search.Exists{Field: p.field}, []uint32{doc}); err != nil || !has[0] {
		return nil, nil, err
	}
	fetcher := p.queries.Fetcher()
	defer fetcher.Close()
	hits, stored, err := p.run(fetcher, doc)
	for _, hit := range hits {
		slots = append(slots, int(p.settings.Reader.Version(hit.Doc).SeqNo))
	}
	slices.Sort(slots)
	return slots, stored, err
}

func compileStored(c Compiler, text []byte) (search.Query, error) {
	q, err := ParseSelfContained("A stored query", text)
	if err != nil {
		return nil, err
	}
	c.stored = true
	return c.Compile(q)
}

func init() {
	mapping.CheckQuery = func(m *mapping.Mapping, text []byte) error {
		_, err := compileStored(Compiler{
			Mapping: m, Limits: LimitsFrom(nil), Reader: search.NewReader(nil), Scripts: new(perdoc.Session), requireMapped: true,
		}, text)
		return err
	}
}
