package server

import (
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/source"
)

var (
	writeParams = slices.Concat(activeShardsParam, durations("timeout"), texts("routing"),
		parsedBy("refresh", parseRefresh))
	versionParams = slices.Concat(integers("version", math.MinInt64),
		parsedBy("version_type", func(_, text string) (bulk.VersionType, error) { return bulk.ParseVersionType(text) }))
	conditionParams = slices.Concat(versionParams, integers("if_seq_no if_primary_term", 0))
	ingestParams    = slices.Concat(declare("pipeline", checkPipeline),
		flags("require_alias require_data_stream include_source_on_error"))
	sourceFilterParams = texts("_source _source_includes _source_excludes")

	createParams = slices.Concat(writeParams, conditionParams, ingestParams, choice("op_type", "create"))
	indexParams  = slices.Concat(writeParams, conditionParams, ingestParams, texts("op_type"))
	deleteParams = slices.Concat(writeParams, conditionParams)
	updateParams = slices.Concat(writeParams, conditionParams, sourceFilterParams,
		integers("retry_on_conflict", 0), flags("require_alias include_source_on_error"))
	bulkParams = slices.Concat(writeParams, ingestParams, sourceFilterParams, flags("list_executed_pipelines verbatim"))
)

func (s *Server) indexDocument(x *exchange) error {
	item := x.params.item(bulk.Index)
	if item.ID == nil { // so that a data stream takes it
		item.Action = bulk.Create
	}
	if opType, ok := x.params["op_type"]; ok {
		if err := item.SetOpType(opType); err != nil {
			return err
		}
	}
	item.Source = x.body
	return s.writeOne(x, item)
}

func (s *Server) createDocument(x *exchange) error {
	item := x.params.item(bulk.Create)
	item.Source = x.body
	return s.writeOne(x, item)
}

func (s *Server) updateDocument(x *exchange) error {
	item := x.params.item(bulk.Update)
	item.Change = x.params.change()
	item.Change.IngestsResult = true
	if err := item.ReadChange(x.body); err != nil {
		return err
	}
	return s.writeOne(x, item)
}

func (s *Server) deleteDocument(x *exchange) error { return s.writeOne(x, x.params.item(bulk.Delete)) }

func (s *Server) writeOne(x *exchange, item *bulk.Item) error {
	if err := item.Validate(); err != nil {
		return err
	}
	var request write.Request
	if err := s.write(x, &request, []bulk.Item{*item}); err != nil {
		return err
	}
	op := &request.Ops[0]
	switch op.Outcome {
	case write.Failed:
		return op.Err
	case write.Created:
		x.http.Response.Header.Set("Location", locationOf(op.Item))
	}
	x.status, x.out = op.Status(), request.AppendSingleJSON(x.out)
	return nil
}

func locationOf(item *bulk.Item) string {
	path := "/" + url.PathEscape(item.Index) + "/_doc/" + url.PathEscape(string(item.ID))
	if len(item.Routing) > 0 {
		path += "?routing=" + url.QueryEscape(string(item.Routing))
	}
	return path
}

func (s *Server) write(x *exchange, r *write.Request, items []bulk.Item) error {
	x.params.startWrite(r, items)
	return s.Writes.Write(x.ctx, r)
}

// startWrite makes r a request of some items, with all that the URL says about it.
func (ps params) startWrite(r *write.Request, items []bulk.Item) {
	r.Reset(items)
	r.Verbatim = ps.flag("verbatim", false)
	r.ListPipelines = ps.flag("list_executed_pipelines", false)
	r.Timeout, r.ActiveShards, r.Refresh = ps.timeout("timeout", time.Minute), ps.activeShards(), shard.NoRefresh
	if value, given := ps["refresh"]; given {
		r.Refresh, _ = parseRefresh("", value)
	}
}

func parseRefresh(_, value string) (shard.RefreshPolicy, error) {
	switch value {
	case "false":
		return shard.NoRefresh, nil
	case "true", "":
		return shard.RefreshNow, nil
	case "wait_for":
		return shard.RefreshWait, nil
	default:
		return 0, compat.IllegalArgument("Unknown value for refresh: [%s].", value)
	}
}

func checkPipeline(_, id string) error {
	if id == "" {
		return compat.ValidationFailed("pipeline cannot be an empty string")
	}
	return nil
}

// item returns a write with all that the URL says about it.
func (ps params) item(action bulk.Action) *bulk.Item {
	item := &bulk.Item{
		Action: action, Index: ps["index"], Routing: []byte(ps["routing"]), Pipeline: ps["pipeline"],
		Version: ps.optional("version"), IfSeqNo: ps.optional("if_seq_no"), IfPrimaryTerm: ps.optional("if_primary_term"),
		RequireAlias: ps.flag("require_alias", false), RequireDataStream: ps.flag("require_data_stream", false),
	}
	if id, ok := ps["id"]; ok {
		item.ID = []byte(id)
	}
	if versionType, ok := ps["version_type"]; ok {
		item.VersionType, _ = bulk.ParseVersionType(versionType)
	}
	return item
}

func (ps params) change() *bulk.Change {
	retries, _ := ps.integer("retry_on_conflict")
	return &bulk.Change{RetryOnConflict: int(retries), Fetch: ps.sourceFilter()}
}

func (ps params) optional(name string) bulk.Optional {
	value, given := ps.integer(name)
	return bulk.Optional{Value: value, Set: given}
}

// sourceFilter is nil if the URL does not mention the source.
func (ps params) sourceFilter() *source.Filter {
	if filter, given := source.FromParams(ps.lookup); given {
		return &filter
	}
	return nil
}
