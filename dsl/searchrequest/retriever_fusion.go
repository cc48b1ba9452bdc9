package searchrequest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

const (
	defaultRankWindow   = 10
	defaultRankConstant = 60
)

// fusionRetriever is an rrf or a linear retriever.
type fusionRetriever struct {
	Fusion   // with an input for each child
	children []*retriever
	size     int

	// A text and the fields to look for it in are a short form of one child.
	text   *string
	fields []string
}

func newFusion(rankConstant int) *fusionRetriever {
	return &fusionRetriever{Fusion: Fusion{RankConstant: rankConstant}, size: defaultRankWindow}
}

// add adds a child with the default weight and normalizer, and returns its input.
func (f *fusionRetriever) add(child *retriever) *FusionInput {
	f.children = append(f.children, child)
	f.Inputs = append(f.Inputs, FusionInput{Weight: 1})
	return &f.Inputs[len(f.Inputs)-1]
}

func (f *fusionRetriever) options(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Var("rank_window_size", r.Int, &f.size),
		parse.Optional("query", r.String, &f.text),
		parse.Var("fields", r.Strings, &f.fields),
	}
}

func (f *fusionRetriever) rankConstantOption(r *parse.Reader) parse.Option {
	return r.AtLeast("rank_constant", 1, &f.RankConstant, func() error {
		return compat.IllegalArgument("[rank_constant] must be greater or equal to [1] for [rrf]")
	})
}

func (p *retrieverParser) rrf(common parse.Options) (retrieverKind, error) {
	f := newFusion(defaultRankConstant)
	readChild := func() error {
		child, err := p.retriever()
		f.add(child)
		return err
	}
	err := p.Options("rrf", common, f.options(p.Reader), parse.Options{
		parse.Func("retrievers", func() error { return p.OneOrMany(readChild) }),
		f.rankConstantOption(p.Reader),
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.fields, func(field string) bool { return strings.Contains(field, "^") }) {
		return nil, compat.IllegalArgument("[rrf] does not support per-field weights in [fields]")
	}
	return f, f.expandText("rrf")
}

func (p *retrieverParser) linear(common parse.Options) (retrieverKind, error) {
	f := newFusion(0)
	var normalizer *Normalizer
	err := p.Options("linear", common, f.options(p.Reader), parse.Options{
		parse.Func("retrievers", func() error { return p.OneOrMany(func() error { return p.weightedChild(f) }) }),
		parse.Optional("normalizer", p.normalizer, &normalizer),
	})
	switch {
	case err != nil:
		return nil, err
	case f.text != nil && normalizer == nil:
		return nil, compat.ValidationFailed("[linear] [normalizer] must be provided when [query] is specified")
	case f.text == nil && normalizer != nil:
		return nil, compat.ValidationFailed("[linear] [normalizer] cannot be provided when [retrievers] is specified")
	}
	if err := f.expandText("linear"); err != nil {
		return nil, err
	}
	if normalizer != nil {
		f.Inputs[0].Normalizer = *normalizer
	}
	return f, nil
}

func (p *retrieverParser) weightedChild(f *fusionRetriever) error {
	input := f.add(nil)
	child := &f.children[len(f.children)-1]
	err := p.Options("retriever-component", parse.Options{
		p.child("retriever", child),
		parse.Var("weight", p.Float32, &input.Weight),
		parse.Var("normalizer", p.normalizer, &input.Normalizer),
	})
	switch {
	case err != nil:
		return err
	case *child == nil:
		return compat.IllegalArgument("Required [retriever]")
	case !(input.Weight >= 0 && input.Weight <= math.MaxFloat32):
		return compat.IllegalArgument("[weight] must be non-negative")
	}
	return nil
}

func (p *retrieverParser) normalizer(into *Normalizer) error {
	i, err := p.OneOf(normalizerNames, func(name string) error { return compat.IllegalArgument("Unknown normalizer [%s]", name) })
	*into = Normalizer(i)
	return err
}

// expandText adds the child that the short form stands for. Exactly one of the two forms must have been used.
func (f *fusionRetriever) expandText(label string) error {
	var problem string
	switch {
	case f.text == nil && f.fields != nil:
		problem = "[query] must be provided when [fields] is specified"
	case f.text == nil && f.children == nil:
		problem = "must provide [retrievers] or [query]"
	case f.text == nil:
		return nil
	case *f.text == "":
		problem = "[query] cannot be empty"
	case f.children != nil:
		problem = "[retrievers] cannot be combined with [query]"
	default:
		f.add(&retriever{kind: &standardRetriever{Request{Query: query.MostFields(*f.text, f.fields)}}})
		return nil
	}
	return compat.ValidationFailed(fmt.Sprintf("[%s] %s", label, problem))
}

func (f *fusionRetriever) window() (size int, option string) { return f.size, "rank_window_size" }

func (f *fusionRetriever) plan(q *Request, in scope) (retrieved, error) {
	var either query.Clauses
	round, hasMinScore := 0, false
	for i, child := range f.children {
		found, err := in.planChild(q, f, child, f.size)
		if err == nil && found.ranking == unranked {
			found.ranking, err = q.rank(found, f.size)
		}
		if err != nil {
			return retrieved{}, err
		}
		f.Inputs[i].Ranking, f.Inputs[i].Name = found.ranking, child.name
		either.Should = append(either.Should, found.matches)
		round = max(round, q.Rankings[found.ranking].Round)
		hasMinScore = hasMinScore || found.hasMinScore
	}
	ranking := q.addRanking(Ranking{Fusion: &f.Fusion, Size: f.size, Round: round})
	return q.listed(ranking, either.Bool(), hasMinScore), nil
}
