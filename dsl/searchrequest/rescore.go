package searchrequest

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/search"
)

const maxRescorers = 64

// Rescorer scores a shard's best hits again, with a second query.
type Rescorer struct {
	Window                     int
	Query                      query.Query
	QueryWeight, RescoreWeight float32
	Mode                       string
}

var rescoreModes = map[string]func(a, b float32) float32{
	"total":    func(a, b float32) float32 { return a + b },
	"multiply": func(a, b float32) float32 { return a * b },
	"avg":      func(a, b float32) float32 { return (a + b) / 2 },
	"max":      func(a, b float32) float32 { return max(a, b) },
	"min":      func(a, b float32) float32 { return min(a, b) },
}

// parseRescorers reads one rescorer or a list of them.
func parseRescorers(r *parse.Reader, all *[]Rescorer) error {
	return r.OneOrMany(func() error { return parseRescorer(r, all) })
}

func parseRescorer(r *parse.Reader, all *[]Rescorer) error {
	s := Rescorer{Window: defaultSize, QueryWeight: 1, RescoreWeight: 1, Mode: "total"}
	err := r.Options("rescore", parse.Options{
		parse.Var("window_size", r.Int, &s.Window),
		parse.Func("query", func() error { return s.parse(r) }),
		parse.Func("learning_to_rank", func() error { return compat.Unsupported("The [%s] rescorer", "learning_to_rank") }),
		parse.Func("script", func() error { return compat.Unsupported("The [%s] rescorer", "script") }),
		parse.Others(func(key string) error { return r.Errorf("rescore doesn't support [%s]", key) }),
	})
	*all = append(*all, s)
	switch {
	case err != nil:
		return err
	case s.Query == nil:
		return r.Errorf("missing rescore type, or its [rescore_query]")
	case rescoreModes[s.Mode] == nil:
		return compat.IllegalArgument("illegal score_mode [%s]", s.Mode)
	case s.Window < 0 || len(*all) > maxRescorers:
		return compat.IllegalArgument("A search may have at most [%d] rescorers, and none with a negative [window_size]", maxRescorers)
	}
	return nil
}

func (s *Rescorer) parse(r *parse.Reader) error {
	return r.Options("query", parse.Options{
		parse.Func("rescore_query", func() (err error) {
			s.Query, err = query.Parse(r)
			return err
		}),
		parse.Var("query_weight", r.Float32, &s.QueryWeight),
		parse.Var("rescore_query_weight", r.Float32, &s.RescoreWeight),
		parse.Var("score_mode", r.String, &s.Mode),
	})
}

// Combine returns a hit's new score. The second score is search.NoMatch if the hit
// is outside the window or does not match the rescorer's query.
func (s *Rescorer) Combine(first, second float32) float32 {
	if second == search.NoMatch {
		return first * s.QueryWeight
	}
	return rescoreModes[s.Mode](first*s.QueryWeight, second*s.RescoreWeight)
}

// RescoreWindow returns the largest window of the request's rescorers, or 0 if it has none.
func (q *Request) RescoreWindow() (widest int) {
	for _, s := range q.Rescorers {
		widest = max(widest, s.Window)
	}
	return widest
}
