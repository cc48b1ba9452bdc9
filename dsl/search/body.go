package search

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

// missingKeys are keys of Elasticsearch's search body. They are refused unless
// their value asks for nothing.
var missingKeys = strings.Fields(`collapse docvalue_fields explain ext fields highlight indices_boost knn min_score pit
	post_filter profile rank rescore retriever runtime_mappings script_fields sub_searches suggest terminate_after`)

func (q *Request) parseBody(r *parse.Reader, in *Input) error {
	return r.Members(func(key []byte) (err error) {
		switch {
		case string(key) == "query":
			q.query, err = query.Parse(r)
			return err
		case q.count:
			return r.Errorf("request does not support [%s]", key)
		case string(key) == "aggs" || string(key) == "aggregations":
			return q.parseAggs(r, in)
		}
		return q.parseOption(r, string(key))
	})
}

func (q *Request) parseAggs(r *parse.Reader, in *Input) (err error) {
	options := aggs.Options{Now: in.Now, MaxBuckets: in.MaxBuckets}
	if value, given := in.Params["typed_keys"]; given {
		if options.TypedKeys, err = compat.ParseBool(value); err != nil {
			return err
		}
	}
	q.aggs, err = aggs.Parse(r, options)
	return err
}

func (q *Request) parseOption(r *parse.Reader, key string) error {
	switch key {
	case "sort":
		return r.OneOrMany(func() error { return q.parseSort(r) })
	case "search_after":
		return q.parseSearchAfter(r)
	case "slice":
		return q.parseSlice(r)
	case "_source":
		q.source = new(source.Filter)
		return q.source.Parse(r)
	case "stored_fields":
		var names []string
		if err := r.Strings(&names); err != nil {
			return err
		}
		return q.setStoredFields(names)
	case "stats": // labels for statistics, which are not kept by label
		return r.Strings(new([]string))
	}
	if slices.Contains(missingKeys, key) {
		return refuseUnlessEmpty(r, key)
	}
	set := scalarOptions[key]
	if kind := r.Kind(); kind != parse.Invalid && (set == nil || kind == parse.Object || kind == parse.Array) {
		return r.Errorf("Unknown key for a %s in [%s].", kind, key)
	}
	var value string
	if err := r.String(&value); err != nil {
		return err
	}
	return set(q, value)
}

func refuseUnlessEmpty(r *parse.Reader, key string) error {
	var raw []byte
	if err := r.Raw(&raw); err != nil {
		return err
	}
	if len(bytes.Trim(raw, "[]{} \t\r\n")) == 0 || slices.Contains([]string{"false", "null", "0"}, string(raw)) {
		return nil
	}
	return compat.Unsupported("[%s] in a search request", key)
}

// scalarOptions are the options that the body and the URL have in common.
var scalarOptions = map[string]func(q *Request, value string) error{
	"from":                func(q *Request, v string) (err error) { q.From, err = parse.ToInt(v); return err },
	"size":                func(q *Request, v string) (err error) { q.Size, err = parse.ToInt(v); return err },
	"timeout":             (*Request).setTimeout,
	"track_total_hits":    (*Request).setCountUpTo,
	"track_scores":        func(q *Request, v string) (err error) { q.trackScores, err = compat.ParseBool(v); return err },
	"version":             func(q *Request, v string) (err error) { q.version, err = compat.ParseBool(v); return err },
	"seq_no_primary_term": func(q *Request, v string) (err error) { q.seqNo, err = compat.ParseBool(v); return err },
}

func (q *Request) setTimeout(value string) error {
	timeout, err := compat.ParseDuration("timeout", value)
	q.Timeout = max(timeout, 0)
	return err
}

func (q *Request) setCountUpTo(value string) error {
	if exact, err := compat.ParseBool(value); err == nil {
		if q.countUpTo = countOff; exact {
			q.countUpTo = search.CountAll
		}
		return nil
	}
	n, err := parse.ToInt(value)
	if q.countUpTo = int64(n); n == math.MaxInt32 {
		q.countUpTo = search.CountAll
	}
	if n < countOff {
		return compat.IllegalArgument("[track_total_hits] parameter must be positive or equals to -1, got %d", n)
	}
	return err
}

func (q *Request) setStoredFields(names []string) error {
	q.storedFields, q.noStored = append([]string{}, names...), slices.Contains(names, "_none_")
	if q.noStored && len(names) > 1 {
		return compat.IllegalArgument("cannot combine _none_ with other fields")
	}
	return nil
}

func (q *Request) parseSearchAfter(r *parse.Reader) error {
	err := r.Array(func() error {
		q.searchAfter = append(q.searchAfter, parse.Scalar{})
		return r.Scalar(&q.searchAfter[len(q.searchAfter)-1])
	})
	if err == nil && len(q.searchAfter) == 0 {
		err = compat.IllegalArgument("Values must contains at least one value.")
	}
	return err
}

func (q *Request) parseSlice(r *parse.Reader) error {
	s, field := &search.Slice{ID: -1}, "_id"
	q.slice = s
	err := r.Object(func(key string) error {
		switch key {
		case "id":
			return r.Int(&s.ID)
		case "max":
			return r.Int(&s.Max)
		case "field":
			return r.String(&field)
		}
		return r.Unknown("slice", key)
	})
	switch {
	case err != nil:
		return err
	case field != "_id":
		return compat.Unsupported("A [slice] by the field [%s]", field)
	case s.ID < 0:
		return compat.IllegalArgument("id must be greater than or equal to 0")
	case s.Max <= 1:
		return compat.IllegalArgument("max must be greater than 1")
	case s.ID >= s.Max:
		return compat.IllegalArgument("max must be greater than id")
	}
	return nil
}
