package search

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// MaxSortFields bounds the keys of a sort, each of which every hit carries.
const MaxSortFields = 64

const (
	scoreField = "_score"
	docField   = "_doc"
)

// sortField is one key of a sort, as the request has it.
type sortField struct {
	name         string
	descending   bool
	mode         *search.Mode
	missing      parse.Scalar // a stand-in; if absent, missingFirst decides
	missingFirst bool
	unmappedType string
	numericType  string
	format       string
}

var sortModes = map[string]search.Mode{"min": search.Min, "max": search.Max, "sum": search.Sum, "avg": search.Avg, "median": search.Median}

func newSortField(name string) sortField {
	return sortField{name: name, descending: name == scoreField}
}

func (q *Request) addSort(f sortField) error {
	switch f.name {
	case "_script", "_geo_distance", "_geoDistance":
		return compat.Unsupported("Sorting by [%s]", f.name)
	case "_shard_doc":
		return compat.ValidationFailed("[_shard_doc] sort field cannot be used without [point in time]")
	}
	if q.sort = append(q.sort, f); len(q.sort) > MaxSortFields {
		return compat.IllegalArgument("A sort may have at most [%d] fields", MaxSortFields)
	}
	return nil
}

// parseSort reads "field", {"field": "desc"} or {"field": {options}}.
func (q *Request) parseSort(r *parse.Reader) error {
	if r.Kind() == parse.String {
		var name string
		if err := r.String(&name); err != nil {
			return err
		}
		return q.addSort(newSortField(name))
	}
	return r.Object(func(name string) error {
		if err := q.addSort(newSortField(name)); err != nil {
			return err
		}
		f := &q.sort[len(q.sort)-1]
		if r.Kind() != parse.Object {
			return f.parseOption(r, "order")
		}
		return r.Object(func(key string) error { return f.parseOption(r, key) })
	})
}

func (f *sortField) parseOption(r *parse.Reader, key string) error {
	if f.name == scoreField && key != "order" {
		return r.Unknown(scoreField, key)
	}
	switch key {
	case "unmapped_type":
		return r.String(&f.unmappedType)
	case "numeric_type":
		return r.String(&f.numericType)
	case "format":
		return r.String(&f.format)
	case "missing":
		err := r.Scalar(&f.missing)
		if f.missingFirst = f.missing.Text == "_first"; f.missingFirst || f.missing.Text == "_last" {
			f.missing = parse.Scalar{}
		}
		return err
	case "nested":
		return compat.Unsupported("A [nested] sort")
	case "order", "mode":
		var value string
		if err := r.String(&value); err != nil {
			return err
		}
		if key == "mode" {
			return f.setMode(value)
		}
		return f.setOrder(value)
	}
	return r.Unknown("field_sort", key)
}

func (f *sortField) setOrder(order string) error {
	if f.descending = strings.EqualFold(order, "desc"); !f.descending && !strings.EqualFold(order, "asc") {
		return compat.IllegalArgument("Unknown SortOrder [%s]", order)
	}
	return nil
}

func (f *sortField) setMode(name string) error {
	mode, known := sortModes[strings.ToLower(name)]
	if f.mode = &mode; !known {
		return compat.IllegalArgument("Unknown SortMode [%s]", name)
	}
	return nil
}

// order returns as much of the engine's key as comparing two hits needs.
func (f *sortField) order(terms bool) search.SortKey {
	key := search.SortKey{By: search.ByNumber, Descending: f.descending, NullsFirst: f.missingFirst}
	switch {
	case f.name == scoreField:
		key.By = search.ByScore
	case f.name == docField:
		key.By = search.ByDoc
	case terms:
		key.By = search.ByTerm
	}
	return key
}
