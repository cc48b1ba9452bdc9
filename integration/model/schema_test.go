package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// fieldNames has ordinary ones, and those that might meet a name or a syntax of the implementation's.
var fieldNames = []string{
	"a", "b", "title", "type", "properties", "0", "a b", "名前", `quo"te`, "back\\slash", "a#millis", "dotted.name",
	"_child", "_share", "_deleted_at", "_term", "_all", "_parent",
}

// counter is a field of every index, for scripts to change.
const counter = "n"

// valueCount is how many different values a field has.
const valueCount = 4

type fieldType struct {
	mapping object
	spell   func(value int) any
	// key is where the values are inside the field, if it is an object.
	key      string
	ordered  bool // ranges and sorts follow the model's numbers
	analyzed bool
	sought   []string     // what finds each value, if that is not how it is spelled
	vectors  *vectorSpace // nil unless it is a dense_vector
}

func number(value int) any { return value }
func word(value int) any   { return fmt.Sprint("w", value) }
func day(value int) any    { return fmt.Sprintf("2024-01-%02dT00:00:00Z", value+1) }

func germanDay(value int) any     { return fmt.Sprintf("%d. März 2024", value+1) }
func swedishLetter(value int) any { return []string{"a", "Z", "å", "Ä"}[value] }

var fieldTypes = slices.Concat(scalarTypes, respelledTypes, vectorTypes)

var scalarTypes = []*fieldType{
	{mapping: object{"type": "keyword"}, spell: word, ordered: true},
	{mapping: object{"type": "keyword", "doc_values": false}, spell: word},
	textType,
	{mapping: object{"type": "text", "index_options": "docs", "norms": false}, spell: word, analyzed: true},
	{mapping: object{"type": "long"}, spell: number, ordered: true},
	{mapping: object{"type": "long", "fields": object{"raw": object{"type": "keyword"}}}, spell: number, ordered: true},
	{mapping: object{"type": "byte", "index": false}, spell: number, ordered: true},
	{mapping: object{"type": "double"}, spell: func(value int) any { return float64(value) - 1.5 }, ordered: true},
	{mapping: object{"type": "date"}, spell: day, ordered: true},
	{mapping: object{"type": "date_nanos"}, spell: day, ordered: true},
	{mapping: object{"type": "date", "format": "d. MMMM yyyy || epoch_millis", "locale": "de"}, spell: germanDay, ordered: true},
	{mapping: object{"type": "icu_collation_keyword", "language": "sv"}, spell: swedishLetter, ordered: true},
	{mapping: object{"type": "ip"}, spell: func(value int) any { return fmt.Sprint("10.0.0.", value) }, ordered: true},
	{mapping: object{"type": "version"}, spell: func(value int) any { return fmt.Sprintf("1.%d.0", value+8) }, ordered: true},
	{mapping: object{"type": "counted_keyword"}, spell: word, ordered: true},
	shapeType, pointType, sparseType,
	{mapping: object{"type": "flattened"}, spell: func(value int) any { return fmt.Sprintf("w%d and w%[1]d", value) }, key: "k"},
	{mapping: object{"properties": object{"k": object{"type": "keyword"}}}, spell: word, key: "k", ordered: true},
	{mapping: object{"type": "nested", "properties": object{"k": object{"type": "keyword"}}}, spell: word, key: "k"},
}

var textType = &fieldType{
	mapping: object{"type": "text"}, spell: func(value int) any { return fmt.Sprintf("w%d and w%[1]d", value) }, analyzed: true,
}

var counterType = &fieldType{mapping: object{"type": "long"}, spell: number, ordered: true}

func (t *fieldType) isNested() bool { return t.mapping["type"] == "nested" }

// schema says which type each field has, or will have when a document first brings it.
type schema struct {
	types map[string]*fieldType
	// mapped fields have been since before any document had them.
	mapped map[string]bool
	// extended fields have got a random part that may refuse values, and that the model does not follow.
	extended map[string]bool
	// dynamic is how other fields get their types.
	dynamic dynamicMode
}

type dynamicMode int

const (
	byPath    dynamicMode = iota // a dynamic template matches each
	byName                       // the write names a template
	upToLimit                    // as byName, but fields beyond a small limit are ignored
	never                        // they are stored, and not indexed
	dynamicModes
)

func (s schema) clone() schema {
	return schema{types: maps.Clone(s.types), mapped: maps.Clone(s.mapped), extended: maps.Clone(s.extended), dynamic: s.dynamic}
}

func (h *history) randomSchema() schema {
	s := schema{
		types: map[string]*fieldType{counter: counterType}, mapped: map[string]bool{counter: true}, extended: map[string]bool{},
		dynamic: dynamicMode(h.random.IntN(int(dynamicModes))),
	}
	for range 6 {
		name, t := pick(h, fieldNames), pick(h, fieldTypes)
		if s.types[name] == nil && !s.collides(name, t) {
			s.types[name], s.mapped[name] = t, t.key != "" || t == sparseType || h.oneIn(2)
		}
	}
	return s
}

// collides tells of the one pair of fields that a mapping is documented to refuse.
func (s schema) collides(name string, t *fieldType) bool {
	isNanos := func(t *fieldType) bool { return t != nil && t.mapping["type"] == "date_nanos" }
	return isNanos(t) && s.types[name+"#millis"] != nil || name == "a#millis" && isNanos(s.types["a"])
}

func (s schema) mapping() object {
	properties, templates := object{doubled: doubledMapping}, []object{}
	for i, name := range sortedKeys(s.types) {
		template := object{"mapping": s.types[name].mapping}
		switch {
		case s.mapped[name]:
			properties[name] = s.types[name].mapping
		case s.dynamic == byPath:
			template["path_match"], template["unmatch_mapping_type"] = name, "object"
			templates = append(templates, object{fmt.Sprint("t", i): template})
		default:
			templates = append(templates, object{templateOf(name): template})
		}
	}
	return object{"dynamic": s.dynamic != never, "properties": properties, "dynamic_templates": templates}
}

func templateOf(field string) string { return "for " + field }

// templates returns what a write names for the fields that it may bring.
func (s schema) templates() object {
	named := object{}
	for name := range s.types {
		if !s.mapped[name] && (s.dynamic == byName || s.dynamic == upToLimit) {
			named[name] = templateOf(name)
		}
	}
	return named
}

// writable returns the fields that a write may have, if it can name templates or not.
func (s schema) writable(namesTemplates bool) []string {
	return slices.DeleteFunc(sortedKeys(s.types), func(name string) bool {
		return !s.mapped[name] && !namesTemplates && (s.dynamic == byName || s.dynamic == upToLimit)
	})
}

// searchable returns the fields that hold every value of every document.
func (s schema) searchable() []string {
	return slices.DeleteFunc(sortedKeys(s.types), func(name string) bool {
		return s.extended[name] || !s.mapped[name] && (s.dynamic == upToLimit || s.dynamic == never)
	})
}

// mayRefuse reports whether a document has a field whose random extension may refuse it.
func (s schema) mayRefuse(values map[string][]int) bool {
	return slices.ContainsFunc(sortedKeys(values), func(name string) bool { return s.extended[name] })
}

func (h *history) randomValues(fields []string) map[string][]int {
	values := map[string][]int{}
	for _, name := range fields {
		switch {
		case h.oneIn(3):
		case name != counter && h.oneIn(4):
			values[name] = []int{h.random.IntN(valueCount), h.random.IntN(valueCount)}
		default:
			values[name] = []int{h.random.IntN(valueCount)}
		}
	}
	return values
}

func (s schema) source(values map[string][]int) object {
	source := object{}
	for name, numbers := range values {
		t := s.types[name]
		var spelled []any
		for _, n := range numbers {
			if t.key != "" {
				spelled = append(spelled, object{t.key: t.spell(n)})
			} else {
				spelled = append(spelled, t.spell(n))
			}
		}
		source[name] = spelled
		if len(spelled) == 1 {
			source[name] = spelled[0]
		}
	}
	return source
}

// addField maps a field that no document has had.
func (h *history) addField(ix *index) {
	name, t := pick(h, fieldNames), pick(h, fieldTypes)
	if ix.schema.types[name] != nil || ix.schema.collides(name, t) {
		return
	}
	reply := h.do("PUT", "/"+ix.name+"/_mapping", object{"properties": object{name: t.mapping}})
	if reply.Status == http.StatusOK {
		ix.schema.types[name], ix.schema.mapped[name] = t, true
	} else if ix.schema.dynamic != upToLimit {
		h.Fatal(reply)
	}
}

// extendFields tries to put a field of any type under each mapped one, between two writes.
// That may be refused, but must do no harm if it is not.
func (h *history) extendFields(ix *index) {
	h.writeBulk(ix)
	for _, name := range sortedKeys(ix.schema.types) {
		t := ix.schema.types[name]
		if name == counter || !ix.schema.mapped[name] || t.key == "" && !h.oneIn(8) {
			continue
		}
		extended := maps.Clone(t.mapping)
		extended[pick(h, []string{"fields", "properties"})] = object{cmp.Or(t.key, "raw"): pick(h, fieldTypes).mapping}
		if h.do("PUT", "/"+ix.name+"/_mapping", object{"properties": object{name: extended}}).Status == http.StatusOK {
			ix.schema.extended[name] = true
		}
	}
	h.writeBulk(ix)
}
