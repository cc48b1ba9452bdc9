// Package extract cuts fields out of a line of text, by a grok or a dissect pattern.
package extract

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javaregex"
	"github.com/taut-search/taut/dsl/painless"
)

// Field is a piece of a text, with the name that a pattern gives it.
type Field struct {
	Name  string
	Value painless.Value
}

const maxExpanded = 1 << 20

// Grok is a regular expression built of named patterns. It is safe for concurrent use.
type Grok struct {
	compiled *javaregex.Regexp
	captures []capture
}

type capture struct {
	name, kind string
	group      int
}

// reference finds %{PATTERN:field:type}, a named group, whose name may hold dots, and a
// reference back to one. It also takes an escaped backslash or bracket, which starts none of them.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%\{(\w+)(?::([^:}=]+))?(?::(\w+))?\}|\(\?[<']([^>'=!][^>']*)[>']|\\k<([^>]+)>|\\[\\(]`)
})

type expander struct {
	own      map[string]string
	ecs      bool
	captures []capture
	size     int
}

// NewGrok compiles a pattern. Its definitions override the built-in ones. With ecs, the built-in ones name their
// fields by the Elastic Common Schema.
func NewGrok(pattern string, definitions map[string]string, ecs bool) (*Grok, error) {
	e := &expander{own: definitions, ecs: ecs}
	expanded, err := e.expand(pattern, nil)
	if err != nil {
		return nil, err
	}
	g := &Grok{captures: e.captures}
	if g.compiled, err = javaregex.CompileRuby(expanded); err != nil {
		return nil, compat.IllegalArgument("[%s] is not a valid grok pattern", pattern)
	}
	for i := range g.captures {
		g.captures[i].group = g.compiled.Named("c" + strconv.Itoa(i))
	}
	g.captures = slices.DeleteFunc(g.captures, func(c capture) bool { return c.group <= 0 }) // those in comments
	return g, nil
}

func (e *expander) expand(pattern string, within []string) (_ string, err error) {
	e.size += len(pattern)
	if e.size > maxExpanded {
		return "", compat.IllegalArgument("a grok pattern may expand to at most [%d] bytes", maxExpanded)
	}
	return reference().ReplaceAllStringFunc(pattern, func(text string) string {
		parts := reference().FindStringSubmatch(text)
		switch {
		case parts[4] != "":
			return e.open(parts[4], "")
		case parts[5] != "":
			return e.backReference(parts[5])
		case parts[1] == "":
			return text
		}
		opening, body := e.open(parts[2], parts[3]), ""
		if err == nil {
			body, err = e.resolve(parts[1], within)
		}
		return opening + body + ")"
	}), err
}

func (e *expander) open(name, kind string) string {
	if name == "" {
		return "(?:"
	}
	e.captures = append(e.captures, capture{name: name, kind: kind})
	return "(?<c" + strconv.Itoa(len(e.captures)-1) + ">"
}

// backReference names the latest group that captures a field. If there is none, the pattern does not compile.
func (e *expander) backReference(name string) string {
	for i, c := range slices.Backward(e.captures) {
		if c.name == name {
			return `\k<c` + strconv.Itoa(i) + ">"
		}
	}
	return `\k<>`
}

func (e *expander) resolve(name string, within []string) (_ string, err error) {
	if slices.Contains(within, name) {
		return "", compat.IllegalArgument("circular reference in pattern [%s]: %s", name, strings.Join(within, " -> "))
	}
	body, found := e.own[name]
	if !found {
		if body, err = builtIn(name, e.ecs); err != nil {
			return "", err
		}
	}
	return e.expand(body, slices.Concat(within, []string{name}))
}

// Captures yields the name of each capture, and the type that it is converted to, if any.
func (g *Grok) Captures() iter.Seq2[string, string] {
	return func(yield func(name, kind string) bool) {
		for _, c := range g.captures {
			if !yield(c.name, c.kind) {
				return
			}
		}
	}
}

// ScratchBytes estimates the memory that Match takes while it runs.
func (g *Grok) ScratchBytes(text string) int { return g.compiled.ScratchBytes(text) }

// Match appends the fields that took part in the first match. Several with one name make a list.
func (g *Grok) Match(dst []Field, text string) (fields []Field, found bool, err error) {
	groups, err := g.compiled.Find(make([]int, 0, 128), text)
	if len(groups) == 0 {
		return dst, false, err
	}
	for _, c := range g.captures {
		start, end := groups[2*c.group], groups[2*c.group+1]
		if start < 0 {
			continue
		}
		piece := text[start:end]
		v, err := convert(piece, c.kind)
		if err != nil {
			return dst, false, compat.IllegalArgument(`For input string: "%s"`, piece)
		}
		switch i := slices.IndexFunc(dst, func(f Field) bool { return f.Name == c.name }); {
		case i < 0:
			dst = append(dst, Field{c.name, v})
		case dst[i].Value.List() == nil:
			dst[i].Value = painless.Ref(painless.NewList([]painless.Value{dst[i].Value, v}))
		default:
			list := dst[i].Value.List()
			list.Values = append(list.Values, v)
		}
	}
	return dst, true, nil
}

func convert(text, kind string) (painless.Value, error) {
	switch kind {
	case "int":
		n, err := strconv.ParseInt(text, 10, 32)
		return painless.Int(int(n)), err
	case "long":
		n, err := strconv.ParseInt(text, 10, 64)
		return painless.Long(n), err
	case "float":
		f, err := compat.ParseFloat(text, 32)
		return painless.Float(float32(f)), err
	case "double":
		f, err := compat.ParseFloat(text, 64)
		return painless.Double(f), err
	case "boolean":
		return painless.Bool(strings.EqualFold(text, "true")), nil
	}
	return painless.String(text), nil
}
