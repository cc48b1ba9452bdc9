// Package settings declares every setting that taut honours, in three tables:
// Node, Cluster and Index. Validation, --help and the reference pages all come
// from them, so a setting is declared only together with the code that obeys it.
package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// The tables. A cluster setting may also be given to a node at start-up, where
// it stands in for the default.
var (
	Node    = &Table{}
	Cluster = &Table{}
	Index   = &Table{}
)

// Mode says whether a setting can be changed through the API.
type Mode uint8

// The modes of a setting.
const (
	Static  Mode = iota // fixed at start-up, or while the index is open
	Dynamic             // takes effect when it is changed
	Final               // fixed when the index is created
)

// Definition is one row of a table. A name that ends in ".*" stands for a group.
type Definition struct {
	Name     string
	Default  string
	Mode     Mode
	Help     string
	check    checker
	checkNew checker // stricter than check, for CheckUnused; may be nil
}

// Table is the set of settings of one scope.
type Table struct{ rows []*Definition }

// Definitions returns the rows, ordered by name.
func (t *Table) Definitions() []*Definition {
	return slices.SortedFunc(slices.Values(t.rows), func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
}

// Lookup returns the row that covers a name, or nil.
func (t *Table) Lookup(name string) *Definition {
	for _, row := range t.rows {
		if compat.Match(row.Name, name) {
			return row
		}
	}
	return nil
}

// Defaults returns the default of each setting that has one.
func (t *Table) Defaults() Values {
	defaults := Values{}
	for _, row := range t.rows {
		if row.Default != "" {
			defaults[row.Name] = Text(row.Default)
		}
	}
	return defaults
}

// Validate refuses unknown names and values that do not parse.
func (t *Table) Validate(values Values) error {
	for _, name := range values.Names() {
		row, value := t.Lookup(name), values[name]
		switch {
		case value.Null && (row != nil || compat.IsPattern(name)):
		case row == nil:
			return unknownSetting(name)
		default:
			if err := row.check(name, value.String()); err != nil {
				return err
			}
		}
	}
	return nil
}

// ValidateUpdate is Validate for a change at run time: it refuses the settings
// that are not dynamic, and wildcards that would reset one that current holds.
func (t *Table) ValidateUpdate(current, changes Values) error {
	return t.validateChange(current, changes, Dynamic)
}

// ValidateClosedUpdate is ValidateUpdate for a closed index, whose static settings may change.
func (t *Table) ValidateClosedUpdate(current, changes Values) error {
	return t.validateChange(current, changes, Dynamic, Static)
}

func (t *Table) validateChange(current, changes Values, allowed ...Mode) error {
	if err := cmp.Or(t.Validate(changes), t.CheckUnused(changes)); err != nil {
		return err
	}
	merged := current.Merge(changes)
	for _, name := range append(changes.Names(), current.Names()...) {
		_, named := changes[name]
		_, kept := merged[name]
		switch row := t.Lookup(name); {
		case row == nil || slices.Contains(allowed, row.Mode) || kept && !named:
		case row.Mode == Final:
			return compat.IllegalArgument("Can't update non dynamic settings [[%s]]: it is final", name)
		case t == Index:
			return compat.IllegalArgument(
				"Can't update non dynamic settings [[%s]] for open indices unless the `reopen` query parameter is set to true", name)
		default:
			return compat.IllegalArgument("Can't update non dynamic settings [[%s]]", name)
		}
	}
	return nil
}

// Parser turns the text of the named setting into its value.
type Parser[T any] func(name, text string) (T, error)

// Setting is a typed handle on one row.
type Setting[T any] struct {
	*Definition
	parse    Parser[T]
	fallback T
}

// Define adds a row to a table. An empty default gives T's zero value.
func Define[T any](t *Table, name, byDefault string, parse Parser[T], mode Mode, help string) *Setting[T] {
	row := &Definition{Name: name, Default: byDefault, Mode: mode, Help: help, check: check(parse)}
	s := &Setting[T]{Definition: row, parse: parse}
	if byDefault != "" {
		var err error
		if s.fallback, err = parse(name, byDefault); err != nil {
			panic("BUG: bad default: " + err.Error())
		}
	}
	t.rows = append(t.rows, s.Definition)
	return s
}

// Get returns the setting's value in validated values, or its default.
func (s *Setting[T]) Get(values Values) T {
	if value, ok := values[s.Name]; ok && !value.Null {
		if parsed, err := s.parse(s.Name, value.String()); err == nil {
			return parsed
		}
	}
	return s.fallback
}

// IsSet reports whether values holds the setting.
func (s *Setting[T]) IsSet(values Values) bool {
	value, ok := values[s.Name]
	return ok && !value.Null
}

// Group returns the members of a setting named "prefix.*", keyed by what
// follows the prefix.
func (s *Setting[T]) Group(values Values) map[string]T {
	members := map[string]T{}
	for name, value := range values {
		if key, ok := strings.CutPrefix(name, strings.TrimSuffix(s.Name, "*")); ok && !value.Null {
			if parsed, err := s.parse(name, value.String()); err == nil {
				members[key] = parsed
			}
		}
	}
	return members
}

func unknownSetting(name string) error {
	return compat.IllegalArgument("unknown setting [%s]: it is misspelled, or taut does not support it", name)
}
