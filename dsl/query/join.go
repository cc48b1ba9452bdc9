package query

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/search"
)

func ofRelation(join *mapping.Join, names ...string) search.Query {
	q := search.TermSet{Field: join.Field.Name}
	for _, name := range names {
		q.Terms = append(q.Terms, []byte(name))
	}
	return q
}

// sameFamily returns the query for the documents that share a parent id with one.
func (c *Compiler) sameFamily(idField string) func(doc uint32) search.Query {
	return func(doc uint32) search.Query { return search.SharingTerm(c.Reader, idField, doc) }
}

// ordinalsOf returns the Ordinals of a search.Joined, which are nil without a budget to cache them in.
func (c *Compiler) ordinalsOf(idField string) func(reserve func(bytes int) error) (search.Numbering, error) {
	reader, budget := c.Reader, c.budget()
	if budget == nil {
		return nil
	}
	return func(reserve func(bytes int) error) (search.Numbering, error) {
		return group.OrdinalsOf(budget, reader, idField, reserve)
	}
}

// parentOf returns the join field and the parent of a child relation.
func (c *Compiler) parentOf(kind, child string) (join *mapping.Join, parent string, err error) {
	if c.stored && kind != "parent_id" {
		return nil, "", compat.IllegalArgument("the [%s] query is unsupported inside a percolator query", kind)
	}
	join = c.Mapping.Join()
	if join == nil {
		return nil, "", c.errorf("[%s] no join field has been configured", kind)
	}
	parent, found := join.Parent(child)
	if !found {
		err = c.errorf("[%s] join field [%s] doesn't hold [%s] as a child", kind, join.Field.Name, child)
	}
	return join, parent, err
}

type hasChild struct {
	related
	child       string
	least, most int
}

func parseHasChild(p *parser) (Query, error) {
	q := &hasChild{related: related{common: plain, mode: search.ScoreNone}, least: 1, most: math.MaxInt32}
	err := q.parse(p, parse.Options{
		parse.Var("type", p.String, &q.child),
		q.scoreMode(p),
		p.atLeast("min_children", 1, &q.least),
		p.atLeast("max_children", 0, &q.most),
	})
	if err == nil && q.most < q.least {
		err = compat.IllegalArgument("[has_child] 'max_children' is less than 'min_children'")
	}
	return q, p.requires(err, q.child != "", "type")
}

func (q *hasChild) compile(c *Compiler) (search.Query, error) {
	join, parent, err := c.parentOf("has_child", q.child)
	if err != nil {
		return q.unmapped(err)
	}
	children, err := q.compileInner(c, ofRelation(join, q.child), InnerHits{DefaultName: q.child}, c.sameFamily(join.IDField(parent)))
	return search.Joined{
		From: children, To: ofRelation(join, parent), Field: join.IDField(parent), Mode: q.mode, MinMatches: q.least, MaxMatches: q.most,
		Ordinals: c.ordinalsOf(join.IDField(parent)),
	}, err
}

type hasParent struct {
	related
	parent string
}

func parseHasParent(p *parser) (Query, error) {
	q, score := &hasParent{related: related{common: plain, mode: search.ScoreNone}}, false
	err := q.parse(p, parse.Options{parse.Var("parent_type", p.String, &q.parent), parse.Var("score", p.Bool, &score)})
	if score {
		q.mode = search.ScoreMax
	}
	return q, p.requires(err, q.parent != "", "parent_type")
}

func (q *hasParent) compile(c *Compiler) (search.Query, error) {
	join := c.Mapping.Join()
	if c.stored {
		return nil, compat.IllegalArgument("the [has_parent] query is unsupported inside a percolator query")
	}
	if join == nil || len(join.Children(q.parent)) == 0 {
		return q.unmapped(c.errorf("[has_parent] no join field holds [%s] as a parent", q.parent))
	}
	idField := join.IDField(q.parent)
	parents, err := q.compileInner(c, ofRelation(join, q.parent), InnerHits{DefaultName: q.parent}, c.sameFamily(idField))
	return search.Joined{
		From: parents, To: ofRelation(join, join.Children(q.parent)...), Field: idField, Mode: q.mode, MaxMatches: math.MaxInt,
		Ordinals: c.ordinalsOf(idField),
	}, err
}

type parentID struct {
	related
	child, id string
}

func parseParentID(p *parser) (Query, error) {
	q := &parentID{related: related{common: plain}}
	err := p.fields(&q.common, parse.Options{
		parse.Var("type", p.String, &q.child),
		parse.Var("id", p.String, &q.id),
		parse.Var("ignore_unmapped", p.Bool, &q.ignoreUnmapped),
	})
	return q, p.requires(p.requires(err, q.child != "", "type"), q.id != "", "id")
}

func (q *parentID) compile(c *Compiler) (search.Query, error) {
	join, parent, err := c.parentOf("parent_id", q.child)
	if err != nil {
		return q.unmapped(err)
	}
	id := search.Term{Field: join.IDField(parent), Term: []byte(q.id)}
	return search.Bool{Must: []search.Query{id}, Filter: []search.Query{ofRelation(join, q.child)}}, c.expensive("joining")
}
