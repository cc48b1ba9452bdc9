package mapping

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

const maxContexts = 10

var contexts = &parameter{name: "contexts", fallback: "[]", read: readContexts}

// Context is something that suggestions are filtered and boosted by: a category or a place.
type Context struct {
	Name      string
	Geo       bool
	Precision int    // of a place: the length of its geohash
	Path      string // a field whose values every suggestion of the document has
}

// ContextValue is a suggestion's category or geohash in a Context.
type ContextValue struct{ Name, Value string }

// writtenContext is a Context in a mapping's JSON.
type writtenContext struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Precision int    `json:"precision,omitempty"`
	Path      string `json:"path,omitempty"`
}

func readContexts(r *parse.Reader) (string, error) {
	all := []writtenContext{}
	err := r.OneOrMany(func() error {
		c, err := readContext(r)
		all = append(all, c)
		return err
	})
	if err == nil && len(all) > maxContexts {
		err = compat.IllegalArgument("Limit of completion field contexts [%d] has been exceeded", maxContexts)
	}
	text, _ := json.Marshal(all)
	return string(text), err
}

func readContext(r *parse.Reader) (c writtenContext, err error) {
	precision := "6"
	err = r.Options("contexts", parse.Options{
		parse.Var("name", r.String, &c.Name),
		parse.Var("type", r.String, &c.Type),
		parse.Var("path", r.String, &c.Path),
		parse.Var("precision", r.String, &precision),
	})
	c.Type = strings.ToUpper(c.Type)
	switch {
	case err != nil:
	case c.Name == "":
		err = compat.IllegalArgument("missing [name] in context mapping")
	case c.Type == "GEO":
		c.Precision, err = ParseGeohashPrecision(precision)
	case c.Type != "CATEGORY":
		err = compat.IllegalArgument("No context type for [%s]", c.Type)
	}
	return c, err
}

// ParseGeohashPrecision reads the length of a geohash, or a distance that its cells must not exceed.
func ParseGeohashPrecision(text string) (int, error) {
	if length, err := strconv.Atoi(text); err == nil {
		if length < 1 || length > geo.MaxGeohashLength {
			return 0, compat.IllegalArgument("Invalid geohash precision of %d. Must be between 1 and 12.", length)
		}
		return length, nil
	}
	metres, err := ParseDistance(text, "m")
	if err != nil || metres <= 0 {
		return geo.MaxGeohashLength, err
	}
	// Elasticsearch halves the earth's equator until a cell's diagonal fits.
	const equator, poleToPole = 2 * math.Pi * 6378137.0, math.Pi * 6356752.314245
	ratio := 1 + poleToPole/equator
	parts := math.Ceil(equator / math.Sqrt(metres*metres/(ratio*ratio)))
	halvings := int(math.Ceil(math.Log2(parts)))
	full, left := halvings/5, halvings%5 // two characters halve five times
	return min(max(2*full+min(left, 1)+left/4, 1), geo.MaxGeohashLength), nil
}

func parseContexts(text string) (all []Context, err error) {
	var written []writtenContext
	err = json.Unmarshal([]byte(text), &written)
	for _, c := range written {
		all = append(all, Context{Name: c.Name, Geo: c.Type == "GEO", Precision: c.Precision, Path: c.Path})
	}
	return all, err
}

func (m *Mapping) bindContextPaths() error {
	for _, f := range m.defined {
		c, _ := f.Values.(*Completions)
		for i := 0; c != nil && i < len(c.Contexts); i++ {
			context := c.Contexts[i]
			if target := m.fields[context.Path]; context.Geo && context.Path != "" && (target == nil || target.Type != geoPointType.name) {
				return compat.ParseFailed("field [%s] referenced in context [%s] must be mapped to geo_point", context.Path, context.Name)
			} else if target != nil && !context.Geo {
				target.isCategory = true
			}
		}
	}
	return nil
}

func (c *Completions) readContextValues(r *parse.Reader) (values []ContextValue, err error) {
	if len(c.Contexts) == 0 {
		return nil, compat.IllegalArgument("contexts field is not supported for a field without context mappings")
	}
	err = r.Object(func(name string) error {
		i := slices.IndexFunc(c.Contexts, func(c Context) bool { return c.Name == name })
		if i < 0 {
			return compat.IllegalArgument("Unknown context name [%s]", name)
		}
		one := func() error {
			value, err := c.Contexts[i].read(r)
			values = append(values, ContextValue{name, value})
			return err
		}
		if c.Contexts[i].Geo && r.StartsWithNumber() {
			return one()
		}
		return r.OneOrMany(one)
	})
	return values, err
}

func (c *Context) read(r *parse.Reader) (value string, err error) {
	if !c.Geo {
		err = r.String(&value)
		return value, err
	}
	p, err := ReadGeoPoint(r)
	if err != nil {
		return "", err
	}
	return p.Geohash(c.Precision), nil
}

// contextsIn returns the values that contexts with a path find in a document.
func (c *Completions) contextsIn(w *writer) (values []ContextValue) {
	for _, context := range c.Contexts {
		for _, category := range w.categories {
			if category.Name == context.Path {
				values = append(values, ContextValue{context.Name, category.Value})
			}
		}
		for _, v := range w.doc.Values() {
			if context.Geo && v.Field.Name == context.Path {
				for _, n := range w.doc.Numbers(&v) {
					values = append(values, ContextValue{context.Name, geo.Decode(n).Geohash(context.Precision)})
				}
			}
		}
	}
	return values
}
