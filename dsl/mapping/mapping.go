// Package mapping holds an index's fields and their types, and parses
// documents by them.
//
// JSON is read into a tree of definitions, which is what merges and prints. A
// Mapping is that tree compiled for indexing and searching. A field type is
// one file and one row of the types table.
package mapping

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/source"
)

// Mapping is immutable, and safe for concurrent use.
type Mapping struct {
	layout
	lastTrial atomic.Pointer[trialMapping]
}

type layout struct {
	*environment
	identity   *Mapping // see Identity
	copying    []*Field // those that have copy_to
	json       []byte
	loadErr    error
	root       *object
	objects    map[string]*object
	fields     map[string]*Field // an alias leads to its target
	shortNames map[string]*Field // of the fields of passthrough objects
	runtime    map[string]*Field
	names      []string // of fields, in order
	defined    []*Field // by ordinal
	scripted   []*Field
	nested     []*Nested
	join       *Join
	size       int     // as index.mapping.total_fields.limit counts
	series     *series // nil unless the index is a time series
	timestamp  *Field  // if every document must have one

	sourceFilter                    source.Filter
	routingRequired, hasIDValues    bool
	dateDetection, numericDetection bool
	dateFormats                     []*javatime.Format
	templates                       []*template
}

// Parse reads the mapping of a new index. Empty data is the empty mapping.
func Parse(data []byte, s Settings) (*Mapping, error) {
	env, err := newEnvironment(s)
	if err != nil {
		return nil, err
	}
	if err := env.analyzers.Check(); err != nil {
		return nil, err
	}
	root, err := readTree(data, s)
	if err == nil {
		err = root.addModeDefaults(s)
	}
	if err != nil {
		return nil, err
	}
	return compileChecked(root, env)
}

// Load reads what JSON returned. Unlike Parse it checks no limits, which may
// have been lowered since.
func Load(data []byte, s Settings) (*Mapping, error) {
	env, err := newEnvironment(s)
	if err != nil {
		return nil, err
	}
	root, err := readStoredTree(data, s)
	if err != nil {
		return nil, err
	}
	return compile(root, env)
}

// CheckSettings refuses analyzers or an index sort that do not work, which Load lets pass.
func (m *Mapping) CheckSettings() error { return cmp.Or(m.analyzers.Check(), m.checkIndexSort()) }

// loadOrKeep is Load for a caller that must go on. If data does not load, the result
// has no fields, its JSON is data unchanged, and its loadErr says why.
func loadOrKeep(data []byte, s Settings) *Mapping {
	m, err := Load(data, s)
	if err == nil {
		return m
	}
	env, _ := newEnvironment(s)                      // which holds the settings even if they are at fault
	m, _ = compile(newDefinition("", rootType), env) // an empty tree has nothing to refuse
	m.json, m.loadErr = data, fmt.Errorf("the stored mapping cannot be loaded: %w", err)
	return m
}

// JSON returns the canonical form of the mapping. It must not be changed.
func (m *Mapping) JSON() []byte { return m.json }

// Merge returns the mapping with a user's update, or m itself if nothing
// changes. The result depends only on m and the update. An empty mapping takes any
// option of the root, as a new index does.
func (m *Mapping) Merge(update []byte) (*Mapping, error) {
	return m.merge(update, merger{depth: m.settings.Depth, isFirst: string(m.json) == "{}"})
}

// MergeDynamic returns the mapping with an addition from ParseDocument. A
// field that m has by now stays as it is.
func (m *Mapping) MergeDynamic(addition []byte) (*Mapping, error) {
	if tried := m.lastTried(addition); tried != nil {
		return tried, nil
	}
	return m.merge(addition, merger{depth: m.settings.Depth, keepsExisting: true})
}

func (m *Mapping) merge(data []byte, how merger) (*Mapping, error) {
	if m.loadErr != nil {
		return nil, m.loadErr
	}
	change, err := parseRoot(data, m.settings)
	if err != nil {
		return nil, err
	}
	root, err := readStoredTree(m.json, m.settings)
	if err != nil {
		return nil, err
	}
	runtime := mergeRuntime(root.value(runtimeSection), change.value(runtimeSection), how.keepsExisting)
	if how.isFirst {
		root.values = maps.Clone(change.values)
	}
	if err := how.merge(root, change); err != nil {
		return nil, err
	}
	root.values[runtimeSection] = runtime
	if bytes.Equal(root.appendJSON(nil), m.json) {
		return m, nil
	}
	return compileChecked(root, m.environment)
}

// Identity returns a comparable value that no other mapping has, or nil if a request has added fields to this one.
// Whoever holds it keeps the mapping from being compiled anew after a rest.
func (m *Mapping) Identity() any {
	if m.identity == nil {
		return nil
	}
	return m.identity
}

// RoutingRequired reports whether every document must come with a routing value.
func (m *Mapping) RoutingRequired() bool { return m.routingRequired }

// SourceEnabled reports whether documents' sources are kept.
func (m *Mapping) SourceEnabled() bool { return !m.sourceFilter.Disabled }

// Field returns the field or metadata field with a full name, or nil. For an
// alias it returns the target.
func (m *Mapping) Field(name string) *Field {
	if m.hasIDValues && name == IDField {
		return idsWithValues
	}
	if m.series != nil && name == SeriesField {
		return seriesIDs
	}
	if f := cmp.Or(m.runtime[name], m.fields[name], metadataFields[name], m.shortNames[name]); f != nil {
		return f
	}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if f := cmp.Or(m.fields[name[:dot]], m.shortNames[name[:dot]]); f != nil && f.keys != nil {
			return f.keys.field(name[dot+1:])
		}
	}
	return nil
}

// Names returns the names of the fields and aliases that match a pattern, in
// order. A pattern with a wildcard leaves out metadata fields, and the keys of
// flattened fields.
func (m *Mapping) Names(pattern string) (matches []string) {
	if !compat.IsPattern(pattern) {
		if m.Field(pattern) != nil {
			matches = append(matches, pattern)
		}
		return matches
	}
	for _, name := range m.names {
		if compat.Match(pattern, name) {
			matches = append(matches, name)
		}
	}
	return matches
}

func (m *Mapping) namesOfAny(patterns []string) (names []string) {
	for _, pattern := range patterns {
		names = append(names, m.Names(pattern)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fields returns the distinct fields that Names lead to.
func (m *Mapping) Fields(pattern string) (matches []*Field) {
	for _, name := range m.Names(pattern) {
		f := m.Field(name)
		if f.Name == name || !compat.Match(pattern, f.Name) && !slices.Contains(matches, f) {
			matches = append(matches, f)
		}
	}
	return matches
}

// Objects visits the path of each object, in order, with its type: object or nested.
func (m *Mapping) Objects() iter.Seq2[string, string] {
	return func(yield func(path, kind string) bool) {
		for _, path := range slices.Sorted(maps.Keys(m.objects)) {
			kind := m.objects[path].kind
			if kind == passthroughType {
				kind = objectType
			}
			if !yield(path, kind.name) {
				return
			}
		}
	}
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
