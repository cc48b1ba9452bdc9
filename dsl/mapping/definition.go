package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// definition is a field or object as the mapping's JSON describes it.
type definition struct {
	path     string // empty for the root
	kind     *fieldType
	values   map[*parameter]string  // those given, as canonical JSON
	children map[string]*definition // an object's properties, or a field's multi-fields
}

func newDefinition(path string, kind *fieldType) *definition {
	return &definition{path, kind, map[*parameter]string{}, map[string]*definition{}}
}

func (d *definition) isObject() bool { return d.kind.build == nil }

// label names the definition in errors.
func (d *definition) label() string { return cmp.Or(d.path, rootType.name) }

func (d *definition) childPath(name string) string {
	if d.path == "" {
		return name
	}
	return d.path + "." + name
}

// names returns the children's names in order, so that errors and JSON do not
// depend on map order.
func (d *definition) names() []string { return slices.Sorted(maps.Keys(d.children)) }

// value returns a parameter as JSON, or its default.
func (d *definition) value(p *parameter) string {
	if v, given := d.values[p]; given {
		return v
	}
	return p.fallback
}

// update merges a user's definition of the same field into d, and takes it apart.
func (d *definition) update(from *definition) error {
	switch {
	case d.isObject() != from.isObject():
		return compat.IllegalArgument("can't merge a non object mapping [%s] with an object mapping", d.path)
	case d.kind != from.kind:
		return compat.IllegalArgument("mapper [%s] cannot be changed from type [%s] to [%s]", d.path, d.kind.name, from.kind.name)
	}
	if d.isObject() {
		// An object keeps the parameters that an update leaves out; a field does not.
		given := from.values
		from.values = maps.Clone(d.values)
		maps.Copy(from.values, given)
	}
	if err := d.checkConflicts(from); err != nil {
		return err
	}
	d.values = from.values
	for _, name := range from.names() {
		if err := d.add(name, from.children[name]); err != nil {
			return err
		}
	}
	return nil
}

func (d *definition) add(name string, child *definition) error {
	if existing := d.children[name]; existing != nil {
		return existing.update(child)
	}
	d.children[name] = child
	return nil
}

func (d *definition) checkConflicts(next *definition) error {
	var conflicts strings.Builder
	for _, p := range d.kind.parameters {
		if from, to := d.value(p), next.value(p); from != to && (p.mayChange == nil || !p.mayChange(from, to)) {
			conflicts.WriteString("\n\tCannot update parameter [" + p.name + "] from [" + unquote(from) + "] to [" + unquote(to) + "]")
		}
	}
	if conflicts.Len() == 0 {
		return nil
	}
	return compat.IllegalArgument("Mapper for [%s] conflicts with existing mapper:%s", d.label(), conflicts.String())
}

// extend adds the fields of from that d lacks.
func (d *definition) extend(from *definition) error {
	for name, child := range from.children {
		existing := d.children[name]
		if existing == nil {
			d.children[name] = child
		} else if existing.isObject() && child.isObject() {
			if err := existing.extend(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *definition) appendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	if d.kind != rootType && (!d.isObject() || len(d.children) == 0) {
		dst = compat.AppendString(appendKey(dst, "type"), d.kind.name)
	}
	for _, p := range d.kind.parameters {
		if v := d.value(p); v != p.fallback {
			dst = append(appendKey(dst, p.name), v...)
		}
	}
	if len(d.children) > 0 {
		dst = append(appendKey(dst, d.childrenKey()), '{')
		for _, name := range d.names() {
			dst = d.children[name].appendJSON(appendKey(dst, name))
		}
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

func (d *definition) childrenKey() string {
	if d.isObject() {
		return "properties"
	}
	return "fields"
}

// appendKey starts the next member of an open JSON object.
func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(compat.AppendString(dst, key), ':')
}
