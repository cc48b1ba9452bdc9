package state

import (
	"bytes"
	"iter"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/script"
)

// Kind is a family of definitions, each with names of its own.
type Kind string

// The kinds. Scripts include search templates.
const (
	Scripts   Kind = "script"
	Pipelines Kind = "pipeline"
)

// Definition is something that users store under a name, such as a script. Its
// body has been checked, and is parsed by whoever uses it.
type Definition struct {
	Kind Kind
	Name string
	Body json.RawMessage
}

func (k Kind) key(name string) string { return string(k) + "/" + name }

// Definition returns nil if there is none. A change gives another pointer.
func (s *State) Definition(kind Kind, name string) *Definition { return s.Catalog.Get(kind.key(name)) }

// Definitions visits those of a kind, by name.
func (s *State) Definitions(kind Kind) iter.Seq[*Definition] {
	return func(yield func(*Definition) bool) {
		for d := range s.Catalog.All() {
			if d.Kind == kind && !yield(d) {
				return
			}
		}
	}
}

// Script is a script.Store.
func (s *State) Script(id string) *script.Script {
	d := s.Definition(Scripts, id)
	if d == nil {
		return nil
	}
	stored, _ := script.Parse(d.Body)
	return stored
}

// Define stores a definition, in place of any with its name.
type Define struct {
	Definition
	Replaces []byte `json:",omitempty"` // if not nil, the body that must be there now
}

func (c *Define) apply(s *State) error {
	if old := s.Definition(c.Kind, c.Name); c.Replaces != nil && (old == nil || !bytes.Equal(old.Body, c.Replaces)) {
		return compat.IllegalArgument("version conflict, the %s [%s] has been changed meanwhile", c.Kind, c.Name)
	}
	s.Catalog = s.Catalog.with(c.Kind.key(c.Name), &c.Definition)
	return nil
}

// Undefine removes definitions.
type Undefine struct {
	Kind  Kind
	Names []string
}

func (c *Undefine) apply(s *State) error {
	for _, name := range c.Names {
		for ix := range s.Indices.All() {
			if c.Kind == Pipelines && (settings.DefaultPipeline.Get(ix.Settings) == name || settings.FinalPipeline.Get(ix.Settings) == name) {
				return compat.IllegalArgument("pipeline [%s] cannot be deleted because it is the default or final pipeline for the index [%s]", name, ix.Name)
			}
		}
		s.Catalog = s.Catalog.without(c.Kind.key(name))
	}
	return nil
}
