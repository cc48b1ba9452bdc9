package server

import (
	"slices"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

var (
	createIndexParams = slices.Concat(changeParams, activeShardsParam)
	putIndexParams    = slices.Concat(createIndexParams, flags("verbatim"), texts("data_stream"))
	deleteIndexParams = slices.Concat(changeParams, selectorParams)
	getMappingParams  = slices.Concat(stateParams, selectorParams)
	getSettingsParams = slices.Concat(getMappingParams, flags("flat_settings include_defaults"))
	getIndexParams    = slices.Concat(getSettingsParams, parsedBy("features", settings.ListOf("aliases", "mappings", "settings")))
	putMappingParams  = slices.Concat(deleteIndexParams, flags("write_index_only"))
	putSettingsParams = slices.Concat(deleteIndexParams, flags("flat_settings preserve_existing reopen"))
	clearCacheParams  = slices.Concat(selectorParams, flags("request query fielddata"), texts("fields index"))
	flushParams       = slices.Concat(selectorParams, flags("force wait_if_ongoing"))
	diskUsageParams   = slices.Concat(selectorParams, flags("flush run_expensive_tasks"))
	forceMergeParams  = slices.Concat(selectorParams, flags("flush only_expunge_deletes"),
		integers("max_num_segments", -1), flags("wait_for_completion"))
)

func (s *Server) createIndex(x *exchange) error {
	definition, err := admin.ParseDefinition(x.body)
	if err != nil {
		return err
	}
	if x.params.flag("verbatim", false) {
		request := admin.VerbatimIndex{Name: x.params["index"], Definition: definition, Stream: x.params["data_stream"]}
		return x.encode(s.Admin.Indices.CreateVerbatim(x.ctx, request, x.params.activeShards(), x.params.timeouts()))
	}
	if x.params["data_stream"] != "" {
		return compat.ValidationFailed("[data_stream] needs [verbatim]")
	}
	return x.encode(s.Admin.Indices.CreateIndex(x.ctx, x.params["index"], definition, x.params.activeShards(), x.params.timeouts()))
}

func (s *Server) deleteIndex(x *exchange) error {
	return x.encode(s.Admin.Indices.DeleteIndices(x.ctx, x.params.selectorLike(forVisible), x.params.timeouts()))
}

func (s *Server) indexExists(x *exchange) error {
	_, _, err := s.indices(x, x.params.selectorLike(forOpen))
	return err
}

func (s *Server) getIndex(x *exchange) error {
	features := x.params.list("features")
	shows := func(feature string) bool { return features == nil || slices.Contains(features, feature) }
	return s.showIndices(x, forOpen, admin.IndexView{
		Whole: true, Aliases: shows("aliases"), Mappings: shows("mappings"), Settings: shows("settings"),
	})
}

func (s *Server) getMapping(x *exchange) error {
	return s.showIndices(x, forOpen, admin.IndexView{Mappings: true})
}

func (s *Server) getSettings(x *exchange) error {
	return s.showIndices(x, forVisible, admin.IndexView{Settings: true, SettingNames: x.params.list("name")})
}

func (s *Server) showIndices(x *exchange, defaults coordinate.Selector, view admin.IndexView) error {
	current, indices, err := s.described(x, defaults)
	view.Flat, view.Defaults = x.params.flag("flat_settings", false), x.params.flag("include_defaults", false)
	view.Human = x.params.flag("human", false)
	x.out = admin.AppendIndices(x.out, coordinate.AsShown(x.ctx, current, indices), view)
	return err
}

func (s *Server) putMapping(x *exchange) error {
	selector := x.params.selectorLike(forChanges)
	selector.WriteIndexOnly = x.params.flag("write_index_only", false)
	return x.encode(s.Admin.Mappings.PutMapping(x.ctx, selector, x.body, x.params.timeouts()))
}

func (s *Server) putSettings(x *exchange) error {
	changes, err := admin.ParseIndexSettings(x.body)
	if err != nil {
		return err
	}
	update := admin.SettingsUpdate{
		Changes: changes, PreserveExisting: x.params.flag("preserve_existing", false), Reopen: x.params.flag("reopen", false),
	}
	return x.encode(s.Admin.Settings.UpdateSettings(x.ctx, x.params.selectorLike(forChanges), update, x.params.timeouts()))
}

func (s *Server) refresh(x *exchange) error {
	result, err := s.Admin.Maintenance.Refresh(x.ctx, x.params.selector())
	if failures := result.Shards.Failures; len(failures) > 0 {
		x.status = coordinate.WireError(failures[0].Err).Status
	}
	return x.encode(result, err)
}

// flush always commits and always waits, which is all that its flags can ask for.
func (s *Server) flush(x *exchange) error {
	if x.params.flag("force", false) && !x.params.flag("wait_if_ongoing", true) {
		return compat.ValidationFailed("wait_if_ongoing must be true for a force flush")
	}
	return x.encode(s.Admin.Maintenance.Flush(x.ctx, x.params.selector()))
}

// clearCache empties all caches unless some are named.
func (s *Server) clearCache(x *exchange) error {
	ps := x.params
	caches := admin.Caches{Fields: ps.list("fields")}
	all := !ps.flag("request", false) && !ps.flag("query", false) && !ps.flag("fielddata", false) && caches.Fields == nil
	caches.Requests, caches.Filters = ps.flag("request", all), ps.flag("query", all)
	if caches.Fields == nil && ps.flag("fielddata", all) {
		caches.Fields = []string{"*"}
	}
	return x.encode(s.Admin.Maintenance.ClearCache(x.ctx, ps.selector(), caches))
}

func (s *Server) diskUsage(x *exchange) (err error) {
	if !x.params.flag("run_expensive_tasks", false) {
		return compat.IllegalArgument("analyzing the disk usage of an index is expensive and resource-intensive, " +
			"the parameter [run_expensive_tasks] must be set to [true] in order for the task to be performed.")
	}
	x.out, err = s.Admin.Maintenance.AppendDiskUsage(x.ctx, x.out, x.params.selector(), x.params.flag("flush", true))
	return err
}

func (s *Server) forceMerge(x *exchange) error {
	segments, _ := x.params.integer("max_num_segments")
	selector, options := x.params.selector(), admin.MergeOptions{
		MaxSegments: int(max(segments, 0)),
		OnlyDeletes: x.params.flag("only_expunge_deletes", false),
		Flush:       x.params.flag("flush", true),
	}
	if x.params.flag("wait_for_completion", true) {
		return x.encode(s.Admin.Maintenance.ForceMerge(x.ctx, selector, options))
	}
	work := tasks.Description("Force-merge indices [" + x.params["index"] + "]")
	id, err := s.Tasks.Detach(x.ctx, "indices:admin/forcemerge", work, func(t *tasks.Task) ([]byte, error) {
		merged, err := s.Admin.Maintenance.ForceMerge(t.Context, selector, options)
		if err != nil {
			return nil, err
		}
		return json.Marshal(merged)
	})
	return x.encode(map[string]string{"task": id}, err)
}
