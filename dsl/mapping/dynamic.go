package mapping

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

const strictError = "strict_dynamic_mapping_exception"

// dynamicIgnoreAbove is the longest value in the keyword of a new text field.
const dynamicIgnoreAbove = "256"

// trial is a mapping with an addition that is not committed yet.
type trial struct {
	addition []byte
	mapping  *Mapping
}

// try is MergeDynamic. It remembers its last answer, as the documents of a
// bulk tend to bring the same new fields.
func (m *Mapping) try(addition []byte) (*Mapping, error) {
	if last := m.lastTrial.Load(); last != nil && bytes.Equal(last.addition, addition) {
		return last.mapping, nil
	}
	extended, err := m.MergeDynamic(addition)
	if err == nil {
		m.lastTrial.Store(&trial{bytes.Clone(addition), extended})
	}
	return extended, err
}

// unknown reads the value of a key whose first part o does not know.
func (p *documentParser) unknown(o *object, key []byte) error {
	if o.newFields == ignoreNew && !bytes.HasPrefix(key, []byte("_")) {
		return p.Skip()
	}
	path, err := p.admit(o, string(key))
	if err != nil {
		return err
	}
	if path == "" {
		return p.Skip()
	}
	return p.discover(path)
}

// admit returns the path of a new key of o, or nothing if it is to be ignored.
func (p *documentParser) admit(o *object, key string) (path string, err error) {
	if err := checkName(key); err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(key, ".")
	switch {
	case o.path == "" && isReserved(first):
		return "", p.failure(documentError, "Field [%s] is a metadata field and cannot be added inside a document. "+
			"Use the index API request parameters.", first)
	case o.newFields == refuseNew:
		return "", p.failure(strictError, "mapping set to strict, dynamic introduction of [%s] within [%s] is not allowed",
			first, cmp.Or(o.path, rootType.name))
	case o.newFields == ignoreNew:
		return "", nil
	}
	return strings.TrimPrefix(o.path+"."+strings.TrimSuffix(key, "."), "."), nil
}

// discover reads a value at a new path, and adds the fields that it calls for.
func (p *documentParser) discover(path string) error {
	switch p.Kind() {
	case parse.Array:
		return p.Array(func() error { return p.discover(path) })
	case parse.Object:
		if err := p.define(path, parse.Scalar{Kind: parse.Object}); err != nil {
			return err
		}
		return p.Object(func(key string) error {
			if err := checkName(key); err != nil {
				return err
			}
			return p.discover(path + "." + strings.TrimSuffix(key, "."))
		})
	}
	var value parse.Scalar
	if err := p.Borrow(&value); err != nil {
		return err
	}
	return p.define(path, value)
}

func (p *documentParser) copyToUnknown(target string, value parse.Scalar) error {
	o, key := p.mapping.root, target
	for {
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
	path, err := p.admit(o, key)
	if path == "" {
		return err
	}
	return p.define(path, value)
}

// define adds a field for its first value. Later values that disagree fail
// when the document is parsed with the addition.
func (p *documentParser) define(path string, value parse.Scalar) error {
	if value.Kind == parse.Null {
		if dot := strings.LastIndexByte(path, '.'); dot > 0 && p.mapping.objects[path[:dot]] == nil {
			return p.define(path[:dot], parse.Scalar{Kind: parse.Object})
		}
		return nil
	}
	if p.addition == nil {
		p.addition = newDefinition("", rootType)
	}
	limits := p.mapping.settings
	parent, name, err := p.addition.descend(path, limits.Depth)
	if err != nil || parent.children[name] != nil {
		return err
	}
	if p.added++; p.added > limits.TotalFields {
		return tooManyFields(limits.TotalFields)
	}
	d := p.mapping.guess(path, value)
	parent.children[name] = d
	if d.isObject() {
		return d.checkDepth(limits.Depth)
	}
	return nil
}

// guess returns the definition that Elasticsearch gives a new field.
func (m *Mapping) guess(path string, value parse.Scalar) *definition {
	switch {
	case value.Kind == parse.Object:
		return newDefinition(path, objectType)
	case value.Kind == parse.Bool:
		return newDefinition(path, booleanType)
	case value.Kind == parse.String:
		return m.guessFromText(path, value.Text)
	case strings.ContainsAny(value.Text, ".eE"):
		return newDefinition(path, floatType)
	}
	return newDefinition(path, longType)
}

func (m *Mapping) guessFromText(path, text string) *definition {
	_, notLong := strconv.ParseInt(text, 10, 64)
	_, notNumber := parse.ToFloat64(text)
	switch {
	case m.numericDetection && notLong == nil:
		return newDefinition(path, longType)
	case m.numericDetection && notNumber == nil:
		return newDefinition(path, floatType)
	case m.dateDetection && notNumber != nil: // "2024" would pass for a year
		for _, format := range m.dateFormats {
			if format.Matches(text) {
				d := newDefinition(path, dateType)
				d.values[dateFormat] = quote(format.String())
				return d
			}
		}
	}
	d, keyword := newDefinition(path, textType), newDefinition(path+".keyword", keywordType)
	keyword.values[ignoreAbove] = dynamicIgnoreAbove
	d.children["keyword"] = keyword
	return d
}
