package searchrequest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

// retriever is one node of a request's tree of retrievers.
type retriever struct {
	kind     retrieverKind
	label    string // the name of its kind
	name     string
	filters  []query.Query
	minScore *float32
}

// retrieverKind is what is particular to one kind of retriever.
type retrieverKind interface {
	// plan adds the rankings that the retriever needs to a request.
	plan(q *Request, in scope) (retrieved, error)
}

// compound is a kind of retriever that ranks what other retrievers have found.
type compound interface {
	retrieverKind
	// window returns the length of its list, and the option that sets it.
	window() (size int, option string)
}

// scope is what a retriever is planned under.
type scope struct {
	*retriever
	allFilters []query.Query // its own, and those of the retrievers above it
	wanted     int           // how many of its best documents its parent takes
}

// retrieved is a retriever that has been planned.
type retrieved struct {
	// search finds its documents in their order. It has no size yet.
	search *Request
	// ranking is the index of the ranking that already lists them, or unranked.
	ranking int
	// matches is all that it and its children match, for totals, aggregations and what hits are annotated with.
	matches query.Query
	// hasMinScore is set if it or any retriever below it has a min_score.
	hasMinScore bool
}

const unranked = -1

type retrieverParser struct {
	*parse.Reader
	hybrid *hybrid
	depth  int
}

func (p *retrieverParser) retriever() (*retriever, error) {
	if p.depth >= query.MaxDepth {
		return nil, compat.IllegalArgument("The nested depth of the retrievers exceeds the maximum, which is [%d]", query.MaxDepth)
	}
	if kind := p.Kind(); kind != parse.Object && kind != parse.Invalid {
		return nil, p.Errorf("retriever malformed, must start with [START_OBJECT]")
	}
	t, inner := new(retriever), &retrieverParser{Reader: p.Reader, hybrid: p.hybrid, depth: p.depth + 1}
	err := p.Object(func(label string) (err error) {
		if t.kind != nil {
			return p.Errorf("[%s] malformed retriever, expected [END_OBJECT] but found [FIELD_NAME]", t.label)
		}
		t.label = label
		t.kind, err = inner.kind(label, t.options(p.Reader))
		return err
	})
	if err == nil && t.kind == nil {
		return nil, p.Errorf("retriever malformed, empty clause found")
	}
	return t, cmp.Or(err, p.hybrid.countPart())
}

// options returns those that every retriever has.
func (t *retriever) options(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Var("_name", r.String, &t.name),
		parse.Func("filter", func() error { return query.ParseClauses(r, &t.filters) }),
		parse.Optional("min_score", r.Float32, &t.minScore),
	}
}

func (p *retrieverParser) kind(label string, common parse.Options) (retrieverKind, error) {
	switch label {
	case "standard":
		return p.standard(common)
	case "knn":
		return p.knn(common)
	case "rrf":
		return p.rrf(common)
	case "linear":
		return p.linear(common)
	case "rescorer":
		return p.rescorer(common)
	case "pinned":
		return p.pinned(common)
	case "rule", "text_similarity_reranker":
		return nil, compat.Unsupported("The [%s] retriever", label)
	}
	return nil, p.Errorf("unknown retriever [%s]", label)
}

// child is an option whose value is a retriever.
func (p *retrieverParser) child(key string, into **retriever) parse.Option {
	return parse.Func(key, func() (err error) {
		*into, err = p.retriever()
		return err
	})
}

// planRetriever makes the request find what its root retriever does.
func (q *Request) planRetriever(root *retriever) error {
	switch kind := root.kind.(type) {
	case *knnRetriever:
		q.MinScore = cmp.Or(root.minScore, q.MinScore)
		kind.Name = root.name
		return q.planKNN([]*query.KNNSearch{kind.KNNSearch}, root.filters)
	case *standardRetriever:
		own := kind.search(scope{retriever: root, allFilters: root.filters})
		q.Query, q.SearchAfter, q.TerminateAfter = query.Labelled(own.Query, root.name, 1), own.SearchAfter, own.TerminateAfter
		q.MinScore, q.Collapse = cmp.Or(own.MinScore, q.MinScore), cmp.Or(own.Collapse, q.Collapse)
		q.SortLike(&own.Options)
		return nil
	}
	if q.Scroll {
		return compat.ValidationFailed(fmt.Sprintf("cannot specify [%s] and [scroll]", root.label))
	}
	found, err := root.plan(q, nil, math.MaxInt)
	if err != nil {
		return err
	}
	q.Window = found.search.Query
	// The window may hold more than the matches do, as the default k of a knn query follows the size of its search.
	either := query.Clauses{Should: []query.Query{q.Window, found.matches}}
	all := query.Clauses{Should: []query.Query{q.Window}, Filter: []query.Query{either.Bool()}}
	if found.hasMinScore { // as in Elasticsearch, only the window then counts
		all.Must, all.Should = all.Should, nil
	}
	q.Query = all.Bool()
	return nil
}

// plan plans a retriever, under the filters of those above it.
func (t *retriever) plan(q *Request, filters []query.Query, wanted int) (retrieved, error) {
	if c, ok := t.kind.(compound); ok {
		switch size, option := c.window(); {
		case size < 0:
			return retrieved{}, compat.ValidationFailed(fmt.Sprintf("[%s] parameter cannot be negative, found [%d]", option, size))
		case q.SizeGiven() && q.Size > size:
			return retrieved{}, compat.ValidationFailed(
				fmt.Sprintf("[%s] requires [%s: %d] be greater than or equal to [size: %d]", t.label, option, size, q.Size))
		}
	}
	found, err := t.kind.plan(q, scope{retriever: t, allFilters: slices.Concat(t.filters, filters), wanted: wanted})
	if err != nil {
		return found, err
	}
	if found.ranking != unranked {
		q.Rankings[found.ranking].MinScore = t.minScore
	}
	found.matches = query.Labelled(found.matches, t.name, 1)
	found.hasMinScore = found.hasMinScore || t.minScore != nil
	return found, nil
}

// planChild plans a child of the compound retriever that is in scope.
func (in scope) planChild(q *Request, parent compound, child *retriever, wanted int) (retrieved, error) {
	if below, ok := child.kind.(compound); ok {
		size, option := parent.window()
		if childSize, childOption := below.window(); size > childSize {
			return retrieved{}, compat.ValidationFailed(fmt.Sprintf(
				"[%s] requires [%s: %d] to be smaller than or equal to its sub retriever's %s [%s: %d]",
				in.label, option, size, child.label, childOption, childSize))
		}
	}
	return child.plan(q, in.allFilters, wanted)
}

// listed returns a retriever whose documents a ranking lists.
func (q *Request) listed(ranking int, matches query.Query, hasMinScore bool) retrieved {
	search := &Request{Purpose: Rank, Query: q.ranked(ranking, nil)}
	return retrieved{search: search, ranking: ranking, matches: matches, hasMinScore: hasMinScore}
}

// rank adds the ranking of the best documents that a retriever's search finds.
func (q *Request) rank(found retrieved, size int) (ranking int, err error) {
	round := 0
	if found.ranking != unranked {
		round = q.Rankings[found.ranking].Round + 1
	}
	if err := cmp.Or(found.search.Finish(), found.search.validate()); err != nil {
		return 0, err
	}
	return q.addSearch(found.search, size, round), nil
}

// standardRetriever is a query, with the options that choose and order its hits.
type standardRetriever struct{ Request }

func (p *retrieverParser) standard(common parse.Options) (retrieverKind, error) {
	s := new(standardRetriever)
	return s, p.Options("standard", common, parse.Options{
		parse.Func("query", func() (err error) {
			s.Query, err = query.Parse(p.Reader)
			return err
		}).Nullable(),
		parse.Func("sort", func() error { return s.ReadSort(p.Reader) }),
		parse.Func("search_after", func() error { return s.parseSearchAfter(p.Reader) }),
		parse.Func("collapse", func() error { return s.parseCollapse(p.Reader) }),
		p.StringFunc("terminate_after", s.setTerminateAfter),
	})
}

func (s *standardRetriever) search(in scope) *Request {
	search := s.Request
	search.Purpose, search.MinScore = Rank, in.minScore
	clauses := query.Clauses{Filter: in.allFilters}
	if s.Query != nil || len(in.allFilters) == 0 {
		clauses.Must = []query.Query{cmp.Or(s.Query, query.MatchAll)}
	}
	search.Query = clauses.Bool()
	return &search
}

func (s *standardRetriever) plan(_ *Request, in scope) (retrieved, error) {
	if s.SearchAfter != nil {
		return retrieved{}, compat.IllegalArgument("[search_after] cannot be used in children of compound retrievers")
	}
	if s.TerminateAfter != 0 {
		return retrieved{}, compat.IllegalArgument("[terminate_after] cannot be used in children of compound retrievers")
	}
	search := s.search(in)
	return retrieved{search: search, ranking: unranked, matches: search.Query}, nil
}

// knnRetriever finds the k nearest documents of all shards.
type knnRetriever struct{ *query.KNNSearch }

func (p *retrieverParser) knn(common parse.Options) (retrieverKind, error) {
	for _, key := range []string{"boost", "inner_hits"} { // which only a top-level knn has
		common = append(common, parse.Func(key, func() error { return p.Unknown("knn", key) }))
	}
	search, err := query.ParseKNNSearch(p.Reader, common)
	return &knnRetriever{search}, err
}

func (s *knnRetriever) plan(q *Request, in scope) (retrieved, error) {
	nearest, k, err := s.Nearest(q.Size, in.allFilters)
	if err != nil {
		return retrieved{}, err
	}
	ranking := q.addSearch(&Request{Purpose: RankNearest, Query: nearest}, min(k, in.wanted), 0)
	return q.listed(ranking, q.ranked(ranking, nearest), false), nil
}
