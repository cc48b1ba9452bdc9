package tasks

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// ListAction is the action of a request about tasks. Such a request is itself listed as a task.
const ListAction = "cluster:monitor/tasks/lists"

var sendAction = transport.NewAction[Request, nodeResponse]("tasks/visit")

// Request selects tasks, and says what to do with them.
type Request struct {
	ID       string // of one task
	Parent   string // no task has a parent, so any value selects none
	Nodes    []string
	Actions  []string
	Detailed bool

	Cancel     bool
	Rethrottle float64 // requests per second; -1 lifts the throttle, and 0 leaves it as it is
	Wait       bool
	Timeout    time.Duration

	// What the caller may do with the tasks of others. Service.Send fills these in.
	Lists, Manages bool
}

type nodeResponse struct{ Tasks []Info }

// SplitID returns the node and number of a task.
func SplitID(id string) (node string, number int64, err error) {
	node, digits, _ := strings.Cut(id, ":")
	if number, err = strconv.ParseInt(digits, 10, 64); err != nil {
		return "", 0, compat.IllegalArgument("malformed task id %s", id)
	}
	return node, number, nil
}

func (r *Request) selects(t *Task) bool {
	_, isThrottled := t.work.(Throttled)
	return r.Parent == "" && (r.ID == "" || r.ID == t.ID()) && (r.Actions == nil || compat.MatchAny(r.Actions, t.action)) &&
		(r.Rethrottle == 0 || isThrottled) && (t.action != ListAction || !r.Wait && !r.Cancel)
}

func (s *Service) serve(ctx context.Context, r *Request) (*nodeResponse, error) {
	infos, ends := s.apply(r, transport.CallerOf(ctx).User)
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Number, b.Number) })
	for _, ended := range ends {
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &nodeResponse{infos}, nil
}

// apply cancels or rethrottles the selected tasks of this node, and describes them.
// If the request waits, it also returns a channel for each, which is closed when the task ends.
func (s *Service) apply(r *Request, user string) (infos []Info, ends []chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.running {
		own := r.Manages || t.owner == user
		if !r.selects(t) || !own && !r.Lists {
			continue
		}
		if r.Cancel {
			t.cancel(ErrCancelled)
		}
		if r.Rethrottle != 0 {
			t.work.(Throttled).Rethrottle(r.Rethrottle)
		}
		if r.Wait {
			if t.ended == nil {
				t.ended = make(chan struct{})
			}
			ends = append(ends, t.ended)
		}
		infos = append(infos, t.info(r.Detailed && own))
	}
	return infos, ends
}

// NodeTasks are the selected tasks of one node, or why they are not known.
type NodeTasks struct {
	ID    string
	Node  *state.Node // nil if there is no such node
	Tasks []Info
	Err   error
}

// Send passes a request to each node that may have a selected task.
func (s *Service) Send(ctx context.Context, r *Request) (nodes []NodeTasks, err error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	if nodes, err = s.nodesFor(current, r); err != nil {
		return nil, err
	}
	rights := coordinate.PermitOf(ctx).Rights
	r.Manages, r.Lists = rights.Holds(access.ManageTasks), rights.Holds(access.Monitor) && r.ID == "" && !r.Cancel && r.Rethrottle == 0
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	coordinate.Concurrently(len(nodes), func(i int) {
		n := &nodes[i]
		if n.Node == nil {
			n.Err = compat.Errorf(http.StatusNotFound, "no_such_node_exception", "No such node [%s]", n.ID).With("node_id", n.ID)
		} else if answer, err := sendAction.Call(limited, s.node.Transport, n.ID, r); err == nil {
			n.Tasks = answer.Tasks
		} else {
			n.Err = err
			if limited.Err() != nil {
				n.Err = compat.Errorf(http.StatusRequestTimeout, "timeout_exception", "Timed out waiting for completion of tasks")
			}
		}
	})
	return nodes, nil
}

func (s *Service) nodesFor(current *state.State, r *Request) (nodes []NodeTasks, err error) {
	if r.ID != "" {
		id, _, err := SplitID(r.ID)
		return []NodeTasks{{ID: id, Node: current.Nodes.Get(id)}}, err
	}
	for _, n := range coordinate.SelectNodes(current, s.node.Self.ID, r.Nodes) {
		nodes = append(nodes, NodeTasks{ID: n.ID, Node: n})
	}
	return nodes, nil
}
