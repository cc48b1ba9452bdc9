package searchrequest

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/suggest"
	"github.com/taut-search/taut/engine/search"
)

func (q *Request) parseBody(r *parse.Reader, in *Input) error {
	// A null query is refused, as in Elasticsearch. Taken as absent, it would match every document.
	queryOption := parse.Func("query", func() (err error) {
		q.Query, err = query.Parse(r)
		return err
	}).Nullable()
	if q.Purpose == KNNSearch {
		return q.parseKNNEndpoint(r)
	}
	if q.Purpose != Search {
		refuse := func(key string) error { return r.Errorf("request does not support [%s]", key) }
		return r.Options("request", parse.Options{queryOption, parse.Others(refuse)})
	}
	readAggs := func() error { return q.parseAggs(r, in) }
	return q.Read(r, "search", parse.Options{
		queryOption,
		parse.Func("aggs", readAggs),
		parse.Func("aggregations", readAggs),
		parse.Func("post_filter", func() (err error) {
			q.PostFilter, err = query.Parse(r)
			return err
		}),
		parse.Func("search_after", func() error { return q.parseSearchAfter(r) }),
		parse.Func("slice", func() error { return q.parseSlice(r) }),
		parse.Func("pit", func() error { return q.parsePointInTime(r) }),
		parse.Func("indices_boost", func() error { return q.parseBoosts(r) }),
		parse.Func("rescore", func() error { return parseRescorers(r, &q.Rescorers) }),
		parse.Func("retriever", func() error { return q.hybrid.parseRetriever(r) }),
		parse.Func("knn", func() error { return q.hybrid.parseKNN(r) }),
		parse.Func("sub_searches", func() error { return q.hybrid.parseSubSearches(r) }),
		parse.Func("rank", func() error { return q.hybrid.parseRank(r) }),
		parse.Func("collapse", func() error { return q.parseCollapse(r) }),
		parse.Func("suggest", func() (err error) {
			q.Suggest, err = suggest.Parse(r)
			return err
		}),
		parse.Func("stats", func() error { return r.Strings(&q.Labels) }),
		parse.Func("runtime_mappings", func() (err error) {
			q.Runtime, err = mapping.ReadRuntimeMappings(r)
			return err
		}),
	}, func(key string) error { return q.parseOther(r, key) })
}

func (q *Request) parseAggs(r *parse.Reader, in *Input) (err error) {
	options := aggs.Options{Clock: q.Clock, MaxBuckets: in.MaxBuckets}
	for name, flag := range map[string]*bool{"typed_keys": &options.TypedKeys, "rest_total_hits_as_int": &options.TotalAsInt} {
		if value, given := in.Params[name]; given {
			if *flag, err = compat.ParseBool(value); err != nil {
				return err
			}
		}
	}
	q.Aggs, err = aggs.Parse(r, options)
	return err
}

// parseOther reads an option that may also be a URL parameter, and refuses any other key.
func (q *Request) parseOther(r *parse.Reader, key string) error {
	if key == "ext" {
		return hits.RefuseUnlessEmpty(r, key)
	}
	set := scalarOptions[key]
	if kind := r.Kind(); kind != parse.Invalid && (set == nil || kind == parse.Object || kind == parse.Array) {
		return r.Errorf("Unknown key for a %s in [%s].", kind, key)
	}
	if r.Absent() {
		return nil
	}
	return r.StringTo(func(value string) error { return set(q, value) })
}

// scalarOptions are the options that the body and the URL have in common.
var scalarOptions = map[string]func(q *Request, value string) error{
	"timeout":          (*Request).setTimeout,
	"track_total_hits": (*Request).setCountUpTo,
	"min_score":        (*Request).setMinScore,
	"terminate_after":  (*Request).setTerminateAfter,
	"profile":          func(q *Request, v string) (err error) { q.Profile, err = compat.ParseBool(v); return err },
}

func (q *Request) setTimeout(value string) error {
	timeout, err := compat.ParseDuration("timeout", value)
	q.Timeout = max(timeout, 0)
	return err
}

func (q *Request) setCountUpTo(value string) error {
	if exact, err := compat.ParseBool(value); err == nil {
		q.CountUpTo = CountOff
		if exact {
			q.CountUpTo = search.CountAll
		}
		return nil
	}
	n, err := parse.ToInt(value)
	q.CountUpTo = int64(n)
	if n == math.MaxInt32 {
		q.CountUpTo = search.CountAll
	}
	if n < CountOff {
		return compat.IllegalArgument("[track_total_hits] parameter must be positive or equals to -1, got %d", n)
	}
	return err
}

func (q *Request) setMinScore(value string) error {
	score, err := compat.ParseFloat(value, 32)
	q.MinScore = nil
	if score > 0 { // no score is lower
		q.MinScore = new(float32(score))
	}
	return err
}

func (q *Request) setTerminateAfter(value string) (err error) {
	q.TerminateAfter, err = parse.ToInt(value)
	if q.TerminateAfter < 0 {
		return compat.IllegalArgument("terminateAfter must be > 0")
	}
	return err
}

func (q *Request) parseSearchAfter(r *parse.Reader) error {
	err := r.Array(func() error {
		q.SearchAfter = append(q.SearchAfter, parse.Scalar{})
		return r.Scalar(&q.SearchAfter[len(q.SearchAfter)-1])
	})
	if err == nil && len(q.SearchAfter) == 0 {
		err = compat.IllegalArgument("Values must contains at least one value.")
	}
	return err
}

func (q *Request) parseSlice(r *parse.Reader) error {
	s := &search.Slice{ID: -1}
	q.Slice = s
	err := r.Options("slice", parse.Options{
		parse.Var("id", r.Int, &s.ID),
		parse.Var("max", r.Int, &s.Max),
		parse.Var("field", r.String, &q.SliceField),
	})
	switch {
	case err != nil:
		return err
	case s.ID < 0:
		return compat.IllegalArgument("id must be greater than or equal to 0")
	case s.Max <= 1:
		return compat.IllegalArgument("max must be greater than 1")
	case s.ID >= s.Max:
		return compat.IllegalArgument("max must be greater than id")
	}
	return nil
}

func (q *Request) parsePointInTime(r *parse.Reader) error {
	q.PointInTime = new(PointInTime)
	err := r.Options("pit", parse.Options{
		parse.Var("id", r.String, &q.PointInTime.ID),
		parse.Func("keep_alive", func() (err error) {
			var text string
			if err = r.String(&text); err == nil {
				q.PointInTime.KeepAlive, err = compat.ParseDuration("keep_alive", text)
			}
			return err
		}),
	})
	if err == nil && q.PointInTime.ID == "" {
		return compat.IllegalArgument("point in time id is not provided")
	}
	return err
}

func (q *Request) parseBoosts(r *parse.Reader) error {
	return r.OneOrMany(func() error {
		return r.Object(func(indices string) error {
			boost := IndexBoost{Indices: indices}
			err := r.Float32(&boost.Factor)
			q.Boosts = append(q.Boosts, boost)
			if err == nil && !(boost.Factor >= 0 && boost.Factor <= math.MaxFloat32) {
				return compat.IllegalArgument("[indices_boost] of [%s] must be a positive float", indices)
			}
			return err
		})
	})
}
