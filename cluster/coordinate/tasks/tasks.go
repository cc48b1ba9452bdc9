// Package tasks keeps the requests that a node is working on, for any node to
// list, wait for and cancel.
package tasks

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/get"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// maxDetached bounds the tasks that run on after their request has been answered.
const maxDetached = 1000

// ErrCancelled is the cause of a task's context once a user has cancelled it.
var ErrCancelled = compat.Errorf(http.StatusBadRequest, "task_cancelled_exception", "task cancelled [by user request]")

// Service holds this node's tasks, and asks other nodes about theirs.
//
// A task is in running from Begin to End. The methods of its Work are called with mu
// held, so they must not call the Service. A detached task stores its result before it
// ends, so a request that has waited for it finds that result.
type Service struct {
	node    *cluster.Node
	indices *admin.IndexService
	writes  *write.Service
	gets    *get.Service

	mu       sync.Mutex // guards running, last, detached and each Task.ended
	running  map[int64]*Task
	last     int64
	detached int

	ctx        context.Context // of detached tasks
	stop       context.CancelCauseFunc
	background sync.WaitGroup
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node, indices *admin.IndexService, writes *write.Service, gets *get.Service) *Service {
	// Numbers start at the time, so that a restarted node does not reuse those of stored results.
	s := &Service{
		node: node, indices: indices, writes: writes, gets: gets, running: map[int64]*Task{}, last: time.Now().UnixMilli() * 1000,
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	sendAction.Handle(node.Transport, s.serve)
	return s
}

// Close ends the detached tasks, and waits until they have recorded that.
func (s *Service) Close() {
	s.stop(compat.Errorf(http.StatusServiceUnavailable, "node_closed_exception", "the node [%s] was stopped", s.node.Self.Name))
	s.background.Wait()
}

// Work is what a task does. Its methods are only called while the task runs.
type Work interface{ Describe() string }

// Description is Work that has nothing more to show.
type Description string

// Describe returns the text itself.
func (d Description) Describe() string { return string(d) }

// Throttled is Work that reports its progress, and whose pace can be changed.
type Throttled interface {
	Work
	Status() json.RawMessage
	Rethrottle(perSecond float64)
}

// Task is a request that is being worked on.
type Task struct {
	// Context is cancelled with the task.
	Context context.Context

	service  *Service
	number   int64
	action   string
	work     Work
	start    time.Time
	owner    string
	opaqueID string
	cancel   context.CancelCauseFunc
	ended    chan struct{} // closed by End; nil until somebody waits
}

// Begin registers a task, which the caller must End.
func (s *Service) Begin(ctx context.Context, action string, work Work) *Task {
	caller := transport.CallerOf(ctx)
	t := &Task{service: s, action: action, work: work, start: time.Now(), owner: caller.User, opaqueID: caller.OpaqueID}
	t.Context, t.cancel = context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last++
	t.number, s.running[s.last] = s.last, t
	return t
}

// ID names the task in the cluster.
func (t *Task) ID() string { return t.service.node.Self.ID + ":" + strconv.FormatInt(t.number, 10) }

// Cancel does what a user's request to cancel the task does.
func (t *Task) Cancel() { t.cancel(ErrCancelled) }

// Cancelled reports whether a user has cancelled the task.
func (t *Task) Cancelled() bool { return errors.Is(context.Cause(t.Context), ErrCancelled) }

// End removes the task.
func (t *Task) End() {
	t.service.mu.Lock()
	defer t.service.mu.Unlock()
	delete(t.service.running, t.number)
	t.cancel(nil)
	if t.ended != nil {
		close(t.ended)
	}
}

// Info is a task as users see it.
type Info struct {
	Node        string            `json:"node"`
	Number      int64             `json:"id"`
	Type        string            `json:"type"`
	Action      string            `json:"action"`
	Status      json.RawMessage   `json:"status,omitempty"`
	Description *string           `json:"description,omitempty"`
	StartMillis int64             `json:"start_time_in_millis"`
	Nanos       int64             `json:"running_time_in_nanos"`
	Cancellable bool              `json:"cancellable"`
	Cancelled   bool              `json:"cancelled"`
	Headers     map[string]string `json:"headers"`
}

// ID names the task in the cluster.
func (i *Info) ID() string { return i.Node + ":" + strconv.FormatInt(i.Number, 10) }

func (t *Task) info(detailed bool) Info {
	i := Info{
		Node: t.service.node.Self.ID, Number: t.number, Type: "transport", Action: t.action, Cancellable: true, Cancelled: t.Cancelled(),
		StartMillis: t.start.UnixMilli(), Nanos: int64(time.Since(t.start)), Headers: map[string]string{},
	}
	if t.opaqueID != "" {
		i.Headers["X-Opaque-Id"] = t.opaqueID
	}
	if detailed {
		i.Description = new(t.work.Describe())
		if throttled, ok := t.work.(Throttled); ok {
			i.Status = throttled.Status()
		}
	}
	return i
}
