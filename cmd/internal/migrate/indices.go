package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat/settings"
)

const indexUUID = "index.uuid"

type indexBody struct {
	Settings object `json:"settings"`
	Mappings object `json:"mappings,omitempty"`
}

// create creates the index on the target, unless an earlier run did. It refuses an existing index
// of that name, except an empty one that the target has rolled over to.
func (m *migration) create(ctx context.Context, i *index) error {
	if err := i.checkReadable(); err != nil {
		return err
	}
	existing, err := describe(ctx, m.target, i.name)
	if client.Status(err) == http.StatusNotFound {
		if err := m.createAnew(ctx, i); err != nil {
			return err
		}
		existing, err = describe(ctx, m.target, i.name)
	}
	if err != nil {
		return err
	}
	saved := m.state.Indices[i.name]
	uuid := existing.setting(indexUUID)
	if saved == nil && m.isUnusedSuccessor(ctx, i, existing) {
		saved = newIndexState(i)
	}
	if saved == nil || saved.SourceUUID != i.setting(indexUUID) || saved.TargetUUID != "" && saved.TargetUUID != uuid {
		return problem(fmt.Sprintf("taut has an index of that name, and %s does not know it as a copy of this one: "+
			"delete it, or leave it out", m.State))
	}
	if saved.TargetUUID != "" && saved.Settings != nil {
		return nil
	}
	return m.state.update(func() {
		m.state.Indices[i.name], saved.TargetUUID = saved, uuid
		if saved.Settings == nil {
			// No run has recorded the settings and aliases, so those that both sides have count as
			// copied.
			saved.Settings = digestsOf(shared(existing.Settings, m.finalSettings(i)))
			saved.Aliases = digestsOf(shared(existing.Aliases, i.Aliases))
		}
	})
}

// shared returns the members of an object whose names another has too.
func shared(members, other object) object {
	kept := maps.Clone(members)
	maps.DeleteFunc(kept, func(name string, _ json.RawMessage) bool { return other[name] == nil })
	return kept
}

func (i *index) shards() int {
	shards, _ := strconv.Atoi(i.setting(settings.NumberOfShards.Name))
	return shards
}

func (i *index) checkReadable() error {
	var source struct {
		Enabled            *bool
		Includes, Excludes []string
	}
	_ = json.Unmarshal(i.Mappings["_source"], &source) // most mappings say nothing of it
	if source.Enabled != nil && !*source.Enabled || len(source.Includes)+len(source.Excludes) > 0 {
		return problem("its _source is disabled or filtered, so the whole documents cannot be read: load them from where they came")
	}
	if i.shards() < 1 {
		return problem("the source does not say how many shards it has")
	}
	return nil
}

func newIndexState(i *index) *indexState {
	return &indexState{
		SourceUUID: i.setting(indexUUID), Next: make([]int64, i.shards()), TargetSeqNos: slices.Repeat([]int64{noSeqNo}, i.shards()),
	}
}

// isUnusedSuccessor reports whether the existing index is an empty write index that the target has
// rolled over to. That happens because the lifecycles on both sides roll over at the same age, to
// the same name.
func (m *migration) isUnusedSuccessor(ctx context.Context, i, existing *index) bool {
	takesWrites := i.stream != nil && slices.Contains(i.stream.copied, i.name)
	for _, alias := range shared(existing.Aliases, i.Aliases) {
		takesWrites = takesWrites || isWriteAlias(alias)
	}
	if !takesWrites {
		return false
	}
	written, err := highestSeqNos(ctx, m.target, i.name, existing.setting(indexUUID), existing.shards())
	return err == nil && slices.Equal(written, newIndexState(i).TargetSeqNos)
}

// createAnew creates the index verbatim, so that the target's templates add nothing to it.
func (m *migration) createAnew(ctx context.Context, i *index) error {
	// Any saved progress belongs to a copy that has since been deleted.
	delete(m.state.Indices, i.name)
	body := indexBody{Settings: m.workingSettings(i), Mappings: i.Mappings}
	intent := newIndexState(i)
	intent.Settings = digestsOf(body.Settings)
	intent.Mappings = digestOf(body.Mappings)
	if err := m.state.update(func() { m.state.Indices[i.name] = intent }); err != nil {
		return err
	}
	maps.Copy(body.Settings, shared(i.Settings, object{creationDate: null, "index.provided_name": null}))
	path := client.Path(i.name) + "?verbatim"
	if i.stream != nil && i.stream.isNewer(i.name) {
		path += "&data_stream=" + url.QueryEscape(i.stream.Name)
	}
	refusal := m.target.Do(ctx, http.MethodPut, path, body, nil)
	if !isProblem(refusal) {
		// The index was created, or may have been.
		return refusal
	}
	if err := m.state.update(func() { delete(m.state.Indices, i.name) }); err != nil {
		return err
	}
	if m.DryRun {
		return m.explainRefusal(ctx, i, refusal)
	}
	return refusal
}
