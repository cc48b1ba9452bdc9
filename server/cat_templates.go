package server

import (
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/cat"
	"github.com/taut-search/taut/dsl/template"
)

type templateRow struct {
	*template.Template
	includedIn []string // of a component
}

var (
	templateName    = cat.Shown("name,n", "template name", func(r *templateRow) cat.Cell { return cat.Text(r.Name) })
	templateVersion = cat.Shown("version,v", "its version", func(r *templateRow) cat.Cell {
		return cellOf(r.Version, func(v *int64) cat.Cell { return cat.Int(*v) })
	})
)

var templateColumns = cat.Table[templateRow]{
	templateName,
	cat.Shown("index_patterns,t", "the names that it applies to", func(r *templateRow) cat.Cell { return listCell(r.Patterns) }),
	cat.Shown("order,o,p", "its order or priority", func(r *templateRow) cat.Cell { return cat.Int(r.Rank()) }),
	templateVersion,
	cat.Shown("composed_of,c", "its component templates", func(r *templateRow) cat.Cell {
		if r.Kind == template.Legacy {
			return cat.Text("")
		}
		return listCell(r.ComposedOf)
	}),
}

var componentColumns = cat.Table[templateRow]{
	templateName,
	templateVersion,
	cat.Shown("alias_count,a", "its aliases", func(r *templateRow) cat.Cell { return cat.Int(len(membersOf(r.Aliases))) }),
	cat.Shown("mapping_count,m", "its fields at the top level", func(r *templateRow) cat.Cell {
		return cat.Int(len(membersOf(membersOf(r.Mappings)["properties"])))
	}),
	cat.Shown("settings_count,s", "its settings", func(r *templateRow) cat.Cell { return cat.Int(len(r.Settings)) }),
	cat.Shown("metadata_count,me", "its notes under _meta", func(r *templateRow) cat.Cell { return cat.Int(len(membersOf(r.Meta))) }),
	cat.Shown("included_in,i", "the index templates that use it", func(r *templateRow) cat.Cell { return listCell(r.includedIn) }),
}

func listCell(names []string) cat.Cell { return cat.Text("[" + strings.Join(names, ", ") + "]") }

func membersOf(object []byte) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &members) // one that is absent has none
	return members
}

func templateRows(current *state.State, patterns []string, kinds ...template.Kind) (rows []templateRow) {
	for _, kind := range kinds {
		for _, t := range admin.TemplatesNamed(current, kind, patterns) {
			rows = append(rows, templateRow{Template: t})
		}
	}
	return rows
}

func (s *Server) catTemplates(x *exchange) error {
	return serveTable(s, x, templateColumns, func(current *state.State) ([]templateRow, error) {
		return templateRows(current, x.params.list("name"), template.Legacy, template.Index), nil
	})
}

func (s *Server) catComponentTemplates(x *exchange) error {
	return serveTable(s, x, componentColumns, func(current *state.State) ([]templateRow, error) {
		rows := templateRows(current, x.params.list("name"), template.Component)
		for user := range current.Templates(template.Index) {
			for i := range rows {
				if slices.Contains(user.ComposedOf, rows[i].Name) {
					rows[i].includedIn = append(rows[i].includedIn, user.Name)
				}
			}
		}
		return rows, nil
	})
}
