package tables

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/tabular"
)

// catalog is the coordinator's tabular.Catalog. It resolves names with the caller's privileges, and records its answers.
type catalog struct {
	ctx      context.Context
	searches *searcher.Service
	state    *state.State
	schemas  recorded
}

func selectorOf(expression string) coordinate.Selector {
	return coordinate.Selector{Names: compat.SplitList(expression), AllowNoIndices: true, Open: true, Qualified: true}
}

func (c *catalog) Indices(expression string, runtime mapping.RuntimeMappings) (*tabular.Schema, error) {
	if known := c.schemas[expression]; known != nil {
		return known, nil
	}
	selector := selectorOf(expression)
	indices, err := selector.Resolve(c.ctx, c.state)
	if err != nil {
		return nil, err
	}
	names, mappings := make([]string, len(indices)), make([]*mapping.Mapping, len(indices))
	for i, index := range indices {
		names[i], mappings[i] = index.Name, index.Mapping.Compiled()
		if len(runtime) > 0 {
			mappings[i] = index.Mapping.Compiled().With(runtime)
		}
	}
	if c.schemas == nil {
		c.schemas = recorded{}
	}
	c.schemas[expression] = tabular.NewSchema(names, mappings)
	return c.schemas[expression], nil
}

func (c *catalog) Names(expression string) (indices, views []string, err error) {
	selector := selectorOf(expression)
	selector.IgnoreUnavailable, selector.ListsAliases = true, true
	names, err := selector.Expand(c.ctx, c.state)
	for _, name := range names {
		one := selectorOf(name.Name)
		if c.state.Indices.Get(name.Name) != nil {
			indices = append(indices, name.Name)
		} else if behind, _ := one.Resolve(c.ctx, c.state); len(behind) > 0 { // A name that is spelled out may not exist.
			views = append(views, name.Name)
		}
	}
	return indices, views, err
}

// recorded is the tabular.Catalog of the other nodes: what the coordinator's has answered, by expression.
type recorded map[string]*tabular.Schema

func (r recorded) Indices(expression string, _ mapping.RuntimeMappings) (*tabular.Schema, error) {
	if known := r[expression]; known != nil {
		return known, nil
	}
	return nil, errOtherPlan
}
