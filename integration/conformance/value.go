package main

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"go.yaml.in/yaml/v3"

	"github.com/taut-search/taut/compat"
)

// value is nil, a bool, a json.Number, a string, a []value or an object.
type value = any

// object keeps its members in order, which matters to requests.
type object []member

type member struct {
	key   string
	value value
}

func (o object) get(key string) value {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o *object) set(key string, v value) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = v
	} else {
		*o = append(*o, member{key, v})
	}
}

// members and elements are empty for a value of another kind.
func members(v value) object {
	o, _ := v.(object)
	return o
}

func elements(v value) []value {
	list, _ := v.([]value)
	return list
}

var (
	integerSyntax = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)
	decimalSyntax = regexp.MustCompile(`^-?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)$`)
)

// fromYAML reads scalars as Elasticsearch's parser does: a date, "no" and "010" are text.
func fromYAML(n *yaml.Node) value {
	switch n.Kind {
	case yaml.DocumentNode:
		return fromYAML(n.Content[0])
	case yaml.AliasNode:
		return fromYAML(n.Alias)
	case yaml.MappingNode:
		o := object{}
		for pair := range slices.Chunk(n.Content, 2) {
			o.set(pair[0].Value, fromYAML(pair[1]))
		}
		return o
	case yaml.SequenceNode:
		list := []value{}
		for _, element := range n.Content {
			list = append(list, fromYAML(element))
		}
		return list
	}
	switch text := n.Value; {
	case n.Style != 0 && n.ShortTag() == "!!str":
	case text == "" || text == "~" || text == "null":
		return nil
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return strings.EqualFold(text, "true")
	case integerSyntax.MatchString(text):
		return json.Number(text)
	case decimalSyntax.MatchString(text):
		f, _ := strconv.ParseFloat(text, 64) // one that is out of range is infinite
		return json.Number(compat.FormatDouble(f))
	}
	return n.Value
}

func fromJSON(d *jx.Decoder) (value, error) {
	switch d.Next() {
	case jx.Object:
		o := object{}
		err := d.Obj(func(d *jx.Decoder, key string) error {
			v, err := fromJSON(d)
			o.set(key, v)
			return err
		})
		return o, err
	case jx.Array:
		list := []value{}
		err := d.Arr(func(d *jx.Decoder) error {
			v, err := fromJSON(d)
			list = append(list, v)
			return err
		})
		return list, err
	case jx.Number:
		n, err := d.Num()
		return json.Number(n), err
	case jx.String:
		return d.Str()
	case jx.Bool:
		return d.Bool()
	}
	return nil, d.Null()
}

func toJSON(v value) string {
	return render(v, ":", ",", func(s string) string { return string(compat.AppendString(nil, s)) })
}

// toJava prints as Java's collections do, which is what the patterns of catch are written against.
func toJava(v value) string { return render(v, "=", ", ", func(s string) string { return s }) }

func render(v value, colon, comma string, quote func(string) string) string {
	var parts []string
	switch v := v.(type) {
	case object:
		for _, m := range v {
			parts = append(parts, quote(m.key)+colon+render(m.value, colon, comma, quote))
		}
		return "{" + strings.Join(parts, comma) + "}"
	case []value:
		for _, element := range v {
			parts = append(parts, render(element, colon, comma, quote))
		}
		return "[" + strings.Join(parts, comma) + "]"
	case string:
		return quote(v)
	case json.Number:
		return string(v)
	case bool:
		return strconv.FormatBool(v)
	}
	return "null"
}

// toText gives a value as it stands in a URL.
func toText(v value) string {
	switch v := v.(type) {
	case string:
		return v
	case []value:
		texts := make([]string, len(v))
		for i, element := range v {
			texts[i] = toText(element)
		}
		return strings.Join(texts, ",")
	}
	return toJSON(v)
}

// exact returns a number's value, or nil for anything else. A decimal is the nearest double.
func exact(v value) *big.Rat {
	n, ok := v.(json.Number)
	if !ok {
		return nil
	} else if integerSyntax.MatchString(string(n)) {
		r, _ := new(big.Rat).SetString(string(n))
		return r
	}
	f, _ := n.Float64() // what is not finite has no value
	return new(big.Rat).SetFloat64(f)
}

func equal(a, b value) bool {
	switch a := a.(type) {
	case object:
		other, ok := b.(object)
		return ok && len(a) == len(other) && !slices.ContainsFunc(a, func(m member) bool {
			return other.index(m.key) < 0 || !equal(m.value, other.get(m.key))
		})
	case []value:
		other, ok := b.([]value)
		return ok && slices.EqualFunc(a, other, equal)
	case json.Number:
		return exact(a) != nil && exact(b) != nil && exact(a).Cmp(exact(b)) == 0
	}
	return a == b
}
