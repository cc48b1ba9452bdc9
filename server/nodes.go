package server

import (
	"cmp"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

var (
	nodesParams      = slices.Concat(durations("timeout"), flags("flat_settings"))
	nodesStatsParams = slices.Concat(durations("timeout"), detailParams, choice("level", "node", "indices", "shards"))
	hotThreadsParams = slices.Concat(durations("timeout interval"), integers("threads", 1), parsedBy("snapshots", settings.Between(1, 100)),
		flags("ignore_idle_threads"), missingChoices(choice("type", "cpu", "wait", "block"), "mem"), choice("sort", "cpu", "total"))
)

// audience returns the nodes that a request names. It needs no master.
func (s *Server) audience(x *exchange, specs []string) (*state.State, monitor.NodeSelection, error) {
	current, err := coordinate.CurrentState(x.ctx, s.Cluster.Master)
	if err != nil {
		return nil, monitor.NodeSelection{}, err
	}
	return current, monitor.NodeSelection{
		Nodes: coordinate.SelectNodes(current, s.Cluster.Self.ID, specs), Timeout: x.params.timeout("timeout", monitor.Timeout),
	}, nil
}

func (s *Server) nodesInfo(x *exchange) error {
	specs, metrics := x.params.list("node_id"), x.params.list("metric")
	if len(metrics) == 0 && !slices.ContainsFunc(specs, func(word string) bool { return !slices.Contains(monitor.InfoMetrics, word) }) {
		specs, metrics = nil, specs // the path has only one of the two
	}
	_, to, err := s.audience(x, specs)
	if err != nil {
		return err
	}
	return x.encodeHuman(s.Monitor.NodeInfo(x.ctx, to,
		monitor.InfoRequest{Metrics: metrics, FlatSettings: x.params.flag("flat_settings", false)}), nil)
}

func (s *Server) nodesStats(x *exchange) error {
	metrics, metricErr := x.metrics("metric", "metric", monitor.NodeMetrics)
	indexMetrics, indexMetricErr := x.metrics("index_metric", "index metric", monitor.IndexMetrics)
	_, to, err := s.audience(x, x.params.list("node_id"))
	if err = cmp.Or(metricErr, indexMetricErr, err); err != nil {
		return err
	}
	return x.encodeHuman(s.Monitor.NodeStats(x.ctx, to, monitor.StatsRequest{Metrics: metrics, Indices: x.params.detail(indexMetrics)}),
		nil)
}

func (s *Server) nodesUsage(x *exchange) error {
	metrics, metricErr := x.metrics("metric", "metric", monitor.UsageMetrics)
	_, to, err := s.audience(x, x.params.list("node_id"))
	if err = cmp.Or(metricErr, err); err != nil {
		return err
	}
	return x.encode(s.Monitor.Usage(x.ctx, to, metrics), nil)
}

func (s *Server) hotThreads(x *exchange) error {
	_, to, err := s.audience(x, x.params.list("node_id"))
	if err != nil {
		return err
	}
	stacks, _ := x.params.integer("threads")
	snapshots, _ := x.params.integer("snapshots")
	x.mediaType, x.out = compat.MediaText, s.Monitor.HotThreads(x.ctx, x.out, to, monitor.HotRequest{
		Stacks: int(cmp.Or(stacks, 3)), Snapshots: int(cmp.Or(snapshots, 10)), Interval: x.params.timeout("interval", 500*time.Millisecond),
		Waiting: cmp.Or(x.params["type"], "cpu") != "cpu",
	})
	return nil
}

// Stats returns the figures of the HTTP port.
func (s *Server) Stats() monitor.HTTPStats {
	closed, opened := s.connections.closed.Load(), s.connections.opened.Load()
	return monitor.HTTPStats{Open: opened - closed, Opened: opened}
}

// Calls counts the requests to each endpoint.
func (s *Server) Calls() map[string]int64 {
	calls := map[string]int64{}
	for _, r := range s.router.routes {
		if n := r.calls.Load(); n > 0 {
			calls[r.name()+"_action"] += n
		}
	}
	return calls
}

var capitals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[A-Z]+") })

// name is that of the route's handler: nodesStats is nodes_stats.
func (r *route) name() string {
	name := runtime.FuncForPC(reflect.ValueOf(r.handle).Pointer()).Name()
	return strings.ToLower(capitals().ReplaceAllString(name[strings.LastIndex(name, ".")+1:], "_$0"))
}
