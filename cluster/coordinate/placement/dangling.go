package placement

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// danglingTimeout bounds the wait for the master and the nodes.
const danglingTimeout = 30 * time.Second

// DanglingIndices lists the indices that nodes have folders of, and that the cluster does not know.
type DanglingIndices struct {
	Nodes struct {
		Total      int `json:"total"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"_nodes"`
	ClusterName string           `json:"cluster_name"`
	Indices     []*danglingIndex `json:"dangling_indices"`

	failure error // the first failure of any node
}

type danglingIndex struct {
	Name    string   `json:"index_name"`
	UUID    string   `json:"index_uuid"`
	Created int64    `json:"creation_date_millis"`
	NodeIDs []string `json:"node_ids"`

	definitions map[string]*state.LocalIndex // by node id
}

// ListDangling collects the dangling indices of every node.
func (s *Service) ListDangling(ctx context.Context) (*DanglingIndices, error) {
	ctx, cancel := context.WithTimeout(ctx, danglingTimeout)
	defer cancel()
	st, err := s.node.Master.Sync(ctx)
	if err != nil {
		return nil, err
	}
	nodes := slices.Collect(st.Nodes.All())
	found := make([][]shard.Dangling, len(nodes))
	failures := make([]error, len(nodes))
	var calls sync.WaitGroup
	for i, node := range nodes {
		calls.Go(func() { found[i], failures[i] = s.node.Shards.Dangling(ctx, st, node.ID) })
	}
	calls.Wait()

	list := &DanglingIndices{ClusterName: s.node.Transport.Self().ClusterName, Indices: []*danglingIndex{}, failure: cmp.Or(failures...)}
	byUUID := map[string]*danglingIndex{}
	for i, node := range nodes {
		if failures[i] != nil {
			list.Nodes.Failed++
		}
		for _, d := range found[i] {
			if byUUID[d.UUID] == nil {
				byUUID[d.UUID] = &danglingIndex{Name: "_na_", UUID: d.UUID, definitions: map[string]*state.LocalIndex{}}
			}
			byUUID[d.UUID].add(node.ID, d.Local)
		}
	}
	list.Nodes.Total = len(nodes)
	list.Nodes.Successful = len(nodes) - list.Nodes.Failed
	for _, uuid := range slices.Sorted(maps.Keys(byUUID)) {
		list.Indices = append(list.Indices, byUUID[uuid])
	}
	return list, nil
}

func (d *danglingIndex) add(nodeID string, local *state.LocalIndex) {
	d.NodeIDs = append(d.NodeIDs, nodeID)
	if local != nil {
		d.Name = local.ID.Name
		d.Created = local.Created().UnixMilli()
		d.definitions[nodeID] = local
	}
}

// findDangling returns the dangling index with a UUID. It needs an answer from every node, because
// the best copy may be on any of them.
func (s *Service) findDangling(ctx context.Context, uuid string, acceptDataLoss bool) (*danglingIndex, error) {
	list, err := s.ListDangling(ctx)
	if err != nil {
		return nil, err
	}
	if list.failure != nil {
		return nil, list.failure
	}
	at := slices.IndexFunc(list.Indices, func(d *danglingIndex) bool { return d.UUID == uuid })
	if at < 0 {
		return nil, compat.IllegalArgument("No dangling index found for UUID [%s]", uuid)
	}
	if !acceptDataLoss {
		return nil, compat.IllegalArgument("accept_data_loss must be set to true")
	}
	return list.Indices[at], nil
}

// ImportDangling adds a dangling index to the cluster.
func (s *Service) ImportDangling(ctx context.Context, uuid string, acceptDataLoss bool, t admin.Timeouts) (acknowledged bool, err error) {
	d, err := s.findDangling(ctx, uuid, acceptDataLoss)
	if err != nil {
		return false, err
	}
	if len(d.definitions) == 0 {
		return false, compat.IllegalArgument("the dangling index with UUID [%s] cannot be imported, as no node has its definition", uuid)
	}
	_, acknowledged, err = s.commit(ctx, state.NewImport(d.definitions, time.Now()), t)
	return acknowledged, err
}

// DeleteDangling has every node delete its folders of a dangling index.
func (s *Service) DeleteDangling(ctx context.Context, uuid string, acceptDataLoss bool, t admin.Timeouts) (acknowledged bool, err error) {
	if _, err := s.findDangling(ctx, uuid, acceptDataLoss); err != nil {
		return false, err
	}
	_, acknowledged, err = s.commit(ctx, &state.DeleteDangling{UUID: uuid}, t)
	return acknowledged, err
}
