package aggs

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

// parser reads the body of one aggregation.
type parser struct {
	*parse.Reader
	*node
	request *Request
}

// fields reads an options object of the aggregation.
func (p *parser) fields(table parse.Options) error { return p.Options(p.kind, table) }

// oneOf is an option that holds one of some words, in any case.
func (p *parser) oneOf(key string, target *string, words ...string) parse.Option {
	return parse.Func(key, func() error {
		i, err := p.OneOf(words, func(word string) error {
			return compat.IllegalArgument("Invalid %s [%s], valid values are [%s]", key, word, strings.Join(words, ", "))
		})
		*target = words[i]
		return err
	})
}

// hint checks an option that only says how Elasticsearch should get the same result.
func (p *parser) hint(key string, words ...string) parse.Option {
	return p.oneOf(key, new(string), words...)
}

func (p *parser) atLeast(key string, least int, target *int) parse.Option {
	return p.atLeastAs(key, key, least, target)
}

// atLeastAs is atLeast for an option that Elasticsearch's error calls by another name than its key.
func (p *parser) atLeastAs(key, name string, least int, target *int) parse.Option {
	return p.AtLeast(key, least, target, func() error {
		if least == 1 {
			return compat.IllegalArgument("[%s] must be greater than 0. Found [%d] in [%s]", name, *target, p.name)
		}
		return compat.IllegalArgument("[%s] must be greater than or equal to %d. Found [%d] in [%s]", name, least, *target, p.name)
	})
}

func (p *parser) notNegative(key string, target *float64) parse.Option {
	return parse.Func(key, func() error {
		if err := p.Float64(target); err != nil {
			return p.Malformed(p.kind, key, err)
		}
		if *target >= 0 {
			return nil
		}
		return compat.IllegalArgument("[%s] must be greater than or equal to 0. Found [%s] in [%s]", key,
			compat.FormatDouble(*target), p.name)
	})
}

// numbers reads one number or an array of them, and sorts them.
func (p *parser) numbers(target *[]float64) func() error {
	return func() error {
		*target = nil
		defer func() { slices.Sort(*target) }()
		return p.OneOrMany(func() error {
			const most = 10_000
			if len(*target) == most {
				return compat.IllegalArgument("The [%s] aggregation [%s] may be asked about at most [%d] points", p.kind, p.name, most)
			}
			*target = append(*target, 0)
			return p.Float64(&(*target)[len(*target)-1])
		})
	}
}

func (p *parser) query() (query.Query, error) {
	q, err := query.Parse(p.Reader)
	p.request.queries = append(p.request.queries, q)
	return q, err
}

// unsupported makes a table entry that refuses something of Elasticsearch's.
func unsupported(what string) func() error {
	return func() error { return compat.Unsupported("%s", what) }
}

func required(what string) error { return compat.IllegalArgument("Required [%s]", what) }
