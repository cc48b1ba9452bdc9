package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/compat"
)

var (
	taskParams     = slices.Concat(durations("timeout"), flags("wait_for_completion"))
	selectedTasks  = slices.Concat(taskParams, texts("actions nodes parent_task_id"))
	listTaskParams = slices.Concat(selectedTasks, flags("detailed"), choice("group_by", "nodes", "parents", "none"))
)

// asTask runs a route's handler as a task that can be cancelled.
func (s *Server) asTask(x *exchange, r *route) error {
	if err := s.checkUnsent(r); err != nil {
		return err
	}
	x.description = x.params["index"]
	task := s.Tasks.Begin(x.ctx, r.task, x)
	defer task.End()
	x.ctx = task.Context
	if err := r.handle(s, x); !task.Cancelled() {
		return err
	}
	return tasks.ErrCancelled
}

// Describe is called on other goroutines, so it reads only what no handler changes.
func (x *exchange) Describe() string {
	const longest = 10_000
	return fmt.Sprintf("indices[%s], source[%.*s]", x.description, longest, x.body)
}

func (ps params) taskRequest() *tasks.Request {
	return &tasks.Request{
		ID: ps["task_id"], Parent: ps["parent_task_id"], Nodes: ps.list("nodes"), Actions: ps.list("actions"),
		Detailed: ps.flag("detailed", false), Wait: ps.flag("wait_for_completion", false), Timeout: ps.timeout("timeout", 30*time.Second),
	}
}

func (s *Server) listTasks(x *exchange) error { return s.sendTaskRequest(x, x.params.taskRequest()) }

func (s *Server) cancelTasks(x *exchange) error {
	v := x.params.taskRequest()
	v.Cancel = true
	return s.sendTaskRequest(x, v)
}

func (s *Server) rethrottle(x *exchange) (err error) {
	v := x.params.taskRequest()
	if _, given := x.params["requests_per_second"]; !given {
		return compat.IllegalArgument("requests_per_second is a required parameter")
	}
	v.Rethrottle, _ = parseRate("", x.params["requests_per_second"])
	v.Detailed = true
	return s.sendTaskRequest(x, v)
}

func (s *Server) getTask(x *exchange) error {
	v := x.params.taskRequest()
	response, err := s.Tasks.Get(x.ctx, v.ID, v.Wait, v.Timeout)
	x.out = append(x.out, response...)
	return err
}

type nodeWithTasks struct {
	monitor.Identity
	Tasks map[string]tasks.Info `json:"tasks"`
}

func (s *Server) sendTaskRequest(x *exchange, v *tasks.Request) error {
	nodes, err := s.Tasks.Send(x.ctx, v)
	var failures []json.RawMessage
	byNode, byID, all := map[string]nodeWithTasks{}, map[string]tasks.Info{}, []tasks.Info{}
	for _, n := range nodes {
		if n.Err == nil && v.ID != "" && n.Tasks == nil {
			n.Err = compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "task [%s] is not found", v.ID)
		}
		if n.Err != nil {
			failures = append(failures, coordinate.NodeFailure(n.ID, n.Err))
		} else if n.Tasks != nil {
			identity := monitor.Identify(n.Node)
			identity.IP = n.Node.Address // here Elasticsearch adds the port
			byNode[n.ID] = nodeWithTasks{identity, map[string]tasks.Info{}}
		}
		for _, t := range n.Tasks {
			byNode[n.ID].Tasks[t.ID()], byID[t.ID()], all = t, t, append(all, t)
		}
	}
	response := struct {
		Failures []json.RawMessage        `json:"node_failures,omitempty"`
		Nodes    map[string]nodeWithTasks `json:"nodes,omitzero"`
		Tasks    any                      `json:"tasks,omitempty"`
	}{Failures: failures}
	switch x.params["group_by"] {
	case "parents":
		response.Tasks = byID
	case "none":
		response.Tasks = all
	default:
		response.Nodes = byNode
	}
	data, marshalErr := json.Marshal(response)
	x.out = append(x.out, data...)
	return cmp.Or(err, marshalErr)
}
