package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

var (
	dynamic       = choice("dynamic", "", "true", "false", "strict", "runtime").changing(freely)
	objectEnabled = flag("enabled", true)
	subobjects    = missing("subobjects", "true")

	objectType = &fieldType{name: "object", parameters: []*parameter{dynamic, objectEnabled, subobjects}}

	sourceField      = metadataSwitch("_source", "enabled", true)
	routingField     = metadataSwitch("_routing", "required", false)
	dateDetection    = &parameter{name: "date_detection", read: readBool, mayChange: freely}
	numericDetection = &parameter{name: "numeric_detection", read: readBool, mayChange: freely}
	dynamicFormats   = &parameter{
		name: "dynamic_date_formats", read: readStrings, mayChange: freely,
		fallback: `["strict_date_optional_time||epoch_millis","yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis"]`,
	}

	rootType = &fieldType{name: "_doc", parameters: []*parameter{
		dynamic, objectEnabled, subobjects,
		{name: "_meta", read: readObject, mayChange: freely},
		routingField, sourceField, dynamicFormats, dateDetection, numericDetection,
		missing("dynamic_templates", "[]"), missing("runtime", "{}"),
		missing("_field_names", `{"enabled":true}`), missing("_data_stream_timestamp", `{"enabled":false}`),
	}}
)

// metadataSwitch is a metadata field's definition, which has one flag.
func metadataSwitch(name, key string, fallback bool) *parameter {
	spell := func(value string) string { return `{"` + key + `":` + value + `}` }
	inner := flag(key, fallback)
	return &parameter{name: name, fallback: spell(inner.fallback), read: func(r *parse.Reader) (string, error) {
		value := inner.fallback
		err := r.Object(func(given string) (err error) {
			if given == key {
				value, err = readBool(r)
			} else if other, _ := readAny(r); other != "[]" {
				err = compat.Unsupported("[%s] in the mapping of [%s]", given, name)
			}
			return err
		})
		return spell(value), err
	}}
}

// newFields says what an object does with a key that it does not know.
type newFields uint8

const (
	addNew newFields = iota
	ignoreNew
	refuseNew
)

var newFieldPolicies = map[string]newFields{"true": addNew, "false": ignoreNew, "strict": refuseNew}

// object is a compiled object, or the root.
type object struct {
	path      string
	enabled   bool
	newFields newFields
	members   map[string]member
}

// member is an object or a field.
type member struct {
	object *object
	field  *Field
}
