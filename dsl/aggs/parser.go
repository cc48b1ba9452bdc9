package aggs

import (
	"maps"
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

// options says how to read each key of an object.
type options map[string]func() error

// with adds the options of another table.
func (o options) with(more options) options {
	maps.Copy(o, more)
	return o
}

// without removes options, named with spaces between them.
func (o options) without(names string) options {
	for name := range strings.FieldsSeq(names) {
		delete(o, name)
	}
	return o
}

// fields reads an object whose keys are in a table.
func (p *parser) fields(table options) error {
	return p.Object(func(key string) error {
		if read := table[key]; read != nil {
			return read()
		}
		return p.UnknownAmong(p.kind, key, slices.Sorted(maps.Keys(table)))
	})
}

// into makes a table entry of a method that reads into a variable.
func into[T any](read func(*T) error, target *T) func() error {
	return func() error { return read(target) }
}

// text makes a table entry of a function that takes a string.
func (p *parser) text(take func(string) error) func() error {
	return func() error { return p.StringTo(take) }
}

// oneOf reads one of some words, in any case.
func (p *parser) oneOf(name string, target *string, choices ...string) func() error {
	return p.text(func(s string) error {
		*target = strings.ToLower(s)
		if slices.Contains(choices, *target) {
			return nil
		}
		return compat.IllegalArgument("Invalid %s [%s], valid values are [%s]", name, s, strings.Join(choices, ", "))
	})
}

// hint checks an option that only says how Elasticsearch should get the same result.
func (p *parser) hint(name string, choices ...string) func() error {
	return p.oneOf(name, new(string), choices...)
}

func (p *parser) atLeast(name string, least int, target *int) func() error {
	return func() error {
		switch err := p.Int(target); {
		case err != nil || *target >= least:
			return err
		case least == 1:
			return compat.IllegalArgument("[%s] must be greater than 0. Found [%d] in [%s]", name, *target, p.name)
		}
		return compat.IllegalArgument("[%s] must be greater than or equal to %d. Found [%d] in [%s]", name, least, *target, p.name)
	}
}

func (p *parser) notNegative(name string, target *float64) func() error {
	return func() error {
		if err := p.Float64(target); err != nil {
			return p.Malformed(p.kind, name, err)
		} else if *target >= 0 {
			return nil
		}
		return compat.IllegalArgument("[%s] must be greater than or equal to 0. Found [%s] in [%s]", name,
			compat.FormatDouble(*target), p.name)
	}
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
