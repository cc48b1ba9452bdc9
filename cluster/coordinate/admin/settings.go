package admin

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/parse"
)

// SettingsService changes the settings of indices and of the cluster.
type SettingsService struct {
	master    *master.Service
	committer *Committer
}

func readSettings(r *parse.Reader, values *settings.Values) (err error) {
	var raw []byte
	if err = r.Raw(&raw); err == nil {
		*values, err = settings.FromJSON(raw)
	}
	return err
}

// readIndexSettings reads the settings that a request gives for a new index.
func readIndexSettings(r *parse.Reader, values *settings.Values) error {
	if err := readSettings(r, values); err != nil {
		return err
	}
	return settings.Index.CheckUnused(values.Prefixed("index."))
}

// ParseIndexSettings reads changes, which may be wrapped in "settings" and may
// leave out "index.".
func ParseIndexSettings(body []byte) (settings.Values, error) {
	var given settings.Values
	if err := parse.Read(body, func(r *parse.Reader) error { return readSettings(r, &given) }); err != nil {
		return nil, err
	}
	changes := settings.Values{}
	for _, name := range given.Names() {
		changes[strings.TrimPrefix(name, "settings.")] = given[name]
	}
	if len(changes) == 0 {
		return nil, compat.ValidationFailed("no settings to update")
	}
	return changes.Prefixed("index."), nil
}

// SettingsUpdate is a change to the settings of indices.
type SettingsUpdate struct {
	Changes          settings.Values
	PreserveExisting bool // only settings that an index lacks are set
	Reopen           bool // static settings may be changed on an open index
}

// UpdateSettings changes the settings of the selected indices. A change of blocks is allowed even
// under a block, so that the block can be lifted.
func (s *SettingsService) UpdateSettings(
	ctx context.Context, selector *coordinate.Selector, u SettingsUpdate, t Timeouts,
) (Acknowledged, error) {
	access := coordinate.Manage
	if onlyBlocks(u.Changes) {
		access = 0
	}
	return s.committer.changeIndices(ctx, selector, access, t, func(indices []*state.Index, ids []state.IndexID) (state.Command, error) {
		command := &state.UpdateSettings{
			Indices: ids, Changes: u.Changes, PreserveExisting: u.PreserveExisting, Files: map[string]analyzer.Lists{}, At: time.Now(),
			MaxShardsPerNode: settings.MaxShardsPerNode.Get(s.master.Settings()), KeepAge: true,
		}
		for _, index := range indices {
			validate := settings.Index.ValidateUpdate
			if index.Closed || u.Reopen {
				validate = settings.Index.ValidateClosedUpdate
			}
			if err := validate(index.Settings, u.Changes); err != nil {
				return nil, err
			}
			if err := s.rereadLists(command, index); err != nil {
				return nil, err
			}
		}
		return command, nil
	})
}

// rereadLists reads an index's word lists again and adds them to the command, if the command
// changes its analyzers.
func (s *SettingsService) rereadLists(command *state.UpdateSettings, index *state.Index) (err error) {
	ofAnalysis := func(name string) bool { return compat.Match(settings.Analysis.Name, name) }
	if updated := command.Updated(index); !updated.Filter(ofAnalysis).Equal(index.Settings.Filter(ofAnalysis)) {
		command.Files[index.Name], err = readLists(s.master.Settings(), analyzer.ConfigFrom(updated).Sources())
	}
	return err
}

// ClusterSettings are the settings that were given through the API.
type ClusterSettings struct{ Persistent, Transient settings.Values }

// ParseClusterSettings reads changes to the cluster's settings.
func ParseClusterSettings(body []byte) (c ClusterSettings, err error) {
	err = parse.Read(body, func(r *parse.Reader) error {
		return r.Options("cluster_update_settings_request", parse.Options{
			parse.Func("persistent", func() error { return readSettings(r, &c.Persistent) }),
			parse.Func("transient", func() error { return readSettings(r, &c.Transient) }),
		})
	})
	if err == nil && len(c.Persistent)+len(c.Transient) == 0 {
		err = compat.ValidationFailed("no settings to update")
	}
	return c, err
}

// UpdateClusterSettings commits changes, and appends the response.
func (s *SettingsService) UpdateClusterSettings(
	ctx context.Context, dst []byte, changes ClusterSettings, flat bool, t Timeouts,
) ([]byte, error) {
	for _, values := range []settings.Values{changes.Persistent, changes.Transient} {
		for _, name := range values.Names() {
			if settings.Node.Lookup(name) != nil {
				return dst, compat.IllegalArgument("setting [%s], not dynamically updateable", name)
			}
		}
		if err := settings.Cluster.ValidateUpdate(nil, values); err != nil {
			return dst, err
		}
	}
	result, err := s.committer.Change(ctx, &state.UpdateClusterSettings{Persistent: changes.Persistent, Transient: changes.Transient}, t)
	set := ClusterSettings{settings.Values{}.Merge(changes.Persistent), settings.Values{}.Merge(changes.Transient)}
	dst = strconv.AppendBool(append(dst, `{"acknowledged":`...), result.Acknowledged)
	return append(set.appendMembers(dst, flat), '}'), err
}

// AppendClusterSettings appends the cluster's settings. With defaults, it adds this node's values
// of all other settings.
func (s *SettingsService) AppendClusterSettings(dst []byte, current *state.State, flat, defaults bool) []byte {
	dst = ClusterSettings{current.Persistent, current.Transient}.appendMembers(append(dst, '{'), flat)
	if defaults {
		effective := settings.Node.Defaults().Merge(settings.Cluster.Defaults()).Merge(s.master.Settings())
		dst = unset(unset(effective, current.Persistent), current.Transient).AppendJSON(compat.AppendKey(dst, "defaults"), flat)
	}
	return append(dst, '}')
}

func (c ClusterSettings) appendMembers(dst []byte, flat bool) []byte {
	dst = c.Persistent.AppendJSON(compat.AppendKey(dst, "persistent"), flat)
	return c.Transient.AppendJSON(compat.AppendKey(dst, "transient"), flat)
}
