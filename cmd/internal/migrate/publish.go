package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat/settings"
)

// publish gives the copies their aliases, data streams, lifecycles and blocks. The order matters:
// an alias has only one write index at a time, a lifecycle needs the aliases and data streams, and
// a block forbids all other changes.
func (m *migration) publish(ctx context.Context, all []*index, streams []*stream) error {
	indices := slices.DeleteFunc(slices.Clone(all), func(i *index) bool { return !i.publishable })
	for _, writing := range []bool{false, true} {
		err := m.eachIndex(ctx, indices, func(ctx context.Context, i *index) error { return m.applyAliases(ctx, i, writing) })
		if err != nil {
			return err
		}
	}
	if err := m.eachStream(ctx, streams, m.assemble); err != nil {
		return err
	}
	if err := m.eachIndex(ctx, indices, m.finish); err != nil {
		return err
	}
	return m.eachStream(ctx, streams, m.finishStream)
}

func isWriteAlias(alias json.RawMessage) bool {
	var parsed struct {
		IsWriteIndex bool `json:"is_write_index"`
	}
	return json.Unmarshal(alias, &parsed) == nil && parsed.IsWriteIndex
}

// applyAliases applies changes to an index's aliases. With writing, it applies those that make it a
// write index, and otherwise all the others.
func (m *migration) applyAliases(ctx context.Context, i *index, writing bool) error {
	saved := m.state.Indices[i.name]
	changes := saved.Aliases.changesTo(i.Aliases)
	maps.DeleteFunc(changes, func(_ string, alias json.RawMessage) bool { return isWriteAlias(alias) != writing })
	if len(changes) == 0 {
		return nil
	}
	if err := m.changeAliases(ctx, i.name, changes); err != nil {
		return err
	}
	applied := digestsOf(changes)
	for name, digest := range saved.Aliases {
		if changes[name] == nil {
			applied[name] = digest
		}
	}
	maps.DeleteFunc(applied, func(name, _ string) bool { return isNull(changes[name]) })
	return m.state.update(func() { saved.Aliases = applied })
}

// changeAliases gives an index or data stream aliases, and takes away those that are null.
func (m *migration) changeAliases(ctx context.Context, holder string, changes object) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		path := client.Path(holder, "_alias", name)
		var err error
		if isNull(changes[name]) {
			err = m.remove(ctx, path)
		} else {
			err = m.target.Do(ctx, http.MethodPut, path, []byte(changes[name]), nil)
		}
		if err != nil {
			return fmt.Errorf("alias %s: %w", name, err)
		}
	}
	return nil
}

// remove deletes something from the target, if it is there.
func (m *migration) remove(ctx context.Context, path string) error {
	if err := m.target.Do(ctx, http.MethodDelete, path, nil, nil); client.Status(err) != http.StatusNotFound {
		return err
	}
	return nil
}

// finish gives a copy its lifecycle and blocks.
func (m *migration) finish(ctx context.Context, i *index) error {
	if err := m.applySettings(ctx, i, m.finalSettings(i)); err != nil {
		return err
	}
	if saved := m.state.Indices[i.name]; !saved.Done {
		if err := m.state.update(func() { saved.Done = true }); err != nil {
			return err
		}
	}
	if policy := i.setting(settings.PolicyName.Name); m.earlierDeletePolicies[policy] {
		return problem(fmt.Sprintf("taut's own policy %s would delete it sooner than the source's does, so its copy has none: "+
			"change or delete taut's policy, and run again", policy))
	}
	return nil
}
