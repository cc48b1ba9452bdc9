package script

import (
	"time"

	"github.com/taut-search/taut/dsl/painless"
)

// ctxVariable is the index of ctx in a context that changes a document.
const ctxVariable = 1

// NewWriteContext defines a place where scripts change the document in ctx. Besides ctx they have
// field(path), $(path, fallback) and metadata(). SourceKey is the key of ctx that holds the
// source, or "" if the source's keys are those of ctx itself.
func NewWriteContext(name, sourceKey string, classes ...*painless.Class) *painless.Context {
	field := func(m *painless.Machine, path string) *painless.WriteField {
		source := m.Variable(ctxVariable)
		if sourceKey != "" {
			source, _ = source.Map().Get(sourceKey)
		}
		if source.Map() == nil || path == "" {
			painless.Throw("IllegalArgumentException", "a field needs a path that is not empty, and a source that is a map")
		}
		return &painless.WriteField{Source: source.Map(), Path: path}
	}
	return With(NewContext(name, "void", "Map ctx"), painless.Methods{
		"def field(String)": painless.Run1(field),
		"def $(String,def)": painless.Run2(func(m *painless.Machine, path string, fallback painless.Value) painless.Value {
			return field(m, path).Get(0, fallback)
		}),
		"def metadata()": func(m *painless.Machine, _ []painless.Value) painless.Value {
			return painless.Ref(metadata{m.Variable(ctxVariable).Map()})
		},
	}, append(classes, painless.WriteFieldClass, painless.NestedDocumentClass, metadataClass)...)
}

// Clock is the Host of a script whose ctx has no _now.
type Clock interface{ Now() painless.Value }

// metadata is a view of the keys of ctx that are no part of the source. What a script may change
// is checked after it has run, as for ctx itself.
type metadata struct{ ctx *painless.Map }

func (metadata) Class() *painless.Class { return metadataClass }

var metadataClass = painless.NewClass("org.elasticsearch.script.Metadata", func() painless.Methods {
	get := func(key string) func(metadata) painless.Value {
		return func(d metadata) painless.Value {
			v, _ := d.ctx.Get(key)
			return v
		}
	}
	set := func(key string) painless.Method {
		return painless.Func2(func(d metadata, v painless.Value) painless.Value {
			d.ctx.Put(key, v)
			return painless.Null
		})
	}
	methods := painless.Methods{
		"long getVersion()": painless.Func1(func(d metadata) int64 {
			if v := get("_version")(d); v.IsNumber() {
				return v.Long()
			}
			return NoVersion
		}),
		"void setVersion(long)": set("_version"),
		"ZonedDateTime getNow()": painless.Run1(func(m *painless.Machine, d metadata) painless.Value {
			if clock, ok := m.Host.(Clock); ok {
				return clock.Now()
			}
			return painless.Time(time.UnixMilli(get("_now")(d).Long()).UTC())
		}),
	}
	keys := map[string]string{"Index": "_index", "Id": "_id", "Routing": "_routing", "VersionType": "_version_type", "Op": "op"}
	for name, key := range keys {
		methods["def get"+name+"()"] = painless.Func1(get(key))
		methods["void set"+name+"(String?)"] = set(key)
	}
	return methods
})
