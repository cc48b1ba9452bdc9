package aggs

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/values"
)

// compositeSource is one of the "sources" of a composite.
type compositeSource struct {
	*valueSpec
	aggs.Dimension
	name string
	keys compositeKeys
}

// compositeKeys is what differs between the types of sources.
type compositeKeys interface {
	// bind fills in the Source and the Scale.
	bind(p *planner, v *valueSpec, after parse.Scalar, into *aggs.Dimension) error
	parse(f *format, v *valueSpec, value parse.Scalar) (aggs.Key, error)
	// append appends a key as JSON that parse can read.
	append(dst []byte, f *format, v *valueSpec, key aggs.Key) []byte
}

func (s *compositeSource) parse(p *parser, kind string) (err error) {
	if s.keys != nil {
		return p.Errorf("The source [%s] has two types", s.name)
	}
	s.valueSpec = p.newValues("")
	nulls := "default"
	table := s.zonedOptions(p).Without("missing").With(parse.Options{
		parse.Var("order", p.direction, &s.Descending),
		parse.Var("missing_bucket", p.Bool, &s.WithNull),
		p.oneOf("missing_order", &nulls, "first", "last", "default"),
	})
	switch kind {
	case "terms":
		s.keys, s.asKeys = valueKeys{}, true
		err = s.read(p, table)
	case "histogram":
		keys := new(intervalKeys)
		if s.keys, err = keys, s.read(p, table.With(p.intervalOptions(&keys.Interval))); err == nil {
			err = checkInterval(keys.Interval, p.node)
		}
	case "date_histogram":
		keys := new(dateKeys)
		s.keys, err = keys, p.rounded(s.valueSpec, &keys.rounding, table)
	case "geotile_grid":
		keys := new(tileKeys)
		s.keys, err = keys, s.read(p, table.With(keys.options(p, kind)))
	default:
		return p.Errorf("invalid source type: %s", kind)
	}
	s.NullsFirst = nulls == "first" || nulls == "default" && !s.Descending
	if err == nil && nulls != "default" && !s.WithNull {
		err = compat.IllegalArgument("missingOrder can only be set if missingBucket is true")
	}
	return err
}

func (s *compositeSource) appendKey(dst []byte, f *format, key aggs.Key) []byte {
	if key.Null {
		return append(dst, "null"...)
	}
	return s.keys.append(dst, f, s.valueSpec, key)
}

// checkRoundTrip refuses a format with which the next page would start elsewhere.
func (s *compositeSource) checkRoundTrip(f *format, key aggs.Key) error {
	if s.format == "" || key.Null {
		return nil
	}
	shown := s.appendKey(nil, f, key)
	return parse.Read(shown, func(r *parse.Reader) error {
		var value parse.Scalar
		if err := r.Scalar(&value); err != nil {
			return err
		}
		if read, err := s.keys.parse(f, s.valueSpec, value); err != nil || read.Compare(key) != 0 {
			return compat.IllegalArgument("Format [%s] created output it couldn't parse for value [%s] of the source [%s]",
				s.format, value.Text, s.name)
		}
		return nil
	})
}

// valueKeys shows dates as numbers unless the request has a format.
type valueKeys struct{}

func (valueKeys) bind(p *planner, v *valueSpec, after parse.Scalar, into *aggs.Dimension) error {
	c, err := v.resolve(p, scalars)
	c.widenFor(after)
	if c.Kind == mapping.Unmapped {
		c.source = values.Empty(values.Terms)
	}
	into.Source = c.source
	return err
}

func (valueKeys) parse(f *format, v *valueSpec, value parse.Scalar) (aggs.Key, error) {
	if millis, err := parse.ToInt64(value.Text); err == nil && f.Kind == mapping.Date && v.format == "" {
		return aggs.Key{Number: millis}, nil
	}
	return f.parseKey(value)
}

func (valueKeys) append(dst []byte, f *format, v *valueSpec, key aggs.Key) []byte {
	if f.Kind == mapping.Date && v.format == "" {
		return f.appendRaw(dst, key)
	}
	return f.appendShown(dst, key)
}

type dateKeys struct {
	valueKeys
	rounding javatime.Rounding
}

func (k *dateKeys) bind(p *planner, v *valueSpec, _ parse.Scalar, into *aggs.Dimension) error {
	c, err := v.resolve(p, dates)
	c.asMillis()
	if err == nil && c.Kind == mapping.Unmapped {
		err = c.set(v, v.asDates(c.Column), p.options.Clock)
	}
	into.Source, into.Scale = c.source, aggs.Rounded{Rounding: &k.rounding}
	return err
}

type intervalKeys struct{ aggs.Interval }

func (k *intervalKeys) bind(p *planner, v *valueSpec, _ parse.Scalar, into *aggs.Dimension) error {
	c, err := v.resolve(p, numbers)
	into.Source, into.Scale = c.source, k.Interval
	return err
}

func (k *intervalKeys) parse(f *format, v *valueSpec, value parse.Scalar) (key aggs.Key, err error) {
	if f.Kind == mapping.Date && v.format != "" {
		key, err = f.parseKey(value)
		return aggs.Key{Number: document.EncodeFloat64(float64(key.Number))}, err
	}
	key.Number, err = readFloat(value)
	return key, err
}

func (k *intervalKeys) append(dst []byte, f *format, v *valueSpec, key aggs.Key) []byte {
	x := document.DecodeFloat64(key.Number)
	if v.format == "" {
		return compat.AppendDouble(dst, x)
	}
	return compat.AppendBytes(dst, f.appendFloat(nil, x))
}

type tileKeys struct{ grid }

func (k *tileKeys) bind(p *planner, v *valueSpec, _ parse.Scalar, into *aggs.Dimension) (err error) {
	into.Source, err = k.cells(v, p)
	return err
}

func (k *tileKeys) parse(_ *format, _ *valueSpec, value parse.Scalar) (aggs.Key, error) {
	_, cell, err := mapping.ParseTile(value.Text)
	return aggs.Key{Number: cell}, err
}

func (k *tileKeys) append(dst []byte, _ *format, _ *valueSpec, key aggs.Key) []byte {
	return compat.AppendString(dst, k.Name(key.Number))
}
