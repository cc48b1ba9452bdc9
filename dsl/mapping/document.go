package mapping

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
)

const documentError = "document_parsing_exception"

// maxPooledSource keeps the buffers of a huge document out of the pool.
const maxPooledSource = 1 << 20

var parsers = sync.Pool{New: func() any { return newDocumentParser() }}

// Document is a document as it was sent.
type Document struct {
	ID, Routing, Source []byte
	// Templates names the dynamic template for a path, should it be new.
	Templates map[string]string
	// CheckQuery, if not nil, is given each value of a percolator field.
	CheckQuery QueryCheck
	// Compute runs the scripts of indexed fields. It must be set if the mapping may have any.
	Compute Compute
	// Account, if not nil, pays for a large document while it is analysed.
	Account *memory.Account
}

// documentParser walks one document in one pass, straight into a writer. Parsers are pooled and
// reused, so nothing that one returns may point into its buffers.
type documentParser struct {
	parse.Reader
	*writer  // of the innermost open document
	children int
	dynamicFields
}

func newDocumentParser() *documentParser { return &documentParser{writer: new(writer)} }

// ParseDocument is Index for a document that names no templates.
func (m *Mapping) ParseDocument(id, routing, source []byte, doc *document.Doc) (addition []byte, err error) {
	return m.Index(&Document{ID: id, Routing: routing, Source: source}, doc)
}

// Index replaces doc with a document's terms and values. For the common types
// it does not allocate once its buffers have grown.
//
// If the document has fields that the mapping lacks, doc is of no use, and the
// result is an addition: commit it with MergeDynamic, and parse again.
func (m *Mapping) Index(in *Document, doc *document.Doc) (addition []byte, err error) {
	return m.index(in, doc, true)
}

// Discover is Index without the costly trial of an addition, which may therefore be wrong or incomplete. It is for Combine.
func (m *Mapping) Discover(in *Document, doc *document.Doc) (addition []byte, err error) {
	return m.index(in, doc, false)
}

func (m *Mapping) index(in *Document, doc *document.Doc, tries bool) (addition []byte, err error) {
	p := parsers.Get().(*documentParser)
	if len(in.Source) <= maxPooledSource {
		defer parsers.Put(p)
	}
	p.dynamicFields = dynamicFields{hints: in.Templates}
	// A document that would fail anyway must not leave its fields behind, and a
	// field that a template defines can lead to more. So it is parsed until it fits.
	for extended := m; ; {
		known := p.revision
		if err := p.parse(extended, in, doc); err != nil {
			return nil, err
		}
		if p.revision == known {
			return addition, nil
		}
		if p.addedRuntime != nil {
			p.addition.values[runtimeSection] = p.addedRuntime.String()
		}
		addition = p.addition.appendJSON(nil)
		if !tries {
			return addition, nil
		}
		if extended, err = m.try(addition); err != nil {
			return nil, parseFailure(parse.Position{Line: 1, Column: 1}, err)
		}
	}
}

func (p *documentParser) parse(m *Mapping, in *Document, doc *document.Doc) error {
	p.writer, p.children, p.grown = p.root(), 0, 0
	p.reset(m, doc)
	allowed := allowanceFor(in)
	p.use(allowed)
	p.id, p.routing, p.source = in.ID, in.Routing, in.Source
	p.checkQuery = nil
	if !p.accepted {
		p.checkQuery = in.CheckQuery
	}
	known := p.revision
	err := p.Read(in.Source, p.document)
	if err == nil && p.revision == known { // or it will be parsed again
		err = p.runScripts(in)
	}
	if allowed != nil && allowed.refusal != nil {
		return allowed.refusal
	}
	if err == nil {
		err = m.filterSource(in.Source, doc)
	}
	if err != nil && !compat.IsType(err, documentError) && !compat.IsType(err, strictError) {
		return parseFailure(p.Position(), err)
	}
	return err
}

// filterSource applies the mapping's _source.
func (m *Mapping) filterSource(source []byte, doc *document.Doc) (err error) {
	filter := &m.sourceFilter
	if len(filter.Includes)+len(filter.Excludes) > 0 {
		doc.Source, err = filter.Append(nil, source)
	}
	doc.DropSource = filter.Disabled || err != nil
	return err
}

func (p *documentParser) document() error {
	if len(p.routing) > document.MaxTermLength {
		return immenseTerm(routingValues)
	}
	if len(p.routing) > 0 {
		p.addTerm(routingValues, p.routing)
	}
	if p.mapping.series != nil {
		p.addTerm(seriesIDs, SeriesOf(p.id))
	}
	switch kind := p.Kind(); {
	case kind != parse.Object && kind != parse.Invalid:
		return compat.IllegalArgument("Malformed content, must start with an object")
	case kind == parse.Invalid || !p.mapping.root.enabled:
		return p.Skip()
	}
	known := p.revision
	if err := p.members(p.mapping.root); err != nil {
		return err
	}
	if err := p.checkTimestamp(); err != nil {
		return err
	}
	return p.finish(p.mapping.root, p.revision != known)
}

func (p *documentParser) members(o *object) error {
	return p.Members(func(key []byte) error { return p.member(o, key) })
}

// member reads the value of a key, which may be a dotted path.
func (p *documentParser) member(o *object, key []byte) error {
	m, known := o.members[string(key)]
	switch {
	case m.field != nil && (!o.flat || m.field.takesObjects || p.Kind() != parse.Object):
		return p.fieldValue(m.field)
	case m.object != nil:
		return p.objectValue(m.object)
	case known && m.field == nil:
		return p.failure(documentError, "Cannot write to a field alias [%s].", o.childPath(string(key)))
	case o.path == "" && string(key) == DocCountField:
		return p.docCount()
	case o.flat:
		return p.flatMember(o, key)
	}
	first, rest, _ := bytes.Cut(key, []byte("."))
	switch m, known := o.members[string(first)]; {
	case !known:
		return p.unknown(o, key)
	case len(rest) == 0 || m == member{}:
		return p.member(o, first)
	case m.field != nil:
		return p.keyOfField(m.field, rest)
	case !m.object.enabled:
		return p.Skip()
	default:
		return p.inside(m.object, func() error { return p.member(m.object, rest) })
	}
}

// keyOfField reads "field.key": value as "field": {"key": value}.
func (p *documentParser) keyOfField(f *Field, key []byte) error {
	var raw []byte
	if err := p.Raw(&raw); err != nil {
		return err
	}
	if !f.takesObjects {
		return p.fieldFailure(f, fmt.Sprintf("{%s=%s}", key, unquote(string(raw))), notAValue())
	}
	return p.put(f, parse.Scalar{Kind: parse.Object, Text: "{" + quote(string(key)) + ":" + string(raw) + "}"})
}

func (p *documentParser) objectValue(o *object) error {
	switch kind := p.Kind(); {
	case !o.enabled || kind == parse.Null || kind == parse.Invalid:
		return p.Skip()
	case kind == parse.Object:
		return p.inside(o, func() error { return p.members(o) })
	case kind == parse.Array:
		return p.Array(func() error { return p.objectValue(o) })
	}
	name := lastPart(o.path)
	return p.failure(documentError, "object mapping for [%s] tried to parse field [%s] as object, but found a concrete value", o.path, name)
}

// inside reads one value of an object, into a document of its own if it is nested.
func (p *documentParser) inside(o *object, read func() error) error {
	if o.kind != nestedType {
		return read()
	}
	p.children++
	if p.children > p.mapping.settings.NestedObjects {
		return p.failure(documentError, "The number of nested documents has exceeded the allowed limit of [%d]. This limit can be set "+
			"by changing the [index.mapping.nested_objects.limit] index level setting.", p.mapping.settings.NestedObjects)
	}
	p.writer = p.open(o.nested)
	known := p.revision
	err := read()
	if err == nil {
		err = p.finish(o, p.revision != known)
	}
	p.writer = p.parent
	return err
}

func (p *documentParser) fieldValue(f *Field) error {
	return f.eachValue(&p.Reader, func(value parse.Scalar) error { return p.put(f, value) })
}

// eachValue reads a value, or any array of them. What visit gets is valid until it returns.
func (f *Field) eachValue(r *parse.Reader, visit func(parse.Scalar) error) error {
	var value parse.Scalar
	switch kind := r.Kind(); {
	case kind == parse.Array && !f.takesArray(r):
		return r.Array(func() error { return f.eachValue(r, visit) })
	case kind == parse.Array || kind == parse.Object:
		if err := r.BorrowValue(&value); err != nil {
			return err
		}
	default:
		if err := r.Borrow(&value); err != nil {
			return err
		}
	}
	return visit(value)
}

// takesArray reports whether the array that comes next is one value.
func (f *Field) takesArray(r *parse.Reader) bool {
	switch f.Values.(type) {
	case GeoPoints:
		return r.StartsWithNumber()
	case *DenseVectors:
		return true
	}
	return false
}

// put indexes a value in a field, and in those that it is copied to.
func (p *documentParser) put(f *Field, value parse.Scalar) error {
	if f.Scripted != nil {
		return p.valueFailure(f, value, compat.IllegalArgument("Cannot index data directly into a field with a [script] parameter"))
	}
	if failed, err := p.writeIncluded(f, value); err != nil {
		return p.valueFailure(failed, value, err)
	}
	for _, name := range f.copyTo {
		if target := p.mapping.fields[name]; target == nil {
			if err := p.copyToUnknown(name, value); err != nil {
				return err
			}
		} else if failed, err := p.enclosing(target.nested).writeIncluded(target, value); err != nil {
			return p.valueFailure(failed, value, err)
		}
	}
	return nil
}

func notAValue() error {
	return compat.IllegalArgument("Expected a value but found %s", parse.Object)
}

func (p *documentParser) failure(errorType, format string, args ...any) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, errorType, "%s %s", p.Position(), fmt.Sprintf(format, args...))
}

// valueFailure is fieldFailure, unless the document was accepted before, or the field was only unsettled.
func (p *documentParser) valueFailure(f *Field, value parse.Scalar, cause error) error {
	if p.accepted {
		p.root().ignore(f)
		p.valueErr = cmp.Or(p.valueErr, p.fieldFailure(f, value.Text, cause))
		return nil
	}
	if unsettled, ok := errors.AsType[*unsettledError](cause); ok {
		return p.settle(f, unsettled.value)
	}
	return p.fieldFailure(f, value.Text, cause)
}

func (p *documentParser) fieldFailure(f *Field, value string, cause error) error {
	return p.failure(documentError, "failed to parse field [%s] of type [%s] in document with id '%s'. Preview of field's value: '%.1000s'",
		f.Name, f.Type, p.id, value).CausedBy(cause)
}

func parseFailure(at parse.Position, cause error) error {
	return compat.Errorf(http.StatusBadRequest, documentError, "%s failed to parse: %s", at, compat.AsError(cause).Reason).CausedBy(cause)
}
