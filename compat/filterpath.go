package compat

import (
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// FilterPath appends the parts of a JSON response that a filter_path parameter
// selects. Paths are separated by commas and their steps by dots ("\." is a
// dot within a key). "*" matches within a key, "**" any number of keys, and a
// leading "-" excludes. Arrays are passed through, and containers that the
// filter leaves empty are dropped.
func FilterPath(dst, src []byte, filterPath string) ([]byte, error) {
	var includes, excludes paths
	for _, path := range SplitList(filterPath) {
		if excluded, ok := strings.CutPrefix(path, "-"); ok {
			excludes = append(excludes, parsePath(excluded))
		} else {
			includes = append(includes, parsePath(path))
		}
	}
	f := pathFilter{out: dst}
	kept, err := f.value(jx.DecodeBytes(src), selection{includes, excludes, len(includes) == 0})
	if !kept && len(src) > 0 && src[0] == '[' {
		return append(dst, "[]"...), err
	}
	if !kept {
		return append(dst, "{}"...), err
	}
	return f.out, err
}

// step is one key pattern of a path, linked to the rest of that path.
type step struct {
	pattern string
	next    *step
	listed  bool // set while descend runs, so that it returns each step once
}

func parsePath(path string) (first *step) {
	const escapedDot = "\x00"
	for _, key := range slices.Backward(strings.Split(strings.ReplaceAll(path, `\.`, escapedDot), ".")) {
		if key != "**" || first == nil || first.pattern != "**" {
			first = &step{pattern: strings.ReplaceAll(key, escapedDot, "."), next: first}
		}
	}
	return first
}

type paths []*step

// descend returns the paths that continue below key, and whether any path ends at key.
func (ps paths) descend(key string) (below paths, ended bool) {
	follow := func(s *step) {
		if s == nil {
			ended = true
		} else if !s.listed {
			below = append(below, s)
			s.listed = true
		}
	}
	for _, s := range ps {
		if s.pattern == "**" && s.next != nil {
			follow(s)
			s = s.next
		}
		if Match(s.pattern, key) {
			follow(s.next)
		}
	}
	for _, s := range below {
		s.listed = false
	}
	return below, ended
}

// selection holds the paths that still apply at one value of the response.
type selection struct {
	includes, excludes paths
	included           bool // an include has ended at or above the value
}

type pathFilter struct{ out []byte }

// value copies the parts of the next value that s selects, and reports whether it copied anything.
func (f *pathFilter) value(d *jx.Decoder, s selection) (bool, error) {
	kind := d.Next()
	container := kind == jx.Object || kind == jx.Array
	switch {
	case s.included && (!container || len(s.excludes) == 0):
		raw, err := d.Raw()
		f.out = append(f.out, raw...)
		return true, err
	case !container || !s.included && len(s.includes) == 0:
		return false, d.Skip()
	default:
		return f.container(d, kind, s)
	}
}

func (f *pathFilter) container(d *jx.Decoder, kind jx.Type, s selection) (bool, error) {
	seen, kept := 0, 0
	child := func(d *jx.Decoder, key string, s selection) error {
		mark := len(f.out)
		seen++
		if kept > 0 {
			f.out = append(f.out, ',')
		}
		if kind == jx.Object {
			f.out = append(AppendString(f.out, key), ':')
		}
		ok, err := f.value(d, s)
		if ok {
			kept++
		} else {
			f.out = f.out[:mark]
		}
		return err
	}
	var err error
	if kind == jx.Array {
		f.out = append(f.out, '[')
		err = d.Arr(func(d *jx.Decoder) error { return child(d, "", s) })
		f.out = append(f.out, ']')
	} else {
		f.out = append(f.out, '{')
		err = d.Obj(func(d *jx.Decoder, key string) error { return child(d, key, s.descend(key)) })
		f.out = append(f.out, '}')
	}
	return kept > 0 || seen == 0 && s.included, err
}

func (s selection) descend(key string) selection {
	excludes, excluded := s.excludes.descend(key)
	if excluded {
		return selection{}
	}
	includes, included := s.includes.descend(key)
	return selection{includes, excludes, s.included || included}
}
