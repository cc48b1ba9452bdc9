package query

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// InnerHits is a request for the relatives of each hit that made it match.
type InnerHits struct {
	DefaultName string
	Options     []byte       // JSON
	Path        string       // of nested documents; empty for children and parents
	Query       search.Query // that the relatives match
	Inner       []InnerHits
	Named       []Named
	// For returns the query for all relatives of a document, whether they match Query or not.
	// It matches nested documents only with search.Request.Children.
	For func(doc uint32) search.Query
}

// InnerHitOptions returns the JSON of every inner_hits in a query.
func InnerHitOptions(q Query) [][]byte { return q.options().innerHits }

// related is what the queries over nested, child and parent documents share.
type related struct {
	common
	query          Query
	mode           search.ScoreMode
	ignoreUnmapped bool
	innerHits      []byte
}

func (q *related) parse(p *parser, table parse.Options) error {
	table = append(table,
		parse.Var("query", p.inner, &q.query),
		parse.Var("ignore_unmapped", p.Bool, &q.ignoreUnmapped),
	)
	table = append(table, parse.Var("inner_hits", p.Raw, &q.innerHits))
	err := p.fields(&q.common, table)
	if q.innerHits != nil {
		p.innerHits = append(p.innerHits, q.innerHits)
	}
	return p.requires(err, q.query != nil, "query")
}

func (q *related) scoreMode(p *parser) parse.Option {
	return choice(p, "score_mode", &q.mode, "avg", "max", "min", "sum", "none")
}

// compileInner compiles the query on the relatives. Names and inner hits within
// it belong to this query's inner hits, if it has any.
func (q *related) compileInner(c *Compiler, only search.Query, hits InnerHits, ofDoc func(doc uint32) search.Query) (search.Query, error) {
	if err := c.expensive("joining"); err != nil {
		return nil, err
	}
	named, outer := len(c.Named), len(c.InnerHits)
	inner, err := c.compile(q.query)
	relatives := search.Bool{Must: []search.Query{inner}, Filter: []search.Query{only}}
	if q.innerHits != nil {
		hits.Query = inner
		hits.Options, hits.For = q.innerHits, func(doc uint32) search.Query {
			return search.Bool{Filter: []search.Query{only, ofDoc(doc)}}
		}
		hits.Named, hits.Inner = append(hits.Named, c.Named[min(named, len(c.Named)):]...), append(hits.Inner, c.InnerHits[outer:]...)
		c.InnerHits = append(c.InnerHits[:outer], hits)
	}
	return relatives, err
}

func (q *related) unmapped(err error) (search.Query, error) {
	if q.ignoreUnmapped {
		return search.None{}, nil
	}
	return nil, err
}

type nested struct {
	related
	path string
}

func parseNested(p *parser) (Query, error) {
	q := &nested{related: related{common: plain}}
	err := q.parse(p, parse.Options{parse.Var("path", p.String, &q.path), q.scoreMode(p)})
	return q, p.requires(err, q.path != "", "path")
}

func (q *nested) compile(c *Compiler) (search.Query, error) {
	level, outer, entered := c.Mapping.Nested(q.path), c.Within, c.entered
	if level == nil {
		return q.unmapped(c.errorf("failed to create query: [nested] failed to find nested object under path [%s]", q.path))
	}
	c.Within, c.entered = level, outer
	children, err := q.compileInner(c, level.Docs(), InnerHits{DefaultName: q.path, Path: q.path}, func(doc uint32) search.Query {
		return search.Descendants{Of: doc, Siblings: c.levelOf(doc, level)}
	})
	c.Within, c.entered = outer, entered
	return search.Nested{Children: children, Parents: outer.Docs(), Mode: q.mode}, err
}

// levelOf returns the documents on the level of one that holds a nested level, or nil for a root.
func (c *Compiler) levelOf(doc uint32, below *mapping.Nested) search.Query {
	for level := below.Parent; level != nil; level = level.Parent {
		if is, _ := search.Matches(c.Reader, level.Docs(), []uint32{doc}); is[0] {
			return level.Docs()
		}
	}
	return nil
}
