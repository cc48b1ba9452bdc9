package settings

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
)

// Unlimited is the value of a count that has no limit.
const Unlimited = -1

// Settings of the cluster that say where shards go, and how fast.
var (
	AllocationEnable = Define(Cluster, "cluster.routing.allocation.enable", "all", allocationModes, Dynamic,
		"Which copies may be allocated: all, primaries, new_primaries or none. A primary may always restart in place.")
	RebalanceEnable = Define(Cluster, "cluster.routing.rebalance.enable", "all", rebalanceModes, Dynamic,
		"Which copies may move to even out the nodes: all, primaries, replicas or none.")
	AllocationInclude = Define(Cluster, "cluster.routing.allocation.include.*", "", List, Dynamic,
		"Shards go only to nodes that match one of these: _name, _id, _ip, _host or an attribute.")
	AllocationRequire = Define(Cluster, "cluster.routing.allocation.require.*", "", List, Dynamic,
		"Shards go only to nodes that match all of these.")
	AllocationExclude = Define(Cluster, "cluster.routing.allocation.exclude.*", "", List, Dynamic,
		"Shards leave the nodes that match any of these.")
	AwarenessAttributes = Define(Cluster, "cluster.routing.allocation.awareness.attributes", "", List, Dynamic,
		"Node attributes, such as zone, over whose values each shard's copies are spread.")
	AwarenessForce = Define(Cluster, "cluster.routing.allocation.awareness.force.*", "", forcedValues, Dynamic,
		"As zone.values: zones that keep their share of copies unassigned while they have no node.")
	TotalShardsPerNode = Define(Cluster, "cluster.routing.allocation.total_shards_per_node", "-1", AtLeast(Unlimited), Dynamic,
		"The most copies that are allocated to one node; -1 for no limit.")
	MaxShardsPerNode = Define(Cluster, "cluster.max_shards_per_node", "1000", AtLeast(1), Dynamic,
		"An index is refused if the cluster would then have more copies than this for each data node.")
	ConcurrentRebalance = Define(Cluster, "cluster.routing.allocation.cluster_concurrent_rebalance", "2", AtLeast(Unlimited), Dynamic,
		"How many copies may move at once to even out the nodes; -1 for no limit.")
	ConcurrentRecoveries = Define(Cluster, "cluster.routing.allocation.node_concurrent_recoveries", "2", AtLeast(0), Dynamic,
		"How many copies a node may receive at once, and how many it may send.")
	InitialPrimaryRecoveries = Define(Cluster, "cluster.routing.allocation.node_initial_primaries_recoveries", "64", AtLeast(0), Dynamic,
		"How many primaries a node is given to open from its own disk at once. It opens four at a time, or one for each core.")
	RecoveryBytesPerSecond = Define(Cluster, "indices.recovery.max_bytes_per_sec", "40mb", Bytes, Dynamic,
		"How fast a node sends segment files to others; 0 for no limit.")

	DiskThresholdEnabled = Define(Cluster, "cluster.routing.allocation.disk.threshold_enabled", "true", Bool, Dynamic,
		"Whether the disk watermarks apply.")
	DiskCheckInterval = Define(Cluster, "cluster.info.update.interval", "30s", DurationAtLeast(time.Second), Dynamic,
		"How often the master asks how full the disks are.")
	LowWatermark = defineWatermark("low", "85%", "200gb",
		"Past this a node is given no more copies, except the primaries of new indices.")
	HighWatermark = defineWatermark("high", "90%", "150gb",
		"Past this a node is given no copies, and its own move away.")
	FloodStage = defineWatermark("flood_stage", "95%", "100gb",
		"Past this a node's indices refuse writes, until it is back under the high watermark.")
)

// Settings of an index that say where its shards go.
var (
	AutoExpandReplicas = Define(Index, "index.auto_expand_replicas", "false", parseReplicaRange, Dynamic,
		"A range such as 0-1 or 0-all, within which the number of replicas follows the number of data nodes.")
	NodeLeftDelay = Define(Index, "index.unassigned.node_left.delayed_timeout", "1m", DurationAtLeast(0), Dynamic,
		"How long a replica waits for its node to return before it is rebuilt on another.")
	AllocationMaxRetries = Define(Index, "index.allocation.max_retries", "5", AtLeast(0), Dynamic,
		"How often in a row a copy may fail before it waits for _cluster/reroute?retry_failed, or for a node to join.")
	IndexAllocationEnable = Define(Index, "index.routing.allocation.enable", "all", allocationModes, Dynamic,
		"Replaces cluster.routing.allocation.enable for this index.")
	IndexRebalanceEnable = Define(Index, "index.routing.rebalance.enable", "all", rebalanceModes, Dynamic,
		"Replaces cluster.routing.rebalance.enable for this index.")
	IndexAllocationInclude = Define(Index, "index.routing.allocation.include.*", "", List, Dynamic,
		"The index goes only to nodes that match one of these: _name, _id, _ip, _host or an attribute.")
	IndexAllocationRequire = Define(Index, "index.routing.allocation.require.*", "", List, Dynamic,
		"The index goes only to nodes that match all of these.")
	IndexAllocationExclude = Define(Index, "index.routing.allocation.exclude.*", "", List, Dynamic,
		"The index leaves the nodes that match any of these.")
	IndexTotalShardsPerNode = Define(Index, "index.routing.allocation.total_shards_per_node", "-1", AtLeast(Unlimited), Dynamic,
		"The most copies of this index on one node; -1 for no limit.")
	ReadOnlyAllowDelete = Define(Index, "index.blocks.read_only_allow_delete", "false", Bool, Dynamic,
		"Whether writes are refused for want of disk space. The master sets and clears it at the flood stage.")
)

var (
	allocationModes = OneOf("all", "primaries", "new_primaries", "none")
	rebalanceModes  = OneOf("all", "primaries", "replicas", "none")
)

func forcedValues(name, text string) ([]string, error) {
	if !strings.HasSuffix(name, ".values") {
		return nil, compat.IllegalArgument("unknown setting [%s]: did you mean [%s.values]?", name, name)
	}
	return List(name, text)
}

// ReplicaRange is the value of index.auto_expand_replicas.
type ReplicaRange struct {
	Enabled  bool
	Min, Max int
}

func parseReplicaRange(name, text string) (ReplicaRange, error) {
	if text == "false" {
		return ReplicaRange{}, nil
	}
	low, high, _ := strings.Cut(text, "-")
	if high == "all" {
		high = strconv.Itoa(math.MaxInt32)
	}
	least, lowErr := NumberOfReplicas.parse(name, low)
	most, highErr := AtLeast(least)(name, high)
	if lowErr != nil || highErr != nil {
		return ReplicaRange{}, Invalid(name, text, "must be [false] or a range such as [0-1] or [0-all]")
	}
	return ReplicaRange{true, least, most}, nil
}

// Watermark is a level of disk use: a share that is used, or a size that is free.
type Watermark struct {
	*Setting[diskLevel]
	headroom *Setting[int64]
}

type diskLevel struct {
	usedShare float64 // negative if the level is a size
	freeBytes int64
}

func defineWatermark(level, share, headroom, help string) Watermark {
	name := "cluster.routing.allocation.disk.watermark." + level
	return Watermark{
		Define(Cluster, name, share, parseDiskLevel, Dynamic, help+" A share that is used, or a size that is free."),
		Define(Cluster, name+".max_headroom", headroom, compat.ParseBytes, Dynamic,
			"The most free space that this watermark asks for as a share. The default applies only beside the watermark's own."),
	}
}

func parseDiskLevel(name, text string) (diskLevel, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if err != nil {
		free, err := Bytes(name, text)
		return diskLevel{-1, free}, err
	}
	if isPercent {
		share /= 100
	}
	if share >= 0 && share <= 1 {
		return diskLevel{usedShare: share}, nil
	}
	return diskLevel{}, Invalid(name, text, "must be a percentage, a ratio between 0 and 1, or a size")
}

// FreeBytes returns how much of a disk must be free to stay under the watermark.
func (w Watermark) FreeBytes(values Values, diskSize int64) int64 {
	level := w.Get(values)
	if level.usedShare < 0 {
		return level.freeBytes
	}
	free := int64(float64(diskSize) * (1 - level.usedShare))
	if headroom := w.headroom.Get(values); headroom >= 0 && (w.headroom.IsSet(values) || !w.IsSet(values)) {
		return min(free, headroom)
	}
	return free
}
