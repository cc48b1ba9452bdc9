package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// sourceSettings record an index's past, or tie it to the source's nodes and logs.
var sourceSettings = []string{
	"index.uuid", "index.history.uuid", "index.creation_date", "index.provided_name", "index.version.*", "index.verified_*",
	"index.resize.*", "index.shrink.*", "index.replication.type", "index.remote_store.*", "index.*.slowlog.*",
	"index.routing.allocation.include.*", "index.routing.allocation.exclude.*", "index.routing.allocation.require.*",
	"index.routing.allocation.initial_recovery.*",
}

// lateSettings would change, refuse or delete documents as they arrive.
var lateSettings = []string{"index.default_pipeline", "index.final_pipeline", "index.blocks.*", "index.lifecycle.*"}

func (m *migration) settingsOf(i *index, late bool) object {
	chosen := maps.Clone(i.Settings)
	m.dropSkipped(chosen, "")
	maps.DeleteFunc(chosen, func(name string, _ json.RawMessage) bool { return compat.MatchAny(lateSettings, name) != late })
	return chosen
}

type indexBody struct {
	Settings object `json:"settings"`
	Mappings object `json:"mappings,omitempty"`
}

// create makes the index on the target, unless an earlier run did. It never writes
// into one that it did not make.
func (m *migration) create(ctx context.Context, i *index) error {
	saved := m.state.Indices[i.name]
	existing, err := describe(ctx, m.target, i.name)
	if client.Status(err) == http.StatusNotFound {
		if err := m.createAnew(ctx, i); err != nil {
			return err
		}
		saved = m.state.Indices[i.name]
		existing, err = describe(ctx, m.target, i.name)
	}
	if err != nil {
		return err
	}
	uuid := existing.setting("index.uuid")
	if saved == nil || saved.SourceUUID != i.setting("index.uuid") || saved.TargetUUID != "" && saved.TargetUUID != uuid {
		return problem(fmt.Sprintf("taut has an index of that name, and %s does not know it as a copy of this one: delete it, or leave it out", m.State))
	}
	return m.state.update(func() { saved.TargetUUID = uuid })
}

func (m *migration) createAnew(ctx context.Context, i *index) error {
	var source struct {
		Enabled            *bool
		Includes, Excludes []string
	}
	if json.Unmarshal(i.Mappings["_source"], &source) == nil && (source.Enabled != nil && !*source.Enabled || len(source.Includes)+len(source.Excludes) > 0) {
		return problem("its _source is disabled or filtered, so the whole documents cannot be read: load them from where they came")
	}
	shards, err := strconv.Atoi(i.setting("index.number_of_shards"))
	if err != nil {
		return problem("the source does not say how many shards it has")
	}
	delete(i.Mappings, "_data_stream_timestamp") // it comes back when the index joins its stream
	intent := &indexState{SourceUUID: i.setting("index.uuid"), Next: make([]int64, shards)}
	if err := m.state.update(func() { m.state.Indices[i.name] = intent }); err != nil {
		return err
	}
	err = m.target.Do(ctx, http.MethodPut, client.Path(i.name), indexBody{m.settingsOf(i, false), i.Mappings}, nil)
	if client.Status(err) == 0 {
		return err
	}
	if err := m.state.update(func() { delete(m.state.Indices, i.name) }); err != nil {
		return err
	}
	if m.DryRun {
		if refused := m.refusedParts(ctx, i); len(refused) > 0 {
			for _, part := range refused {
				m.meter.Printf("%s: %s", i.name, part)
			}
			return problem("taut would refuse the parts above")
		}
	}
	return err
}

// refusedParts offers a scratch node each setting and top-level field by itself, as
// the refusal of a whole index names only one.
func (m *migration) refusedParts(ctx context.Context, i *index) (refused []string) {
	known := m.settingsOf(i, false)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		value := settings.Values{name: settings.Text(i.setting(name))}
		if err := settings.Index.Validate(value); err != nil && (i.setting(name) != "" || settings.Index.Lookup(name) == nil) {
			refused = append(refused, fmt.Sprintf("setting [%s]: %v (see --skip-setting)", name, err))
			delete(known, name)
		}
	}
	var fields object
	_ = json.Unmarshal(i.Mappings["properties"], &fields) // there may be none
	rest := maps.Clone(i.Mappings)
	delete(rest, "properties")
	// A sort needs its fields from the start.
	maps.DeleteFunc(known, func(name string, _ json.RawMessage) bool { return compat.Match("index.sort.*", name) })
	if err := m.target.Do(ctx, http.MethodPut, client.Path(i.name), indexBody{known, rest}, nil); err != nil {
		return append(refused, err.Error())
	}
	for _, last := range []bool{false, true} { // a field may need one that sorts after it
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			err := m.target.Do(ctx, http.MethodPut, client.Path(i.name, "_mapping"), map[string]object{"properties": {name: fields[name]}}, nil)
			if err == nil {
				delete(fields, name)
			} else if last {
				refused = append(refused, fmt.Sprintf("field [%s]: %v", name, err))
			}
		}
	}
	return refused
}

// finish adds the aliases and the late settings, once the documents are in.
func (m *migration) finish(ctx context.Context, i *index) error {
	for name, alias := range i.Aliases {
		if err := m.target.Do(ctx, http.MethodPut, client.Path(i.name, "_alias", name), alias, nil); err != nil {
			return fmt.Errorf("alias %s: %w", name, err)
		}
	}
	if late := m.settingsOf(i, true); len(late) > 0 {
		if err := m.target.Do(ctx, http.MethodPut, client.Path(i.name, "_settings"), late, nil); err != nil {
			return err
		}
	}
	return m.state.update(func() { m.state.Indices[i.name].Done = true })
}
