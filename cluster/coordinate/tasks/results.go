package tasks

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/get"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/engine/fault"
)

// The results of detached tasks are documents, as in Elasticsearch, so they outlive their node.
const (
	resultsIndex      = access.TaskResults
	resultsDefinition = `{"settings":{"hidden":true,"auto_expand_replicas":"0-1"},"mappings":{"dynamic":false,` +
		`"properties":{"completed":{"type":"boolean"},` +
		`"task":{"properties":{"action":{"type":"keyword"},"node":{"type":"keyword"},"id":{"type":"long"},` +
		`"start_time_in_millis":{"type":"long"}}}}}}`
	storeTimeout = 20 * time.Second
)

type result struct {
	Completed bool            `json:"completed"`
	Task      Info            `json:"task"`
	Response  json.RawMessage `json:"response,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
	Owner     string          `json:"owner,omitempty"`
}

// Detach runs a task in the background, and stores its response. It returns the task's id.
func (s *Service) Detach(ctx context.Context, action string, work Work, run func(*Task) ([]byte, error)) (string, error) {
	t, err := s.Go(ctx, action, work, run, func(t *Task, response []byte, err error) {
		done := result{Completed: true, Task: t.info(true), Response: response, Owner: t.owner}
		if err != nil {
			done.Response, done.Error = nil, coordinate.WireError(err).AppendJSON(nil)
		}
		if err := s.store(t.ID(), done); err != nil {
			slog.Error("the result of a task could not be stored", "task", t.ID(), "error", err)
		}
	})
	if err != nil {
		return "", err
	}
	return t.ID(), nil
}

// Go runs a task in the background, and passes its response or error to finish.
func (s *Service) Go(
	ctx context.Context, action string, work Work, run func(*Task) ([]byte, error), finish func(*Task, []byte, error),
) (*Task, error) {
	if !s.countDetached(+1) {
		s.countDetached(-1)
		return nil, compat.Rejected("this node already runs [%d] tasks in the background", maxDetached)
	}
	t := s.Begin(transport.WithCaller(s.ctx, transport.CallerOf(ctx)), action, work)
	s.background.Go(func() {
		defer s.countDetached(-1)
		defer t.End()
		response, err := guarded(t, run)
		finish(t, response, err)
	})
	return t, nil
}

func (s *Service) countDetached(change int) (withinLimit bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.detached += change
	return s.detached <= maxDetached
}

// guarded runs a task so that a panic fails the task and not the node.
func guarded(t *Task, run func(*Task) ([]byte, error)) (response []byte, err error) {
	err = fault.Guard(func() (err error) {
		response, err = run(t)
		return err
	})
	return response, err
}

func (s *Service) store(id string, done result) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if s.node.Master.State().Indices.Get(resultsIndex) == nil {
		definition, _ := admin.ParseDefinition([]byte(resultsDefinition))
		_, err := s.indices.CreateIndex(ctx, resultsIndex, definition, nil, admin.Timeouts{Master: storeTimeout, Ack: storeTimeout})
		if err != nil && !compat.IsType(err, "resource_already_exists_exception") {
			return err
		}
	}
	source, err := json.Marshal(done)
	if err != nil {
		return err
	}
	request := write.Request{Timeout: storeTimeout, Refresh: shard.RefreshNow}
	request.Reset([]bulk.Item{{Index: resultsIndex, ID: []byte(id), Source: source}})
	if err := s.writes.Write(ctx, &request); err != nil {
		return err
	}
	return coordinate.GoError(request.Ops[0].Err)
}

// Get returns the JSON of a task that is running, or of its stored result.
func (s *Service) Get(ctx context.Context, id string, wait bool, timeout time.Duration) ([]byte, error) {
	nodes, err := s.Send(ctx, &Request{ID: id, Detailed: true, Wait: wait, Timeout: timeout})
	if err != nil {
		return nil, err
	}
	running := nodes[0].Tasks
	switch {
	case compat.IsType(nodes[0].Err, "timeout_exception"):
		return nil, nodes[0].Err
	case len(running) > 0 && !wait:
		return json.Marshal(result{Task: running[0]})
	}
	docs, err := s.gets.Get(coordinate.AsCluster(ctx), []bulk.Get{{Index: resultsIndex, ID: id}}, coordinate.Preference{},
		get.Options{Realtime: true, SourceOnly: true})
	switch {
	case err != nil:
		return nil, err
	case docs[0].Err != nil && docs[0].Err.Status != http.StatusNotFound:
		return nil, docs[0].Err
	case docs[0].Found && mayRead(ctx, docs[0].JSON):
		return docs[0].JSON, nil
	case len(running) > 0:
		return json.Marshal(result{Completed: true, Task: running[0]})
	}
	return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception",
		"task [%s] isn't running and hasn't stored its results", id)
}

func mayRead(ctx context.Context, stored []byte) bool {
	var r result
	return coordinate.PermitOf(ctx).Holds(access.ManageTasks) ||
		json.Unmarshal(stored, &r) == nil && r.Owner == transport.CallerOf(ctx).User
}
