package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/compat/settings"
)

var (
	rerouteParams = slices.Concat(changeParams, flags("dry_run explain retry_failed"),
		parsedBy("metric", settings.ListOf(placement.StateMetrics...)))
	explainParams      = slices.Concat(durations("master_timeout"), flags("include_disk_info include_yes_decisions"))
	recoveryParams     = slices.Concat(selectorParams, flags("active_only detailed"))
	searchShardsParams = slices.Concat(selectorParams, stateParams, texts("routing preference"))
)

func (s *Server) reroute(x *exchange) error {
	r := &placement.Reroute{
		DryRun: x.params.flag("dry_run", false), Explain: x.params.flag("explain", false),
		RetryFailed: x.params.flag("retry_failed", false),
		Metrics:     x.params.list("metric"), Timeouts: x.params.timeouts(),
	}
	if err := r.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Placement.Reroute(x.ctx, r))
}

func (s *Server) explainAllocation(x *exchange) error {
	q := &placement.ExplainRequest{
		IncludeYes: x.params.flag("include_yes_decisions", false), IncludeDisks: x.params.flag("include_disk_info", false),
		MasterTimeout: x.params.timeouts().Master,
	}
	if err := q.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Placement.Explain(x.ctx, q))
}

func (s *Server) recovery(x *exchange) error {
	current, indices, err := s.indices(x, x.params.selectorLike(forVisible))
	if err != nil {
		return err
	}
	all := s.Placement.Recoveries(x.ctx, current, indices, x.params.flag("active_only", false))
	return x.encode(placement.ViewRecoveries(all, x.params.flag("detailed", false), x.params.flag("human", false)), nil)
}

func (s *Server) searchShards(x *exchange) error {
	preference, err := coordinate.ParsePreference(x.params["preference"])
	if err != nil {
		return err
	}
	current, err := s.state(x)
	if err != nil {
		return err
	}
	indices, err := x.params.selector().Select(x.ctx, current)
	return x.encode(s.Placement.SearchShards(current, indices, x.params.list("routing"), preference), err)
}
