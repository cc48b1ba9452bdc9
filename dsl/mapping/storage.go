package mapping

import (
	"cmp"
	"iter"
	"strings"

	"github.com/taut-search/taut/compat"
)

// The engine keeps a field's values under its name. Two kinds of field use further
// names: one with keys uses all that start with its own and a dot, and a date_nanos
// field has a second column. This file keeps any two fields from sharing a name.

// CheckStorage refuses a mapping in which a field would read another's values, or
// which could not be loaded again. Previous is the mapping that it was merged from,
// or nil. Parse and Merge do not check this, as they must go on accepting the
// mappings that the first release committed.
func (m *Mapping) CheckStorage(previous *Mapping) error {
	if previous == nil {
		previous = m.emptyMapping()
	}
	for _, f := range m.defined {
		if other := m.sharerOfColumn(f); other != nil && (!previous.defines(f.Name) || !previous.defines(other.Name)) {
			return compat.IllegalArgument("Field [%s] cannot be mapped, as the %s field [%s] keeps values under that name",
				other.Name, f.Type, f.Name)
		}
		if previous.defines(f.Name) {
			continue
		}
		for owner := range previous.keyOwners(f.Name) {
			return compat.IllegalArgument("Field [%s] cannot be added, as it is a key of the existing %s field [%s]",
				f.Name, owner.Type, owner.Name)
		}
	}
	return cmp.Or(m.checkPatterns(previous), m.checkReadsBack(previous))
}

// checkReadsBack makes sure that a restart, a replica and a replay, which have only
// the JSON, get the same mapping.
func (m *Mapping) checkReadsBack(previous *Mapping) error {
	for path, o := range m.objects {
		// An update that names no type can bring the parameter to a nested object, whose JSON has no place for it.
		if before := previous.objects[path]; o.flat && o.kind == nestedType && (before == nil || !before.flat) {
			return compat.IllegalArgument("the [subobjects] parameter can't be updated for the nested object [%s]", path)
		}
	}
	if _, err := readStoredTree(m.json, m.settings); err != nil {
		return compat.IllegalArgument("The mapping could not be read again once it is stored: %s", compat.AsError(err).Reason).CausedBy(err)
	}
	return nil
}

// defines is false for an alias.
func (m *Mapping) defines(name string) bool {
	f := m.fields[name]
	return f != nil && f.Name == name
}

// sharerOfColumn returns the field that has the name of f's second column, or nil.
func (m *Mapping) sharerOfColumn(f *Field) *Field {
	if f.aggregated != nil && m.defines(f.aggregated.Name) {
		return m.fields[f.aggregated.Name]
	}
	return nil
}

// keyOwners visits the fields of which a name could be a key.
func (m *Mapping) keyOwners(name string) iter.Seq[*Field] {
	return func(yield func(*Field) bool) {
		for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
			if f := m.fields[name[:dot]]; f != nil && f.keys != nil && f.Name == name[:dot] && !yield(f) {
				return
			}
		}
	}
}

// reserveKeys tells each field with keys which of their names belong to other fields.
func (m *Mapping) reserveKeys() {
	for _, f := range m.defined {
		for owner := range m.keyOwners(f.Name) {
			owner.keys.reserve(f)
		}
	}
}

func (k *keys) reserve(f *Field) {
	if k.reserved == nil {
		k.reserved = map[string]bool{}
	}
	k.reserved[f.Name] = true
	if f.aggregated != nil {
		k.reserved[f.aggregated.Name] = true
	}
	if f.keys != nil {
		k.reservedPrefixes = append(k.reservedPrefixes, f.Name+".")
	}
}

// isReserved reports whether a key's full name belongs to another field. A query
// on that name reaches the other field, so the key needs no values of its own.
func (k *keys) isReserved(name string) bool {
	for _, prefix := range k.reservedPrefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return k.reserved[name]
}
