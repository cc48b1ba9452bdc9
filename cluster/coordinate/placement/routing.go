package placement

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// routingEntry is a copy as Elasticsearch's routing table shows it.
type routingEntry struct {
	State          string          `json:"state"`
	Primary        bool            `json:"primary"`
	Node           *string         `json:"node"`
	RelocatingNode *string         `json:"relocating_node"`
	Shard          int             `json:"shard"`
	Index          string          `json:"index"`
	AllocationID   *allocationID   `json:"allocation_id,omitempty"`
	Unassigned     *unassignedInfo `json:"unassigned_info,omitempty"`
}

type allocationID struct {
	ID           string `json:"id"`
	RelocationID string `json:"relocation_id,omitempty"`
}

type unassignedInfo struct {
	Reason     string `json:"reason"`
	At         string `json:"at"`
	Failures   int    `json:"failed_allocation_attempts,omitempty"`
	Delayed    bool   `json:"delayed,omitempty"`
	Details    string `json:"details,omitempty"`
	LastNode   string `json:"last_node,omitempty"`
	LastStatus string `json:"last_allocation_status,omitempty"`
}

func describeCopy(ix *state.Index, number int, c *state.Copy) routingEntry {
	entry := routingEntry{State: c.Status.String(), Primary: c.Primary, Shard: number, Index: ix.Name}
	if c.Status != state.Unassigned {
		entry.Node = &c.Node
		entry.AllocationID = &allocationID{ID: c.ID}
	}
	if target := ix.Shards[number].Target(*c); target != nil {
		entry.State = "RELOCATING"
		entry.RelocatingNode = &target.Node
		entry.AllocationID.RelocationID = target.ID
	}
	if a := c.Unassigned; a != nil {
		entry.Unassigned = &unassignedInfo{
			Reason: a.Reason, At: compat.FormatTime(a.At), Failures: a.Failures,
			Delayed: ix.Delay(c, time.Now()) > 0, Details: a.Details, LastNode: a.LastNode,
		}
	}
	return entry
}

// SearchShards is the response of _search_shards.
type SearchShards struct {
	Nodes   map[string]searchedNode  `json:"nodes"`
	Indices map[string]searchedIndex `json:"indices"`
	Shards  [][]routingEntry         `json:"shards"`
}

type searchedNode struct {
	nodeSummary
	Version string `json:"version"`

	// taut has no index versions, but clients require these fields.
	MinIndexVersion int `json:"min_index_version"`
	MaxIndexVersion int `json:"max_index_version"`
}

type searchedIndex struct {
	Aliases []string        `json:"aliases,omitempty"`
	Filter  json.RawMessage `json:"filter,omitempty"`
}

func describeSearched(ix *coordinate.Selected) (view searchedIndex) {
	for _, alias := range ix.Via {
		view.Aliases = append(view.Aliases, alias.Name)
	}
	if filters := ix.Filters(); len(filters) == 1 {
		view.Filter = filters[0]
	} else if len(filters) > 1 {
		view.Filter = fmt.Appendf(nil, `{"bool":{"should":[%s]}}`, bytes.Join(filters, []byte(",")))
	}
	return view
}

// SearchShards lists the copies that a search could use, each shard's in the
// order in which it would try them.
func (s *Service) SearchShards(
	st *state.State, indices []coordinate.Selected, routing []string, preference coordinate.Preference,
) *SearchShards {
	response := &SearchShards{map[string]searchedNode{}, map[string]searchedIndex{}, [][]routingEntry{}}
	plan := s.reads.Plan(st, preference)
	for _, ix := range indices {
		response.Indices[ix.Name] = describeSearched(&ix)
		routed := ix.Routed(routing)
		for number, sh := range ix.Shards {
			if !preference.Visits(number) || !routed(number) {
				continue
			}
			copies := []routingEntry{}
			for _, nodeID := range plan.Candidates(ix.ShardID(number)) {
				copies = append(copies, describeCopy(ix.Index, number, sh.On(nodeID)))
				response.Nodes[nodeID] = searchedNode{
					nodeSummary: summarize(st.Nodes.Get(nodeID)), Version: settings.ReportedVersion.Get(s.node.Master.Settings()),
				}
			}
			response.Shards = append(response.Shards, copies)
		}
	}
	return response
}
