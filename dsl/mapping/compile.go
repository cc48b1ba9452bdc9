package mapping

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

func compileChecked(root *definition, s Settings) (*Mapping, error) {
	m, err := compile(root, s)
	if err != nil {
		return nil, err
	}
	if len(m.fields)+len(m.objects) > s.TotalFields {
		return nil, tooManyFields(s.TotalFields)
	}
	return m, root.checkNameLengths(s.FieldNameLength)
}

func (d *definition) checkNameLengths(limit int) error {
	for _, name := range d.names() {
		if utf8.RuneCountInString(name) > limit {
			return compat.IllegalArgument("Field name [%s] is longer than the limit of [%d] characters", name, limit)
		}
		if err := d.children[name].checkNameLengths(limit); err != nil {
			return err
		}
	}
	return nil
}

func compile(root *definition, s Settings) (m *Mapping, err error) {
	m = &Mapping{
		settings:         s,
		json:             slices.Clip(root.appendJSON(nil)),
		objects:          map[string]*object{},
		fields:           map[string]*Field{},
		sourceEnabled:    root.value(sourceField) == sourceField.fallback,
		routingRequired:  root.value(routingField) != routingField.fallback,
		dateDetection:    root.flagOr(dateDetection, true),
		numericDetection: root.flag(numericDetection),
	}
	for _, spec := range root.list(dynamicFormats) {
		format, err := javatime.Compile(spec)
		if err != nil {
			return nil, err
		}
		m.dateFormats = append(m.dateFormats, format)
	}
	if m.root, err = m.compileObject(root, addNew); err != nil {
		return nil, err
	}
	slices.SortFunc(m.sorted, func(a, b *Field) int { return strings.Compare(a.Name, b.Name) })
	return m, m.checkCopyTargets()
}

func (m *Mapping) compileObject(d *definition, inherited newFields) (*object, error) {
	o := &object{path: d.path, enabled: d.flag(objectEnabled), newFields: inherited, members: map[string]member{}}
	if policy := d.text(dynamic); policy != "" {
		var known bool
		if o.newFields, known = newFieldPolicies[policy]; !known {
			return nil, unsupported("The mapping parameter [dynamic] with the value [%s]", policy)
		}
	}
	for _, name := range d.names() {
		var (
			child    = d.children[name]
			compiled member
			err      error
		)
		switch {
		case isReserved(child.path):
			err = parsingError("Field [%s] is defined more than once", name)
		case child.isObject():
			compiled.object, err = m.compileObject(child, o.newFields)
			m.objects[child.path] = compiled.object
		default:
			compiled.field, err = m.compileField(child)
		}
		if err != nil {
			return nil, err
		}
		o.members[name] = compiled
	}
	return o, nil
}

func (m *Mapping) compileField(d *definition) (*Field, error) {
	f, err := buildField(d, m.settings)
	if err != nil {
		return nil, err
	}
	f.ordinal = len(m.sorted)
	m.fields[f.Name], m.sorted = f, append(m.sorted, f)
	for _, name := range d.names() {
		multi, err := m.compileField(d.children[name])
		if err != nil {
			return nil, err
		}
		if len(multi.copyTo) > 0 {
			return nil, compat.IllegalArgument("[copy_to] may not be used to copy from a multi-field: [%s]", multi.Name)
		}
		f.multiFields = append(f.multiFields, multi)
	}
	return f, nil
}

func buildField(d *definition, s Settings) (f *Field, err error) {
	f = &Field{
		Name: d.path, Type: d.kind.name, Indexed: d.flag(index), DocValues: d.flag(docValues),
		engine: document.Field{Name: d.path}, stored: d.flag(store), copyTo: d.list(copyTo),
	}
	if d.kind.parameter(ignoreMalformed.name) != nil {
		f.ignoreMalformed = d.flagOr(ignoreMalformed, s.IgnoreMalformed)
	}
	if f.Values, err = d.kind.build(d, f, s); err != nil {
		return nil, err
	}
	err = parse.Read([]byte(d.value(nullValue)), func(r *parse.Reader) error { return r.Scalar(&f.nullValue) })
	if err == nil && f.nullValue.Given() {
		err = f.Values.add(&writer{doc: new(document.Doc), positions: []uint32{0}}, f, f.nullValue)
	}
	if err != nil {
		return nil, parsingError("Error parsing [null_value] on field [%s]: %s", f.Name, compat.AsError(err).Reason).CausedBy(err)
	}
	return f, nil
}

func (m *Mapping) checkCopyTargets() error {
	for _, f := range m.sorted {
		for _, target := range f.copyTo {
			parent := target[:max(0, strings.LastIndexByte(target, '.'))]
			switch {
			case m.objects[target] != nil:
				return compat.IllegalArgument("Cannot copy to field [%s] since it is mapped as an object", target)
			case m.fields[parent] != nil:
				return compat.IllegalArgument("[copy_to] may not be used to copy to a multi-field: [%s]", target)
			}
		}
	}
	return nil
}
