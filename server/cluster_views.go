package server

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

var (
	clusterStateParams = slices.Concat(stateParams, selectorParams, flags("flat_settings"), integers("wait_for_metadata_version", 1),
		durations("wait_for_timeout"))
	clusterStatsParams = slices.Concat(durations("timeout"), flags("include_remotes flat_settings"))
	healthReportParams = slices.Concat(durations("timeout"), flags("verbose"), integers("size", 0))
)

func (s *Server) clusterState(x *exchange) error {
	metrics, err := x.metrics("metric", "metric", placement.StateMetrics)
	if err != nil {
		return err
	}
	var timedOut *bool
	if version, given := x.params.integer("wait_for_metadata_version"); given {
		ctx, cancel := context.WithTimeout(x.ctx, x.params.timeout("wait_for_timeout", time.Minute))
		defer cancel()
		_, err := s.Cluster.Master.Await(ctx, func(current *state.State) bool { return current.Version >= uint64(version) })
		timedOut = new(err != nil)
		if *timedOut {
			return x.encode(placement.StateView{TimedOut: timedOut}, nil)
		}
	}
	defaults := forVisible
	defaults.IgnoreUnavailable, defaults.Hidden = true, x.params["index"] == ""
	selector := x.params.selectorLike(defaults)
	current, indices, err := s.indices(x, selector)
	if err != nil {
		return err
	}
	view := s.Placement.ViewState(current, placement.StateRequest{
		Metrics: metrics, Indices: coordinate.AsShown(x.ctx, current, indices),
		Filtered: selector.Names != nil, FlatSettings: x.params.flag("flat_settings", false),
	})
	view.TimedOut = timedOut
	return x.encode(view, nil)
}

func (s *Server) clusterStats(x *exchange) error {
	current, to, err := s.audience(x, x.params.list("node_id"))
	if err != nil {
		return err
	}
	return x.encodeHuman(s.Monitor.ClusterStats(x.ctx, current, to), nil)
}

func (s *Server) healthReport(x *exchange) error {
	size, given := x.params.integer("size")
	if !given {
		size = 1000
	}
	ctx, cancel := context.WithTimeout(x.ctx, x.params.timeout("timeout", monitor.Timeout))
	defer cancel()
	return x.encode(s.Monitor.HealthReport(ctx, x.params["feature"], x.params.flag("verbose", true), int(size)))
}

// pendingTask is always executing, and never has priority: Raft takes commands as they come.
type pendingTask struct {
	Order     int64  `json:"insert_order"`
	Priority  string `json:"priority"`
	Source    string `json:"source"`
	Executing bool   `json:"executing"`
	Millis    int64  `json:"time_in_queue_millis"`
	Time      string `json:"time_in_queue"`
}

func (s *Server) pending(x *exchange, current *state.State) ([]master.Pending, error) {
	ctx, cancel := context.WithTimeout(x.ctx, x.params.timeouts().Master)
	defer cancel()
	if x.params.flag("local", false) {
		return s.Cluster.Master.Pending(ctx, s.Cluster.Self.ID)
	}
	return s.Cluster.Master.Pending(ctx, current.Master)
}

func (s *Server) pendingTasks(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	commands, err := s.pending(x, current)
	list := []pendingTask{}
	for _, p := range commands {
		list = append(list, pendingTask{
			Order: p.Order, Priority: "NORMAL", Source: p.Command, Executing: true, Millis: p.Waited.Milliseconds(),
			Time: compat.FormatDuration(p.Waited),
		})
	}
	return x.encode(map[string][]pendingTask{"tasks": list}, err)
}

// remoteInfo lists no clusters, as none can be configured.
func (s *Server) remoteInfo(x *exchange) error { return x.encode(struct{}{}, nil) }
