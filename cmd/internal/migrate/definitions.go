package migrate

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat"
)

// A family is one sort of named definition, such as pipelines.
type family struct {
	title string
	path  string // under which one is read and written
	list  func(context.Context, *client.Client) (map[string]object, error)
}

var (
	synonymSets        = family{"synonyms set", "/_synonyms", listSynonymSets}
	scripts            = family{"script", "/_scripts", listScripts}
	pipelines          = family{"pipeline", "/_ingest/pipeline", listByName("/_ingest/pipeline")}
	policies           = family{"lifecycle policy", "/_ilm/policy", listPolicies}
	componentTemplates = family{"component template", "/_component_template", listTemplates("component_template")}
	indexTemplates     = family{"index template", "/_index_template", listTemplates("index_template")}
	legacyTemplates    = family{"legacy template", "/_template", listByName("/_template?flat_settings=true")}
)

// copyDefinitions never replaces what the target already has.
func (m *migration) copyDefinitions(ctx context.Context, families ...family) error {
	for _, f := range families {
		definitions, err := f.list(ctx, m.source)
		if isAbsent(err) {
			continue
		} else if err := m.judge("reading each "+f.title, err); err != nil {
			return err
		}
		var passed []string
		for _, name := range slices.Sorted(maps.Keys(definitions)) {
			if strings.HasPrefix(name, ".") || !m.Managed && isManaged(definitions[name]) {
				passed = append(passed, name)
			} else if err := m.judge(f.title+" "+name, m.copyDefinition(ctx, f, name, definitions[name])); err != nil {
				return err
			}
		}
		if len(passed) > 0 {
			m.meter.Printf("%s: passed over %d that the source manages itself: %.200s", f.title, len(passed), strings.Join(passed, ", "))
		}
	}
	return nil
}

func (m *migration) copyDefinition(ctx context.Context, f family, name string, definition object) error {
	path := f.path + client.Path(name)
	if err := m.target.Get(ctx, path, nil); err == nil {
		m.meter.Printf("%s %s: taut has one of that name, and keeps it", f.title, name)
		return nil
	} else if client.Status(err) != http.StatusNotFound {
		return err
	}
	if err := m.target.Do(ctx, http.MethodPut, path, m.portable(definition), nil); err != nil {
		return err
	}
	m.meter.Printf("%s %s: accepted", f.title, name)
	return nil
}

// portable takes out of a definition what the source added to it, and the skipped settings.
func (m *migration) portable(definition object) object {
	maps.DeleteFunc(definition, func(key string, _ json.RawMessage) bool {
		return strings.HasPrefix(key, "created_date") || strings.HasPrefix(key, "modified_date")
	})
	edit(definition, "data_stream", func(stream object) {
		// OpenSearch names the field. Any but the usual one is left for taut to refuse.
		if string(stream["timestamp_field"]) == `{"name":"@timestamp"}` {
			delete(stream, "timestamp_field")
		}
	})
	dropSkipped := func(holder object) {
		edit(holder, "settings", func(settings object) { m.dropSkipped(settings, "") })
	}
	dropSkipped(definition)
	edit(definition, "template", dropSkipped)
	return definition
}

// dropSkipped takes settings both flat and nested.
func (m *migration) dropSkipped(settings object, prefix string) {
	for key := range settings {
		if compat.MatchAny(m.SkipSettings, prefix+key) || compat.MatchAny(sourceSettings, prefix+key) {
			delete(settings, key)
		} else {
			edit(settings, key, func(inner object) { m.dropSkipped(inner, prefix+key+".") })
		}
	}
}

// edit changes the object under a key, if there is one. One that this empties stays.
func edit(parent object, key string, change func(object)) {
	var child object
	if json.Unmarshal(parent[key], &child) == nil && child != nil {
		change(child)
		parent[key], _ = json.Marshal(child) // it holds only what was just parsed
	}
}

func isManaged(definition object) bool {
	var meta struct{ Managed bool }
	var policy object
	return json.Unmarshal(definition["_meta"], &meta) == nil && meta.Managed ||
		json.Unmarshal(definition["policy"], &policy) == nil && isManaged(policy)
}

func listByName(path string) func(context.Context, *client.Client) (map[string]object, error) {
	return func(ctx context.Context, source *client.Client) (definitions map[string]object, err error) {
		err = source.Get(ctx, path, &definitions)
		return definitions, err
	}
}

func listTemplates(kind string) func(context.Context, *client.Client) (map[string]object, error) {
	return func(ctx context.Context, source *client.Client) (map[string]object, error) {
		var reply map[string][]struct {
			Name      string
			Index     object `json:"index_template"`
			Component object `json:"component_template"`
		}
		err := source.Get(ctx, "/_"+kind, &reply)
		definitions := map[string]object{}
		for _, template := range reply[kind+"s"] {
			if definitions[template.Name] = template.Index; template.Index == nil {
				definitions[template.Name] = template.Component
			}
		}
		return definitions, err
	}
}

func listPolicies(ctx context.Context, source *client.Client) (map[string]object, error) {
	definitions, err := listByName("/_ilm/policy")(ctx, source)
	for name, described := range definitions {
		definitions[name] = object{"policy": described["policy"]}
	}
	return definitions, err
}

func listScripts(ctx context.Context, source *client.Client) (map[string]object, error) {
	var reply struct {
		Metadata struct {
			Scripts object `json:"stored_scripts"`
		}
	}
	err := source.Get(ctx, "/_cluster/state/metadata?filter_path=metadata.stored_scripts", &reply)
	definitions := map[string]object{}
	for name, script := range reply.Metadata.Scripts {
		definitions[name] = object{"script": script}
	}
	return definitions, err
}

func listSynonymSets(ctx context.Context, source *client.Client) (map[string]object, error) {
	const all = "?size=10000" // the most that a set may hold
	var reply struct {
		Results []struct {
			Name string `json:"synonyms_set"`
		}
	}
	if err := source.Get(ctx, "/_synonyms"+all, &reply); err != nil {
		return nil, err
	}
	definitions := map[string]object{}
	for _, set := range reply.Results {
		var rules object
		if err := source.Get(ctx, client.Path("_synonyms", set.Name)+all, &rules); err != nil {
			return nil, err
		}
		definitions[set.Name] = object{"synonyms_set": rules["synonyms_set"]}
	}
	return definitions, nil
}
