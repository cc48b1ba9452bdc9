package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

var nodesParams = slices.Concat(durations("timeout"), flags("flat_settings"))

// The metrics of node info: those that the cluster state can answer, and
// Elasticsearch's others, which must not be taken for the name of a node.
var (
	nodeMetrics       = []string{"http", "transport", "_all", "_none"}
	absentNodeMetrics = []string{
		"settings", "os", "process", "jvm", "thread_pool", "plugins", "ingest", "aggregations", "indices", "remote_cluster_server",
		"stats", "usage", "hot_threads",
	}
)

type nodesInfo struct {
	Counts      nodeCounts          `json:"_nodes"`
	ClusterName string              `json:"cluster_name"`
	Nodes       map[string]nodeInfo `json:"nodes"`
}

type nodeCounts struct {
	Total      int `json:"total"`
	Successful int `json:"successful"`
	Failed     int `json:"failed"`
}

type nodeInfo struct {
	Name             string            `json:"name"`
	TransportAddress string            `json:"transport_address"`
	Host             string            `json:"host"`
	IP               string            `json:"ip"`
	Version          string            `json:"version"`
	Flavor           string            `json:"build_flavor"`
	Type             string            `json:"build_type"`
	Hash             string            `json:"build_hash"`
	Roles            []string          `json:"roles"`
	Attributes       map[string]string `json:"attributes"`
	Transport        *transportInfo    `json:"transport,omitempty"`
	HTTP             *httpInfo         `json:"http,omitempty"`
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

// nodesInfo is what clients sniff. It asks no other node, so it also works when
// some are down or there is no master, which is when clients sniff most.
func (s *Server) nodesInfo(x *exchange) error {
	specs, metrics, err := x.params.nodesAndMetrics()
	if err != nil {
		return err
	}
	current, err := coordinate.CurrentState(x.ctx, s.Cluster.Master)
	if err != nil {
		return err
	}
	wants := func(metric string) bool {
		return len(metrics) == 0 || slices.Contains(metrics, metric) || slices.Contains(metrics, "_all")
	}
	response, v := nodesInfo{ClusterName: settings.ClusterName.Get(s.Settings), Nodes: map[string]nodeInfo{}}, build()
	for _, n := range s.Placement.SelectNodes(current, specs) {
		info := nodeInfo{
			Name: n.Name, TransportAddress: n.Address, Host: n.Host(), IP: n.Host(), Roles: append([]string{}, n.Roles...), Attributes: n.Attributes,
			Version: settings.ReportedVersion.Get(s.Settings), Flavor: v.Flavor, Type: v.Type, Hash: v.Hash,
		}
		if wants("transport") {
			info.Transport = &transportInfo{Bound: []string{n.Address}, Publish: n.Address}
		}
		if wants("http") {
			info.HTTP = &httpInfo{[]string{n.HTTPAddress}, n.HTTPAddress, n.MaxContentLength}
		}
		response.Nodes[n.ID] = info
	}
	response.Counts = nodeCounts{Total: len(response.Nodes), Successful: len(response.Nodes)}
	return x.encode(response, nil)
}

// nodesAndMetrics tells the two apart when the path has only one of them.
func (ps params) nodesAndMetrics() (specs, metrics []string, err error) {
	specs, metrics = ps.list("node_id"), ps.list("metric")
	isNode := func(word string) bool {
		return !slices.Contains(nodeMetrics, word) && !slices.Contains(absentNodeMetrics, word)
	}
	if len(metrics) == 0 && !slices.ContainsFunc(specs, isNode) || len(specs) == 1 && slices.Contains(absentNodeMetrics, specs[0]) {
		specs, metrics = nil, specs
	}
	for _, metric := range metrics {
		if !slices.Contains(nodeMetrics, metric) {
			return nil, nil, compat.Unsupported("[%s] under _nodes", metric)
		}
	}
	return specs, metrics, nil
}
