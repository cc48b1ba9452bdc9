package monitor

import (
	"math"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/compat/settings"
)

type osStats struct {
	Timestamp int64 `json:"timestamp"`
	CPU       struct {
		Percent int64              `json:"percent"`
		Load    map[string]float64 `json:"load_average"`
	} `json:"cpu"`
	Memory memoryStats `json:"mem"`
	Swap   memoryStats `json:"swap"`
}

type memoryStats struct {
	Total       int64 `json:"total_in_bytes"`
	Free        int64 `json:"free_in_bytes"`
	Used        int64 `json:"used_in_bytes"`
	FreePercent int64 `json:"free_percent"`
	UsedPercent int64 `json:"used_percent"`
}

func memoryOf(m host.Memory) memoryStats {
	return memoryStats{
		Total: m.Total, Free: m.Total - m.Used, Used: m.Used, FreePercent: percent(m.Total-m.Used, m.Total),
		UsedPercent: percent(m.Used, m.Total),
	}
}

func percent(part, whole int64) int64 {
	return int64(math.Round(100 * float64(part) / float64(max(whole, 1))))
}

type processStats struct {
	Timestamp int64 `json:"timestamp"`
	OpenFiles int64 `json:"open_file_descriptors"`
	MaxFiles  int64 `json:"max_file_descriptors"`
	CPU       struct {
		Percent int64 `json:"percent"`
		Millis  int64 `json:"total_in_millis"`
	} `json:"cpu"`
	Memory struct {
		Virtual  int64 `json:"total_virtual_in_bytes"`
		Resident int64 `json:"resident_in_bytes"`
	} `json:"mem"`
}

func (s *Service) readMachine(now int64) (*osStats, *processStats) {
	self := host.ReadProcess()
	machine := &osStats{Timestamp: now, Memory: memoryOf(host.ReadMemory()), Swap: memoryOf(host.ReadSwap())}
	process := &processStats{Timestamp: now, OpenFiles: self.OpenFiles, MaxFiles: self.MaxFiles}
	machine.CPU.Percent, process.CPU.Percent = s.cpu.Percent()
	machine.CPU.Load, process.CPU.Millis = host.Load(), self.CPU.Milliseconds()
	process.Memory.Virtual, process.Memory.Resident = self.Virtual, self.Resident
	return machine, process
}

// runtimeStats puts Go's runtime in the words of the JVM's. The heap has no
// generations, and all of it is the old pool, by which dashboards judge memory
// pressure. Collections are short and frequent, as young ones are.
type runtimeStats struct {
	Timestamp int64     `json:"timestamp"`
	Uptime    int64     `json:"uptime_in_millis"`
	Memory    heapStats `json:"mem"`
	Threads   struct {
		Count      int64 `json:"count"`
		Goroutines int   `json:"goroutines"`
	} `json:"threads"`
	GC struct {
		Collectors struct {
			Young collections `json:"young"`
			Old   collections `json:"old"`
		} `json:"collectors"`
	} `json:"gc"`
	Buffers struct {
		Mapped bufferPool `json:"mapped"`
		Direct bufferPool `json:"direct"`
	} `json:"buffer_pools"`
}

type heapStats struct {
	Used           int64               `json:"heap_used_in_bytes"`
	Percent        int64               `json:"heap_used_percent"`
	Committed      int64               `json:"heap_committed_in_bytes"`
	Max            int64               `json:"heap_max_in_bytes"`
	OtherUsed      int64               `json:"non_heap_used_in_bytes"`
	OtherCommitted int64               `json:"non_heap_committed_in_bytes"`
	Pools          map[string]heapPool `json:"pools"`
}

type heapPool struct {
	Used int64 `json:"used_in_bytes"`
	Max  int64 `json:"max_in_bytes"`
}

type collections struct {
	Count  int64 `json:"collection_count"`
	Millis int64 `json:"collection_time_in_millis"`
}

type bufferPool struct {
	Count    int64 `json:"count"`
	Used     int64 `json:"used_in_bytes"`
	Capacity int64 `json:"total_capacity_in_bytes"`
}

// readRuntime reads the figures of Go's runtime. It reports the node's segments as the pool of
// mapped buffers.
func (s *Service) readRuntime(now int64, indices *Stats) *runtimeStats {
	read := func(name string) int64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	const heap = "/memory/classes/heap/"
	used, limit := read(heap+"objects:bytes"), s.heapLimit()
	committed := used + read(heap+"unused:bytes") + read(heap+"free:bytes")
	other := max(read("/memory/classes/total:bytes")-read(heap+"released:bytes")-committed, 0)
	r := &runtimeStats{Timestamp: now, Uptime: time.Since(s.started).Milliseconds()}
	r.Memory = heapStats{
		Used: used, Percent: percent(used, limit), Committed: committed, Max: limit, OtherUsed: other, OtherCommitted: other,
		Pools: map[string]heapPool{"old": {used, limit}},
	}
	r.Threads.Count, r.Threads.Goroutines = read("/sched/threads/total:threads"), runtime.NumGoroutine()
	var gc debug.GCStats
	debug.ReadGCStats(&gc)
	r.GC.Collectors.Young = collections{gc.NumGC, gc.PauseTotal.Milliseconds()}
	r.Buffers.Mapped = bufferPool{indices.Segments.Count, indices.Store.Bytes, indices.Store.Bytes}
	return r
}

// heapLimit is the collector's own where it has one, as GOMEMLIMIT may have set it.
func (s *Service) heapLimit() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit
	}
	return s.Node.MemoryLimit
}

type diskStats struct {
	Timestamp int64      `json:"timestamp"`
	Total     Space      `json:"total"`
	Data      []dataPath `json:"data"`
}

// Space is that of a disk. What only root may use is not counted as free.
type Space struct {
	Total     int64 `json:"total_in_bytes"`
	Free      int64 `json:"free_in_bytes"`
	Available int64 `json:"available_in_bytes"`
}

type dataPath struct {
	Path  string `json:"path"`
	Mount string `json:"mount,omitempty"`
	Type  string `json:"type,omitempty"`
	Space
}

func (s *Service) readDisk(now int64) *diskStats {
	total, free := s.Node.DiskSpace()
	path, _ := filepath.Abs(settings.PathData.Get(s.Settings)) // the folder is open
	mount, kind := host.MountOf(path)
	return &diskStats{now, Space{total, free, free}, []dataPath{{path, mount, kind, Space{total, free, free}}}}
}
