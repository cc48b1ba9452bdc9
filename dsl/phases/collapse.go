package phases

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// maxGroupSearches bounds the further searches that one page causes.
const maxGroupSearches = 10_000

// bindCollapse returns the key by which the engine groups a shard's hits, and its type.
func bindCollapse(c *searchrequest.Collapse, s *reading.Shard) (*search.SortKey, mapping.Kind, error) {
	f := s.Mapping.Field(c.Field)
	if f == nil {
		return nil, 0, compat.IllegalArgument("no mapping found for `%s` in order to collapse on", c.Field)
	}
	column, err := f.CollapseColumn(c.Field)
	if err != nil {
		return nil, 0, err
	}
	for _, g := range c.Inner {
		if err := g.CheckInnerWindow(s, g.Name); err != nil {
			return nil, 0, err
		}
	}
	key := &search.SortKey{By: search.ByValue, Source: values.Column(f.Name, column.Kind.Type()), Missing: search.Value{Null: true}}
	return key, column.Kind, nil
}

// groupMembers returns a query for the documents that have a group's value.
func groupMembers(g *searchrequest.Group, m *mapping.Mapping) search.Query {
	f := m.Field(g.Field)
	if f == nil {
		return search.None{}
	}
	switch column, _ := f.Column(); {
	case g.Value.Null:
		return search.Bool{Filter: []search.Query{search.All{}}, MustNot: []search.Query{search.Exists{Field: f.Name}}}
	case column.Kind.HasTerms():
		return search.Term{Field: f.Name, Term: g.Value.Term}
	}
	return search.NumberRange{Field: f.Name, Min: g.Value.Number, Max: g.Value.Number}
}

// GroupSearch is a search for the inner hits of one collapsed hit of a Page.
type GroupSearch struct {
	searchrequest.Group
	hit *[]byte // the JSON of the hit, into which the answer goes
}

// GroupSearches returns the searches that the page's fetched hits still need, and
// how many of them the request wants at a time, or 0.
func (p *Page) GroupSearches() (searches []GroupSearch, concurrency int, err error) {
	c := p.request.Collapse
	if c == nil {
		return nil, 0, nil
	}
	for _, shard := range p.shards {
		for i := range shard.docs {
			if len(searches)+len(c.Inner) > maxGroupSearches {
				return nil, 0, compat.IllegalArgument("[collapse] may search for at most [%d] inner hits: lower [size]", maxGroupSearches)
			}
			for n := range c.Inner {
				group := searchrequest.Group{Inner: n, Field: c.Field, Value: shard.hits[i].Group}
				searches = append(searches, GroupSearch{Group: group, hit: &shard.docs[i]})
			}
		}
	}
	return searches, c.Concurrency, nil
}

// Expand puts the response to a group's search into its hit.
func (p *Page) Expand(g *GroupSearch, response []byte) {
	*g.hit = hits.AddInnerHits(*g.hit, p.request.Collapse.Inner[g.Inner].Name, response)
}

// groupSet holds the groups of which the merge has already taken a hit.
type groupSet map[groupKey]bool

type groupKey struct {
	number int64
	term   string
	null   bool
}

// add reports whether a hit is the first of its group. To a nil set, every hit is.
func (s groupSet) add(hit *search.Hit) bool {
	if s == nil {
		return true
	}
	key := groupKey{number: hit.Group.Number, term: string(hit.Group.Term), null: hit.Group.Null}
	seen := s[key]
	s[key] = true
	return !seen
}
