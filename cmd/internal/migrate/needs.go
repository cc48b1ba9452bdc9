package migrate

import (
	"encoding/json"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// chooseDefinitions selects the definitions that users wrote, and all that those or the selected
// indices need.
func (m *migration) chooseDefinitions(offered catalog, indices []*index, streams []*stream) catalog {
	var pending []reference
	for r, definition := range offered {
		if !strings.HasPrefix(r.name, ".") && (m.Managed || !isManaged(definition)) {
			pending = append(pending, r)
		}
	}
	for _, i := range indices {
		values, _ := json.Marshal(m.finalSettings(i)) // Encoding parsed JSON cannot fail.
		pending = append(pending, neededBySettings(values)...)
	}
	for _, s := range streams {
		pending = append(pending, reference{family: indexTemplates, name: s.Template})
	}
	templates := offered.templateScopes()
	for _, name := range futureNames(indices, nil) {
		pending = append(pending, templates.applyingTo(name)...)
	}
	chosen := catalog{}
	for len(pending) > 0 {
		r := pending[0]
		pending = pending[1:]
		if definition := offered[r]; definition != nil && chosen[r] == nil {
			chosen[r] = definition
			pending = append(pending, neededBy(r.family, definition)...)
		}
	}
	return chosen
}

// futureNames returns the names that templates will be matched against later: those of the data
// streams, and of the plain indices, which stand for their successors.
func futureNames(indices []*index, streams []*stream) (names []string) {
	for _, i := range indices {
		if i.stream == nil {
			names = append(names, i.name)
		}
	}
	for _, s := range streams {
		names = append(names, s.Name)
	}
	return names
}

func neededBy(f *family, definition object) (needed []reference) {
	if f == pipelines {
		return append(neededByProcessors(definition["processors"]), neededByProcessors(definition["on_failure"])...)
	}
	var components []string
	var content object
	_ = json.Unmarshal(definition["composed_of"], &components) // most definitions have neither
	_ = json.Unmarshal(definition["template"], &content)
	for _, name := range components {
		needed = append(needed, reference{family: componentTemplates, name: name})
	}
	needed = append(needed, neededBySettings(definition["settings"])...)
	return append(needed, neededBySettings(content["settings"])...)
}

func neededBySettings(text json.RawMessage) (needed []reference) {
	if text == nil {
		return nil
	}
	values, _ := settings.FromJSON(text) // those that cannot be read are refused when they are copied
	for name, value := range values.Prefixed("index.") {
		switch {
		case name == settings.DefaultPipeline.Name || name == settings.FinalPipeline.Name:
			needed = append(needed, reference{family: pipelines, name: value.Text})
		case name == settings.PolicyName.Name:
			needed = append(needed, reference{family: policies, name: value.Text})
		case strings.HasSuffix(name, ".synonyms_set"):
			needed = append(needed, reference{family: synonymSets, name: value.Text})
		}
	}
	return needed
}

// neededByProcessors returns the pipelines and scripts that a list of processors refers to,
// including nested processors.
func neededByProcessors(list json.RawMessage) (needed []reference) {
	var processors []map[string]struct {
		Name      string          `json:"name"`
		ID        string          `json:"id"`
		OnFailure json.RawMessage `json:"on_failure"`
		Processor json.RawMessage `json:"processor"` // of a foreach
	}
	// Members of another type are skipped.
	_ = json.Unmarshal(list, &processors)
	for _, processor := range processors {
		for kind, options := range processor {
			switch kind {
			case "pipeline":
				needed = append(needed, reference{family: pipelines, name: options.Name})
			case "script":
				needed = append(needed, reference{family: scripts, name: options.ID})
			case "foreach":
				needed = append(needed, neededByProcessors([]byte("["+string(options.Processor)+"]"))...)
			}
			needed = append(needed, neededByProcessors(options.OnFailure)...)
		}
	}
	return needed
}

// templateScope is the part of a template that says which names it is for.
type templateScope struct {
	Patterns []string
	Priority int64
	Stream   json.RawMessage
}

func scopeOf(definition object) (scope templateScope) {
	_ = json.Unmarshal(definition["index_patterns"], &scope.Patterns) // a server has checked them
	_ = json.Unmarshal(definition["priority"], &scope.Priority)
	scope.Stream = definition["data_stream"]
	return scope
}

type templateScopes map[reference]templateScope

func (c catalog) templateScopes() templateScopes {
	scopes := templateScopes{}
	for r, definition := range c {
		if r.family == indexTemplates || r.family == legacyTemplates {
			scopes[r] = scopeOf(definition)
		}
	}
	return scopes
}

// top returns the index template with the highest priority for a name.
func (scopes templateScopes) top(name string) (top reference, found bool) {
	for r, scope := range scopes {
		if r.family == indexTemplates && compat.MatchAny(scope.Patterns, name) && (!found || scope.Priority > scopes[top].Priority) {
			top, found = r, true
		}
	}
	return top, found
}

// applyingTo returns the templates that a new index of some name would get.
func (scopes templateScopes) applyingTo(name string) (applying []reference) {
	if top, found := scopes.top(name); found {
		if scopes[top].Stream != nil {
			// The index predates the data stream template, and will have no successors.
			return nil
		}
		return []reference{top}
	}
	for r, scope := range scopes {
		if r.family == legacyTemplates && compat.MatchAny(scope.Patterns, name) {
			applying = append(applying, r)
		}
	}
	return applying
}
