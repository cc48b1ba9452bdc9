package aggs

import (
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// autoUnit is a unit, and the multiples of it that a bucket may span.
type autoUnit struct {
	name, letter string
	millis       int64
	multiples    []int
}

func (u *autoUnit) largestMultiple() int { return u.multiples[len(u.multiples)-1] }

var autoUnits = []autoUnit{
	{"second", "s", secondMillis, []int{1, 5, 10, 30}},
	{"minute", "m", 60 * secondMillis, []int{1, 5, 10, 30}},
	{"hour", "h", 3600 * secondMillis, []int{1, 3, 12}},
	{"day", "d", dayMillis, []int{1, 7}},
	{"month", "M", 30 * dayMillis, []int{1, 3}},
	{"year", "y", yearMillis, []int{1, 5, 10, 20, 50, 100}},
}

type autoDateHistogram struct {
	*valueSpec
	byDate
	target int
	units  []autoUnit
}

func parseAutoDateHistogram(p *parser) (aggregation, error) {
	h, finest := &autoDateHistogram{valueSpec: p.newValues(""), target: 10}, "second"
	err := h.read(p, h.zonedOptions(p).With(parse.Options{
		p.atLeast("buckets", 1, &h.target),
		p.oneOf("minimum_interval", &finest, "second", "minute", "hour", "day", "month", "year"),
	}))
	if err != nil {
		return nil, err
	}
	h.units = autoUnits[slices.IndexFunc(autoUnits, func(u autoUnit) bool { return u.name == finest }):]
	largest := 1
	for _, u := range h.units[:len(h.units)-1] {
		largest = max(largest, u.largestMultiple())
	}
	if limit := p.request.options.MaxBuckets / largest; h.target > limit {
		return nil, compat.IllegalArgument("buckets must be less than %d", limit)
	}
	_, err = h.asDates(mapping.Column{}).Dates()
	return h, err
}

func (h *autoDateHistogram) rounding(level int) *javatime.Rounding {
	return &javatime.Rounding{Unit: calendarUnits[h.units[level].name], Zone: h.zone}
}

func (h *autoDateHistogram) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := h.resolve(p, dates)
	c.asMillis()
	plan := &aggs.AutoHistogram{Source: c.source, Children: children}
	for i, u := range h.units {
		plan.Levels = append(plan.Levels, aggs.Level{Rounding: h.rounding(i), MaxSpread: int64(h.target*u.largestMultiple()) * u.millis})
	}
	return plan, err
}

// keysAt returns the keys of a level from the first group's to the last's, or nil if they are more than most.
func (h *autoDateHistogram) keysAt(level int, groups []aggs.Group, most int) (keys []int64) {
	rounding := h.rounding(level)
	for key, last := rounding.Round(groups[0].Key.Number), groups[len(groups)-1].Key.Number; key <= last; key = rounding.Next(key) {
		keys = append(keys, key)
		if len(keys) > most {
			return nil
		}
	}
	return keys
}

func (h *autoDateHistogram) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 0)
	level, multiple := 0, 1
	for _, p := range res.parts {
		level = max(level, p.Level)
	}
	if err == nil && len(groups) > 0 {
		groups, level, multiple, err = h.coarsen(r, groups, level)
	}
	if err != nil {
		return err
	}
	var head writer
	head.string("interval", strconv.Itoa(multiple)+h.units[level].letter)
	res.head = head.out
	return r.show(res, groups)
}

// coarsen finds the finest interval from a level on that gives few enough buckets.
func (h *autoDateHistogram) coarsen(r *reducer, groups []aggs.Group, level int) (_ []aggs.Group, _, multiple int, _ error) {
	var keys []int64
	for ; level < len(h.units)-1; level++ {
		keys = h.keysAt(level, groups, h.target*h.units[level].largestMultiple())
		if keys != nil {
			break
		}
	}
	if keys == nil {
		keys = h.keysAt(level, groups, r.options.MaxBuckets)
		if keys == nil {
			return nil, 0, 0, tooManyBuckets(r.options.MaxBuckets)
		}
	}
	for _, multiple = range h.units[level].multiples {
		if len(keys) <= h.target*multiple {
			break
		}
	}
	joined := make([]aggs.Group, (len(keys)+multiple-1)/multiple)
	for i := range joined {
		joined[i].Key.Number = keys[i*multiple]
	}
	at := 0
	for _, g := range groups {
		for at+1 < len(joined) && joined[at+1].Key.Number <= g.Key.Number {
			at++
		}
		joined[at].Docs, joined[at].Members = joined[at].Docs+g.Docs, append(joined[at].Members, g.Members...)
	}
	return joined, level, multiple, nil
}

func (h *autoDateHistogram) label(r *reducer, _ *result, b *bucket) string {
	return r.datesOf(h.valueSpec).keyText(b.Key)
}

func (h *autoDateHistogram) write(r *reducer, res *result) {
	r.writeDates(res, false, r.datesOf(h.valueSpec))
}
