package perdoc

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/script"
)

// version is a value of a version field, as field(name) gives it. doc[name] gives a String.
type version string

var versionClass = painless.NewClass("org.elasticsearch.xpack.versionfield.Version", func() painless.Methods {
	return painless.Methods{"new(String)": painless.Func1(func(text string) version { return version(strings.Clone(text)) })}
}, painless.Type("Comparable"))

func (version) Class() *painless.Class         { return versionClass }
func (v version) String() string               { return string(v) }
func (v version) SortKey() []byte              { return mapping.AppendVersion(nil, []byte(v)) }
func (v version) AppendJSON(dst []byte) []byte { return compat.AppendString(dst, string(v)) }

// newContext defines a context for documents, in which Version can be named.
func newContext(name, returns string, variables ...string) *painless.Context {
	return script.With(script.NewDocumentContext(name, returns, variables...), nil, versionClass, denseVectorClass)
}

func asVersions(texts []painless.Value) []painless.Value {
	versions := make([]painless.Value, len(texts))
	for i, text := range texts {
		versions[i] = painless.Ref(version(text.Text()))
	}
	return versions
}

// textMethods are those of field(name) for a version or an IP address.
func textMethods() painless.Methods {
	textOr := func(m *painless.Machine, f *field, i int, fallback painless.Value) painless.Value {
		if item := itemOr(f.items, i, painless.Null); !item.IsNull() {
			return painless.String(m.ToString(item))
		}
		return fallback
	}
	return painless.Methods{
		"def asString(String?)": painless.Run2(func(m *painless.Machine, f *field, fallback painless.Value) painless.Value {
			return textOr(m, f, 0, fallback)
		}),
		"def asString(int,String?)": func(m *painless.Machine, args []painless.Value) painless.Value {
			return textOr(m, args[0].Object().(*field), args[1].Int(), args[2])
		},
		"List asStrings()": painless.Run1(func(m *painless.Machine, f *field) painless.Value {
			texts := make([]string, len(f.items))
			for i, item := range f.items {
				texts[i] = m.ToString(item)
				m.Allocate(len(texts[i]))
			}
			return painless.StringList(texts)
		}),
	}
}
