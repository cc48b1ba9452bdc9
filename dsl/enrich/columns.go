package enrich

import (
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/dsl/mapping"
)

// columnDefinition maps a field so that ES|QL can read it. Nothing is indexed for it, and no value fails its document.
type columnDefinition struct {
	fieldDefinition
	ScalingFactor   float64 `json:"scaling_factor,omitempty"`
	Index           *bool   `json:"index,omitempty"`
	IgnoreAbove     int     `json:"ignore_above,omitempty"`
	IgnoreMalformed bool    `json:"ignore_malformed,omitempty"`
}

// longestKeyword is the most characters that are sure to fit in a term.
const longestKeyword = 8191

var lenientTypes = strings.Fields(`boolean byte short integer long unsigned_long half_float float double scaled_float
	date date_nanos ip geo_point geo_shape`)

// enrichColumns returns the definitions of those enrich fields that a table can hold, and on which the sources agree.
func (p *Policy) enrichColumns(sources map[string]*mapping.Mapping) map[string]columnDefinition {
	columns, disputed := map[string]columnDefinition{}, map[string]bool{}
	for _, m := range sources {
		var fields map[string]struct {
			Mapping map[string]columnDefinition `json:"mapping"`
		}
		_ = json.Unmarshal(m.AppendFieldMappings(nil, p.EnrichFields, false), &fields) // What does not decode is left out below.
		for name, field := range fields {
			for _, own := range field.Mapping {
				column, known := columnFor(own)
				if before, seen := columns[name]; !known || seen && before.fieldDefinition != column.fieldDefinition {
					disputed[name] = true
				}
				columns[name] = column
			}
		}
	}
	names := append(slices.Collect(maps.Keys(columns)), p.MatchField)
	maps.DeleteFunc(columns, func(name string, _ columnDefinition) bool {
		liesIn := func(other string) bool { return strings.HasPrefix(name, other+".") } // as a multi-field does
		return disputed[name] || strings.HasPrefix(p.MatchField, name+".") || strings.HasPrefix(name, "_") && isMetadata(sources, name) ||
			slices.ContainsFunc(names, liesIn)
	})
	return columns
}

func isMetadata(sources map[string]*mapping.Mapping, name string) bool {
	for _, m := range sources {
		return slices.ContainsFunc(m.Describe([]string{name}), func(d mapping.Description) bool { return d.Metadata })
	}
	return false
}

func columnFor(own columnDefinition) (column columnDefinition, known bool) {
	column = columnDefinition{fieldDefinition: own.fieldDefinition, ScalingFactor: own.ScalingFactor, Index: new(false)}
	switch own.Type {
	case "keyword", "constant_keyword", "wildcard":
		column.Type, column.IgnoreAbove = "keyword", longestKeyword
	case "text", "match_only_text":
		column.Type = "text"
	case "version":
		column.Index = nil
	default:
		column.IgnoreMalformed = true
		return column, slices.Contains(lenientTypes, own.Type)
	}
	return column, true
}
