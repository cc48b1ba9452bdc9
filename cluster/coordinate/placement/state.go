package placement

import (
	"slices"
	"strconv"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// StateMetrics are the parts of the cluster state that a request can name.
var StateMetrics = []string{
	"_all", "none", "version", "master_node", "blocks", "nodes", "metadata", "routing_table", "routing_nodes", "customs",
}

// StateView is the cluster state as Elasticsearch shows it.
type StateView struct {
	TimedOut     *bool                  `json:"wait_for_timed_out,omitempty"`
	ClusterName  string                 `json:"cluster_name,omitempty"`
	ClusterUUID  string                 `json:"cluster_uuid,omitempty"`
	Version      uint64                 `json:"version,omitempty"`
	StateUUID    string                 `json:"state_uuid,omitempty"`
	MasterNode   string                 `json:"master_node,omitempty"`
	Blocks       *blocksView            `json:"blocks,omitempty"`
	Nodes        map[string]nodeSummary `json:"nodes,omitempty"`
	Metadata     *metadataView          `json:"metadata,omitempty"`
	RoutingTable *routingTable          `json:"routing_table,omitempty"`
	RoutingNodes *routingNodes          `json:"routing_nodes,omitempty"`
}

// StateRequest selects parts of the cluster state.
type StateRequest struct {
	Metrics      []string       // none for all
	Indices      []*state.Index // the indices whose metadata and routing are shown
	Filtered     bool           // the request names indices, so templates, scripts and pipelines are left out
	FlatSettings bool
}

// ViewState shows the parts of a state that are asked for.
func (s *Service) ViewState(st *state.State, r StateRequest) *StateView {
	wants := func(metric string) bool {
		return len(r.Metrics) == 0 || slices.Contains(r.Metrics, metric) || slices.Contains(r.Metrics, "_all")
	}
	view := &StateView{ClusterName: settings.ClusterName.Get(s.node.Master.Settings()), ClusterUUID: st.UUID}
	if wants("version") {
		// The version can serve as the UUID, because Raft gives a cluster only one state of each
		// version.
		view.Version = st.Version
		view.StateUUID = st.UUID + "-" + strconv.FormatUint(st.Version, 10)
	}
	if wants("master_node") {
		view.MasterNode = st.Master
	}
	if wants("blocks") {
		view.Blocks = s.viewBlocks(st)
	}
	if wants("nodes") {
		view.Nodes = map[string]nodeSummary{}
		for node := range st.Nodes.All() {
			view.Nodes[node.ID] = summarize(node)
		}
	}
	if wants("metadata") {
		view.Metadata = s.viewMetadata(st, &r)
	}
	if wants("routing_table") {
		view.RoutingTable = viewRouting(r.Indices)
	}
	if wants("routing_nodes") {
		view.RoutingNodes = viewRoutingNodes(st, r.Indices)
	}
	return view
}

// rerouted returns the parts of the state that the response to a reroute includes.
func (s *Service) rerouted(st *state.State, metrics []string) *StateView {
	if slices.Contains(metrics, "none") {
		return nil
	}
	if len(metrics) == 0 {
		metrics = slices.DeleteFunc(slices.Clone(StateMetrics), func(metric string) bool {
			return metric == "_all" || metric == "metadata"
		})
	}
	return s.ViewState(st, StateRequest{Metrics: metrics, Indices: slices.Collect(st.Indices.All())})
}

type blocksView struct {
	Global  map[int]blockView            `json:"global,omitempty"`
	Indices map[string]map[int]blockView `json:"indices,omitempty"`
}

type blockView struct {
	Description string   `json:"description"`
	Retryable   bool     `json:"retryable"`
	Levels      []string `json:"levels"`
}

func (s *Service) viewBlocks(st *state.State) *blocksView {
	view := &blocksView{describeBlocks(coordinate.ClusterBlocks(s.node.Master.Settings())), map[string]map[int]blockView{}}
	for ix := range st.Indices.All() {
		if blocks := coordinate.BlocksOn(ix); blocks != nil {
			view.Indices[ix.Name] = describeBlocks(blocks)
		}
	}
	return view
}

var blockLevels = []struct {
	name string
	bars coordinate.Access
}{{"read", coordinate.Read}, {"write", coordinate.Write}, {"metadata_read", coordinate.Describe}, {"metadata_write", coordinate.Alter}}

func describeBlocks(blocks []coordinate.Block) map[int]blockView {
	byID := map[int]blockView{}
	for _, b := range blocks {
		view := blockView{Description: b.Description}
		for _, level := range blockLevels {
			if b.Bars&level.bars != 0 {
				view.Levels = append(view.Levels, level.name)
			}
		}
		byID[b.ID] = view
	}
	return byID
}

type routingTable struct {
	Indices map[string]indexRouting `json:"indices"`
}

type indexRouting struct {
	Shards map[int][]routingEntry `json:"shards"`
}

// viewRouting returns the routing table. A relocating copy is shown once, at its source.
func viewRouting(indices []*state.Index) *routingTable {
	table := &routingTable{map[string]indexRouting{}}
	for _, ix := range indices {
		shards := map[int][]routingEntry{}
		for number, sh := range ix.Shards {
			for _, c := range sh.Copies {
				if c.Replaces == "" {
					shards[number] = append(shards[number], describeCopy(ix, number, &c))
				}
			}
		}
		table.Indices[ix.Name] = indexRouting{shards}
	}
	return table
}

type routingNodes struct {
	Unassigned []routingEntry            `json:"unassigned"`
	Nodes      map[string][]routingEntry `json:"nodes"`
}

func viewRoutingNodes(st *state.State, indices []*state.Index) *routingNodes {
	view := &routingNodes{[]routingEntry{}, map[string][]routingEntry{}}
	for _, node := range st.DataNodes() {
		view.Nodes[node.ID] = []routingEntry{}
	}
	for _, ix := range indices {
		for number, sh := range ix.Shards {
			for _, c := range sh.Copies {
				if entry := describeCopy(ix, number, &c); c.Status == state.Unassigned {
					view.Unassigned = append(view.Unassigned, entry)
				} else {
					view.Nodes[c.Node] = append(view.Nodes[c.Node], entry)
				}
			}
		}
	}
	return view
}
