package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
	"github.com/taut-search/taut/dsl/searchrequest"
)

var (
	catParams = slices.Concat(stateParams, texts("h s"), flags("v help"),
		parsedBy("bytes", func(_, unit string) (int64, error) { return compat.ByteUnit(unit) }),
		parsedBy("time", func(_, unit string) (time.Duration, error) { return compat.TimeUnit(unit) }))
	catHealthParams = slices.Concat(catParams, flags("ts"))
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
	options := cat.Options{
		Columns: x.params.list("h"), Sort: x.params.list("s"), Header: x.params.flag("v", false), JSON: x.mediaType != "",
	}
	options.ByteUnit, _ = compat.ByteUnit(x.params["bytes"]) // 0 if not given
	options.TimeUnit, _ = compat.TimeUnit(x.params["time"])
	if !options.JSON {
		x.mediaType = compat.MediaText
	}
	x.out, err = table.Append(x.out, rows, &options)
	return err
}

func timeColumns[R any]() cat.Table[R] {
	now := time.Now().UTC()
	return cat.Table[R]{
		cat.Shown("epoch,t,time", "seconds since 1970", func(*R) cat.Cell { return cat.Text(strconv.FormatInt(now.Unix(), 10)) }),
		cat.Shown("timestamp,ts,hms,hhmmss", "time in UTC", func(*R) cat.Cell { return cat.Text(now.Format(time.TimeOnly)) }),
	}
}

var healthColumns = cat.Table[admin.Health]{
	cat.Shown("cluster,cl", "cluster name", func(h *admin.Health) cat.Cell { return cat.Text(h.ClusterName) }),
	cat.Shown("status,st", "green, yellow or red", func(h *admin.Health) cat.Cell { return cat.Text(h.Status) }),
	cat.Shown("node.total,nt,nodeTotal", "nodes", func(h *admin.Health) cat.Cell { return cat.Int(h.Nodes) }),
	cat.Shown("node.data,nd,nodeData", "nodes that hold data", func(h *admin.Health) cat.Cell { return cat.Int(h.DataNodes) }),
	cat.Shown("shards,sh,shards.total,shardsTotal", "active copies", func(h *admin.Health) cat.Cell { return cat.Int(h.Active) }),
	cat.Shown("pri,p,shards.primary,shardsPrimary", "active primaries", func(h *admin.Health) cat.Cell {
		return cat.Int(h.ActivePrimaries)
	}),
	cat.Shown("relo,r,shards.relocating", "copies on the move", func(h *admin.Health) cat.Cell { return cat.Int(h.Relocating) }),
	cat.Shown("init,i,shards.initializing", "copies that are starting", func(h *admin.Health) cat.Cell { return cat.Int(h.Initializing) }),
	cat.Shown("unassign,u,shards.unassigned", "copies without a node", func(h *admin.Health) cat.Cell { return cat.Int(h.Unassigned) }),
	cat.Shown("unassign.pri,up", "primaries without a node", func(h *admin.Health) cat.Cell { return cat.Int(h.UnassignedPrimaries) }),
	cat.Shown("pending_tasks,pt,pendingTasks", "tasks queued at the master", func(h *admin.Health) cat.Cell {
		return cat.Int(h.PendingTasks)
	}),
	cat.Shown("max_task_wait_time,mtwt", "wait of the oldest, if any", func(h *admin.Health) cat.Cell {
		if h.PendingTasks == 0 {
			return cat.Text("-")
		}
		return cat.Millis(h.LongestTaskWait)
	}),
	cat.Shown("active_shards_percent,asp", "share of copies that are active", func(h *admin.Health) cat.Cell {
		return cat.Text(fmt.Sprintf("%.1f%%", h.ActivePercent))
	}),
}

func (s *Server) catHealth(x *exchange) error {
	table := healthColumns
	if x.params.flag("ts", true) {
		table = slices.Concat(timeColumns[admin.Health](), table)
	}
	return serveTable(s, x, table, func(current *state.State) ([]admin.Health, error) {
		everything := forAll
		health := s.Admin.Health.Health(x.ctx, current, &admin.HealthRequest{Indices: everything})
		s.Admin.Health.CountPending(x.ctx, health)
		return []admin.Health{*health}, nil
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

func (s *Server) catHelp(x *exchange) error {
	var paths []string
	for _, r := range s.router.routes {
		if r.tabular && strings.HasPrefix(r.paths, "/_cat/") {
			paths = append(paths, strings.Fields(r.paths)...)
		}
	}
	slices.Sort(paths)
	x.mediaType, x.out = compat.MediaText, fmt.Appendf(x.out, "=^.^=\n%s\n", strings.Join(paths, "\n"))
	return nil
}

type countRow struct {
	Count int64 `json:"count"`
}

func (s *Server) catCount(x *exchange) error {
	table := append(timeColumns[countRow](), cat.Shown("count,dc,docs.count,docsCount", "searchable documents", func(r *countRow) cat.Cell {
		return cat.Int(r.Count)
	}))
	return serveTable(s, x, table, func(*state.State) ([]countRow, error) {
		request := &searcher.Request{Input: searchrequest.Input{Purpose: searchrequest.Count}, Indices: *x.params.selector()}
		response, err := s.Searches.Search(x.ctx, nil, request)
		if err != nil {
			return nil, err
		}
		rows := make([]countRow, 1)
		return rows, json.Unmarshal(response, &rows[0])
	})
}
