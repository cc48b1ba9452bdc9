package server

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/cat"
)

var catTasksParams = slices.Concat(catParams, selectedTasks, flags("detailed"))

type taskRow struct {
	tasks.Info
	node *state.Node
}

var taskColumns = cat.Table[taskRow]{
	cat.OnRequest("id", "its number on its node", func(r *taskRow) cat.Cell { return cat.Int(r.Number) }),
	cat.Shown("action,ac", "what it does", func(r *taskRow) cat.Cell { return cat.Text(r.Action) }),
	cat.Shown("task_id,ti", "its id in the cluster", func(r *taskRow) cat.Cell { return cat.Text(r.ID()) }),
	cat.Shown("parent_task_id,pti", "none has a parent", func(*taskRow) cat.Cell { return cat.Text("-") }),
	cat.Shown("type,ty", "its kind", func(r *taskRow) cat.Cell { return cat.Text(r.Type) }),
	cat.Shown("start_time,start", "in milliseconds since 1970", func(r *taskRow) cat.Cell { return cat.Int(r.StartMillis) }),
	cat.Shown("timestamp,ts,hms,hhmmss", "its start in UTC", func(r *taskRow) cat.Cell {
		return cat.Text(time.UnixMilli(r.StartMillis).UTC().Format(time.TimeOnly))
	}),
	cat.OnRequest("running_time_ns", "nanoseconds so far", func(r *taskRow) cat.Cell { return cat.Int(r.Nanos) }),
	cat.Shown("running_time,time", "time so far", func(r *taskRow) cat.Cell { return cat.Duration(time.Duration(r.Nanos)) }),
	cat.OnRequest("node_id,ni", "id of its node", func(r *taskRow) cat.Cell { return cat.Text(r.Node) }),
	cat.Shown("ip,i", "address of its node", func(r *taskRow) cat.Cell { return cat.Text(r.node.Host()) }),
	cat.OnRequest("port,po", "transport port of its node", func(r *taskRow) cat.Cell { return portOf(r.node) }),
	cat.Shown("node,n", "name of its node", func(r *taskRow) cat.Cell { return cat.Text(r.node.Name) }),
	cat.OnRequest("x_opaque_id,x", "the client's X-Opaque-Id", func(r *taskRow) cat.Cell {
		return cat.Text(cmp.Or(r.Headers[opaqueIDHeader], "-"))
	}),
}

func (s *Server) catTasks(x *exchange) error {
	table, request := taskColumns, x.params.taskRequest()
	if request.Detailed {
		table = append(slices.Clip(table), cat.Shown("description,desc", "its request", func(r *taskRow) cat.Cell {
			if r.Description == nil { // the task is another's
				return cat.Text("-")
			}
			return cat.Text(strings.Join(strings.Fields(*r.Description), " ")) // on one line
		}))
	}
	return serveTable(s, x, table, func(*state.State) (rows []taskRow, _ error) {
		nodes, err := s.Tasks.Send(x.ctx, request)
		for _, n := range nodes {
			for _, task := range n.Tasks {
				rows = append(rows, taskRow{task, n.Node})
			}
		}
		slices.SortStableFunc(rows, func(a, b taskRow) int { return cmp.Compare(a.StartMillis, b.StartMillis) })
		return rows, err
	})
}

var pendingColumns = cat.Table[master.Pending]{
	cat.Shown("insertOrder,o", "its place in the order of arrival", func(p *master.Pending) cat.Cell { return cat.Int(p.Order) }),
	cat.Shown("timeInQueue,t", "its wait so far", func(p *master.Pending) cat.Cell { return cat.Duration(p.Waited) }),
	cat.Shown("priority,p", "always NORMAL", func(*master.Pending) cat.Cell { return cat.Text("NORMAL") }),
	cat.Shown("source,s", "the command", func(p *master.Pending) cat.Cell { return cat.Text(p.Command) }),
}

func (s *Server) catPendingTasks(x *exchange) error {
	return serveTable(s, x, pendingColumns, func(current *state.State) ([]master.Pending, error) { return s.pending(x, current) })
}
