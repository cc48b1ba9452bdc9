// Package template reads the templates that new indices are made from, and
// works out which of them apply to a name.
package template

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// Kind is a family of templates, named as errors name it.
type Kind string

// The kinds.
const (
	Index     Kind = "index template"
	Component Kind = "component template"
	Legacy    Kind = "legacy template"
)

// Template is a template of any kind. It is immutable once it is stored.
type Template struct {
	Kind     Kind
	Name     string
	Patterns []string
	Priority *int64 // the order of a legacy template
	Version  *int64
	Meta     []byte
	Content

	ComposedOf, MayLack []string
	Stream              *Stream // nil if it makes plain indices
	AllowAutoCreate     *bool   // nil leaves it to action.auto_create_index
	Deprecated          *bool
}

// Content is what a template gives an index. Only the settings are checked by Parse.
type Content struct {
	Settings                     settings.Values // under their full names
	Mappings, Aliases, Lifecycle []byte          // JSON, or nil
}

// Stream is the options of the data streams that a template makes.
type Stream struct {
	Hidden             bool `json:"hidden"`
	AllowCustomRouting bool `json:"allow_custom_routing"`
}

// Rank returns the priority or order.
func (t *Template) Rank() int64 { return *cmp.Or(t.Priority, new(int64)) }

// Parse reads a template, which shares no memory with body.
func Parse(kind Kind, name string, body []byte) (*Template, error) {
	t, hasContent := &Template{Kind: kind, Name: name}, false
	err := parse.ReadStrict(bytes.Clone(body), func(r *parse.Reader) error {
		members := parse.Options{parse.Optional("version", r.Int64, &t.Version)}
		if kind == Legacy {
			members = t.members(r, members)
			members = append(members, parse.Optional("order", r.Int64, &t.Priority))
		} else {
			members = append(members,
				parse.Func("_meta", object(r, &t.Meta)),
				parse.Optional("deprecated", r.Bool, &t.Deprecated),
			)
			members = append(members, parse.Func("template", func() error { hasContent = true; return t.readContent(r) }))
		}
		if kind != Component {
			members = append(members, parse.Var("index_patterns", r.Strings, &t.Patterns))
		}
		if kind == Index {
			members = append(members,
				parse.Var("composed_of", r.Strings, &t.ComposedOf),
				parse.Var("ignore_missing_component_templates", r.Strings, &t.MayLack),
			)
			members = append(members,
				parse.Optional("priority", r.Int64, &t.Priority),
				parse.Optional("allow_auto_create", r.Bool, &t.AllowAutoCreate),
			)
			members = append(members, parse.Optional("data_stream", func(s *Stream) error { return s.read(r) }, &t.Stream))
		}
		return r.Options(strings.ReplaceAll(string(kind), " ", "_"), members)
	})
	if err == nil && kind == Component && !hasContent {
		err = compat.IllegalArgument("Required [template]")
	}
	return t, cmp.Or(err, t.check())
}

func object(r *parse.Reader, into *[]byte) func() error {
	return func() error {
		if r.Null() {
			return nil
		} else if r.Kind() != parse.Object {
			return r.Expected("an object")
		}
		return r.Raw(into)
	}
}

func (s *Stream) read(r *parse.Reader) error {
	var failureStore bool
	err := r.Options("data_stream_template", parse.Options{
		parse.Var("hidden", r.Bool, &s.Hidden),
		parse.Var("allow_custom_routing", r.Bool, &s.AllowCustomRouting),
		parse.Var("failure_store", r.Bool, &failureStore),
	})
	if failureStore {
		return compat.Unsupported("[failure_store]")
	}
	return err
}

func (c *Content) readContent(r *parse.Reader) error {
	if r.Null() {
		return nil
	}
	return r.Options("template", c.members(r, parse.Options{
		parse.Var("lifecycle", r.Raw, &c.Lifecycle),
		parse.Func("data_stream_options", func() error {
			return compat.Unsupported("[data_stream_options], which are for a failure store,")
		}),
	}))
}

func (c *Content) members(r *parse.Reader, others parse.Options) parse.Options {
	others = append(others,
		parse.Func("mappings", object(r, &c.Mappings)),
		parse.Func("aliases", object(r, &c.Aliases)),
	)
	others = append(others, parse.Func("settings", func() error {
		var raw []byte
		if err := object(r, &raw)(); err != nil || raw == nil {
			return err
		}
		given, err := settings.FromJSON(raw)
		c.Settings = given.Prefixed("index.")
		return err
	}))
	return others
}

func (t *Template) check() error {
	switch {
	case t.Kind != Component && len(t.Patterns) == 0:
		return compat.ValidationFailed("index patterns are missing")
	case t.Kind == Index && t.Rank() < 0:
		return compat.ValidationFailed("index template priority must be >= 0")
	case strings.ContainsAny(t.Name, " ,#*") || strings.HasPrefix(t.Name, "_") || t.Name != strings.ToLower(t.Name):
		return t.Invalid("name must be lower cased, must not contain a space, ',', '#' or '*', and must not start with '_'")
	}
	for _, pattern := range t.Patterns {
		if strings.ContainsAny(pattern, ` ",/<>?\|#:`) || strings.HasPrefix(pattern, "_") {
			return t.Invalid("index_pattern [" + pattern + `] must not start with '_', or contain a space or any of ",/<>?\|#:`)
		}
	}
	return nil
}

// Invalid is the error for a template that cannot be stored.
func (t *Template) Invalid(cause string) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "invalid_index_template_exception", "index_template [%s] invalid, cause [%s]",
		t.Name, cause)
}
