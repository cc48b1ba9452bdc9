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

// ListAction is the action of a request about tasks, which is one itself.
const ListAction = "cluster:monitor/tasks/lists"

var visitAction = transport.NewAction[Visit, visited]("tasks/visit")

// Visit selects tasks, and says what to do with them.
type Visit struct {
	ID       string // of one task
	Parent   string // no task has one, so this selects none
	Nodes    []string
	Actions  []string
	Detailed bool

	Cancel     bool
	Rethrottle float64 // requests per second, or -1; 0 leaves it
	Wait       bool
	Timeout    time.Duration

	// What the caller may do with the tasks of others. Service.Visit fills these in.
	Lists, Manages bool
}

type visited struct{ Tasks []Info }

// SplitID returns the node and number of a task.
func SplitID(id string) (node string, number int64, err error) {
	node, digits, _ := strings.Cut(id, ":")
	if number, err = strconv.ParseInt(digits, 10, 64); err != nil {
		return "", 0, compat.IllegalArgument("malformed task id %s", id)
	}
	return node, number, nil
}

func (v *Visit) selects(t *Task) bool {
	_, isThrottled := t.work.(Throttled)
	return v.Parent == "" && (v.ID == "" || v.ID == t.ID()) && (v.Actions == nil || compat.MatchAny(v.Actions, t.action)) &&
		(v.Rethrottle == 0 || isThrottled) && (t.action != ListAction || !v.Wait && !v.Cancel)
}

func (s *Service) serveVisit(ctx context.Context, v *Visit) (*visited, error) {
	infos, ends := s.touch(v, transport.CallerOf(ctx).User)
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Number, b.Number) })
	for _, ended := range ends {
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &visited{infos}, nil
}

func (s *Service) touch(v *Visit, user string) (infos []Info, ends []chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.running {
		own := v.Manages || t.owner == user
		if !v.selects(t) || !own && !v.Lists {
			continue
		}
		if v.Cancel {
			t.cancel(ErrCancelled)
		}
		if v.Rethrottle != 0 {
			t.work.(Throttled).Rethrottle(v.Rethrottle)
		}
		if v.Wait {
			if t.ended == nil {
				t.ended = make(chan struct{})
			}
			ends = append(ends, t.ended)
		}
		infos = append(infos, t.info(v.Detailed && own))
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

// Visit asks each node that may have a selected task.
func (s *Service) Visit(ctx context.Context, v *Visit) (nodes []NodeTasks, err error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	if nodes, err = s.nodesFor(current, v); err != nil {
		return nil, err
	}
	rights := coordinate.PermitOf(ctx).Rights
	v.Manages, v.Lists = rights.Holds(access.ManageTasks), rights.Holds(access.Monitor) && v.ID == "" && !v.Cancel && v.Rethrottle == 0
	limited, cancel := context.WithTimeout(ctx, v.Timeout)
	defer cancel()
	coordinate.Concurrently(len(nodes), func(i int) {
		n := &nodes[i]
		if n.Node == nil {
			n.Err = compat.Errorf(http.StatusNotFound, "no_such_node_exception", "No such node [%s]", n.ID).With("node_id", n.ID)
		} else if answer, err := visitAction.Call(limited, s.node.Transport, n.ID, v); err == nil {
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

func (s *Service) nodesFor(current *state.State, v *Visit) (nodes []NodeTasks, err error) {
	if v.ID != "" {
		id, _, err := SplitID(v.ID)
		return []NodeTasks{{ID: id, Node: current.Nodes.Get(id)}}, err
	}
	for _, n := range coordinate.SelectNodes(current, s.node.Self.ID, v.Nodes) {
		nodes = append(nodes, NodeTasks{ID: n.ID, Node: n})
	}
	return nodes, nil
}
