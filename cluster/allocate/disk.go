package allocate

import (
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// Disk is a node's report on its data folder, in bytes.
type Disk struct {
	Total, Free int64
	Shards      map[string]map[int]int64 // by index UUID and shard number
}

// ShardBytes returns the size of all the node's copies.
func (d Disk) ShardBytes() (total int64) {
	for _, sizes := range d.Shards {
		for _, size := range sizes {
			total += size
		}
	}
	return total
}

func (d Disk) sizeOf(id state.ShardID) int64 { return d.Shards[id.UUID][id.Number] }

// diskSpace holds a disk's free bytes, and the free bytes that each watermark requires.
type diskSpace struct {
	free             int64 // minus the size of the copies that are moving in
	leaving          int64 // the size of the copies that are moving out
	low, high, flood int64
}

func (in Input) spaceOf(nodeID string) *diskSpace {
	disk := in.Disks[nodeID]
	if disk.Total == 0 || !settings.DiskThresholdEnabled.Get(in.Settings) {
		return nil
	}
	return &diskSpace{
		free:  disk.Free,
		low:   settings.LowWatermark.FreeBytes(in.Settings, disk.Total),
		high:  settings.HighWatermark.FreeBytes(in.Settings, disk.Total),
		flood: settings.FloodStage.FreeBytes(in.Settings, disk.Total),
	}
}

func (s *diskSpace) expect(bytes int64) {
	if s != nil {
		s.free -= max(bytes, 0)
	}
}

func (s *diskSpace) release(bytes int64) {
	if s != nil {
		s.leaving += bytes
	}
}

func checkDisk(_ *model, p placement) (Decision, string) {
	switch disk := p.to.disk; {
	case disk == nil:
		return Yes, "the disk's use is not known, or the watermarks are off"
	case p.to == p.from:
		if disk.free+disk.leaving < disk.high {
			return No, "the node's disk is past [cluster.routing.allocation.disk.watermark.high]"
		}
	case disk.free-p.shard.size < disk.high:
		return No, "with this copy the node's disk would be past [cluster.routing.allocation.disk.watermark.high]"
	case disk.free < disk.low && !p.isNew():
		return No, "the node's disk is past [cluster.routing.allocation.disk.watermark.low]"
	}
	return Yes, "the node has enough disk space"
}

// FloodStageCommands returns the commands that block writes to indices with a copy on a disk past
// the flood stage, and that unblock those whose disks are all known to be below the high watermark.
func FloodStageCommands(in Input) (commands []*state.UpdateSettings) {
	flooded := map[string]bool{}
	roomy := map[string]bool{}
	for _, n := range in.State.DataNodes() {
		disk := in.spaceOf(n.ID)
		flooded[n.ID] = disk != nil && disk.free < disk.flood
		roomy[n.ID] = disk != nil && disk.free >= max(disk.high, disk.flood) || !settings.DiskThresholdEnabled.Get(in.Settings)
	}
	for ix := range in.State.Indices.All() {
		block, release := false, true
		for _, sh := range ix.Shards {
			for _, c := range sh.Copies {
				block = block || flooded[c.Node]
				release = release && (c.Node == "" || roomy[c.Node])
			}
		}
		var value settings.Value
		switch blocked := settings.ReadOnlyAllowDelete.Get(ix.Settings); {
		case block && !blocked:
			value = settings.Text("true")
		case release && blocked:
			value = settings.Value{Null: true}
		default:
			continue
		}
		changes := settings.Values{settings.ReadOnlyAllowDelete.Name: value}
		commands = append(commands, &state.UpdateSettings{Indices: []state.IndexID{ix.ID()}, Changes: changes, At: in.Now})
	}
	return commands
}
