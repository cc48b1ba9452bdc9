package server

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/cat"
)

var catNodesParams = slices.Concat(catParams, flags("full_id include_unloaded_segments"))

type nodeRow struct {
	*state.Node
	shownID  string
	isMaster bool
	// These are nil if the node did not answer.
	info  *monitor.NodeInfo
	stats *monitor.NodeStats
}

// nodeRows asks every node for what the tables about nodes show.
func (s *Server) nodeRows(x *exchange, current *state.State, detail monitor.Detail) (rows []nodeRow) {
	const shortID = 4
	to := monitor.NodeSelection{Nodes: slices.Collect(current.Nodes.All()), Timeout: monitor.Timeout / 2}
	var infos *monitor.Answers[monitor.NodeInfo]
	var asking sync.WaitGroup
	asking.Go(func() {
		infos = s.Monitor.NodeInfo(x.ctx, to, monitor.InfoRequest{Metrics: []string{"jvm", "thread_pool"}})
	})
	stats := s.Monitor.NodeStats(x.ctx, to, monitor.StatsRequest{Indices: detail})
	asking.Wait()
	for _, n := range to.Nodes {
		row := nodeRow{Node: n, shownID: n.ID, isMaster: n.ID == current.Master, info: infos.Nodes[n.ID], stats: stats.Nodes[n.ID]}
		if !x.params.flag("full_id", false) {
			row.shownID = n.ID[:min(shortID, len(n.ID))]
		}
		rows = append(rows, row)
	}
	return rows
}

var nodeColumns = cat.Table[nodeRow]{
	cat.OnRequest("id,nodeId", "node id", func(n *nodeRow) cat.Cell { return cat.Text(n.shownID) }),
	cat.OnRequest("pid,p", "process id", func(n *nodeRow) cat.Cell { return n.pid() }),
	cat.Shown("ip,i", "address", func(n *nodeRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.OnRequest("port,po", "transport port", func(n *nodeRow) cat.Cell { return portOf(n.Node) }),
	cat.OnRequest("http_address,http", "address for clients", func(n *nodeRow) cat.Cell { return cat.Text(n.HTTPAddress) }),
	cat.OnRequest("version,v", "reported version", particular(func(n *monitor.NodeInfo) string { return n.Version })),
	cat.OnRequest("type,t", "kind of build", particular(func(n *monitor.NodeInfo) string { return n.Type })),
	cat.OnRequest("build,b", "its commit", particular(func(n *monitor.NodeInfo) string { return n.Hash })),
	cat.OnRequest("jdk,j", "version of Go", particular(func(n *monitor.NodeInfo) string { return n.Runtime.Version })),
	cat.OnRequest("disk.total,dt,diskTotal", "size of the disk", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.Disk.Total.Total)
	})),
	cat.OnRequest("disk.used,du,diskUsed", "space in use", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.Disk.Total.Total - n.Disk.Total.Free)
	})),
	cat.OnRequest("disk.avail,d,da,disk,diskAvail", "free space", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.Disk.Total.Free)
	})),
	cat.OnRequest("disk.used_percent,dup,diskUsedPercent", "share in use", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Decimal(100 * float64(n.Disk.Total.Total-n.Disk.Total.Free) / float64(max(n.Disk.Total.Total, 1)))
	})),
	cat.OnRequest("heap.current,hc,heapCurrent", "heap in use", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.Runtime.Memory.Used)
	})),
	cat.Shown("heap.percent,hp,heapPercent", "heap in use, of its limit", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.Runtime.Memory.Percent)
	})),
	cat.OnRequest("heap.max,hm,heapMax", "the heap's limit", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.Runtime.Memory.Max)
	})),
	cat.OnRequest("ram.current,rc,ramCurrent", "memory in use", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.OS.Memory.Used)
	})),
	cat.Shown("ram.percent,rp,ramPercent", "memory in use, of all", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.OS.Memory.UsedPercent)
	})),
	cat.OnRequest("ram.max,rm,rn,ramMax", "all memory", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Bytes(n.OS.Memory.Total)
	})),
	cat.OnRequest("file_desc.current,fdc,fileDescriptorCurrent", "open files", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.Process.OpenFiles)
	})),
	cat.OnRequest("file_desc.percent,fdp,fileDescriptorPercent", "open files, of their limit", figure(func(n *monitor.NodeStats) cat.Cell {
		return percent(n.Process.OpenFiles, n.Process.MaxFiles)
	})),
	cat.OnRequest("file_desc.max,fdm,fileDescriptorMax", "that limit", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.Process.MaxFiles)
	})),
	cat.Shown("cpu", "CPU use since it was last asked for", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.OS.CPU.Percent)
	})),
	cat.Shown("load_1m,l", "load over a minute", load("1m")),
	cat.Shown("load_5m", "load over 5 minutes", load("5m")),
	cat.Shown("load_15m", "load over 15 minutes", load("15m")),
	cat.OnRequest("uptime,u", "time since the node started", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Millis(n.Runtime.Uptime)
	})),
	cat.Shown("node.role,r,role,nodeRole", "d: data, i: ingest, m: master-eligible, -: none", func(n *nodeRow) cat.Cell {
		return roleLetters(n.Node)
	}),
	cat.Shown("master,m", "* for the master", func(n *nodeRow) cat.Cell {
		if n.isMaster {
			return cat.Text("*")
		}
		return cat.Text("-")
	}),
	cat.Shown("name,n", "node name", func(n *nodeRow) cat.Cell { return cat.Text(n.Name) }),
	cat.OnRequest("script.compilations,scrcc,scriptCompilations", "scripts compiled", figure(func(n *monitor.NodeStats) cat.Cell {
		return cat.Int(n.Scripts.Compilations)
	})),
	cat.OnRequest("script.cache_evictions,scrce,scriptCacheEvictions", "scripts dropped from the cache",
		figure(func(n *monitor.NodeStats) cat.Cell { return cat.Int(n.Scripts.Evictions) })),
	cat.OnRequest("shard_stats.total_count,sstc,shards,shardStatsTotalCount", "copies on the node",
		figure(func(n *monitor.NodeStats) cat.Cell { return cat.Int(n.Indices.Shards.Count) })),
}

func (s *Server) catNodes(x *exchange) error {
	table := withStatistics(nodeColumns, func(n *nodeRow) *monitor.Stats {
		if n.stats == nil {
			return nil
		}
		return &n.stats.Indices.Stats
	})
	return serveTable(s, x, table, func(current *state.State) ([]nodeRow, error) {
		return s.nodeRows(x, current, x.params.detail(nil)), nil
	})
}

func figure(value func(*monitor.NodeStats) cat.Cell) func(*nodeRow) cat.Cell {
	return func(n *nodeRow) cat.Cell { return cellOf(n.stats, value) }
}

func particular(value func(*monitor.NodeInfo) string) func(*nodeRow) cat.Cell {
	return func(n *nodeRow) cat.Cell {
		return cellOf(n.info, func(info *monitor.NodeInfo) cat.Cell { return cat.Text(value(info)) })
	}
}

func (n *nodeRow) pid() cat.Cell {
	return cellOf(n.info, func(info *monitor.NodeInfo) cat.Cell { return cat.Int(info.Runtime.PID) })
}

func load(period string) func(*nodeRow) cat.Cell {
	return figure(func(n *monitor.NodeStats) cat.Cell {
		if average, known := n.OS.CPU.Load[period]; known {
			return cat.Decimal(average)
		}
		return cat.Cell{}
	})
}

func portOf(n *state.Node) cat.Cell { return cat.Text(n.Address[strings.LastIndex(n.Address, ":")+1:]) }

func percent(part, whole int64) cat.Cell {
	if whole == 0 {
		return cat.Cell{}
	}
	return cat.Int(int(math.Round(100 * float64(part) / float64(whole))))
}

func roleLetters(n *state.Node) cat.Cell {
	var letters string
	for _, role := range slices.Sorted(slices.Values(n.Roles)) {
		letters += role[:1]
	}
	return cat.Text(cmp.Or(letters, "-"))
}
