package mapping

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

const documentError = "document_parsing_exception"

// maxPooledSource keeps the buffers of a huge document out of the pool.
const maxPooledSource = 1 << 20

var parsers = sync.Pool{New: func() any { return new(documentParser) }}

// documentParser walks one document, in one pass, straight into a writer.
type documentParser struct {
	parse.Reader
	writer
	mapping  *Mapping
	id       []byte
	addition *definition // the fields that the mapping lacks, once there is one
	added    int
}

// ParseDocument replaces doc with a document's terms and values. It does not
// allocate once its buffers have grown.
//
// If the document has fields that the mapping lacks, doc is of no use, and the
// result is an addition: commit it with MergeDynamic, and parse again.
func (m *Mapping) ParseDocument(id, routing, source []byte, doc *document.Doc) (addition []byte, err error) {
	addition, err = m.parseOnce(id, routing, source, doc)
	if addition == nil || err != nil {
		return nil, err
	}
	// A document that would fail anyway must not leave its fields behind.
	extended, err := m.try(addition)
	if err != nil {
		return nil, parseFailure(parse.Position{Line: 1, Column: 1}, err)
	}
	if _, err := extended.parseOnce(id, routing, source, doc); err != nil {
		return nil, err
	}
	return addition, nil
}

func (m *Mapping) parseOnce(id, routing, source []byte, doc *document.Doc) (addition []byte, err error) {
	p := parsers.Get().(*documentParser)
	p.mapping, p.id, p.addition, p.added = m, id, nil, 0
	p.reset(doc, len(m.sorted))
	doc.DropSource = !m.sourceEnabled
	if err = p.Read(source, func() error { return p.root(routing) }); err != nil {
		if !compat.IsType(err, documentError) && !compat.IsType(err, strictError) {
			err = parseFailure(p.Position(), err)
		}
	} else if p.addition != nil {
		addition = p.addition.appendJSON(nil)
	}
	if len(source) <= maxPooledSource {
		parsers.Put(p)
	}
	return addition, err
}

func (p *documentParser) root(routing []byte) error {
	if len(routing) > document.MaxTermLength {
		return immenseTerm(routingValues)
	}
	if len(routing) > 0 {
		p.doc.Begin(&routingValues.engine)
		p.doc.AddTerm(routing, 0)
	}
	switch kind := p.Kind(); {
	case kind != parse.Object && kind != parse.Invalid:
		return compat.IllegalArgument("Malformed content, must start with an object")
	case kind == parse.Invalid || !p.mapping.root.enabled:
		return p.Skip()
	}
	return p.members(p.mapping.root)
}

func (p *documentParser) members(o *object) error {
	return p.Members(func(key []byte) error { return p.member(o, key) })
}

// member reads the value of a key, which may be a dotted path.
func (p *documentParser) member(o *object, key []byte) error {
	if m, known := o.members[string(key)]; known {
		if m.field != nil {
			return p.fieldValue(m.field)
		}
		return p.objectValue(m.object)
	}
	first, rest, _ := bytes.Cut(key, []byte("."))
	switch m, known := o.members[string(first)]; {
	case !known:
		return p.unknown(o, key)
	case len(rest) == 0:
		return p.member(o, first)
	case m.field != nil:
		return p.fieldFailure(m.field, "{"+string(rest)+"=...}", notAValue())
	case !m.object.enabled:
		return p.Skip()
	default:
		return p.member(m.object, rest)
	}
}

func (p *documentParser) objectValue(o *object) error {
	switch kind := p.Kind(); {
	case !o.enabled || kind == parse.Null || kind == parse.Invalid:
		return p.Skip()
	case kind == parse.Object:
		return p.members(o)
	case kind == parse.Array:
		return p.Array(func() error { return p.objectValue(o) })
	}
	name := o.path[strings.LastIndexByte(o.path, '.')+1:]
	return p.failure(documentError, "object mapping for [%s] tried to parse field [%s] as object, but found a concrete value", o.path, name)
}

func (p *documentParser) fieldValue(f *Field) error {
	switch p.Kind() {
	case parse.Array:
		return p.Array(func() error { return p.fieldValue(f) })
	case parse.Object:
		var raw []byte
		if err := p.Raw(&raw); err != nil {
			return err
		}
		return p.fieldFailure(f, string(raw), notAValue())
	}
	var value parse.Scalar
	if err := p.Borrow(&value); err != nil {
		return err
	}
	if failed, err := p.write(f, value); err != nil {
		return p.fieldFailure(failed, value.Text, err)
	}
	for _, target := range f.copyTo {
		if err := p.copyTo(target, value); err != nil {
			return err
		}
	}
	return nil
}

func (p *documentParser) copyTo(target string, value parse.Scalar) error {
	f := p.mapping.fields[target]
	if f == nil {
		return p.copyToUnknown(target, value)
	}
	if failed, err := p.write(f, value); err != nil {
		return p.fieldFailure(failed, value.Text, err)
	}
	return nil
}

func notAValue() error {
	return compat.IllegalArgument("Expected a value but found %s", parse.Object)
}

func (p *documentParser) failure(errorType, format string, args ...any) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, errorType, "%s %s", p.Position(), fmt.Sprintf(format, args...))
}

func (p *documentParser) fieldFailure(f *Field, value string, cause error) error {
	return p.failure(documentError, "failed to parse field [%s] of type [%s] in document with id '%s'. Preview of field's value: '%.1000s'",
		f.Name, f.Type, p.id, value).CausedBy(cause)
}

func parseFailure(at parse.Position, cause error) error {
	return compat.Errorf(http.StatusBadRequest, documentError, "%s failed to parse: %s", at, compat.AsError(cause).Reason).CausedBy(cause)
}
