package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/reindexer"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reindex"
	"github.com/taut-search/taut/dsl/searchrequest"
)

var (
	throttleParam = parsedBy("requests_per_second", parseRate)
	jobParams     = slices.Concat(activeShardsParam, throttleParam, parsedBy("slices", parseSlices), texts("max_docs"),
		durations("scroll timeout"), flags("refresh wait_for_completion"))
	reindexParams       = slices.Concat(jobParams, flags("require_alias"))
	deleteByQueryParams = slices.Concat(jobParams, selectorParams, searchTypeParam, texts(strings.Join(searchrequest.QueryParams, " ")),
		texts("conflicts routing preference sort stats terminate_after"), integers("scroll_size", 1), durations("search_timeout"),
		flags("lenient analyze_wildcard request_cache version"))
	updateByQueryParams = slices.Concat(deleteByQueryParams, texts("pipeline"), flags("version_type"))
)

func parseRate(_, text string) (float64, error) {
	rate, err := compat.ParseFloat(text, 32)
	if err != nil || rate != -1 && !(rate > 0 && rate < 1e38) {
		return 0, compat.IllegalArgument("[requests_per_second] must be a float greater than 0. Use -1 to disable throttling.")
	}
	return rate, nil
}

func parseSlices(_, text string) (int, error) {
	n, _ := strconv.Atoi(text)
	if text != "auto" && (n < 1 || n > reindexer.MaxSlices) {
		return 0, compat.IllegalArgument(`[slices] must be a positive integer or the string "auto", and at most %d, but was [%s]`,
			reindexer.MaxSlices, text)
	}
	return cmp.Or(n, reindexer.AutoSlices), nil
}

func (s *Server) reindex(x *exchange) error       { return s.runJob(x, reindex.Copy) }
func (s *Server) updateByQuery(x *exchange) error { return s.runJob(x, reindex.Update) }
func (s *Server) deleteByQuery(x *exchange) error { return s.runJob(x, reindex.Delete) }

func (s *Server) runJob(x *exchange, kind reindex.Kind) error {
	job, err := s.newJob(x.ctx, maps.Clone(x.params), x.body, kind) // the job may outlive the request
	if err != nil {
		return err
	}
	if !x.params.flag("wait_for_completion", true) {
		id, err := s.Tasks.Detach(x.ctx, job.Action(), job, func(t *tasks.Task) ([]byte, error) {
			response, _, err := job.Run(t)
			return response, err
		})
		return x.encode(map[string]string{"task": id}, err)
	}
	task := s.Tasks.Begin(x.ctx, job.Action(), job)
	defer task.End()
	response, status, err := job.Run(task)
	x.out, x.status = append(x.out, response...), status
	return err
}

func (s *Server) newJob(ctx context.Context, ps params, body []byte, kind reindex.Kind) (*reindexer.Job, error) {
	q, err := reindex.Parse(kind, body)
	for name, set := range map[string]func(string) error{"conflicts": q.SetConflicts, "max_docs": q.SetMaxDocs} {
		if value, given := ps[name]; given && err == nil {
			err = set(value)
		}
	}
	if err != nil {
		return nil, err
	}
	if !ps.flag("version_type", true) {
		return nil, compat.Unsupported("[version_type=false]")
	}
	q.SortedByURL = len(ps.list("sort")) > 0
	if size, given := ps.integer("scroll_size"); given {
		q.BatchSize = int(size)
	}
	q.Dest.Pipeline, q.Dest.RequireAlias = cmp.Or(ps["pipeline"], q.Dest.Pipeline), ps.flag("require_alias", false)
	o := reindexer.Options{
		Refresh: ps.flag("refresh", false), Timeout: ps.timeout("timeout", time.Minute), ActiveShards: ps.activeShards(),
	}
	o.PerSecond, _ = parseRate("", cmp.Or(ps["requests_per_second"], "-1"))
	o.Slices, _ = parseSlices("", cmp.Or(ps["slices"], "1"))
	// The rest is for the search, to which these mean something else.
	ps["scroll"], ps["timeout"], ps["version"] = cmp.Or(ps["scroll"], "5m"), cmp.Or(ps["search_timeout"], "-1"), "true"
	if o.Search, err = ps.searchRequest(nil); err != nil {
		return nil, err
	}
	return s.Reindexes.NewJob(ctx, q, o)
}
