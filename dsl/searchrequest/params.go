package searchrequest

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/dsl/suggest"
)

// The URL parameters that Parse reads. It passes over any others.
var (
	QueryParams  = []string{"q", "df", "analyzer", "analyze_wildcard", "default_operator", "lenient"}
	SourceParams = []string{"_source", "_source_includes", "_source_excludes", "stored_fields"}
	CountParams  = append(slices.Clone(QueryParams), "min_score", "terminate_after")

	SearchParams = slices.Concat(CountParams, SourceParams, []string{
		"from", "size", "sort", "timeout", "scroll", "stats", "explain", "docvalue_fields", "include_named_queries_score",
		"track_total_hits", "track_scores", "version", "seq_no_primary_term", "rest_total_hits_as_int", "typed_keys",
		"suggest_field", "suggest_mode", "suggest_size", "suggest_text",
	})
)

func (q *Request) parseParams(params map[string]string) (err error) {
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
		q.SetSource(filter)
	}
	if params["suggest_field"] != "" {
		if q.Suggest, err = suggest.FromParams(params); err != nil {
			return err
		}
	}
	fromURL, err := query.FromParams(params)
	if fromURL != nil {
		q.Query = fromURL
	}
	return err
}

func (q *Request) parseParam(name, value string) (err error) {
	switch name {
	case "scroll":
		q.Scroll = true
	case "stats":
		q.Labels = compat.SplitList(value)
	case "rest_total_hits_as_int":
		q.Style.TotalAsInt, err = compat.ParseBool(value)
	case "include_named_queries_score":
		q.Style.NamedScores, err = compat.ParseBool(value)
	case "typed_keys":
		q.TypedKeys, err = compat.ParseBool(value)
	default:
		if set := scalarOptions[name]; set != nil {
			return set(q, value)
		}
		return q.SetParam(name, value)
	}
	return err
}
