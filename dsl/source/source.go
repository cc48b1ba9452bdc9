// Package source cuts a document's _source down to the fields that were asked
// for. Values are copied as they were written, so no number loses a digit.
package source

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// Filter selects parts of a source. A pattern is a dotted path, in which *
// matches anything, dots included. The zero Filter keeps everything.
type Filter struct {
	Disabled           bool
	Includes, Excludes []string
}

// Parse reads a "_source" value: a boolean, patterns, or includes and excludes.
func (f *Filter) Parse(r *parse.Reader) error {
	*f = Filter{}
	switch r.Kind() {
	case parse.Bool:
		var enabled bool
		err := r.Bool(&enabled)
		f.Disabled = !enabled
		return err
	case parse.String, parse.Array:
		return r.Strings(&f.Includes)
	}
	return r.Options("_source", parse.Options{
		parse.Var("includes", r.Strings, &f.Includes),
		parse.Var("include", r.Strings, &f.Includes),
		parse.Var("excludes", r.Strings, &f.Excludes),
		parse.Var("exclude", r.Strings, &f.Excludes),
		parse.Var("exclude_vectors", r.Bool, new(bool)),
		parse.Others(func(key string) error { return r.Errorf("Unknown key for a %s in [%s].", r.Kind(), key) }),
	})
}

// FromParams reads the URL parameters _source, _source_includes and _source_excludes.
func FromParams(get func(name string) (string, bool)) (f Filter, given bool) {
	value, given := get("_source")
	f.Disabled = value == "false"
	if !f.Disabled && value != "true" {
		f.Includes = compat.SplitList(value)
	}
	if value, ok := get("_source_includes"); ok {
		f.Includes, given = compat.SplitList(value), true
	}
	if value, ok := get("_source_excludes"); ok {
		f.Excludes, given = compat.SplitList(value), true
	}
	return f, given
}

// Append appends the selected parts of src, a JSON object. With no patterns
// that is src itself, byte for byte.
func (f *Filter) Append(dst, src []byte) ([]byte, error) {
	return new(f.Selector()).AppendAt(dst, src, "")
}

// Keeps reports whether the values at a path pass the filter.
func (f *Filter) Keeps(path string) bool { return !f.Disabled && new(f.Selector()).Keeps(path) }

// Selector is a Filter's patterns, made ready for many documents. It is safe for concurrent use.
type Selector struct{ includes, excludes patterns }

// Selector returns the filter's Selector.
func (f *Filter) Selector() Selector {
	return Selector{newPatterns(f.Includes), newPatterns(f.Excludes)}
}

// AppendAt is Filter.Append for the object at a dotted path of a source.
func (s *Selector) AppendAt(dst, src []byte, path string) ([]byte, error) {
	if s.includes.empty() && s.excludes.empty() {
		return append(dst, parse.TrimBOM(src)...), nil
	}
	c := copier{Selector: *s, out: dst}
	if path != "" {
		c.path = append([]byte(path), '.')
	}
	if s.excludes.match(c.path, 0) {
		return append(dst, "{}"...), nil
	}
	err := c.Read(src, func() error {
		_, err := c.object(c.includes.empty() || c.includes.match(c.path, 0))
		return err
	})
	return c.out, err
}

type copier struct {
	parse.Reader
	Selector
	path []byte // of the value being read, then a dot; empty at the root
	out  []byte
}

// object copies the selected members of an object, and reports whether there were any.
func (c *copier) object(included bool) (kept bool, err error) {
	c.out = append(c.out, '{')
	parent := len(c.path)
	err = c.Members(func(key []byte) error {
		c.path = append(append(c.path[:parent], key...), '.')
		keptMember, err := c.member(key, parent, included, kept)
		kept = kept || keptMember
		return err
	})
	c.path, c.out = c.path[:parent], append(c.out, '}')
	return kept, err
}

func (c *copier) member(key []byte, parent int, included, comma bool) (kept bool, err error) {
	included = included || c.includes.match(c.path, parent)
	if c.excludes.match(c.path, parent) || !included && !c.includes.mayMatchBelow(c.path) {
		return false, c.Skip()
	}
	start := len(c.out)
	if comma {
		c.out = append(c.out, ',')
	}
	c.out = append(compat.AppendBytes(c.out, key), ':')
	// An object or array that is itself included stays, even if nothing is left in it.
	kept, err = c.value(included)
	if !kept && !included {
		c.out = c.out[:start]
	}
	return kept || included, err
}

// value copies the selected parts of a value, and reports whether there were any.
func (c *copier) value(included bool) (kept bool, err error) {
	switch c.Kind() {
	case parse.Object:
		return c.object(included)
	case parse.Array:
		return c.array(included)
	}
	var raw []byte
	err = c.Raw(&raw)
	c.out = append(c.out, raw...)
	return included, err
}

func (c *copier) array(included bool) (kept bool, err error) {
	c.out = append(c.out, '[')
	whole := included && !c.excludes.mayMatchBelow(c.path)
	err = c.Array(func() error {
		start := len(c.out)
		if kept {
			c.out = append(c.out, ',')
		}
		keptElement, err := c.value(included)
		if keptElement || whole {
			kept = true
		} else {
			c.out = c.out[:start]
		}
		return err
	})
	c.out = append(c.out, ']')
	return kept, err
}

// Keeps reports whether the values at a path pass the patterns.
func (s *Selector) Keeps(path string) bool {
	dotted := []byte(path + ".")
	return !s.excludes.match(dotted, 0) && (s.includes.empty() || s.includes.match(dotted, 0))
}
