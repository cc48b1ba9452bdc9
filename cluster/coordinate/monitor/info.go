package monitor

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/ingest"
)

var infoAction = transport.NewAction[InfoRequest, NodeInfo]("monitor/info")

// InfoMetrics are the sections of NodeInfo that a request can name.
var InfoMetrics = metricsOf[NodeInfo]("remote_cluster_server", "_all", "_none")

// InfoRequest says which of a node's particulars are wanted.
type InfoRequest struct {
	Metrics      []string // none for all
	FlatSettings bool
}

// NodeInfo is what does not change while a node runs.
type NodeInfo struct {
	Identity
	Version string `json:"version"`
	Build
	// taut has no such numbers, and clients require them.
	TransportVersion int      `json:"transport_version"`
	IndexVersion     int      `json:"index_version"`
	Components       struct{} `json:"component_versions"`

	IndexingBuffer int64                      `json:"total_indexing_buffer,omitempty" metric:"indices"`
	Settings       json.RawMessage            `json:"settings,omitempty" metric:"settings"`
	OS             *osInfo                    `json:"os,omitempty" metric:"os"`
	Process        *processInfo               `json:"process,omitempty" metric:"process"`
	Runtime        *runtimeInfo               `json:"jvm,omitempty" metric:"jvm"`
	Pools          map[string]poolInfo        `json:"thread_pool,omitempty" metric:"thread_pool"`
	Transport      *transportInfo             `json:"transport,omitempty" metric:"transport"`
	HTTP           *httpInfo                  `json:"http,omitempty" metric:"http"`
	Plugins        *[0]string                 `json:"plugins,omitempty" metric:"plugins"`
	Modules        *[0]string                 `json:"modules,omitempty" metric:"plugins"`
	Ingest         *ingestInfo                `json:"ingest,omitempty" metric:"ingest"`
	Aggregations   map[string]aggregationInfo `json:"aggregations,omitempty" metric:"aggregations"`
}

type osInfo struct {
	RefreshMillis int64  `json:"refresh_interval_in_millis"`
	Name          string `json:"name"`
	PrettyName    string `json:"pretty_name"`
	Arch          string `json:"arch"`
	Version       string `json:"version"`
	Available     int64  `json:"available_processors"`
	Allocated     int64  `json:"allocated_processors"`
}

type processInfo struct {
	RefreshMillis int64 `json:"refresh_interval_in_millis"`
	ID            int   `json:"id"`
	Locked        bool  `json:"mlockall"`
}

type runtimeInfo struct {
	PID int `json:"pid"`
	Runtime
	StartMillis int64     `json:"start_time_in_millis"`
	Memory      heapInfo  `json:"mem"`
	Collectors  []string  `json:"gc_collectors"`
	Pools       []string  `json:"memory_pools"`
	Arguments   [0]string `json:"input_arguments"`
}

// Runtime names the Go that a node was built with.
type Runtime struct {
	Version      string `json:"version"`
	Name         string `json:"vm_name"`
	VMVersion    string `json:"vm_version"`
	Vendor       string `json:"vm_vendor"`
	Bundled      bool   `json:"bundled_jdk"`
	UsingBundled bool   `json:"using_bundled_jdk"`
}

type heapInfo struct {
	Max int64 `json:"heap_max_in_bytes"`

	// taut has none of these.
	Initial      int64 `json:"heap_init_in_bytes"`
	OtherInitial int64 `json:"non_heap_init_in_bytes"`
	OtherMax     int64 `json:"non_heap_max_in_bytes"`
	DirectMax    int64 `json:"direct_max_in_bytes"`
}

type poolInfo struct {
	Type      string `json:"type"`
	Size      int64  `json:"size"`
	QueueSize int64  `json:"queue_size"`
}

type transportInfo struct {
	Bound    []string `json:"bound_address"`
	Publish  string   `json:"publish_address"`
	Profiles struct{} `json:"profiles"`
}

type httpInfo struct {
	Bound            []string `json:"bound_address"`
	Publish          string   `json:"publish_address"`
	MaxContentLength int64    `json:"max_content_length_in_bytes"`
}

type ingestInfo struct {
	Processors []processorInfo `json:"processors"`
}

type processorInfo struct {
	Type string `json:"type"`
}

// aggregationInfo lists no types of values, as those are checked for each field.
type aggregationInfo struct {
	Types [0]string `json:"types"`
}

// NodeInfo describes nodes. For their addresses it asks none of them, so it also
// works when some are down or there is no master, which is when clients sniff most.
func (s *Service) NodeInfo(ctx context.Context, to NodeSelection, r InfoRequest) *Answers[NodeInfo] {
	needsNode := func(metric string) bool { return metric != "http" && metric != "transport" && metric != "_none" }
	if len(r.Metrics) == 0 || slices.ContainsFunc(r.Metrics, needsNode) {
		return ask(ctx, s, to, infoAction, &r)
	}
	return collect(s, to.Nodes, func(n *state.Node) (*NodeInfo, error) { return only(s.infoFromState(n), r.Metrics), nil })
}

func (s *Service) infoFromState(n *state.Node) *NodeInfo {
	return &NodeInfo{
		Identity: Identify(n), Version: settings.ReportedVersion.Get(s.Settings), Build: ThisBuild(),
		Transport: &transportInfo{Bound: []string{n.Address}, Publish: n.Address},
		HTTP:      &httpInfo{[]string{n.HTTPAddress}, n.HTTPAddress, n.MaxContentLength},
	}
}

func (s *Service) serveInfo(_ context.Context, r *InfoRequest) (*NodeInfo, error) {
	n, system := s.infoFromState(s.Node.Self), strings.ToUpper(runtime.GOOS[:1])+runtime.GOOS[1:]
	n.IndexingBuffer, n.Settings = settings.IndexBufferSize.Get(s.Settings), s.shownSettings(r.FlatSettings).AppendJSON(nil, r.FlatSettings)
	n.OS = &osInfo{
		RefreshMillis: 0, Name: system, PrettyName: system, Arch: runtime.GOARCH, Version: host.KernelVersion(),
		Available: int64(runtime.NumCPU()), Allocated: int64(runtime.GOMAXPROCS(0)),
	}
	n.Process, n.Plugins, n.Modules = &processInfo{ID: os.Getpid()}, new([0]string), new([0]string)
	n.Runtime = &runtimeInfo{
		PID: os.Getpid(), Runtime: Runtime{Version: runtime.Version(), Name: "Go", VMVersion: runtime.Version(), Vendor: "Go"},
		StartMillis: s.started.UnixMilli(), Memory: heapInfo{Max: s.heapLimit()}, Collectors: []string{"young"}, Pools: []string{"old"},
	}
	n.Pools, n.Ingest, n.Aggregations = map[string]poolInfo{}, new(ingestInfo), map[string]aggregationInfo{}
	for name, p := range s.pools(zeros()) {
		n.Pools[name] = (poolInfo{"direct", p.Size, p.QueueSize})
		if p.Size > 0 {
			n.Pools[name] = poolInfo{"fixed", p.Size, p.QueueSize}
		}
	}
	for _, name := range ingest.Types() {
		n.Ingest.Processors = append(n.Ingest.Processors, processorInfo{name})
	}
	for _, name := range aggs.Types() {
		n.Aggregations[name] = aggregationInfo{}
	}
	return only(n, r.Metrics), nil
}

// shownSettings are those given at start-up, less secrets, and those that clients expect of any node.
func (s *Service) shownSettings(flat bool) settings.Values {
	shown := s.Settings.Filter(func(name string) bool {
		return !strings.Contains(name, "password") && !strings.Contains(name, "secret")
	})
	if settings.PathRepo.IsSet(shown) { // typed clients take only an array
		shown[settings.PathRepo.Name] = settings.Value{List: append([]string{}, settings.PathRepo.Get(shown)...)}
	}
	isAttribute := func(name string) bool { return strings.HasPrefix(name, "node.attr.") }
	if !flat && len(shown.Filter(isAttribute)) == 0 { // the Java client requires the object
		shown["node.attr"] = settings.Value{EmptyGroup: true}
	}
	return settings.Values{}.Merge(shown).Merge(settings.Values{
		settings.ClusterName.Name: settings.Text(settings.ClusterName.Get(s.Settings)),
		settings.NodeName.Name:    settings.Text(s.Node.Self.Name),
		"client.type":             settings.Text("node"), "cluster.election.strategy": settings.Text("raft"),
		"http.type": settings.Text(httpType), "transport.type": settings.Text(transportType),
	})
}

const httpType, transportType = "fasthttp", "taut"
