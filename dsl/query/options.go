package query

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// fields reads an object whose keys are boost, _name or in a table.
func (p *parser) fields(c *common, table options) error {
	return p.Object(func(key string) error { return p.known(c, table, key) })
}

// options says how to read each key of an object.
type options map[string]func() error

func (p *parser) known(c *common, table options, key string) error {
	if read := table[key]; read != nil {
		return read()
	}
	if c == nil {
		return p.Unknown(p.kind, key)
	}
	return p.option(c, key)
}

// into makes a table entry of a method that reads into a variable.
func into[T any](read func(*T) error, target *T) func() error {
	return func() error { return read(target) }
}

// given is into for an option that may be absent.
func given[T any](read func(*T) error, target **T) func() error {
	return func() error {
		*target = new(T)
		return read(*target)
	}
}

func (p *parser) inner(into *Query) (err error) {
	*into, err = p.query()
	return err
}

// choice reads one of some names, in any case, as its index.
func choice[T ~uint8](p *parser, option string, target *T, names ...string) func() error {
	return func() error {
		var name string
		if err := p.String(&name); err != nil {
			return err
		}
		i := slices.Index(names, strings.ToLower(name))
		if i < 0 {
			return compat.IllegalArgument("[%s] query does not support [%s] of [%s]; it must be one of %v", p.kind, option, name, names)
		}
		*target = T(i)
		return nil
	}
}

func (p *parser) atLeast(least int, option string, target *int) func() error {
	return func() error {
		if err := p.Int(target); err != nil || *target >= least {
			return err
		}
		return compat.IllegalArgument("[%s] requires [%s] to be at least %d, but it was [%d]", p.kind, option, least, *target)
	}
}

// requires returns err or, without one, an error if a part of the query is missing.
func (p *parser) requires(err error, present bool, part string) error {
	if err == nil && !present {
		return p.Errorf("[%s] requires '%s' field", p.kind, part)
	}
	return err
}

// fieldOptions reads {"field": {options}}, or {"field": value} if value is not nil.
func (p *parser) fieldOptions(c *common, field *string, value *parse.Scalar, table options) error {
	return p.fieldQuery(field, value, func(key string) error { return p.known(c, table, key) })
}
