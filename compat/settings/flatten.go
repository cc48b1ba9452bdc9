package settings

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"go.yaml.in/yaml/v3"

	"github.com/taut-search/taut/compat"
)

// maxNameLength also bounds how deeply a document of settings can nest.
const maxNameLength = 512

// maxSettings is far more than the analyzers of any index need.
const maxSettings = 100_000

// FromJSON flattens an object of nested or dotted settings, as a user writes it.
func FromJSON(data []byte) (Values, error) {
	values, err := flattenJSON(data)
	values.joinNumbered()
	return values, err
}

// joinNumbered turns the settings NAME.0, NAME.1 and so on into the list NAME. As in
// Elasticsearch, the list ends at the first gap.
func (vs Values) joinNumbered() {
	for _, first := range vs.Names() {
		name, isFirst := strings.CutSuffix(first, ".0")
		if _, taken := vs[name]; !isFirst || taken {
			continue
		}
		var list []string
		for {
			numbered := name + "." + strconv.Itoa(len(list))
			item, found := vs[numbered]
			if !found || item.Null || item.List != nil {
				break
			}
			list = append(list, item.Text)
			delete(vs, numbered)
		}
		if list != nil {
			vs[name] = Value{List: list}
		}
	}
}

func flattenJSON(data []byte) (Values, error) {
	values, d := Values{}, jx.DecodeBytes(data)
	if d.Next() != jx.Object || !utf8.Valid(data) || !jx.Valid(data) {
		return nil, malformed("settings must be a well-formed JSON object")
	}
	if err := values.readJSON(d, ""); err != nil {
		return nil, compat.AsError(err)
	}
	return values, nil
}

func (vs Values) readJSON(d *jx.Decoder, prefix string) error {
	return d.Obj(func(d *jx.Decoder, key string) error {
		name := prefix + key
		if len(name) > maxNameLength {
			return malformed("the name of setting [%.60s...] is longer than [%d] bytes", name, maxNameLength)
		}
		var value Value
		var err error
		switch d.Next() {
		case jx.Object:
			return vs.readJSON(d, name+".")
		case jx.Null:
			value.Null, err = true, d.Null()
		case jx.Array:
			value.List = []string{}
			err = d.Arr(func(d *jx.Decoder) error {
				item, err := jsonScalar(d, name)
				value.List = append(value.List, item)
				return err
			})
		default:
			value.Text, err = jsonScalar(d, name)
		}
		return errors.Join(err, vs.add(name, value))
	})
}

func jsonScalar(d *jx.Decoder, name string) (string, error) {
	switch d.Next() {
	case jx.String:
		return d.Str()
	case jx.Number, jx.Bool:
		raw, err := d.Raw()
		return strings.TrimSpace(string(raw)), err
	default:
		return "", malformed("the list of setting [%s] may only hold plain values", name)
	}
}

// FromYAML flattens a configuration file.
func FromYAML(data []byte) (Values, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, malformed("%v", err)
	}
	values := Values{}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return values, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, malformed("settings must be written as [name: value]")
	}
	err := values.readYAML(document.Content[0], "")
	values.joinNumbered()
	return values, err
}

func (vs Values) readYAML(node *yaml.Node, name string) error {
	switch node.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			inner := strings.TrimPrefix(name+"."+node.Content[i].Value, ".")
			if err := vs.readYAML(node.Content[i+1], inner); err != nil {
				return err
			}
		}
		return nil
	case yaml.SequenceNode:
		list := []string{}
		for _, item := range node.Content {
			if item.Kind != yaml.ScalarNode {
				return malformed("the list of setting [%s] may only hold plain values", name)
			}
			list = append(list, item.Value)
		}
		return vs.add(name, Value{List: list})
	case yaml.ScalarNode:
		return vs.add(name, Value{Text: node.Value, Null: node.Tag == "!!null"})
	default:
		return malformed("setting [%s] on line %d is a YAML alias, which is not supported", name, node.Line)
	}
}

func (vs Values) add(name string, value Value) error {
	if _, repeated := vs[name]; repeated {
		return malformed("duplicate settings key [%s]", name)
	} else if len(vs) == maxSettings {
		return malformed("there are more than [%d] settings", maxSettings)
	}
	vs[name] = value
	return nil
}

func malformed(format string, args ...any) error {
	return compat.Errorf(http.StatusBadRequest, "settings_exception", format, args...)
}
