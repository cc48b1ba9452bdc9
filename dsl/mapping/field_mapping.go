package mapping

import (
	"github.com/taut-search/taut/compat"
)

// AppendFieldMappings appends an object with the definition of each field that
// matches a pattern, as GET _mapping/field shows it.
func (m *Mapping) AppendFieldMappings(dst []byte, patterns []string, withDefaults bool) []byte {
	dst = append(dst, '{')
	for _, name := range m.namesOfAny(patterns) {
		d := m.Field(name).definition
		if target := m.Field(name).Name; target != name {
			d = newDefinition(name, aliasType)
			d.values[aliasPath] = quote(target)
		}
		dst = append(compat.AppendString(append(compat.AppendKey(dst, name), `{"full_name":`...), name), `,"mapping":{`...)
		if d != nil {
			dst = d.appendJSON(compat.AppendKey(dst, lastPart(name)))
			if withDefaults {
				dst = d.appendDefaults(dst[:len(dst)-1])
			}
		}
		dst = append(dst, "}}"...)
	}
	return append(dst, '}')
}

// appendDefaults closes a definition's JSON with the parameters that it left out.
func (d *definition) appendDefaults(dst []byte) []byte {
	for _, p := range d.kind.parameters {
		if value := d.value(p); value != "" && value == p.fallback && !p.shown && !p.missing && p != copyTo {
			dst = append(compat.AppendKey(dst, p.name), value...)
		}
	}
	return append(dst, '}')
}
