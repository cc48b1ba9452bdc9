package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// IndexService creates, deletes, closes, opens and blocks indices.
type IndexService struct {
	master      *master.Service
	shards      *shard.Service
	committer   *Committer
	builder     *commandBuilder
	maintenance *MaintenanceService
}

// DeleteIndices deletes the selected indices and their data.
func (s *IndexService) DeleteIndices(ctx context.Context, selector *coordinate.Selector, t Timeouts) (Acknowledged, error) {
	if err := s.checkDestructive(ctx, selector); err != nil {
		return Acknowledged{}, err
	}
	selector.NoAliases, selector.NoStreams = true, true
	return s.committer.changeIndices(ctx, selector, coordinate.Delete, t,
		func(_ []*state.Index, ids []state.IndexID) (state.Command, error) {
			return &state.DeleteIndices{Indices: ids}, nil
		})
}

// checkDestructive applies action.destructive_requires_name.
func (s *IndexService) checkDestructive(ctx context.Context, selector *coordinate.Selector) error {
	if _, err := coordinate.CurrentState(ctx, s.master); err != nil {
		// The setting comes from the cluster state, so the node must have one.
		return err
	}
	if selector.IsPattern() && settings.DestructiveRequiresName.Get(s.master.Settings()) {
		return compat.IllegalArgument("Wildcard expressions or all indices are not allowed")
	}
	return nil
}

// IndexView selects the parts of each index that a response shows.
type IndexView struct {
	Aliases, Mappings, Settings bool
	Whole                       bool // parts that are not selected appear as empty objects

	SettingNames          []string // patterns; nil for all
	Flat, Defaults, Human bool
}

// AppendIndices appends an object with a view of each index.
func AppendIndices(dst []byte, indices []*state.Index, view IndexView) []byte {
	dst = append(dst, '{')
	for _, index := range indices {
		shown, defaults := view.settingsOf(index)
		if view.SettingNames != nil && len(shown)+len(defaults) == 0 {
			continue
		}
		dst = append(compat.AppendKey(dst, index.Name), '{')
		part := func(key string, wanted bool, value []byte) {
			if wanted {
				dst = append(compat.AppendKey(dst, key), value...)
			} else if view.Whole {
				dst = append(compat.AppendKey(dst, key), "{}"...)
			}
		}
		part("aliases", view.Aliases, appendAliases(nil, index.Aliases))
		part("mappings", view.Mappings, index.Mapping.JSON())
		part("settings", view.Settings, shown.AppendJSON(nil, view.Flat))
		if view.Whole && index.DataStream != "" {
			dst = compat.AppendString(compat.AppendKey(dst, "data_stream"), index.DataStream)
		}
		if len(defaults) > 0 {
			dst = defaults.AppendJSON(compat.AppendKey(dst, "defaults"), view.Flat)
		}
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

func (v *IndexView) settingsOf(index *state.Index) (shown, defaults settings.Values) {
	wanted := func(name string) bool {
		return v.SettingNames == nil || v.SettingNames[0] == "_all" || compat.MatchAny(v.SettingNames, name)
	}
	if v.Settings && v.Defaults {
		defaults = unset(settings.Index.Defaults(), index.Settings).Filter(wanted)
	}
	shown = index.Settings
	if v.Human {
		shown = shown.Merge(settings.Values{
			"index.creation_date_string":   settings.Text(compat.FormatTime(index.Created())),
			"index.version.created_string": settings.Text(formatRelease),
		})
	}
	return shown.Filter(wanted), defaults
}

// unset returns the values that others do not override.
func unset(values, others settings.Values) settings.Values {
	return values.Filter(func(name string) bool {
		_, overridden := others[name]
		return !overridden
	})
}
