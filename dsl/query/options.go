package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// fields reads an options object. If c is not nil, the object may also hold boost and _name.
func (p *parser) fields(c *common, table parse.Options) error {
	if c == nil {
		return p.Options(p.kind, table)
	}
	return p.Options(p.kind, parse.Options{
		parse.Var("boost", p.boost, &c.boost),
		parse.Var("_name", p.String, &c.name),
		parse.Others(p.unsupported),
	}, table)
}

// unsupported refuses a key that the query being read does not have.
func (p *parser) unsupported(key string) error {
	return p.Errorf("[%s] query does not support [%s]", p.kind, key)
}

func (p *parser) inner(into *Query) (err error) {
	*into, err = p.query()
	return err
}

// choice reads one of some names, in any case, as its index.
func choice[T ~uint8](p *parser, key string, target *T, names ...string) parse.Option {
	return parse.Func(key, func() error {
		i, err := p.OneOf(names, func(name string) error {
			return compat.IllegalArgument("[%s] query does not support [%s] of [%s]; it must be one of %v", p.kind, key, name, names)
		})
		*target = T(i)
		return err
	})
}

func (p *parser) atLeast(key string, least int, target *int) parse.Option {
	return p.AtLeast(key, least, target, func() error {
		return compat.IllegalArgument("[%s] requires [%s] to be at least %d, but it was [%d]", p.kind, key, least, *target)
	})
}

// requires returns err or, without one, an error if a part of the query is missing.
func (p *parser) requires(err error, present bool, part string) error {
	if err == nil && !present {
		return p.Errorf("[%s] requires '%s' field", p.kind, part)
	}
	return err
}

// fieldOptions reads {"field": {options}}, or {"field": value} if value is not nil.
func (p *parser) fieldOptions(c *common, field *string, value *parse.Scalar, table parse.Options) error {
	return p.fieldQuery(field, value, func() error { return p.fields(c, table) })
}
