package aggs

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// nested is nested, or reverse_nested.
type nested struct {
	single
	path    string
	reverse bool
}

func parseNested(p *parser) (aggregation, error) {
	a := &nested{reverse: p.kind == "reverse_nested"}
	err := p.fields(parse.Options{parse.Var("path", p.String, &a.path)})
	if err == nil && a.path == "" && !a.reverse {
		err = p.Errorf("Missing [path] field for nested aggregation [%s]", p.name)
	}
	return a, err
}

func (a *nested) link(n *node) error {
	if a.reverse && n.above(func(outer *node) bool { return outer.kind == "nested" }) == nil {
		return compat.IllegalArgument("Reverse nested aggregation [%s] can only be used inside a [nested] aggregation", n.name)
	}
	return nil
}

func (a *nested) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	switch to := p.Mapping.Nested(a.path); {
	case to == nil && a.path != "", !a.reverse && !to.Within(p.within):
		return noBuckets, nil
	case !a.reverse:
		return &aggs.Nested{From: p.within.Docs(), To: to.Docs(), Children: children}, nil
	case p.within != nil && !p.within.Within(to):
		return nil, compat.IllegalArgument("Reverse nested path [%s] is not a parent of the current nested scope [%s]",
			a.path, p.within.Path)
	default:
		return &aggs.ReverseNested{To: to.Docs(), Children: children}, nil
	}
}

// join is children, or parent.
type join struct {
	single
	child string
}

func parseJoin(p *parser) (aggregation, error) {
	j := new(join)
	err := p.fields(parse.Options{parse.Var("type", p.String, &j.child)})
	if err == nil && j.child == "" {
		err = p.Errorf("Missing [child_type] field for %s aggregation [%s]", p.kind, p.name)
	}
	return j, err
}

func (j *join) plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	relations := p.Mapping.Join()
	if relations == nil {
		return noBuckets, nil
	}
	parent, known := relations.Parent(j.child)
	if !known {
		return noBuckets, nil
	}
	from, to := parent, j.child
	if n.kind == "parent" {
		from, to = to, from
	}
	visible, err := p.everything()
	called := func(name string) search.Query { return search.Term{Field: relations.Field.Name, Term: []byte(name)} }
	return &aggs.Joined{
		Field: relations.IDField(parent), From: called(from), To: search.Bool{Filter: []search.Query{called(to), visible}},
		Children: children,
	}, err
}
