package migrate

import (
	"context"

	"github.com/taut-search/taut/cmd/internal/client"
)

// A family is one sort of named definition, such as pipelines.
type family struct {
	title string // for those that can be built in, the same as their state.Kind
	path  string // the URL path under which a definition is written
	list  func(context.Context, *client.Client) (map[string]object, error)
}

var (
	synonymSets        = &family{title: "synonyms set", path: "/_synonyms", list: listSynonymSets}
	scripts            = &family{title: "script", path: "/_scripts", list: listScripts}
	pipelines          = &family{title: "pipeline", path: "/_ingest/pipeline", list: listByName("/_ingest/pipeline")}
	policies           = &family{title: "lifecycle policy", path: "/_ilm/policy", list: listPolicies}
	componentTemplates = &family{title: "component template", path: "/_component_template", list: listTemplates("component_template")}
	indexTemplates     = &family{title: "index template", path: "/_index_template", list: listTemplates("index_template")}
	legacyTemplates    = &family{title: "legacy template", path: "/_template", list: listByName("/_template?flat_settings=true")}

	// families is ordered so that no definition depends on one of a later family.
	families = []*family{synonymSets, scripts, pipelines, policies, componentTemplates, indexTemplates, legacyTemplates}
)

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
			definitions[template.Name] = template.Index
			if template.Index == nil {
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
