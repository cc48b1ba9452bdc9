package mapping

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

var runtimeSection = &parameter{name: "runtime", fallback: "{}", read: readRuntimeSection, mayChange: freely}

// Runtime says how a field is computed when it is searched. Such a field has no
// terms or columns, and hides any other of its name.
type Runtime struct {
	Script *script.Script // nil for the values under the field's name in the source
	// Key, in a field of a composite, is what the script emits its values under.
	Key           string
	IgnoresErrors bool
}

// runtimeField is one of the section's definitions, in the order that it prints in.
type runtimeField struct {
	Type          string                  `json:"type"`
	Script        *printedScript          `json:"script,omitempty"`
	OnScriptError string                  `json:"on_script_error,omitempty"`
	Format        string                  `json:"format,omitempty"`
	Locale        string                  `json:"locale,omitempty"`
	Meta          json.RawMessage         `json:"meta,omitempty"`
	Fields        map[string]runtimeField `json:"fields,omitempty"`
}

type printedScript struct {
	Source string          `json:"source"`
	Lang   string          `json:"lang"`
	Params json.RawMessage `json:"params,omitempty"`
}

// runtimeFields has nil for a field that is to be removed.
type runtimeFields map[string]*runtimeField

func (all runtimeFields) String() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(all) // all of it came from JSON
	return strings.TrimSpace(out.String())
}

// runtimeFieldsOf reverses String.
func runtimeFieldsOf(text string) (all runtimeFields) {
	_ = json.Unmarshal([]byte(text), &all)
	return all
}

func readRuntimeSection(r *parse.Reader) (string, error) {
	all := runtimeFields{}
	err := r.Object(func(name string) error {
		all[name] = nil
		if r.Null() {
			return nil
		}
		all[name] = new(runtimeField)
		return cmp.Or(checkName(name), all[name].read(r, name))
	})
	return all.String(), err
}

func (f *runtimeField) read(r *parse.Reader, name string) error {
	var unknown string
	err := r.Options("runtime field", parse.Options{
		parse.Var("type", r.String, &f.Type),
		parse.Var("on_script_error", r.String, &f.OnScriptError),
		parse.Var("format", r.String, &f.Format),
		parse.Var("locale", r.String, &f.Locale),
		parse.Var("meta", r.Raw, (*[]byte)(&f.Meta)),
		parse.Func("script", func() error { return f.readScript(r, name) }),
		parse.Func("fields", func() error {
			f.Fields = map[string]runtimeField{}
			return r.Object(func(field string) error {
				var part runtimeField
				err := part.read(r, name+"."+field)
				f.Fields[field] = part
				return err
			})
		}),
		parse.Others(func(key string) error { // refused below, once the type is known
			unknown = key
			return r.Skip()
		}),
	})
	switch {
	case err != nil:
		return err
	case f.Type == "":
		return parsingError("No type specified for runtime field [%s]", name)
	case f.Type == "lookup" || f.Type == "geo_shape":
		return unsupported("The type [%s] of runtime field [%s]", f.Type, name)
	case script.RuntimeField[f.Type] == nil:
		return unknownType(f.Type, "runtime field", name)
	case (f.Type == "composite") != (f.Fields != nil && f.Script != nil):
		return parsingError("runtime field [%s] must have both [script] and [fields] if it is a composite, and else no [fields]", name)
	case !slices.Contains([]string{"", "fail", "continue"}, f.OnScriptError):
		return parsingError("Unknown value [%s] for field [on_script_error] - accepted values are [fail, continue]", f.OnScriptError)
	case unknown != "" || f.Type != "date" && f.Format+f.Locale != "":
		return parsingError("unknown parameter [%s] on runtime field [%s] of type [%s]", cmp.Or(unknown, "format"), name, f.Type)
	}
	return nil
}

func (f *runtimeField) readScript(r *parse.Reader, name string) error {
	var s *script.Script
	if err := script.Read(r, &s); err != nil {
		return err
	}
	if s.ID != "" {
		return compat.IllegalArgument("stored scripts are not supported for runtime field [%s]", name)
	}
	f.Script = &printedScript{s.Source, cmp.Or(s.Lang, script.Painless), s.Params}
	return nil
}

// mergeRuntime lays one section over another. Fields from a document give way to those that exist.
func mergeRuntime(old, changes string, keepsExisting bool) string {
	all := runtimeFieldsOf(old)
	for name, f := range runtimeFieldsOf(changes) {
		switch {
		case f == nil:
			delete(all, name)
		case !keepsExisting || all[name] == nil:
			all[name] = f
		}
	}
	return all.String()
}

// RuntimeMappings are the runtime fields of one search.
type RuntimeMappings map[string]*Field

// ReadRuntimeMappings reads and compiles them.
func ReadRuntimeMappings(r *parse.Reader) (RuntimeMappings, error) {
	section, err := readRuntimeSection(r)
	if err != nil {
		return nil, err
	}
	m := emptyMapping()
	m.runtime = RuntimeMappings{}
	return m.runtime, m.addRuntime(section)
}

// With returns the mapping as a search with runtime_mappings sees it.
func (m *Mapping) With(fields RuntimeMappings) *Mapping {
	extended := &Mapping{layout: m.layout}
	extended.runtime, extended.identity = maps.Clone(fields), nil
	for name, f := range m.runtime {
		extended.runtime[name] = cmp.Or(fields[name], f)
	}
	extended.listNames()
	return extended
}

func (m *Mapping) addRuntime(section string) error {
	all := runtimeFieldsOf(section)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := m.addRuntimeField(name, all[name]); err != nil {
			return err
		}
	}
	m.listNames()
	return nil
}

func (m *Mapping) listNames() {
	m.names = slices.AppendSeq(slices.Collect(maps.Keys(m.fields)), maps.Keys(m.runtime))
	m.names = slices.AppendSeq(m.names, maps.Keys(m.shortNames))
	slices.Sort(m.names)
	m.names = slices.Compact(m.names)
}

func (m *Mapping) addRuntimeField(name string, f *runtimeField) error {
	if f == nil {
		return parsingError("Runtime field [%s] was set to null but its removal is not supported in this context", name)
	}
	how := Runtime{IgnoresErrors: f.OnScriptError == "continue"}
	if f.Script != nil {
		how.Script = &script.Script{Source: f.Script.Source, Lang: f.Script.Lang, Params: f.Script.Params}
		if _, err := how.Script.Compile(script.RuntimeField[f.Type], nil); err != nil {
			return err
		}
	}
	if f.Fields == nil {
		return m.buildRuntime(name, f, how)
	}
	for key, part := range f.Fields {
		how.Key = key
		if part.Script != nil || part.Fields != nil {
			return parsingError("Cannot use [script] or [fields] on sub-field [%s] of composite field [%s]", key, name)
		}
		if err := m.buildRuntime(name+"."+key, &part, how); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mapping) buildRuntime(name string, f *runtimeField, how Runtime) error {
	kind, err := typeNamed(f.Type, name)
	if err != nil {
		return err
	}
	d := newDefinition(name, kind)
	for p, value := range map[*parameter]string{dateFormat: f.Format, locale: f.Locale} {
		if value != "" {
			d.values[p] = quote(value)
		}
	}
	if f.Meta != nil {
		d.values[meta] = string(f.Meta)
	}
	field, err := m.buildField(d)
	if err == nil {
		field.Runtime, field.unscored, m.runtime[name] = &how, true, field
	}
	return err
}

// runtimeTypes are the types of new fields under dynamic: runtime.
var runtimeTypes = map[string]string{"string": "keyword", "long": "long", "double": "double", "boolean": "boolean", "date": "date"}

// defineRuntime adds a runtime field for a new value. Options is a template's, or "{}".
func (p *documentParser) defineRuntime(path string, found detected, options string) error {
	if p.accepted {
		return nil
	}
	f := &runtimeField{Type: runtimeTypes[found.name]}
	if err := parse.ReadStrict([]byte(options), func(r *parse.Reader) error { return f.read(r, path) }); err != nil {
		return err
	}
	if f.Type == "date" && f.Format == "" && found.dateFormat != javatime.Default.String() {
		f.Format = found.dateFormat
	}
	if p.addition == nil {
		p.addition = newDefinition("", rootType)
	}
	if p.addedRuntime == nil {
		p.addedRuntime = runtimeFields{}
	}
	if p.addedRuntime[path] == nil {
		p.addedRuntime[path] = f
		p.revision++
	}
	if len(p.addedRuntime) > p.mapping.settings.TotalFields {
		return tooManyFields(p.mapping.settings.TotalFields)
	}
	return nil
}
