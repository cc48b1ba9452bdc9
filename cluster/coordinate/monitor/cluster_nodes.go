package monitor

import (
	"maps"
	"reflect"
	"slices"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/compat/settings"
)

type clusterNodes struct {
	Count    map[string]int `json:"count"`
	Versions []string       `json:"versions"`
	OS       struct {
		Available     int64        `json:"available_processors"`
		Allocated     int64        `json:"allocated_processors"`
		Names         []kindOfNode `json:"names"`
		PrettyNames   []kindOfNode `json:"pretty_names"`
		Architectures []kindOfNode `json:"architectures"`
		Memory        memoryStats  `json:"mem"`
	} `json:"os"`
	Process struct {
		CPU struct {
			Percent int64 `json:"percent"`
		} `json:"cpu"`
		OpenFiles spread[int64] `json:"open_file_descriptors"`
	} `json:"process"`
	Runtime struct {
		MaxUptime int64        `json:"max_uptime_in_millis"`
		Versions  []kindOfNode `json:"versions"`
		Memory    struct {
			Used int64 `json:"heap_used_in_bytes"`
			Max  int64 `json:"heap_max_in_bytes"`
		} `json:"mem"`
		Threads int64 `json:"threads"`
	} `json:"jvm"`
	Disk      Space                     `json:"fs"`
	Plugins   [0]string                 `json:"plugins"`
	Network   map[string]map[string]int `json:"network_types"`
	Discovery map[string]int            `json:"discovery_types"`
	Packaging []kindOfNode              `json:"packaging_types"`
	Ingest    struct {
		Pipelines  int      `json:"number_of_pipelines"`
		Processors struct{} `json:"processor_stats"`
	} `json:"ingest"`
	Pressure pressureStats `json:"indexing_pressure"`
}

// kindOfNode counts the nodes that agree in the fields that are set.
type kindOfNode struct {
	Name       string `json:"name,omitempty"`
	PrettyName string `json:"pretty_name,omitempty"`
	Arch       string `json:"arch,omitempty"`
	Flavor     string `json:"flavor,omitempty"`
	Type       string `json:"type,omitempty"`
	*Runtime
	Count int `json:"count"`
}

func tally(kinds *[]kindOfNode, kind kindOfNode) {
	i := slices.IndexFunc(*kinds, func(k kindOfNode) bool { k.Count = 0; return reflect.DeepEqual(k, kind) })
	if i < 0 {
		i, *kinds = len(*kinds), append(*kinds, kind)
	}
	(*kinds)[i].Count++
}

func summarizeNodes(infos map[string]*NodeInfo, stats map[string]*NodeStats) *clusterNodes {
	sum := &clusterNodes{
		Count:     map[string]int{"total": len(infos), "master": 0, "data": 0, "ingest": 0, "coordinating_only": 0},
		Network:   map[string]map[string]int{"http_types": {httpType: len(infos)}, "transport_types": {transportType: len(infos)}},
		Discovery: map[string]int{},
	}
	var memory host.Memory
	var openFiles []int64
	machines := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(infos)) {
		info, n := infos[id], stats[id]
		sum.describe(info)
		if !machines[n.Host] { // Several nodes on one machine must not each add its memory and disk.
			machines[n.Host], memory = true, host.Memory{Total: memory.Total + n.OS.Memory.Total, Used: memory.Used + n.OS.Memory.Used}
			plus(&sum.Disk, &n.Disk.Total)
		}
		plus(&sum.Pressure, n.Pressure)
		sum.Process.CPU.Percent, openFiles = sum.Process.CPU.Percent+n.Process.CPU.Percent, append(openFiles, n.Process.OpenFiles)
		r := &sum.Runtime
		r.MaxUptime, r.Threads = max(r.MaxUptime, n.Runtime.Uptime), r.Threads+n.Runtime.Threads.Count
		r.Memory.Used, r.Memory.Max = r.Memory.Used+n.Runtime.Memory.Used, r.Memory.Max+n.Runtime.Memory.Max
	}
	sum.OS.Memory, sum.Process.OpenFiles = memoryOf(memory), spreadOf(openFiles)
	return sum
}

func (sum *clusterNodes) describe(info *NodeInfo) {
	for _, role := range info.Roles {
		sum.Count[role]++
	}
	sum.Count["coordinating_only"] += count(len(info.Roles) == 0)
	if !slices.Contains(sum.Versions, info.Version) {
		sum.Versions = append(sum.Versions, info.Version)
	}
	given, _ := settings.FromJSON(info.Settings) // the node wrote them
	sum.Discovery[settings.DiscoveryType.Get(given)]++
	sum.OS.Available, sum.OS.Allocated = sum.OS.Available+info.OS.Available, sum.OS.Allocated+info.OS.Allocated
	tally(&sum.OS.Names, kindOfNode{Name: info.OS.Name})
	tally(&sum.OS.PrettyNames, kindOfNode{PrettyName: info.OS.PrettyName})
	tally(&sum.OS.Architectures, kindOfNode{Arch: info.OS.Arch})
	tally(&sum.Runtime.Versions, kindOfNode{Runtime: &info.Runtime.Runtime})
	tally(&sum.Packaging, kindOfNode{Flavor: info.Flavor, Type: info.Type})
}
