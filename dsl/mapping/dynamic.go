package mapping

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"weak"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

const strictError = "strict_dynamic_mapping_exception"

// dynamicIgnoreAbove is the longest value in the keyword of a new text field.
const dynamicIgnoreAbove = "256"

// maxLeftOut bounds a document's fields beyond the limit, as each still adds a term to _ignored.
const maxLeftOut = 10_000

// trialMapping is a mapping with an addition that is not committed yet. The pointer is weak
// because it will be: each mapping would keep all that follow it alive.
type trialMapping struct {
	addition []byte
	mapping  weak.Pointer[Mapping]
}

// try is MergeDynamic. It remembers its last answer, as the documents of a
// bulk tend to bring the same new fields.
func (m *Mapping) try(addition []byte) (*Mapping, error) {
	if tried := m.lastTried(addition); tried != nil {
		return tried, nil
	}
	extended, err := m.MergeDynamic(addition)
	if err == nil {
		err = extended.CheckStorage(m)
	}
	if err == nil {
		m.lastTrial.Store(&trialMapping{bytes.Clone(addition), weak.Make(extended)})
	}
	return extended, err
}

// lastTried returns the last answer of try if it was for this addition, or nil.
func (m *Mapping) lastTried(addition []byte) *Mapping {
	if last := m.lastTrial.Load(); last != nil && bytes.Equal(last.addition, addition) {
		return last.mapping.Value()
	}
	return nil
}

// dynamicFields gathers the fields that a document has and the mapping lacks.
type dynamicFields struct {
	hints           map[string]string // Document.Templates
	addition        *definition       // a root whose children are named by their full paths
	addedRuntime    runtimeFields
	policy          newFields // of the object whose new key is being read
	amongDimensions bool      // that object's fields are dimensions
	grown           int       // the fields that this pass has added, if those beyond the limit are ignored
	revision        int       // grows with the addition

	accepted bool  // see IndexAccepted; new fields are left out
	valueErr error // of an accepted document's first value that was left out
}

// unknown reads the value of a key whose first part o does not know.
func (p *documentParser) unknown(o *object, key []byte) error {
	if o.newFields == ignoreNew && !bytes.HasPrefix(key, []byte("_")) || p.mapping.runtime[o.childPath(string(key))] != nil {
		return p.Skip()
	}
	admitted, err := p.admit(o, string(key))
	switch {
	case err != nil:
		return err
	case !admitted:
		return p.Skip()
	case o.flat:
		return p.discover(o.childPath(string(key)))
	}
	return p.discoverBelow(o.path, string(key))
}

// admit reports whether a new key of o is to be mapped.
func (p *documentParser) admit(o *object, key string) (bool, error) {
	err := checkName(key)
	if o.flat {
		err = checkWholeName(o.path, key)
	}
	if err != nil {
		return false, err
	}
	first, _, _ := strings.Cut(key, ".")
	switch {
	case o.path == "" && isReserved(first):
		return false, p.failure(documentError, "Field [%s] is a metadata field and cannot be added inside a document. "+
			"Use the index API request parameters.", first)
	case o.newFields == refuseNew:
		return false, p.failure(strictError, "mapping set to strict, dynamic introduction of [%s] within [%s] is not allowed",
			first, cmp.Or(o.path, rootType.name))
	}
	p.policy, p.amongDimensions = o.newFields, o.hasDimensions
	return o.newFields != ignoreNew, nil
}

// discoverBelow is discover for a key, which may be dotted, of an object.
func (p *documentParser) discoverBelow(parent, key string) error {
	if err := checkName(key); err != nil {
		return err
	}
	first, rest, _ := strings.Cut(key, ".")
	path := joinPath(parent, first)
	if rest == "" {
		return p.discover(path)
	}
	return p.discoverObject(path, func() error { return p.discoverBelow(path, rest) })
}

// discover reads a value at a new path, and adds the fields that it calls for.
func (p *documentParser) discover(path string) error {
	switch p.Kind() {
	case parse.Array:
		if d := p.dynamicVector(path); d != nil {
			return cmp.Or(p.Skip(), p.addUnlessLeftOut(d))
		}
		return p.Array(func() error { return p.discover(path) })
	case parse.Object:
		return p.discoverObject(path, func() error {
			return p.Object(func(key string) error { return p.discoverBelow(path, key) })
		})
	}
	var value parse.Scalar
	if err := p.Borrow(&value); err != nil || value.Kind == parse.Null {
		return err
	}
	_, err := p.define(path, value)
	return err
}

// discoverObject adds an object and reads on. What a template has made of it
// is left for the next pass, which will know the template's fields and rules.
func (p *documentParser) discoverObject(path string, readOn func() error) error {
	d, err := p.define(path, parse.Scalar{Kind: parse.Object})
	switch {
	case err != nil:
		return err
	case d == nil || d.kind != objectType || len(d.values)+len(d.children) > 0:
		return p.Skip()
	}
	return readOn()
}

func (p *documentParser) copyToUnknown(target string, value parse.Scalar) error {
	o, key := p.mapping.root, target
	for !o.flat {
		first, rest, _ := strings.Cut(key, ".")
		m, known := o.members[first]
		if !known {
			break
		}
		if m.object == nil || !m.object.enabled {
			return compat.IllegalArgument("Cannot copy to field [%s] since [%s] is not an enabled object", target, first)
		}
		o, key = m.object, rest
	}
	admitted, err := p.admit(o, key)
	if admitted && value.Given() {
		_, err = p.define(strings.TrimSuffix(target, "."), value)
	}
	return err
}

// define adds a field for its first value. Later values that disagree fail
// when the document is parsed with the addition.
func (p *documentParser) define(path string, value parse.Scalar) (d *definition, err error) {
	if p.addition != nil && p.addition.children[path] != nil {
		return p.addition.children[path], nil
	}
	if !isStructure(value) && p.mapping.runtime[path] != nil {
		return nil, nil
	}
	found := p.mapping.detect(value)
	switch t, err := p.mapping.templateFor(path, found, p.hints[path]); {
	case err != nil:
		return nil, err
	case t != nil && t.runtime:
		return found.definition(path), p.defineRuntime(path, found, t.filled(path, runtimeTypes[found.name]))
	case t != nil:
		if d, err = t.definition(path, found, p.mapping.settings); err != nil {
			return nil, err
		}
	case p.policy == computeNew && found == detectedObject: // it is read, but not mapped
		return found.definition(path), nil
	case p.policy == computeNew:
		return nil, p.defineRuntime(path, found, "{}")
	case p.amongDimensions && found == detectedString:
		d = newDefinition(path, keywordType)
	default:
		d = found.definition(path)
	}
	known := p.revision
	if err := p.addUnlessLeftOut(d); err != nil || p.revision == known {
		return nil, err
	}
	return d, nil
}

func (p *documentParser) addUnlessLeftOut(d *definition) error {
	if p.accepted || p.isBeyondLimit(d) {
		return p.leaveOut(d.path)
	}
	return p.add(d)
}

// dynamicVector returns a dense_vector for the array that comes next, if that is long and all floats, and nothing else would map it.
func (p *documentParser) dynamicVector(path string) *definition {
	isKnown := p.addition != nil && p.addition.children[path] != nil || p.mapping.runtime[path] != nil
	if isKnown || p.policy == computeNew {
		return nil
	}
	dims, isVector := isDynamicVector(p.PeekNumbers())
	if !isVector {
		return nil
	}
	if t, err := p.mapping.templateFor(path, detectedDouble, p.hints[path]); t != nil || err != nil {
		return nil
	}
	d := newDefinition(path, denseVectorType)
	d.values[vectorDims] = strconv.Itoa(dims)
	_ = completeVector(d) // the defaults agree with each other
	return d
}

func (p *documentParser) leaveOut(path string) error {
	p.root().ignore(&Field{Name: path})
	if len(p.root().ignored) > maxLeftOut {
		return compat.IllegalArgument("the document has more than [%d] fields beyond [index.mapping.total_fields.limit]", maxLeftOut)
	}
	return nil
}

// isBeyondLimit reports whether a new field is to be left out, and else counts it.
// A mapping only grows, so a later pass, and a replica, leave it out too.
func (p *documentParser) isBeyondLimit(d *definition) bool {
	if limits := &p.mapping.settings; !limits.IgnoreBeyondLimit {
		return false
	} else if p.mapping.size+p.grown+d.size() > limits.TotalFields {
		return true
	}
	p.grown += d.size()
	return false
}

func (p *documentParser) add(d *definition) error {
	if p.addition == nil {
		p.addition = newDefinition("", rootType)
	}
	p.addition.children[d.path] = d
	p.revision++
	if len(p.addition.children) > p.mapping.settings.TotalFields {
		return tooManyFields(p.mapping.settings.TotalFields)
	}
	return d.checkDepth(p.mapping.settings.Depth)
}

// detected is the type that a new field's first value suggests.
type detected struct {
	name       string // as match_mapping_type has it
	kind       *fieldType
	dateFormat string
}

var (
	detectedObject  = detected{name: "object", kind: objectType}
	detectedString  = detected{name: "string", kind: textType}
	detectedLong    = detected{name: "long", kind: longType}
	detectedDouble  = detected{name: "double", kind: floatType}
	detectedBoolean = detected{name: "boolean", kind: booleanType}
	detectedDate    = detected{name: "date", kind: dateType}

	detectable = []detected{
		detectedString, detectedObject, detectedLong, detectedDouble, detectedBoolean, detectedDate, {name: "binary", kind: binaryType},
	}
)

func (m *Mapping) detect(value parse.Scalar) detected {
	switch {
	case isStructure(value):
		return detectedObject
	case value.Kind == parse.Bool:
		return detectedBoolean
	case value.Kind == parse.String:
		return m.detectInText(value.Text)
	case strings.ContainsAny(value.Text, ".eE"):
		return detectedDouble
	}
	return detectedLong
}

func (m *Mapping) detectInText(text string) detected {
	_, notLong := strconv.ParseInt(text, 10, 64)
	_, notNumber := parse.ToFloat64(text)
	switch {
	case m.numericDetection && notLong == nil:
		return detectedLong
	case m.numericDetection && notNumber == nil:
		return detectedDouble
	case m.dateDetection && notNumber != nil: // "2024" would pass for a year
		for _, format := range m.dateFormats {
			if format.Matches(text) {
				return detected{detectedDate.name, dateType, format.String()}
			}
		}
	}
	return detectedString
}

// definition returns what Elasticsearch gives a new field that no template matches.
func (found detected) definition(path string) *definition {
	d := newDefinition(path, found.kind)
	switch found.kind {
	case dateType:
		d.values[dateFormat] = quote(found.dateFormat)
	case textType:
		keyword := newDefinition(path+".keyword", keywordType)
		keyword.values[ignoreAbove] = dynamicIgnoreAbove
		d.children["keyword"] = keyword
	}
	return d
}
