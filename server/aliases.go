package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/cat"
)

var catAliasesParams = slices.Concat(catParams, expandParam)

func (s *Server) updateAliases(x *exchange) error {
	changes, err := admin.ParseAliasChanges(x.body)
	if err != nil {
		return err
	}
	return x.encode(s.Admin.Aliases.UpdateAliases(x.ctx, changes, x.params.timeouts()))
}

func (s *Server) putAlias(x *exchange) error { return s.changeAlias(x, "add") }

func (s *Server) deleteAlias(x *exchange) error { return s.changeAlias(x, "remove") }

func (s *Server) changeAlias(x *exchange, kind string) error {
	change := admin.AliasChange{Kind: kind, Indices: x.params.list("index"), Aliases: x.params.list("name")}
	if err := change.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Admin.Aliases.UpdateAliases(x.ctx, []admin.AliasChange{change}, x.params.timeouts()))
}

func (s *Server) getAliases(x *exchange) error {
	current, indices, err := s.indices(x, x.params.selectorLike(forAll))
	if err != nil {
		return err
	}
	holders, err := admin.AliasOwnersOf(x.ctx, current, indices, x.params.list("name"))
	if err != nil {
		return err
	}
	var found int
	x.out, x.status, found = admin.AppendAliases(x.out, holders, x.params.list("name"))
	if found == 0 && x.http.IsHead() {
		x.status = http.StatusNotFound
	}
	return nil
}

type aliasRow struct {
	state.Alias
	index string
}

var aliasColumns = cat.Table[aliasRow]{
	cat.Shown("alias,a", "alias name", func(r *aliasRow) cat.Cell { return cat.Text(r.Name) }),
	cat.Shown("index,i,idx", "index that it points to", func(r *aliasRow) cat.Cell { return cat.Text(r.index) }),
	cat.Shown("filter,f,fi", "* if it has one", func(r *aliasRow) cat.Cell {
		if r.Filter == nil {
			return cat.Text("-")
		}
		return cat.Text("*")
	}),
	cat.Shown("routing.index,ri,routingIndex", "routing of writes", func(r *aliasRow) cat.Cell {
		return cat.Text(cmp.Or(r.IndexRouting, "-"))
	}),
	cat.Shown("routing.search,rs,routingSearch", "routing of searches", func(r *aliasRow) cat.Cell {
		return cat.Text(cmp.Or(r.SearchRouting, "-"))
	}),
	cat.Shown("is_write_index,w,isWriteIndex", "whether the index takes its writes", func(r *aliasRow) cat.Cell {
		if r.IsWriteIndex == nil {
			return cat.Text("-")
		}
		return cat.Text(strconv.FormatBool(*r.IsWriteIndex))
	}),
}

func (s *Server) catAliases(x *exchange) error {
	return serveTable(s, x, aliasColumns, func(current *state.State) (rows []aliasRow, _ error) {
		selector := x.params.selectorLike(forAll)
		indices, err := selector.Resolve(x.ctx, current)
		if err != nil {
			return nil, err
		}
		holders, err := admin.AliasOwnersOf(x.ctx, current, indices, x.params.list("name"))
		for _, index := range holders {
			for _, alias := range index.Named(x.params.list("name")) {
				if selector.Hidden || !alias.Hidden() {
					rows = append(rows, aliasRow{alias, index.Name})
				}
			}
		}
		return rows, err
	})
}
