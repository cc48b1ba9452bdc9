package aggs

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

type dateHistogram struct {
	values
	rounding       javatime.Rounding
	order          order
	minDocs        int
	keyed          bool
	extended, hard bounds
}

var calendarUnits = map[string]javatime.Unit{
	"second": javatime.Second, "1s": javatime.Second, "minute": javatime.Minute, "1m": javatime.Minute,
	"hour": javatime.Hour, "1h": javatime.Hour, "day": javatime.Day, "1d": javatime.Day,
	"week": javatime.Week, "1w": javatime.Week, "month": javatime.Month, "1M": javatime.Month,
	"quarter": javatime.Quarter, "1q": javatime.Quarter, "year": javatime.Year, "1y": javatime.Year,
}

func parseDateHistogram(r *parse.Reader, kind string) (aggregation, error) {
	h := new(dateHistogram)
	return h, h.parse(r, func(key string) error {
		switch key {
		case "calendar_interval", "fixed_interval", "time_zone", "offset":
			var value parse.Scalar
			if err := r.Scalar(&value); err != nil {
				return err
			}
			return h.setRounding(key, value)
		case "min_doc_count":
			return readAtLeast(r, key, 0, &h.minDocs)
		case "keyed":
			return r.Bool(&h.keyed)
		case "order":
			return h.order.parse(r)
		case "extended_bounds":
			return h.extended.parse(r, key)
		case "hard_bounds":
			return h.hard.parse(r, key)
		}
		return r.Unknown(kind, key)
	})
}

func (h *dateHistogram) setRounding(key string, value parse.Scalar) (err error) {
	switch key {
	case "calendar_interval":
		if h.rounding.Unit = calendarUnits[value.Text]; h.rounding.Unit == 0 {
			err = compat.IllegalArgument("The supplied interval [%s] could not be parsed as a calendar interval.", value.Text)
		}
	case "fixed_interval":
		if h.rounding.Interval, err = parseMillis(key, value.Text); err == nil && h.rounding.Interval <= 0 {
			err = compat.IllegalArgument("Zero or negative time interval not supported")
		}
	case "time_zone":
		if value.Kind == parse.Number && value.Text[0] != '-' {
			value.Text = "+" + value.Text // hours
		}
		h.zone, err = javatime.Zone(value.Text)
	default:
		h.rounding.Offset, err = parseOffset(value)
	}
	return err
}

func parseMillis(name, text string) (int64, error) {
	d, err := compat.ParseDuration("date_histogram."+name, text)
	return d.Milliseconds(), err
}

func parseOffset(value parse.Scalar) (int64, error) {
	if value.Kind == parse.Number {
		value.Text += "ms"
	}
	text, negative := strings.CutPrefix(strings.TrimPrefix(value.Text, "+"), "-")
	millis, err := parseMillis("offset", text)
	if negative {
		millis = -millis
	}
	return millis, err
}

func (h *dateHistogram) link(n *node) error {
	h.rounding.Zone = h.zone
	switch {
	case h.rounding.Unit == 0 && h.rounding.Interval == 0:
		return compat.IllegalArgument("Required one of fields [fixed_interval, calendar_interval], but none were specified. ")
	case h.rounding.Unit != 0 && h.rounding.Interval != 0:
		return compat.IllegalArgument("Cannot use [fixed_interval] with [calendar_interval] configuration option.")
	}
	if _, err := h.dateColumn(mapping.Column{}).Dates(); err != nil {
		return err
	}
	return h.order.link(n, aggs.Criterion{By: aggs.ByKey})
}

func (h *dateHistogram) plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := h.resolve(n, p, mapping.Date)
	switch {
	case err != nil:
		return nil, err
	case c.Kind.HasTerms() || c.Kind == mapping.Unsigned:
		return nil, h.unsupportedBy(n, c)
	case isFloat(c.Kind):
		return nil, compat.Unsupported("A [date_histogram] of the floating-point field [%s]", h.field)
	}
	plan := &aggs.Histogram{Field: c.field, Rounding: &h.rounding, Children: children}
	if plan.Missing, err = c.missingNumber(); err != nil {
		return nil, err
	}
	hard, err := h.hard.resolve(h, n, c.Column, p.options.Now)
	if err != nil {
		return nil, err
	}
	if plan.MinKey, plan.MaxKey = hard.min, hard.max; hard.hasMax() {
		plan.MaxKey--
	}
	if n.top && h.minDocs <= 1 && !hard.hasMin() && !hard.hasMax() {
		plan.MaxBuckets = p.options.MaxBuckets // every bucket will be in the response
	}
	extended, err := h.extended.resolve(h, n, c.Column, p.options.Now)
	if extended.hasMin() && extended.min < hard.min || extended.hasMax() && extended.max > hard.max {
		err = compat.IllegalArgument("Extended bounds have to be inside hard bounds, hard bounds: [%s], extended bounds: [%s]", h.hard, h.extended)
	}
	return plan, err
}

func (h *dateHistogram) typeName(n *node, _ *reducer) string { return n.kind }

func (h *dateHistogram) reduce(n *node, r *reducer, parts []*aggs.Partial) (err error) {
	if f := &r.formats[n.index]; f.Kind == mapping.Unmapped {
		f.Column = h.dateColumn(f.Column) // for the buckets of extended bounds
	}
	var groups []aggs.Group
	for _, g := range aggs.MergeBuckets(parts) {
		if g.Docs >= int64(h.minDocs) {
			groups = append(groups, g)
		}
	}
	if err = r.countBuckets(len(groups)); err == nil && h.minDocs == 0 {
		groups, err = h.fillGaps(n, r, groups)
	}
	if err != nil {
		return err
	}
	if first := h.order.Order[0]; first.By != aggs.ByKey || first.Descending {
		groups = h.order.Best(groups, len(groups))
	}
	brackets := "[]"
	if h.keyed {
		brackets = "{}"
	}
	r.out = append(r.member("buckets"), brackets[0])
	for i := range groups {
		if err := h.writeBucket(n, r, &groups[i]); err != nil {
			return err
		}
	}
	r.out = append(r.out, brackets[1])
	return nil
}

func (h *dateHistogram) writeBucket(n *node, r *reducer, g *aggs.Group) error {
	f := &r.formats[n.index]
	r.separate()
	if h.keyed {
		r.out = append(f.appendText(r.out, g.Key.Number, h.zone), ':')
	}
	r.out = append(r.out, '{')
	if f.hasText() {
		r.out = f.appendText(r.member("key_as_string"), g.Key.Number, h.zone)
	}
	r.integer("key", g.Key.Number)
	r.integer("doc_count", g.Docs)
	err := r.children(n.children, g)
	r.out = append(r.out, '}')
	return err
}

// dateColumn returns the column as one of dates, whatever it holds.
func (h *dateHistogram) dateColumn(c mapping.Column) mapping.Column {
	return mapping.Column{Kind: mapping.Date, DateFormat: cmp.Or(h.format, c.DateFormat, javatime.Default.String()), Locale: c.Locale}
}

// fillGaps adds the empty buckets between the others, and out to the extended bounds.
func (h *dateHistogram) fillGaps(n *node, r *reducer, groups []aggs.Group) (filled []aggs.Group, err error) {
	extended, err := h.extended.resolve(h, n, r.formats[n.index].Column, r.options.Now)
	if err != nil {
		return nil, err
	}
	next, last := int64(math.MaxInt64), int64(math.MinInt64)
	if extended.hasMin() {
		next = extended.min + h.rounding.Offset
	}
	if extended.hasMax() {
		last = extended.max + h.rounding.Offset
	}
	fillUpTo := func(end int64) {
		for ; next < end && err == nil; next = h.rounding.Next(next) {
			filled, err = append(filled, aggs.Group{Key: aggs.Key{Number: next}}), r.countBuckets(1)
		}
	}
	for _, g := range groups {
		fillUpTo(g.Key.Number)
		filled, next = append(filled, g), h.rounding.Next(g.Key.Number)
	}
	fillUpTo(last + 1)
	return filled, err
}

// bounds is extended_bounds or hard_bounds, as written.
type bounds struct{ min, max parse.Scalar }

func (b bounds) String() string { return b.min.Text + "--" + b.max.Text }

func (b *bounds) parse(r *parse.Reader, name string) error {
	return r.Object(func(key string) error {
		switch key {
		case "min":
			return r.Scalar(&b.min)
		case "max":
			return r.Scalar(&b.max)
		}
		return r.Unknown(name, key)
	})
}

// keyRange is bounds as rounded keys. An open end is the end of int64.
type keyRange struct{ min, max int64 }

func (k keyRange) hasMin() bool { return k.min != math.MinInt64 }
func (k keyRange) hasMax() bool { return k.max != math.MaxInt64 }

// resolve rounds without the histogram's offset, as Elasticsearch does.
func (b bounds) resolve(h *dateHistogram, n *node, c mapping.Column, now time.Time) (k keyRange, err error) {
	k = keyRange{math.MinInt64, math.MaxInt64}
	column, dates := h.dateColumn(c), mapping.DateOptions{Now: now, Zone: h.zone}
	if b.min.Given() {
		k.min, err = column.ParseNumber(b.min, dates)
	}
	if b.max.Given() && err == nil {
		k.max, err = column.ParseNumber(b.max, dates)
	}
	if err == nil && k.min > k.max {
		err = compat.IllegalArgument("[bounds.min][%d] cannot be greater than [bounds.max][%d] for histogram aggregation [%s]", k.min, k.max, n.name)
	}
	rounding := h.rounding
	rounding.Offset = 0
	if k.hasMin() {
		k.min = rounding.Round(k.min)
	}
	if k.hasMax() {
		k.max = rounding.Round(k.max)
	}
	return k, err
}
