package search

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
)

// The URL parameters that Parse reads. It passes over any others.
var (
	CountParams = []string{"q", "df", "analyzer", "analyze_wildcard", "default_operator", "lenient", "min_score", "terminate_after"}

	SearchParams = append(slices.Clone(CountParams), "from", "size", "sort", "timeout", "scroll",
		"track_total_hits", "track_scores", "version", "seq_no_primary_term", "rest_total_hits_as_int", "typed_keys",
		"_source", "_source_includes", "_source_excludes", "stored_fields", "stats",
		"explain", "docvalue_fields", "include_named_queries_score", "suggest_field", "suggest_mode", "suggest_size", "suggest_text")
)

// missingParams are refused unless their value asks for nothing.
var missingParams = []string{"min_score", "terminate_after", "explain", "docvalue_fields", "include_named_queries_score", "suggest_field"}

func (q *Request) parseParams(params map[string]string) error {
	if len(params) == 0 {
		return nil
	}
	for _, name := range SearchParams {
		if value, given := params[name]; given {
			if err := q.parseParam(name, value); err != nil {
				return err
			}
		}
	}
	filter, given := source.FromParams(func(name string) (string, bool) {
		value, given := params[name]
		return value, given
	})
	if given {
		q.source = &filter
	}
	fromURL, err := query.FromParams(params)
	if fromURL != nil {
		q.query = fromURL
	}
	return err
}

func (q *Request) parseParam(name, value string) (err error) {
	switch name {
	case "scroll":
		q.Scroll = true
	case "rest_total_hits_as_int":
		q.totalAsInt, err = compat.ParseBool(value)
	case "stored_fields":
		return q.setStoredFields(compat.SplitList(value))
	case "sort":
		return q.parseSortParam(value)
	}
	if set := scalarOptions[name]; set != nil {
		return set(q, value)
	}
	if slices.Contains(missingParams, name) && value != "false" && value != "0" {
		return compat.Unsupported("The parameter [%s]", name)
	}
	return err
}

// parseSortParam reads "field,field:desc".
func (q *Request) parseSortParam(value string) error {
	for _, item := range compat.SplitList(value) {
		f := newSortField(item)
		if colon := strings.LastIndexByte(item, ':'); colon >= 0 {
			f = newSortField(item[:colon])
			if err := f.setOrder(item[colon+1:]); err != nil {
				return err
			}
		}
		if err := q.addSort(f); err != nil {
			return err
		}
	}
	return nil
}
