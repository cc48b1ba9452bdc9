package placement

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

// ShardStores is the response of _shard_stores.
type ShardStores struct {
	Indices map[string]indexStores `json:"indices"`
}

type indexStores struct {
	Shards map[int]shardStores `json:"shards"`
}

type shardStores struct {
	Stores []store `json:"stores"`
}

type store struct {
	node                     *state.Node
	allocationID, allocation string
}

// MarshalJSON puts the node under its id, beside the other members.
func (s store) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{s.node.ID: summarize(s.node), "allocation_id": s.allocationID, "allocation": s.allocation})
}

// ViewStores lists the stores of each shard whose health is among statuses. Those are its assigned
// copies, and any other in-sync copy on a node of the cluster.
func ViewStores(st *state.State, indices []*state.Index, statuses []string) *ShardStores {
	response := &ShardStores{map[string]indexStores{}}
	for _, ix := range indices {
		shards := map[int]shardStores{}
		for number, sh := range ix.Shards {
			if slices.Contains(statuses, "all") || slices.Contains(statuses, ix.ShardHealth(number, time.Now()).Status.String()) {
				shards[number] = shardStores{storesOf(st, sh)}
				response.Indices[ix.Name] = indexStores{shards}
			}
		}
	}
	return response
}

func storesOf(st *state.State, sh *state.Shard) []store {
	stores := []store{}
	for _, c := range sh.Copies {
		if node := st.Nodes.Get(c.Node); node != nil && c.Primary {
			stores = append(stores, store{node, c.ID, "primary"})
		} else if node != nil {
			stores = append(stores, store{node, c.ID, "replica"})
		}
	}
	for _, member := range sh.InSync {
		if node := st.Nodes.Get(member.Node); node != nil && sh.On(member.Node) == nil {
			stores = append(stores, store{node, member.ID, "unused"})
		}
	}
	return stores
}
