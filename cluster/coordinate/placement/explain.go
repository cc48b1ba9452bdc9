package placement

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// ExplainRequest asks why a copy is where it is. If it names no copy, the first unassigned one is
// explained.
type ExplainRequest struct {
	IncludeYes, IncludeDisks bool
	MasterTimeout            time.Duration

	index, node string
	shard       *int
	primary     *bool
}

// ParseBody reads which copy is meant, if there is a body.
func (q *ExplainRequest) ParseBody(body []byte) error {
	if parse.IsBlank(body) {
		return nil
	}
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("cluster/allocation/explain", parse.Options{
			parse.Var("index", r.String, &q.index),
			parse.Var("current_node", r.String, &q.node),
			parse.Optional("shard", r.Int, &q.shard),
			parse.Optional("primary", r.Bool, &q.primary),
		})
	})
	if err == nil && q.namesACopy() && (q.index == "" || q.shard == nil || q.primary == nil) {
		return compat.ValidationFailed("index, shard and primary must be specified together")
	}
	return err
}

func (q *ExplainRequest) namesACopy() bool {
	return q.index != "" || q.node != "" || q.shard != nil || q.primary != nil
}

// Explanation is the response of _cluster/allocation/explain.
type Explanation struct {
	Index        string          `json:"index"`
	Shard        int             `json:"shard"`
	Primary      bool            `json:"primary"`
	CurrentState string          `json:"current_state"`
	Unassigned   *unassignedInfo `json:"unassigned_info,omitempty"`
	CurrentNode  *namedNode      `json:"current_node,omitempty"`
	ClusterInfo  *clusterInfo    `json:"cluster_info,omitempty"`
	Explanation  string          `json:"explanation,omitempty"`

	CanAllocate         string `json:"can_allocate,omitempty"`
	AllocateExplanation string `json:"allocate_explanation,omitempty"`
	ConfiguredDelay     int64  `json:"configured_delay_in_millis,omitempty"`
	RemainingDelay      int64  `json:"remaining_delay_in_millis,omitempty"`

	CanRemain            string        `json:"can_remain_on_current_node,omitempty"`
	RemainDecisions      []deciderView `json:"can_remain_decisions,omitempty"`
	CanMove              string        `json:"can_move_to_other_node,omitempty"`
	MoveExplanation      string        `json:"move_explanation,omitempty"`
	CanRebalanceCluster  string        `json:"can_rebalance_cluster,omitempty"`
	CanRebalance         string        `json:"can_rebalance_to_other_node,omitempty"`
	RebalanceExplanation string        `json:"rebalance_explanation,omitempty"`

	TargetNode *namedNode         `json:"target_node,omitempty"`
	Nodes      []nodeDecisionView `json:"node_allocation_decisions,omitempty"`
}

type namedNode struct {
	ID               string            `json:"id"`
	Name             string            `json:"name"`
	TransportAddress string            `json:"transport_address"`
	Attributes       map[string]string `json:"attributes"`
	Roles            []string          `json:"roles"`
	WeightRanking    int               `json:"weight_ranking,omitempty"` // of the current node
}

type nodeDecisionView struct {
	ID               string            `json:"node_id"`
	Name             string            `json:"node_name"`
	TransportAddress string            `json:"transport_address"`
	Attributes       map[string]string `json:"node_attributes"`
	Roles            []string          `json:"roles"`
	Decision         string            `json:"node_decision"`
	WeightRanking    int               `json:"weight_ranking"`
	Deciders         []deciderView     `json:"deciders,omitempty"`
}

type deciderView struct {
	Decider     string `json:"decider"`
	Decision    string `json:"decision"`
	Explanation string `json:"explanation"`
}

type clusterInfo struct {
	Nodes map[string]nodeDisk `json:"nodes"`
}

type nodeDisk struct {
	Name  string    `json:"node_name"`
	Least diskUsage `json:"least_available"`
	Most  diskUsage `json:"most_available"`
}

type diskUsage struct {
	Total int64 `json:"total_bytes"`
	Used  int64 `json:"used_bytes"`
	Free  int64 `json:"free_bytes"`
}

// Explain answers _cluster/allocation/explain.
func (s *Service) Explain(ctx context.Context, q *ExplainRequest) (*Explanation, error) {
	in, err := s.allocatorInput(ctx, q.MasterTimeout)
	if err != nil {
		return nil, err
	}
	id, position, err := s.findCopy(in.State, q)
	if err != nil {
		return nil, err
	}
	ix := in.State.Index(id.IndexID())
	sh := in.State.Shard(id)
	c := &sh.Copies[position]
	entry := describeCopy(ix, id.Number, c)
	e := allocate.Explain(in, id, position)
	a := &Explanation{
		Index: id.Index, Shard: id.Number, Primary: c.Primary, CurrentState: strings.ToLower(entry.State), Unassigned: entry.Unassigned,
		CurrentNode: viewNode(in.State.Nodes.Get(c.Node)), TargetNode: viewNode(e.Target),
	}
	if a.CurrentNode != nil {
		a.CurrentNode.WeightRanking = e.Remain.Rank
	}
	if q.IncludeDisks {
		a.ClusterInfo = describeDisks(in)
	}
	switch {
	case c.Status == state.Unassigned:
		a.explainUnassigned(in.State, ix, sh, e)
	case entry.State == state.Started.String():
		a.explainStarted(e, q.IncludeYes)
	default:
		a.Explanation = "the copy is " + a.CurrentState + "; its progress is in the _recovery API"
		return a, nil
	}
	for _, v := range e.Nodes {
		n := viewNode(v.Node)
		decision := decisionName(v.Decision)
		if a.CanRemain == "yes" && v.Decision == allocate.Yes && v.Node != e.Target {
			decision = "worse_balance"
		}
		a.Nodes = append(a.Nodes, nodeDecisionView{
			ID: n.ID, Name: n.Name, TransportAddress: n.TransportAddress, Attributes: n.Attributes, Roles: n.Roles,
			Decision: decision, WeightRanking: v.Rank, Deciders: viewDeciders(v, q.IncludeYes),
		})
	}
	return a, nil
}

// findCopy returns the copy that a request asks about. Among replicas, it prefers an unassigned
// one.
func (s *Service) findCopy(st *state.State, q *ExplainRequest) (id state.ShardID, position int, err error) {
	isUnassigned := func(c state.Copy) bool { return c.Status == state.Unassigned }
	if !q.namesACopy() {
		position = -1
		// An unassigned primary is preferred to any replica.
		for candidate, sh := range st.Shards() {
			if i := slices.IndexFunc(sh.Copies, isUnassigned); i == 0 && position != 0 || i > 0 && position < 0 {
				id, position = candidate, i
			}
		}
		if position < 0 {
			err = compat.IllegalArgument(
				"There are no unassigned shards in this cluster. Specify an assigned shard in the request body to explain its allocation.")
		}
		return id, position, err
	}
	var nodeID string
	if id, err = findShard(st, q.index, *q.shard); err == nil && q.node != "" {
		nodeID, err = s.findNode(st, q.node)
	}
	if err != nil {
		return id, 0, err
	}
	position = -1
	for i, c := range st.Shard(id).Copies {
		if c.Primary == *q.primary && (nodeID == "" || c.Node == nodeID) && (position < 0 || isUnassigned(c)) {
			position = i
		}
	}
	if position < 0 {
		err = compat.IllegalArgument("unable to find a copy of %s with primary [%t] and current_node [%s]", id, *q.primary, q.node)
	}
	return id, position, err
}

func (a *Explanation) explainUnassigned(st *state.State, ix *state.Index, sh *state.Shard, e allocate.Explanation) {
	a.CanAllocate = decisionName(e.Decision)
	switch {
	case e.Decision == allocate.Yes:
		a.AllocateExplanation = "the copy is about to be allocated"
	case e.Decision == allocate.Throttle && a.Primary && sh.Primary().Unassigned.Failures > 0:
		a.AllocateExplanation = "the copy has failed for the reason in unassigned_info.details, and will be tried again"
	case sh.IsLost() && a.Primary:
		a.CanAllocate = "no_valid_shard_copy"
		a.AllocateExplanation = "no node of the cluster has a copy. Let one that has join, restore a snapshot, " +
			"or accept the loss with allocate_empty_primary in _cluster/reroute"
	case e.Decision == allocate.Throttle:
		a.AllocateExplanation = "the copy will be allocated once its node is ready for it"
	case e.Delay > 0:
		a.CanAllocate = "allocation_delayed"
		a.AllocateExplanation = "the copy's node has left, and is given time to return before the copy is rebuilt elsewhere"
		a.ConfiguredDelay = settings.NodeLeftDelay.Get(ix.Settings).Milliseconds()
		a.RemainingDelay = e.Delay.Milliseconds()
	case a.Primary && len(sh.InSync) > 0 && !slices.ContainsFunc(st.DataNodes(), func(n *state.Node) bool { return sh.InSyncOn(n.ID) }):
		var absent []string
		for _, member := range sh.InSync {
			absent = append(absent, member.Node)
		}
		a.CanAllocate = "no_valid_shard_copy"
		a.AllocateExplanation = "every acknowledged write is only on the nodes [" + strings.Join(absent, ", ") + "], which have left. " +
			"Bring one back, or accept the loss with allocate_stale_primary or allocate_empty_primary in _cluster/reroute"
	default:
		a.AllocateExplanation = "no node may take the copy; node_allocation_decisions says why"
	}
	a.Unassigned.LastStatus = a.CanAllocate
}

func (a *Explanation) explainStarted(e allocate.Explanation, includeYes bool) {
	a.CanRemain = decisionName(e.Remain.Decision)
	a.RemainDecisions = viewDeciders(e.Remain, includeYes)
	if e.Remain.Decision == allocate.No {
		a.CanMove = decisionName(e.Decision)
		a.MoveExplanation = "the copy may not remain on its node, and will move"
		if e.Decision == allocate.No {
			a.MoveExplanation = "the copy may not remain on its node, but no other may take it"
		}
		return
	}
	a.CanRebalanceCluster = "yes"
	a.CanRebalance = decisionName(e.Decision)
	switch {
	case !e.Rebalancing:
		a.CanRebalanceCluster = "no"
		a.RebalanceExplanation = "rebalancing is disabled, or waits for copies that are not yet active"
	case e.Decision == allocate.Yes:
		a.RebalanceExplanation = "moving the copy would improve the balance"
	default:
		a.RebalanceExplanation = "no move of this copy would improve the balance"
	}
}

func decisionName(d allocate.Decision) string { return [...]string{"no", "throttled", "yes"}[d] }

func viewDeciders(v allocate.NodeDecision, includeYes bool) (shown []deciderView) {
	for _, o := range v.Rules {
		if includeYes || o.Decision != allocate.Yes {
			shown = append(shown, deciderView{o.Rule, o.Decision.String(), o.Reason})
		}
	}
	return shown
}

func viewNode(node *state.Node) *namedNode {
	if node == nil {
		return nil
	}
	summary := summarize(node)
	return &namedNode{
		ID: node.ID, Name: node.Name, TransportAddress: node.Address, Attributes: summary.Attributes, Roles: summary.Roles,
		WeightRanking: 0,
	}
}

func describeDisks(in allocate.Input) *clusterInfo {
	info := &clusterInfo{map[string]nodeDisk{}}
	for id, disk := range in.Disks {
		usage := diskUsage{disk.Total, disk.Total - disk.Free, disk.Free}
		info.Nodes[id] = nodeDisk{in.State.Nodes.Get(id).Name, usage, usage}
	}
	return info
}
