package server

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

var (
	detailParams = slices.Concat(texts("fields fielddata_fields completion_fields groups"),
		flags("include_segment_file_sizes include_unloaded_segments"))
	statsParams = slices.Concat(selectorParams, detailParams, flags("forbid_closed_indices"),
		choice("level", "cluster", "indices", "shards"))
	storesParams = slices.Concat(selectorParams, parsedBy("status", settings.ListOf("green", "yellow", "red", "all")),
		integers("max_concurrent_shard_requests", 1))

	segmentsParams = slices.Concat(selectorParams, flags("verbose"))
)

// encodeHuman is encode for a response whose sizes and times obey ?human.
func (x *exchange) encodeHuman(value any, err error) error {
	if err = x.encode(value, err); err == nil && x.params.flag("human", false) {
		x.out, err = compat.AppendHuman(nil, x.out)
	}
	return err
}

// metrics reads a list of sections from the path.
func (x *exchange) metrics(name, noun string, known []string) ([]string, error) {
	metrics := x.params.list(name)
	for _, metric := range metrics {
		if metric == "_all" || slices.Contains(known, metric) {
			continue
		}
		err := compat.IllegalArgument("request [%s] contains unrecognized %s: [%s]", x.http.URI().PathOriginal(), noun, metric)
		if meant := parse.Resembling(metric, known); meant != "" {
			err.Reason += " -> did you mean [" + meant + "]?"
		}
		return nil, err
	}
	return metrics, nil
}

func (ps params) detail(metrics []string) monitor.Detail {
	return monitor.Detail{
		Metrics: metrics, Level: ps["level"], Groups: ps.list("groups"), FileSizes: ps.flag("include_segment_file_sizes", false),
		ClosedSegments:   ps.flag("include_unloaded_segments", false),
		FielddataFields:  slices.Concat(ps.list("fields"), ps.list("fielddata_fields")),
		CompletionFields: slices.Concat(ps.list("fields"), ps.list("completion_fields")),
	}
}

func (s *Server) indicesStats(x *exchange) error {
	metrics, err := x.metrics("metric", "metric", monitor.IndexMetrics)
	if err != nil {
		return err
	}
	selector := x.params.selector()
	selector.AllowClosed = !x.params.flag("forbid_closed_indices", true)
	current, indices, err := s.localIndices(x, selector)
	if err != nil {
		return err
	}
	detail := x.params.detail(metrics)
	return x.encodeHuman(s.Monitor.Report(x.ctx, current, indices, detail).Stats(indices, detail), nil)
}

func (s *Server) indicesSegments(x *exchange) error {
	current, indices, err := s.localIndices(x, x.params.selector())
	if err != nil {
		return err
	}
	return x.encodeHuman(s.Monitor.ReportSegments(x.ctx, current, indices).Segments(), nil)
}

func (s *Server) shardStores(x *exchange) error {
	current, indices, err := s.indices(x, x.params.selectorLike(forVisible))
	if err != nil {
		return err
	}
	return x.encode(placement.ViewStores(current, indices, compat.SplitList(cmp.Or(x.params["status"], "yellow,red"))), nil)
}

// localIndices is indices for requests that must also be answered without a master.
func (s *Server) localIndices(x *exchange, selector *coordinate.Selector) (*state.State, []*state.Index, error) {
	x.params["local"] = "true"
	return s.indices(x, selector)
}
