package mapping

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

func compileChecked(root *definition, env *environment) (*Mapping, error) {
	s := env.settings
	if root.totalFields() > s.TotalFields {
		return nil, tooManyFields(s.TotalFields)
	}
	m, err := compile(root, env)
	if err != nil {
		return nil, err
	}
	if len(m.nested) > s.NestedFields {
		return nil, compat.IllegalArgument("Limit of nested fields [%d] has been exceeded", s.NestedFields)
	}
	return m, cmp.Or(root.checkNameLengths(s.FieldNameLength), m.checkTemplates(), m.checkMode(), m.checkIndexSort())
}

// totalFields is for the root.
func (d *definition) totalFields() int {
	return d.size() - 1 + len(runtimeFieldsOf(d.value(runtimeSection)))
}

// size counts d and the definitions below it.
func (d *definition) size() int {
	n := 1
	for _, child := range d.children {
		n += child.size()
	}
	return n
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

// compiler builds a Mapping, and holds what must wait until every field is known.
type compiler struct {
	*Mapping
	aliases, passthroughs []*definition
}

func compile(root *definition, env *environment) (m *Mapping, err error) {
	m = &Mapping{layout: layout{
		environment:      env,
		json:             slices.Clip(root.appendJSON(nil)),
		size:             root.totalFields(),
		objects:          map[string]*object{},
		fields:           map[string]*Field{},
		sourceFilter:     sourceFilterOf(root),
		routingRequired:  root.value(routingField) != routingField.fallback,
		dateDetection:    root.flagOr(dateDetection, true),
		numericDetection: root.flag(numericDetection),
		runtime:          map[string]*Field{},
	}}
	for _, spec := range root.list(dynamicFormats) {
		format, err := javatime.Compile(spec)
		if err != nil {
			return nil, err
		}
		m.dateFormats = append(m.dateFormats, format)
	}
	if m.templates, err = readTemplates(root.value(dynamicTemplates)); err != nil {
		return nil, err
	}
	c := compiler{Mapping: m}
	if m.root, err = c.object(root, &object{}); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.resolveAliases(), c.addShortNames(), c.checkCopyTargets(), c.bindContextPaths()); err != nil {
		return nil, err
	}
	m.placeConstants()
	m.reserveKeys()
	m.identity = m
	m.copying = slices.DeleteFunc(slices.Clone(m.defined), func(f *Field) bool { return len(f.copyTo) == 0 })
	m.findDimensions()
	m.sourceFilter.Disabled = m.sourceFilter.Disabled || env.settings.DropsSource
	if err := m.requireTimestamp(root); err != nil {
		return nil, err
	}
	return m, m.addRuntime(root.value(runtimeSection))
}

func (c *compiler) object(d *definition, parent *object) (o *object, err error) {
	o = &object{
		path: d.path, kind: d.kind, enabled: d.flag(objectEnabled), flat: d.isFlat(),
		newFields: parent.newFields, nested: parent.nested, members: map[string]member{},
	}
	if policy := d.text(dynamic); policy != "" {
		o.newFields = newFieldPolicies[policy]
	}
	if d.kind == nestedType {
		o.nested = newNested(d, parent.nested)
		c.nested = append(c.nested, o.nested)
	}
	if d.kind == passthroughType {
		o.hasDimensions = d.flag(dimension)
		c.passthroughs = append(c.passthroughs, d)
	}
	for _, name := range d.names() {
		var compiled member
		switch child := d.children[name]; {
		case isReserved(child.path):
			err = parsingError("Field [%s] is defined more than once", name)
		case child.kind == aliasType:
			c.aliases = append(c.aliases, child)
		case child.isObject():
			compiled.object, err = c.object(child, o)
			c.objects[child.path] = compiled.object
		default:
			compiled.field, err = c.field(child, o.nested)
		}
		if err != nil {
			return nil, err
		}
		o.members[name] = compiled
	}
	return o, nil
}

func (c *compiler) field(d *definition, nested *Nested) (*Field, error) {
	f, err := c.buildField(d)
	if err != nil {
		return nil, err
	}
	for _, own := range append([]*Field{f}, f.multiFields...) { // the fields that its type creates
		if err := c.register(own, nested); err != nil {
			return nil, err
		}
	}
	if err := c.bindScript(d, f); err != nil {
		return nil, err
	}
	for _, name := range d.names() {
		multi, err := c.field(d.children[name], nested)
		if err != nil {
			return nil, err
		}
		if multi.Scripted != nil {
			return nil, parsingError("Cannot define script on the multi-field [%s]", multi.Name)
		}
		if len(multi.copyTo) > 0 {
			return nil, compat.IllegalArgument("[copy_to] may not be used to copy from a multi-field: [%s]", multi.Name)
		}
		if d.kind.mapsKeys() {
			f.mappedKeys[name] = multi
		} else {
			multi.parent, f.multiFields = f, append(f.multiFields, multi)
		}
	}
	return f, nil
}

func (m *Mapping) register(f *Field, nested *Nested) error {
	if m.fields[f.Name] != nil {
		return parsingError("Field [%s] is defined more than once", f.Name)
	}
	f.ordinal, f.nested = len(m.defined), nested
	m.fields[f.Name], m.defined = f, append(m.defined, f)
	return nil
}

func (m *Mapping) buildField(d *definition) (f *Field, err error) {
	scoring, known := m.similarities[cmp.Or(d.text(similarity), defaultSimilarity)]
	if !known {
		return nil, parsingError("Unknown Similarity type [%s] for field [%s]", d.text(similarity), d.path)
	}
	f = &Field{
		Name: d.path, Type: d.kind.name, Indexed: d.flag(index), DocValues: d.flag(docValues),
		definition: d, engine: document.Field{Name: d.path, CountOverlaps: scoring.countOverlaps},
		stored: d.flag(store), copyTo: d.list(copyTo), similarity: scoring.Similarity,
	}
	if d.kind.parameter(ignoreMalformed.name) != nil {
		f.ignoreMalformed = d.flagOr(ignoreMalformed, m.settings.IgnoreMalformed)
	}
	if f.Values, err = d.kind.build(d, f, m); err != nil {
		return nil, err
	}
	if d.value(nullValue) == nullValue.fallback {
		f.nullValue = parse.Scalar{Kind: parse.Null, Text: nullValue.fallback}
		return f, nil
	}
	err = parse.Read([]byte(d.value(nullValue)), func(r *parse.Reader) error { return r.Value(&f.nullValue) })
	if d.kind.parameter(coerce.name) != nil && f.nullValue.Kind == parse.String && spellsNumber(f.nullValue.Text) {
		f.nullValue.Kind = parse.Number // coerce is about documents, and not about the mapping
	}
	if err == nil && f.nullValue.Given() && f.keys == nil {
		if err = newTrialWriter().writeOne(f, f.nullValue); errors.Is(err, errIgnored) {
			err = nil
		}
	}
	if err != nil {
		return nil, parsingError("Error parsing [null_value] on field [%s]: %s", f.Name, compat.AsError(err).Reason).CausedBy(err)
	}
	return f, nil
}

func (m *Mapping) checkCopyTargets() error {
	for _, f := range m.defined {
		for _, target := range f.copyTo {
			switch to := m.fields[target]; {
			case m.objects[target] != nil:
				return compat.IllegalArgument("Cannot copy to field [%s] since it is mapped as an object", target)
			case to != nil && to.Name != target:
				return compat.IllegalArgument("Cannot copy to a field alias [%s].", target)
			case to != nil && to.parent != nil, to == nil && m.fields[target[:max(0, strings.LastIndexByte(target, '.'))]] != nil:
				return compat.IllegalArgument("[copy_to] may not be used to copy to a multi-field: [%s]", target)
			case !f.nested.Within(m.NestedOf(target)):
				return compat.IllegalArgument("Illegal combination of [copy_to] and [nested] mappings: [copy_to] may only copy data "+
					"to the current nested document or any of its parents, however one [copy_to] directive is trying to copy data "+
					"from nested object [%s] to [%s]", f.nested.label(), m.NestedOf(target).label())
			}
		}
	}
	return nil
}
