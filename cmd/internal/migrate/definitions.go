package migrate

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

// reference names a definition.
type reference struct {
	*family
	name string
}

func (r reference) String() string { return r.title + " " + r.name }

// catalog holds a server's definitions.
type catalog map[reference]object

func (c catalog) names(f *family) (names []string) {
	for r := range c {
		if r.family == f {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return names
}

// read adds a server's definitions of one family. A server may lack the whole family.
func (c catalog) read(ctx context.Context, server *client.Client, f *family) error {
	definitions, err := f.list(ctx, server)
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for name, definition := range definitions {
		c[reference{family: f, name: name}] = definition
	}
	return nil
}

// copyDefinitions copies the definitions that users wrote, and those of the source's managed ones
// that are needed.
func (m *migration) copyDefinitions(ctx context.Context, indices []*index, streams []*stream) error {
	offered := catalog{}
	for _, f := range families {
		if err := m.reportProblem("reading each "+f.title, offered.read(ctx, m.source, f)); err != nil {
			return err
		}
	}
	chosen := m.chooseDefinitions(offered, indices, streams)
	for _, f := range families {
		passed := slices.DeleteFunc(offered.names(f), func(name string) bool { return chosen[reference{family: f, name: name}] != nil })
		if len(passed) > 0 {
			m.meter.Printf("%s: passed over %d that the source manages itself: %.200s", f.title, len(passed), strings.Join(passed, ", "))
		}
		if f == indexTemplates {
			if err := m.setBuiltInsAside(ctx, offered, chosen, futureNames(indices, streams)); err != nil {
				return err
			}
		}
		if err := m.reportProblem("copying each "+f.title, m.copyFamily(ctx, f, chosen)); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) copyFamily(ctx context.Context, f *family, chosen catalog) error {
	names := chosen.names(f)
	held := catalog{}
	if len(names) == 0 {
		return nil
	}
	if err := held.read(ctx, m.target, f); err != nil {
		return err
	}
	for _, name := range names {
		r := reference{family: f, name: name}
		if err := m.reportProblem(r.String(), m.copyDefinition(ctx, r, m.portable(chosen[r]), held[r])); err != nil {
			return err
		}
	}
	return nil
}

// copyDefinition writes a definition to the target. It replaces a built-in definition, or the copy
// from an earlier run, but never one that a user has written on the target.
func (m *migration) copyDefinition(ctx context.Context, r reference, definition, held object) error {
	if held == nil {
		return m.acceptDefinition(ctx, r, definition)
	}
	digest := r.digestOf(held)
	if digest == r.digestOf(definition) {
		return nil
	}
	builtIn := isBuiltIn(r, held)
	if !builtIn && digest != m.state.Definitions[r.String()] {
		m.meter.Printf("%s: taut has a different one of that name, and keeps it", r)
		m.noteKept(r, definition, held)
		return nil
	}
	err := m.acceptDefinition(ctx, r, definition)
	if err == nil {
		return nil
	}
	m.noteKept(r, definition, held)
	if builtIn && isManaged(definition) && r.family != policies && client.Status(err) == http.StatusBadRequest {
		m.meter.Printf("%s: taut keeps its built-in one, as it cannot take the source's: %v", r, err)
		return nil
	}
	return err
}

func (m *migration) acceptDefinition(ctx context.Context, r reference, definition object) error {
	err := m.putDefinition(ctx, r, definition)
	if err == nil {
		m.meter.Printf("%s: accepted", r)
	}
	return err
}

func (m *migration) putDefinition(ctx context.Context, r reference, definition object) error {
	if err := m.target.Do(ctx, http.MethodPut, r.path+client.Path(r.name), definition, nil); err != nil {
		return err
	}
	return m.state.update(func() { m.state.Definitions[r.String()] = r.digestOf(definition) })
}

// noteKept records that the target keeps its own policy, if that deletes indices sooner than the
// source's.
func (m *migration) noteKept(r reference, definition, held object) {
	if r.family == policies && lifetime(held) < lifetime(definition) {
		m.earlierDeletePolicies[r.name] = true
	}
}

// lifetime returns the age at which a policy deletes an index.
func lifetime(definition object) time.Duration {
	const forever = time.Duration(1<<63 - 1)
	var parsed struct {
		Phases struct {
			Delete *struct {
				MinAge string `json:"min_age"`
			} `json:"delete"`
		} `json:"phases"`
	}
	if json.Unmarshal(definition["policy"], &parsed) != nil || parsed.Phases.Delete == nil {
		return forever
	}
	// A missing min_age counts as zero.
	age, _ := compat.ParseDuration("min_age", parsed.Phases.Delete.MinAge)
	return age
}

// digestOf returns the digest of a definition in the form that taut would store, because servers
// format the same definition differently.
func (r reference) digestOf(definition object) string {
	body, _ := json.Marshal(definition) // Encoding parsed JSON cannot fail.
	var stored json.RawMessage
	switch r.family {
	case componentTemplates, indexTemplates, legacyTemplates:
		if t, err := template.Parse(template.Kind(r.title), r.name, body); err == nil {
			stored, _ = t.JSON(true)
		}
	case policies:
		if p, err := policy.Parse(r.name, body); err == nil {
			stored, _ = p.MarshalJSON()
		}
	}
	if stored == nil {
		stored = body
	}
	return digestOf(stored)
}

// portable removes from a definition the fields that the source generated, and the skipped
// settings.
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

// edit changes the object under a key, if there is one. The key stays even if the object becomes
// empty.
func edit(parent object, key string, change func(object)) {
	var child object
	if json.Unmarshal(parent[key], &child) == nil && child != nil {
		change(child)
		parent[key], _ = json.Marshal(child) // Encoding parsed JSON cannot fail.
	}
}

func isManaged(definition object) bool {
	var meta struct{ Managed bool }
	var inner object
	return json.Unmarshal(definition["_meta"], &meta) == nil && meta.Managed ||
		json.Unmarshal(definition["policy"], &inner) == nil && isManaged(inner)
}
