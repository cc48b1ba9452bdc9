package server

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
	"github.com/taut-search/taut/compat/settings"
)

var (
	catParams = slices.Concat(stateParams, texts("h s"), flags("v help"),
		parsedBy("bytes", func(_, unit string) (int64, error) { return compat.ByteUnit(unit) }),
		parsedBy("time", func(_, unit string) (time.Duration, error) { return compat.TimeUnit(unit) }))
	catHealthParams = slices.Concat(catParams, flags("ts"))
	catNodesParams  = slices.Concat(catParams, flags("full_id include_unloaded_segments"))
)

// serveTable answers a _cat request with the rows that a cluster state gives.
func serveTable[R any](s *Server, x *exchange, table cat.Table[R], rowsOf func(*state.State) ([]R, error)) error {
	if x.params.flag("help", false) {
		x.mediaType, x.out = compat.MediaText, table.AppendHelp(x.out)
		return nil
	}
	current, err := s.state(x)
	if err != nil {
		return err
	}
	rows, err := rowsOf(current)
	if err != nil {
		return err
	}
	options := cat.Options{Columns: x.params.list("h"), Sort: x.params.list("s"), Header: x.params.flag("v", false), JSON: x.mediaType != ""}
	options.ByteUnit, _ = compat.ByteUnit(x.params["bytes"]) // 0 if not given
	options.TimeUnit, _ = compat.TimeUnit(x.params["time"])
	if !options.JSON {
		x.mediaType = compat.MediaText
	}
	x.out, err = table.Append(x.out, rows, &options)
	return err
}

var healthTimeColumns = cat.Table[admin.Health]{
	cat.Shown("epoch,t,time", "seconds since 1970", func(*admin.Health) cat.Cell { return cat.Int(time.Now().Unix()) }),
	cat.Shown("timestamp,ts,hms,hhmmss", "time in UTC", func(*admin.Health) cat.Cell { return cat.Text(time.Now().UTC().Format(time.TimeOnly)) }),
}

var healthColumns = cat.Table[admin.Health]{
	cat.Shown("cluster,cl", "cluster name", func(h *admin.Health) cat.Cell { return cat.Text(h.ClusterName) }),
	cat.Shown("status,st", "green, yellow or red", func(h *admin.Health) cat.Cell { return cat.Text(h.Status) }),
	cat.Shown("node.total,nt,nodeTotal", "nodes", func(h *admin.Health) cat.Cell { return cat.Int(h.Nodes) }),
	cat.Shown("node.data,nd,nodeData", "nodes that hold data", func(h *admin.Health) cat.Cell { return cat.Int(h.DataNodes) }),
	cat.Shown("shards,sh,shards.total,shardsTotal", "active copies", func(h *admin.Health) cat.Cell { return cat.Int(h.Active) }),
	cat.Shown("pri,p,shards.primary,shardsPrimary", "active primaries", func(h *admin.Health) cat.Cell { return cat.Int(h.ActivePrimaries) }),
	cat.Shown("relo,r,shards.relocating", "copies on the move", func(h *admin.Health) cat.Cell { return cat.Int(h.Relocating) }),
	cat.Shown("init,i,shards.initializing", "copies that are starting", func(h *admin.Health) cat.Cell { return cat.Int(h.Initializing) }),
	cat.Shown("unassign,u,shards.unassigned", "copies without a node", func(h *admin.Health) cat.Cell { return cat.Int(h.Unassigned) }),
	cat.Shown("unassign.pri,up", "primaries without a node", func(h *admin.Health) cat.Cell { return cat.Int(h.UnassignedPrimaries) }),
	cat.Shown("pending_tasks,pt,pendingTasks", "tasks queued at the master", func(h *admin.Health) cat.Cell { return cat.Int(h.PendingTasks) }),
	cat.Shown("max_task_wait_time,mtwt", "wait of the oldest, if any", func(*admin.Health) cat.Cell { return cat.Text("-") }),
	cat.Shown("active_shards_percent,asp", "share of copies that are active", func(h *admin.Health) cat.Cell {
		return cat.Text(fmt.Sprintf("%.1f%%", h.ActivePercent))
	}),
}

func (s *Server) catHealth(x *exchange) error {
	table := healthColumns
	if x.params.flag("ts", true) {
		table = slices.Concat(healthTimeColumns, table)
	}
	return serveTable(s, x, table, func(current *state.State) ([]admin.Health, error) {
		everything := forAll
		return []admin.Health{*s.Admin.Health(x.ctx, current, &admin.HealthRequest{Indices: everything})}, nil
	})
}

var masterColumns = cat.Table[state.Node]{
	cat.Shown("id", "node id", func(n *state.Node) cat.Cell { return cat.Text(n.ID) }),
	cat.Shown("host,h", "host", func(n *state.Node) cat.Cell { return cat.Text(n.Host()) }),
	cat.Shown("ip", "address", func(n *state.Node) cat.Cell { return cat.Text(n.Host()) }),
	cat.Shown("node,n", "node name", func(n *state.Node) cat.Cell { return cat.Text(n.Name) }),
}

func (s *Server) catMaster(x *exchange) error {
	return serveTable(s, x, masterColumns, func(current *state.State) ([]state.Node, error) {
		if master := current.Nodes.Get(current.Master); master != nil {
			return []state.Node{*master}, nil
		}
		return nil, nil
	})
}

type nodeRow struct {
	admin.NodeReport
	id, version string
}

var nodeColumns = cat.Table[nodeRow]{
	cat.OnRequest("id,nodeId", "node id", func(n *nodeRow) cat.Cell { return cat.Text(n.id) }),
	cat.Shown("ip,i", "address", func(n *nodeRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.OnRequest("port,po", "transport port", func(n *nodeRow) cat.Cell { return cat.Text(n.Address[strings.LastIndex(n.Address, ":")+1:]) }),
	cat.OnRequest("http_address,http", "address for clients", func(n *nodeRow) cat.Cell { return cat.Text(n.HTTPAddress) }),
	cat.OnRequest("version,v", "reported version", func(n *nodeRow) cat.Cell { return cat.Text(n.version) }),
	cat.OnRequest("heap.current,hc,heapCurrent", "heap in use", usage(func(u *admin.Usage) cat.Cell { return cat.Bytes(u.HeapUsed) })),
	cat.Shown("heap.percent,hp,heapPercent", "heap in use, of its limit", usage(func(u *admin.Usage) cat.Cell { return percent(u.HeapUsed, u.HeapMax) })),
	cat.OnRequest("heap.max,hm,heapMax", "the heap's limit", usage(func(u *admin.Usage) cat.Cell { return cat.Bytes(u.HeapMax) })),
	cat.OnRequest("ram.current,rc,ramCurrent", "memory in use", usage(func(u *admin.Usage) cat.Cell { return cat.Bytes(u.Memory.Used) })),
	cat.Shown("ram.percent,rp,ramPercent", "memory in use, of all", usage(func(u *admin.Usage) cat.Cell { return percent(u.Memory.Used, u.Memory.Total) })),
	cat.OnRequest("ram.max,rm,ramMax", "all memory", usage(func(u *admin.Usage) cat.Cell { return cat.Bytes(u.Memory.Total) })),
	cat.Shown("cpu", "CPU use since it was last asked for", usage(func(u *admin.Usage) cat.Cell { return cat.Int(u.CPUPercent) })),
	cat.Shown("load_1m,l", "load over a minute", load(0)),
	cat.Shown("load_5m", "load over 5 minutes", load(1)),
	cat.Shown("load_15m", "load over 15 minutes", load(2)),
	cat.OnRequest("uptime,u", "time since the node started", usage(func(u *admin.Usage) cat.Cell { return cat.Duration(u.Uptime) })),
	cat.Shown("node.role,r,role,nodeRole", "d: data, i: ingest, m: master-eligible, -: none", func(n *nodeRow) cat.Cell { return roleLetters(n.Node) }),
	cat.Shown("master,m", "* for the master", func(n *nodeRow) cat.Cell {
		if n.IsMaster {
			return cat.Text("*")
		}
		return cat.Text("-")
	}),
	cat.Shown("name,n", "node name", func(n *nodeRow) cat.Cell { return cat.Text(n.Name) }),
}

func (s *Server) catNodes(x *exchange) error {
	const shortID = 4
	return serveTable(s, x, nodeColumns, func(current *state.State) (rows []nodeRow, _ error) {
		for _, report := range s.Admin.Nodes(x.ctx, current) {
			row := nodeRow{report, report.ID, settings.ReportedVersion.Get(s.Settings)}
			if !x.params.flag("full_id", false) {
				row.id = row.id[:min(shortID, len(row.id))]
			}
			rows = append(rows, row)
		}
		return rows, nil
	})
}

// usage leaves the cell empty for a node that did not answer.
func usage(value func(*admin.Usage) cat.Cell) func(*nodeRow) cat.Cell {
	return func(n *nodeRow) cat.Cell {
		if n.Usage == nil {
			return cat.Cell{}
		}
		return value(n.Usage)
	}
}

func load(period int) func(*nodeRow) cat.Cell {
	return usage(func(u *admin.Usage) cat.Cell {
		if period >= len(u.Load) {
			return cat.Cell{}
		}
		return cat.Text(u.Load[period])
	})
}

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
