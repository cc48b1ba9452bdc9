package template

import (
	"cmp"
	"iter"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/policy"
)

// Store holds the templates of a cluster.
type Store interface {
	Template(kind Kind, name string) *Template // nil if there is none
	Templates(kind Kind) iter.Seq[*Template]   // by name
}

// Stack holds the templates that apply to one index name.
type Stack struct {
	Top    *Template  // the index template; nil if only legacy ones apply, or none
	Layers []*Content // each overrides those before it
}

// Matches reports whether the template is for a name. Those that are for every
// name pass over hidden indices.
func (t *Template) Matches(name string, hidden bool) bool {
	return compat.MatchAny(t.Patterns, name) && (!hidden || t.Stream != nil || !t.IsGlobal())
}

// IsGlobal reports whether the template is for every name.
func (t *Template) IsGlobal() bool { return slices.Contains(t.Patterns, "*") }

// For returns the index template with the highest priority for a name or, if there
// is none, all of its legacy templates.
func For(store Store, name string, hidden bool) (s Stack) {
	for t := range store.Templates(Index) {
		if t.Matches(name, hidden) && (s.Top == nil || t.Rank() > s.Top.Rank()) {
			s.Top = t
		}
	}
	if s.Top != nil {
		return s.Top.Stack(store)
	}
	for _, t := range slices.SortedStableFunc(store.Templates(Legacy), func(a, b *Template) int {
		return cmp.Compare(a.Rank(), b.Rank())
	}) {
		if t.Matches(name, hidden) {
			s.Layers = append(s.Layers, &t.Content)
		}
	}
	return s
}

// Stack returns the template's existing component templates, followed by the template itself.
func (t *Template) Stack(store Store) (s Stack) {
	for _, name := range t.ComposedOf {
		if component := store.Template(Component, name); component != nil {
			s.Layers = append(s.Layers, &component.Content)
		}
	}
	return Stack{t, append(s.Layers, &t.Content)}
}

// Needs reports whether the template requires a component template to exist.
func (t *Template) Needs(component string) bool {
	return slices.Contains(t.ComposedOf, component) && !slices.Contains(t.MayLack, component)
}

// MakesStream reports whether the templates create a data stream, and not a plain index.
func (s Stack) MakesStream() bool { return s.Top != nil && s.Top.Stream != nil }

// Settings returns the merged settings of the layers.
func (s Stack) Settings() settings.Values {
	merged := settings.Values{}
	for _, layer := range s.Layers {
		merged = merged.Merge(layer.Settings)
	}
	return merged
}

// Mapping merges the mappings of the layers, and then the request's own mapping.
func (s Stack) Mapping(own []byte) ([]byte, error) {
	var layers [][]byte
	if s.MakesStream() {
		layers = append(layers, []byte(`{"properties":{"`+mapping.TimestampField+`":{"type":"date"}}}`))
		own = []byte(mapping.RequireTimestamp)
		if s.Top.Stream.AllowCustomRouting {
			layers = append(layers, []byte(`{"_routing":{"required":true}}`))
		}
	}
	for _, layer := range s.Layers {
		layers = append(layers, layer.Mappings)
	}
	return mapping.Compose(append(layers, own)...)
}

// Lifecycle merges the lifecycles of the layers. It is nil if they have none.
func (s Stack) Lifecycle() (merged *policy.Retention, err error) {
	for _, layer := range s.Layers {
		if layer.Lifecycle != nil && err == nil {
			merged, err = merged.Merge(layer.Lifecycle)
		}
	}
	return merged, err
}

// Overlaps reports whether some name matches both templates.
func (t *Template) Overlaps(other *Template) bool {
	return slices.ContainsFunc(t.Patterns, func(a string) bool {
		return slices.ContainsFunc(other.Patterns, func(b string) bool { return compat.PatternsOverlap(a, b) })
	})
}

// Clashes reports whether neither of two index templates would win for some name.
func (t *Template) Clashes(other *Template) bool {
	return t.Name != other.Name && t.Rank() == other.Rank() && t.Overlaps(other)
}
