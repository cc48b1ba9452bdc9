package query

import (
	"math"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

type rangeQuery struct {
	common
	field string
	interval
}

// interval is a range of values. A bound that is not given is open.
type interval struct {
	from, to               parse.Scalar
	excludeFrom, excludeTo bool
	dates                  mapping.DateOptions
}

func parseRange(p *parser) (Query, error) {
	q := &rangeQuery{common: plain}
	return q, p.fieldQuery(&q.field, nil, func(key string) error {
		switch key {
		case "gt", "gte":
			q.excludeFrom = key == "gt"
			return p.Scalar(&q.from)
		case "lt", "lte":
			q.excludeTo = key == "lt"
			return p.Scalar(&q.to)
		case "from":
			return p.Scalar(&q.from)
		case "to":
			return p.Scalar(&q.to)
		case "include_lower":
			return p.negated(&q.excludeFrom)
		case "include_upper":
			return p.negated(&q.excludeTo)
		case "time_zone":
			return p.zone(&q.dates.Zone)
		case "format":
			return p.dateFormat(&q.dates.Format)
		case "relation":
			return p.relation()
		}
		return p.option(&q.common, key)
	})
}

func (p *parser) negated(into *bool) error {
	err := p.Bool(into)
	*into = !*into
	return err
}

func (p *parser) zone(into **time.Location) (err error) {
	var id string
	if err = p.String(&id); err == nil {
		*into, err = javatime.Zone(id)
	}
	return err
}

func (p *parser) dateFormat(into **javatime.Format) (err error) {
	var spec string
	if err = p.String(&spec); err == nil {
		*into, err = javatime.Compile(spec)
	}
	return err
}

// relation only checks its value: it means something for range fields alone.
func (p *parser) relation() error {
	var relation string
	if err := p.String(&relation); err != nil {
		return err
	}
	switch strings.ToLower(relation) {
	case "intersects", "contains", "within":
		return nil
	}
	return compat.IllegalArgument("[range] query does not support relation [%s]", relation)
}

func (q *rangeQuery) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) { return c.between(f, q.interval) })
}

func (c *Compiler) between(f *mapping.Field, in interval) (search.Query, error) {
	if !in.from.Given() && !in.to.Given() {
		return c.exists(f.Name)
	}
	if f.Name == mapping.IDField || f.Name == mapping.IndexField {
		return nil, compat.IllegalArgument("Field [%s] of type [%s] does not support range queries", f.Name, f.Type)
	}
	if numbers, ok := f.Values.(mapping.Numbers); ok {
		in.dates.Now = c.Now
		return in.ofNumbers(f.Name, numbers)
	}
	return in.ofTerms(f.Name, f.Values.(mapping.Terms))
}

func (in interval) ofNumbers(field string, values mapping.Numbers) (_ search.Query, err error) {
	q := search.NumberRange{Field: field, Min: math.MinInt64, Max: math.MaxInt64}
	hasMin, hasMax := true, true
	if in.from.Given() {
		q.Min, hasMin, err = values.Limit(mapping.Bound{Value: in.from, Exclusive: in.excludeFrom, Dates: in.dates})
	}
	if in.to.Given() && err == nil {
		q.Max, hasMax, err = values.Limit(mapping.Bound{Value: in.to, Upper: true, Exclusive: in.excludeTo, Dates: in.dates})
	}
	if !hasMin || !hasMax || q.Min > q.Max {
		return search.None{}, err
	}
	return q, err
}

func (in interval) ofTerms(field string, values mapping.Terms) (_ search.Query, err error) {
	q := search.TermRange{Field: field, ExcludeMin: in.excludeFrom, ExcludeMax: in.excludeTo}
	if in.from.Given() {
		q.Min, err = values.Term(in.from)
	}
	if in.to.Given() && err == nil {
		q.Max, err = values.Term(in.to)
	}
	return q, err
}
