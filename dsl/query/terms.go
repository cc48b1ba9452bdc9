package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

type terms struct {
	common
	field  string
	values []parse.Scalar
	// With a path, the values are those at that path of another document.
	from Lookup
	path string
}

func parseTerms(p *parser) (Query, error) {
	q := &terms{common: plain}
	readField := func(key string) error {
		switch {
		case q.field != "":
			return p.Errorf("[terms] query does not support multiple fields")
		case p.Kind() == parse.Object:
			q.field = key
			return q.parseLookup(p)
		}
		q.field = key
		return p.scalars(&q.values)
	}
	// A field may itself be named boost or _name, so the kind of the value decides.
	err := p.Object(func(name string) error {
		if kind := p.Kind(); kind == parse.Array || kind == parse.Object {
			return readField(name)
		}
		return p.Option(p.kind, name, parse.Options{
			parse.Var("boost", p.boost, &q.boost),
			parse.Var("_name", p.String, &q.name),
			parse.Others(p.unsupported),
		})
	})
	if err == nil && q.field == "" {
		err = p.Errorf("[terms] query requires a field name, followed by array of terms or a document lookup specification")
	}
	return q, err
}

func (p *parser) scalars(into *[]parse.Scalar) error {
	return p.Array(func() error {
		if p.Kind() == parse.Null {
			return p.Errorf("No value specified for %s query", p.kind)
		}
		*into = append(*into, parse.Scalar{})
		return p.Scalar(&(*into)[len(*into)-1])
	})
}

func (q *terms) parseLookup(p *parser) error {
	err := p.fields(nil, parse.Options{
		parse.Var("index", p.String, &q.from.Index),
		parse.Var("id", p.String, &q.from.ID),
		parse.Var("routing", p.String, &q.from.Routing),
		parse.Var("path", p.String, &q.path),
	})
	p.needs(q.from)
	return p.requires(p.requires(p.requires(err, q.from.Index != "", "index"), q.from.ID != "", "id"), q.path != "", "path")
}

// compile gathers single terms and numbers into sets. What remains are ranges:
// a network, or a date without its time.
func (q *terms) compile(c *Compiler) (search.Query, error) {
	values := q.values
	if src := c.fetched(q.from).Source; len(src) > 0 {
		if err := source.Values(src, q.path, func(value parse.Scalar) { values = append(values, value) }); err != nil {
			return nil, err
		}
	}
	if err := c.checkTermsCount(len(values)); err != nil {
		return nil, err
	}
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		termSet, numberSet := search.TermSet{Field: f.Name}, search.NumberSet{Field: f.Name}
		var parts []search.Query
		for _, value := range values {
			one, err := c.term(f, value)
			if err != nil {
				return nil, err
			}
			if constant, ok := one.(search.ConstantScore); ok {
				one = constant.Query
			}
			if t, ok := one.(search.Term); ok {
				termSet.Terms = append(termSet.Terms, t.Term)
			} else if r, ok := one.(search.NumberRange); ok && r.Min == r.Max {
				numberSet.Values = append(numberSet.Values, r.Min)
			} else if _, empty := one.(search.None); !empty {
				parts = append(parts, one)
			}
		}
		if termSet.Terms != nil {
			parts = append(parts, termSet)
		}
		if numberSet.Values != nil {
			parts = append(parts, numberSet)
		}
		return anyOf(parts), c.count(len(parts))
	})
}

func (c *Compiler) checkTermsCount(n int) error {
	if n <= c.MaxTermsCount {
		return nil
	}
	return compat.IllegalArgument("The number of terms [%d] used in the Terms Query request has exceeded the allowed maximum of [%d]. "+
		"This maximum can be set by changing the [index.max_terms_count] index level setting.", n, c.MaxTermsCount)
}
