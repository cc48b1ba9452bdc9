package placement

import (
	"context"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

type nodeSummary struct {
	Name             string            `json:"name"`
	EphemeralID      string            `json:"ephemeral_id"`
	TransportAddress string            `json:"transport_address"`
	ExternalID       string            `json:"external_id"`
	Attributes       map[string]string `json:"attributes"`
	Roles            []string          `json:"roles"`
}

func summarize(n *state.Node) nodeSummary {
	summary := nodeSummary{
		Name: n.Name, EphemeralID: n.Instance, TransportAddress: n.Address, ExternalID: n.Name, Attributes: n.Attributes,
		Roles: append([]string{}, n.Roles...),
	}
	if summary.Attributes == nil {
		summary.Attributes = map[string]string{}
	}
	return summary
}

// NodeLoad is a row of _cat/allocation.
type NodeLoad struct {
	Node   *state.Node // nil for the unassigned copies
	Copies int
	Disk   *allocate.Disk // nil if the node did not answer
}

// Loads returns what the selected data nodes hold. With no selection, it ends
// with the unassigned copies, if there are any.
func (s *Service) Loads(ctx context.Context, st *state.State, specs []string) (loads []NodeLoad) {
	copies := map[string]int{}
	for _, sh := range st.Shards() {
		for _, c := range sh.Copies {
			copies[c.Node]++
		}
	}
	disks := s.node.Master.Disks(ctx, st)
	for _, node := range coordinate.SelectNodes(st, s.node.Self.ID, specs) {
		if !node.HoldsData() {
			continue
		}
		load := NodeLoad{Node: node, Copies: copies[node.ID]}
		if disk, answered := disks[node.ID]; answered {
			load.Disk = &disk
		}
		loads = append(loads, load)
	}
	if len(specs) == 0 && copies[""] > 0 {
		loads = append(loads, NodeLoad{Copies: copies[""]})
	}
	return loads
}
