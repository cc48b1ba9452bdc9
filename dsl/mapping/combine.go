package mapping

import (
	"bytes"
	"strings"
)

// Combine joins what Discover returned for several documents into one addition, and returns the mapping
// with it. A field gets the type of the first document that has it. Each document must be tried under that
// mapping before the addition is committed.
//
// The mapping is nil if the additions do not fit, or if taking them one by one might give another result.
func (m *Mapping) Combine(additions [][]byte) (combined []byte, extended *Mapping) {
	all, computed := newDefinition("", rootType), runtimeFields{}
	seen := map[string]bool{}
	for _, addition := range additions {
		if seen[string(addition)] {
			continue
		}
		seen[string(addition)] = true
		next, err := parseRoot(addition, m.settings)
		if err != nil || !all.adopt(next) {
			return nil, nil
		}
		for name, f := range runtimeFieldsOf(next.value(runtimeSection)) {
			if computed[name] == nil {
				computed[name] = f
			}
		}
	}
	if all.clashesWith(computed) {
		return nil, nil
	}
	if len(computed) > 0 {
		all.values[runtimeSection] = computed.String()
	}
	combined = all.appendJSON(nil)
	extended, err := m.try(combined)
	if err != nil {
		return nil, nil
	}
	return combined, extended
}

// clashesWith reports whether a runtime field has the name of one of an addition's children, or lies below another field.
func (d *definition) clashesWith(computed runtimeFields) bool {
	for name := range computed {
		for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
			if above := d.children[name[:dot]]; computed[name[:dot]] != nil || above != nil && !above.isObject() {
				return true
			}
		}
		if d.children[name] != nil {
			return true
		}
	}
	return false
}

// adopt takes the children of an addition that d lacks. It reports false if the two disagree about an object,
// which decides how the fields below it are found.
func (d *definition) adopt(addition *definition) bool {
	for path, child := range addition.children {
		switch first := d.children[path]; {
		case first == nil:
			d.children[path] = child
		case (first.isObject() || child.isObject()) && !bytes.Equal(first.appendJSON(nil), child.appendJSON(nil)):
			return false
		}
	}
	return true
}
