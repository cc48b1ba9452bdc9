package monitor

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// So many changes of master within that time are Elasticsearch's sign of trouble.
const unstableChanges, stablePeriod = 4, 30 * time.Minute

// Elasticsearch warns when there is room for fewer shards than these.
const yellowRoom, redRoom = 10, 5

var (
	noMaster = problem{id: "no_master", color: state.Red, cause: "This node follows no master.",
		effect: "Indices cannot change, and writes may fail.",
		action: "Start a majority of the master-eligible nodes, and check the network between them.",
		areas:  []string{"ingest", "deployment_management"}}
	unstableMaster = problem{id: "unstable_master", color: state.Yellow,
		cause: "The master has changed several times in the last 30 minutes.", effect: "Requests may wait for elections.",
		action: "Check the load on the master-eligible nodes, and the network between them.",
		areas:  []string{"ingest", "deployment_management"}}
	missingPrimary = problem{id: "primary_unassigned", color: state.Red, cause: "Some primary shards are unavailable.",
		effect: "Their indices refuse some writes, and searches miss documents.",
		action: "Ask _cluster/allocation/explain why.", areas: []string{"ingest", "search"}}
	missingReplica = problem{id: "replica_unassigned", color: state.Yellow, cause: "Some replica shards are unavailable.",
		effect: "Their indices have fewer copies than they ask for.",
		action: "Ask _cluster/allocation/explain why. Add data nodes, or lower index.number_of_replicas.", areas: []string{"search"}}
	fullDisk = problem{id: "disk_flood_stage", color: state.Red, cause: "Some disks are past the flood stage.",
		effect: "The indices on them refuse writes.",
		action: "Free disk space, or add data nodes.", areas: []string{"ingest"}}
	fillingDisk = problem{id: "disk_high_watermark", color: state.Yellow, cause: "Some disks are past the high watermark.",
		effect: "Shards move away from them, and writes may soon be refused.",
		action: "Free disk space, or add data nodes.", areas: []string{"ingest"}}
	littleRoom = problem{id: "shards_capacity", color: state.Yellow, cause: "The cluster is close to its limit of shards.",
		effect: "New indices may be refused.",
		action: "Delete indices, add data nodes, or raise cluster.max_shards_per_node.", areas: []string{"ingest"}}
)

type masterChange struct {
	nodeName
	since time.Time
}

func (s *Service) noteMaster(current *state.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := current.Nodes.Get(current.Master); n != nil && (len(s.masters) == 0 || s.masters[len(s.masters)-1].ID != n.ID) {
		s.masters = append(s.masters[max(0, len(s.masters)-unstableChanges):], masterChange{nodeName{n.ID, n.Name}, time.Now()})
	}
}

func (s *Service) checkMaster(_ context.Context, current *state.State) *indicator {
	details := struct {
		Current nodeName   `json:"current_master"`
		Recent  []nodeName `json:"recent_masters"`
	}{Recent: []nodeName{}}
	in, changes := &indicator{Symptom: "The cluster has a stable master node", Details: &details}, 0
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, r := range s.masters {
		details.Recent, changes = append(details.Recent, r.nodeName), changes+count(i > 0 && time.Since(r.since) < stablePeriod)
	}
	if master := current.Nodes.Get(current.Master); master == nil {
		in.find(noMaster, resources{})
	} else {
		details.Current = (nodeName{master.ID, master.Name})
		if changes >= unstableChanges {
			in.find(unstableMaster, resources{})
		}
	}
	return in
}

func (s *Service) checkShards(_ context.Context, current *state.State) *indicator {
	counts, affected := map[string]int{}, map[state.Color][]string{}
	for _, stage := range []string{"started", "creating", "initializing", "restarting", "unassigned"} {
		counts[stage+"_primaries"], counts[stage+"_replicas"] = 0, 0
	}
	for index := range current.Indices.All() {
		color := state.Green
		for _, sh := range index.Shards {
			for _, c := range sh.Copies {
				stage, kind, harm := stageOf(sh, &c), "_replicas", state.Yellow
				if c.Primary {
					kind, harm = "_primaries", state.Red
				}
				counts[stage+kind] += count(c.Replaces == "")
				if stage == "unassigned" || stage == "initializing" && c.Replaces == "" {
					color = max(color, harm)
				}
			}
		}
		affected[color] = append(affected[color], index.Name)
	}
	in := &indicator{Symptom: "This cluster has all shards available.", Details: counts}
	for _, p := range []problem{missingPrimary, missingReplica} {
		if affected[p.color] != nil {
			in.find(p, resources{Indices: affected[p.color]})
		}
	}
	return in
}

func stageOf(sh *state.Shard, c *state.Copy) string {
	switch primary := sh.Primary(); {
	case c.Status == state.Started:
		return "started"
	case len(sh.InSync) == 0 && primary.Unassigned != nil && !primary.Unassigned.Refused &&
		primary.Unassigned.Reason != state.AllocationFailed:
		return "creating"
	case c.Status == state.Initializing:
		return "initializing"
	}
	return "unassigned"
}

func (s *Service) checkDisks(ctx context.Context, current *state.State) *indicator {
	disks, values := s.Node.Master.Disks(ctx, current), s.Node.Master.Settings()
	guarded := settings.DiskThresholdEnabled.Get(values)
	var enough, unknown int
	var full, filling resources
	for _, n := range current.DataNodes() {
		switch disk := disks[n.ID]; {
		case disk.Total == 0:
			unknown++
		case guarded && disk.Free < settings.FloodStage.FreeBytes(values, disk.Total):
			full.Nodes = append(full.Nodes, nodeName{n.ID, n.Name})
		case guarded && disk.Free < settings.HighWatermark.FreeBytes(values, disk.Total):
			filling.Nodes = append(filling.Nodes, nodeName{n.ID, n.Name})
		default:
			enough++
		}
	}
	for index := range current.Indices.All() {
		if settings.ReadOnlyAllowDelete.Get(index.Settings) {
			full.Indices = append(full.Indices, index.Name)
		}
	}
	in := &indicator{Symptom: "The cluster has enough available disk space.", Details: map[string]int{
		"indices_with_readonly_block": len(full.Indices), "nodes_with_enough_disk_space": enough, "nodes_with_unknown_disk_status": unknown,
		"nodes_over_high_watermark": len(filling.Nodes), "nodes_over_flood_stage_watermark": len(full.Nodes),
	}}
	if full.Nodes != nil || full.Indices != nil {
		in.find(fullDisk, full)
	}
	if filling.Nodes != nil {
		in.find(fillingDisk, filling)
	}
	return in
}

func (s *Service) checkCapacity(_ context.Context, current *state.State) *indicator {
	type room struct {
		Max  int `json:"max_shards_in_cluster"`
		Used int `json:"current_used_shards"`
	}
	r := room{Max: settings.MaxShardsPerNode.Get(s.Node.Master.Settings()) * len(current.DataNodes()), Used: current.WantedCopies()}
	in, p := &indicator{Symptom: "The cluster has enough room to add new shards.", Details: map[string]room{"data": r, "frozen": {}}},
		littleRoom
	if r.Max-r.Used < redRoom {
		p.color = state.Red
	}
	if r.Max-r.Used < yellowRoom {
		in.find(p, resources{})
	}
	return in
}
