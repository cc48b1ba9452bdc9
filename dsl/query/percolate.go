package query

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/percolator"
	"github.com/taut-search/taut/engine/search"
)

// percolate matches the stored queries that match some documents.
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
	err := p.fields(&q.common, parse.Options{
		parse.Var("field", p.String, &q.field),
		parse.Var("name", p.String, &q.label),
		parse.Func("document", addSource),
		parse.Func("documents", func() error {
			return p.OneOrMany(addSource)
		}),
		parse.Var("index", p.String, &q.lookup.Index),
		parse.Var("id", p.String, &q.lookup.ID),
		parse.Var("routing", p.String, &q.lookup.Routing),
		parse.Var("preference", p.String, new(string)), // every copy gives the latest document
		parse.Func("version", func() error { return compat.Unsupported("[version] in a [percolate] query") }),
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
		sources = [][]byte{c.fetched(q.lookup).Source}
		if len(sources[0]) == 0 {
			return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "indexed document [%s/%s] couldn't be found",
				q.lookup.Index, q.lookup.ID)
		}
	}
	p, err := newPercolator(c, f.Name, sources)
	if err = cmp.Or(err, c.expensive("percolate")); err != nil {
		return nil, err
	}
	slots := func(doc uint32) ([]int, search.Query, error) {
		slots, stored, err := p.Slots(doc)
		return slots, stored, RunError(err)
	}
	c.Percolations = append(c.Percolations, Percolation{Name: cmp.Or(q.label, f.Name), Sources: sources, Slots: slots})
	return p.Query(), nil
}

// InMemory returns a reader of documents that are in no index. Their ids are optional.
func InMemory(m *mapping.Mapping, sources [][]byte, ids ...string) (*search.Reader, error) {
	docs := make([]*document.Doc, len(sources))
	for i := 0; i < len(docs); {
		docs[i] = new(document.Doc)
		in := mapping.Document{
			ID: []byte("_temp_id"), Routing: []byte("_temp_routing"), Source: sources[i], CheckQuery: CheckStored, Compute: perdoc.Compute,
		}
		addition, err := m.Index(&in, docs[i])
		if addition != nil && err == nil {
			m, err = m.MergeDynamic(addition) // for this reader only
		} else {
			i++
		}
		if err != nil {
			return nil, err
		}
	}
	return percolator.NewReader(docs, sources, ids...)
}

func newPercolator(c *Compiler, field string, sources [][]byte) (*percolator.Percolator, error) {
	reader, err := InMemory(c.Mapping, sources)
	if err != nil {
		return nil, err
	}
	settings := Compiler{
		Mapping: c.Mapping, Index: c.Index, IndexUUID: c.IndexUUID, Aliases: c.Aliases, Clock: c.Clock, Limits: c.Limits, Reader: reader,
		Tier: c.Tier,
	}
	settings.Scripts = c.Scripts.On(settings.Reader)
	p := &percolator.Percolator{
		Queries: c.Reader, Field: field, Documents: reader, Similarity: c.Mapping.Similarity, Language: &storedQueries{settings},
	}
	if !c.stored { // whose Reader is never released
		p.Budget = c.budget()
	}
	if identity := c.Mapping.Identity(); identity != nil {
		p.Version = [2]any{identity, fmt.Sprintf("%#v", c.Limits)}
	}
	return p, nil
}

// storedQueries is the percolator.Language. Each query gets a copy of its Compiler.
type storedQueries struct{ model Compiler }

func (*storedQueries) Parse(text []byte) (any, error) {
	return ParseSelfContained("A stored query", text)
}

func (s *storedQueries) Compile(stored any) (search.Query, error) {
	c := s.model
	c.stored = true
	return c.Compile(stored.(Query))
}

var noDocuments = search.NewReader(nil)

func (s *storedQueries) Outline(stored any) (_ search.Query, timed bool) {
	c := s.model
	c.stored, c.Reader, c.Scripts, c.Clock = true, noDocuments, new(perdoc.Session), mapping.NewClock(time.Now())
	compiled, err := c.Compile(stored.(Query))
	if err != nil || c.volatile {
		return search.All{}, false
	}
	return compiled, c.Clock.Asked()
}

// CheckStored is the mapping.QueryCheck: it refuses a query that a percolator could not run.
func CheckStored(m *mapping.Mapping, text []byte) error {
	c := Compiler{Mapping: m, Limits: LimitsFrom(nil), Reader: noDocuments, Scripts: new(perdoc.Session), RequireMapped: true}
	s := storedQueries{c}
	stored, err := s.Parse(text)
	if err == nil {
		_, err = s.Compile(stored)
	}
	return err
}
