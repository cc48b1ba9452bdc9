package searchrequest

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

// The retrievers of this file change the search of their one child.

// rescorerRetriever scores the best documents of its child again.
type rescorerRetriever struct {
	child     *retriever
	rescorers []Rescorer
}

func (p *retrieverParser) rescorer(common parse.Options) (retrieverKind, error) {
	s := new(rescorerRetriever)
	err := p.Options("rescorer", common, parse.Options{
		p.child("retriever", &s.child),
		parse.Func("rescore", func() error { return parseRescorers(p.Reader, &s.rescorers) }),
	})
	if err == nil && (s.child == nil || s.rescorers == nil) {
		err = p.Errorf("[rescorer] requires [retriever] and [rescore]")
	}
	return s, err
}

func (s *rescorerRetriever) window() (size int, option string) {
	size = math.MaxInt
	for _, rescorer := range s.rescorers {
		size = min(size, rescorer.Window)
	}
	return size, "window_size"
}

func (s *rescorerRetriever) plan(q *Request, in scope) (retrieved, error) {
	found, err := in.planChild(q, s, s.child, math.MaxInt)
	if err != nil {
		return found, err
	}
	found.search.Rescorers = s.rescorers
	size, _ := s.window()
	ranking, err := q.rank(found, size)
	if err != nil {
		return found, err
	}
	return q.listed(ranking, found.matches, found.hasMinScore), nil
}

// pinnedRetriever puts chosen documents before those of its child.
type pinnedRetriever struct {
	child *retriever
	pins  query.Pins
	size  int
}

func (p *retrieverParser) pinned(common parse.Options) (retrieverKind, error) {
	s := &pinnedRetriever{size: defaultRankWindow}
	err := p.Options("pinned", common, s.pins.Options(p.Reader), parse.Options{
		p.child("retriever", &s.child),
		parse.Var("rank_window_size", p.Int, &s.size),
	})
	switch {
	case err != nil:
		return nil, err
	case s.child == nil:
		return nil, p.Errorf("[pinned] requires [retriever]")
	}
	return s, s.pins.Check()
}

func (s *pinnedRetriever) window() (size int, option string) { return s.size, "rank_window_size" }

func (s *pinnedRetriever) plan(q *Request, in scope) (retrieved, error) {
	found, err := in.planChild(q, s, s.child, math.MaxInt)
	if err != nil {
		return found, err
	}
	if found.search.SortsFirstBy() != "" {
		return found, compat.IllegalArgument("[pinned] retriever only supports sorting by score")
	}
	found.search.Query = s.pins.Before(found.search.Query)
	ranking, err := q.rank(found, s.size)
	if err != nil {
		return found, err
	}
	return q.listed(ranking, s.pins.Before(found.matches), found.hasMinScore), nil
}
