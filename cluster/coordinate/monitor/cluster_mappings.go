package monitor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script"
)

type mappingStats struct {
	Fields       int            `json:"total_field_count"`
	Types        []*fieldType   `json:"field_types"`
	RuntimeTypes []runtimeType  `json:"runtime_field_types"`
	SourceModes  map[string]int `json:"source_modes"`
}

type fieldType struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	Indices int    `json:"index_count"`

	last *state.Index // that was counted
}

// runtimeType says how long the scripts are, and how often they name the source and doc values.
type runtimeType struct {
	fieldType
	Scriptless  int       `json:"scriptless_count"`
	Shadowed    int       `json:"shadowed_count"`
	Languages   [1]string `json:"lang"`
	LinesMax    int       `json:"lines_max"`
	LinesTotal  int       `json:"lines_total"`
	CharsMax    int       `json:"chars_max"`
	CharsTotal  int       `json:"chars_total"`
	SourceMax   int       `json:"source_max"`
	SourceTotal int       `json:"source_total"`
	DocMax      int       `json:"doc_max"`
	DocTotal    int       `json:"doc_total"`
}

func summarizeMappings(indices []*state.Index) mappingStats {
	sum := mappingStats{Types: []*fieldType{}, RuntimeTypes: []runtimeType{}, SourceModes: map[string]int{}}
	mapped, computed := map[string]*fieldType{}, map[string]*runtimeType{}
	for _, index := range indices {
		sum.SourceModes[[...]string{"disabled", "stored"}[count(index.Mapping.Compiled().SourceEnabled())]]++
		var outline *fieldOutline
		for _, f := range index.Mapping.Compiled().Fields("*") {
			if f.Runtime != nil {
				if outline == nil {
					_ = json.Unmarshal(index.Mapping.JSON(), &outline) // which the mapping wrote
				}
				computed[f.Type] = cmp.Or(computed[f.Type], &runtimeType{Languages: [1]string{script.Painless}})
				computed[f.Type].addRuntime(index, f, outline.has(f.Name))
			} else if f.Type[0] != '_' {
				mapped[f.Type] = cmp.Or(mapped[f.Type], new(fieldType))
				mapped[f.Type].add(index, f)
				sum.Fields++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mapped)) {
		sum.Types = append(sum.Types, mapped[name])
	}
	for _, name := range slices.Sorted(maps.Keys(computed)) {
		sum.RuntimeTypes = append(sum.RuntimeTypes, *computed[name])
	}
	return sum
}

func (t *fieldType) add(index *state.Index, f *mapping.Field) {
	t.Name, t.Count, t.Indices, t.last = f.Type, t.Count+1, t.Indices+count(t.last != index), index
}

func (t *runtimeType) addRuntime(index *state.Index, f *mapping.Field, shadows bool) {
	t.add(index, f)
	t.Shadowed += count(shadows)
	if f.Runtime.Script == nil {
		t.Scriptless++
		return
	}
	text := f.Runtime.Script.Source
	tally := func(most, total *int, n int) { *most, *total = max(*most, n), *total+n }
	tally(&t.LinesMax, &t.LinesTotal, strings.Count(text, "\n")+1)
	tally(&t.CharsMax, &t.CharsTotal, len(text))
	tally(&t.SourceMax, &t.SourceTotal, strings.Count(text, "params._source"))
	tally(&t.DocMax, &t.DocTotal, strings.Count(text, "doc[")+strings.Count(text, "doc."))
}

// fieldOutline is the names of a mapping's indexed fields, which runtime fields may hide.
type fieldOutline struct {
	Properties map[string]*fieldOutline `json:"properties"`
	Fields     map[string]*fieldOutline `json:"fields"`
}

func (o *fieldOutline) has(path string) bool {
	if o == nil {
		return false
	}
	parent, rest, nested := strings.Cut(path, ".")
	return o.Properties[path] != nil || o.Fields[path] != nil || nested && o.Properties[parent].has(rest)
}
