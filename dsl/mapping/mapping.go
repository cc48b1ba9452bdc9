// Package mapping holds an index's fields and their types, and parses
// documents by them.
//
// JSON is read into a tree of definitions, which is what merges and prints. A
// Mapping is that tree compiled for indexing and searching. A field type is
// one file and one row of the types table.
package mapping

import (
	"bytes"
	"math"
	"net/http"
	"sync/atomic"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/compat/settings"
)

// Settings are the index settings that a mapping depends on.
type Settings struct {
	TotalFields     int
	Depth           int
	FieldNameLength int
	Coerce          bool
	IgnoreMalformed bool
}

// SettingsFrom reads Settings from those of an index.
func SettingsFrom(index settings.Values) Settings {
	return Settings{
		TotalFields:     settings.MappingTotalFields.Get(index),
		Depth:           settings.MappingDepth.Get(index),
		FieldNameLength: settings.MappingFieldNameLength.Get(index),
		Coerce:          settings.MappingCoerce.Get(index),
		IgnoreMalformed: settings.MappingIgnoreMalformed.Get(index),
	}
}

// DefaultSettings returns the Settings of an index that sets none.
func DefaultSettings() Settings { return SettingsFrom(nil) }

func (s Settings) withoutLimits() Settings {
	s.TotalFields, s.Depth, s.FieldNameLength = math.MaxInt, math.MaxInt, math.MaxInt
	return s
}

// Mapping is immutable, and safe for concurrent use.
type Mapping struct {
	settings Settings
	json     []byte
	root     *object
	objects  map[string]*object
	fields   map[string]*Field
	sorted   []*Field // by name

	sourceEnabled, routingRequired  bool
	dateDetection, numericDetection bool
	dateFormats                     []*javatime.Format

	lastTrial atomic.Pointer[trial]
}

// Parse reads the mapping of a new index. Empty data is the empty mapping.
func Parse(data []byte, s Settings) (*Mapping, error) {
	root, err := parseRoot(data, s)
	if err != nil {
		return nil, err
	}
	return compileChecked(root, s)
}

// Load reads what JSON returned. Unlike Parse it checks no limits, which may
// have been lowered since.
func Load(data []byte, s Settings) (*Mapping, error) {
	root, err := parseRoot(data, s.withoutLimits())
	if err != nil {
		return nil, err
	}
	return compile(root, s)
}

// JSON returns the canonical form of the mapping. It must not be changed.
func (m *Mapping) JSON() []byte { return m.json }

// Merge returns the mapping with a user's update, or m itself if nothing
// changes. The result depends only on m and the update.
func (m *Mapping) Merge(update []byte) (*Mapping, error) {
	return m.merge(update, (*definition).update)
}

// MergeDynamic returns the mapping with an addition from ParseDocument. A
// field that m has by now stays as it is.
func (m *Mapping) MergeDynamic(addition []byte) (*Mapping, error) {
	return m.merge(addition, (*definition).extend)
}

func (m *Mapping) merge(data []byte, combine func(into, from *definition) error) (*Mapping, error) {
	change, err := parseRoot(data, m.settings)
	if err != nil {
		return nil, err
	}
	root, err := parseRoot(m.json, m.settings.withoutLimits())
	if err != nil {
		return nil, err
	}
	if err := combine(root, change); err != nil {
		return nil, err
	}
	if bytes.Equal(root.appendJSON(nil), m.json) {
		return m, nil
	}
	return compileChecked(root, m.settings)
}

// RoutingRequired reports whether every document must come with a routing value.
func (m *Mapping) RoutingRequired() bool { return m.routingRequired }

// SourceEnabled reports whether documents' sources are kept.
func (m *Mapping) SourceEnabled() bool { return m.sourceEnabled }

// Field returns the field or metadata field with a full name, or nil.
func (m *Mapping) Field(name string) *Field {
	if f := m.fields[name]; f != nil {
		return f
	}
	return metadataFields[name]
}

// Fields returns the fields whose names match a pattern, by name. A pattern
// with a wildcard leaves out metadata fields.
func (m *Mapping) Fields(pattern string) (matches []*Field) {
	if !compat.IsPattern(pattern) {
		if f := m.Field(pattern); f != nil {
			matches = append(matches, f)
		}
		return matches
	}
	for _, f := range m.sorted {
		if compat.Match(pattern, f.Name) {
			matches = append(matches, f)
		}
	}
	return matches
}

func parsingError(format string, args ...any) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "mapper_parsing_exception", format, args...)
}

func tooManyFields(limit int) *compat.Error {
	return compat.IllegalArgument("Limit of total fields [%d] has been exceeded", limit)
}

func tooDeep(limit int, path string) *compat.Error {
	return compat.IllegalArgument("Limit of mapping depth [%d] has been exceeded due to object field [%s]", limit, path)
}
