// Package async runs searches in the background. The node that took one keeps its
// response in memory, and its id names that node, so any other can ask for it.
package async

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/memory"
)

const (
	// overheadBytes covers an asyncSearch, its task and its timer.
	overheadBytes = 2 << 10
	// DefaultKeepAlive is how long a search is kept if its request does not say.
	DefaultKeepAlive = 5 * 24 * time.Hour
)

var action = transport.NewAction[Request, Reply]("async/visit")

// Service holds this node's async searches, and finds those of others.
//
// A search enters byID only if it outlasts the wait of its submission, or is to be kept.
// While it is there, its account pays for its request or its response. It leaves by remove,
// when it expires or is deleted. Its task may finish after that, and is then not charged.
type Service struct {
	node     *cluster.Node
	searches *searcher.Service
	tasks    *tasks.Service

	mu   sync.Mutex // guards the fields below, and those of each asyncSearch
	byID map[string]*asyncSearch
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node, searches *searcher.Service, running *tasks.Service) *Service {
	s := &Service{node: node, searches: searches, tasks: running, byID: map[string]*asyncSearch{}}
	action.Handle(node.Transport, s.serve)
	return s
}

// asyncSearch is one search, running or finished. The fields up to done never change.
// The others are guarded by Service.mu. done is closed once response or err is set.
type asyncSearch struct {
	id, user, description string
	typedKeys             bool
	started               time.Time
	done                  chan struct{}

	task           *tasks.Task
	timer          *time.Timer
	expires, ended time.Time
	account        memory.Account
	response       []byte
	summary        summary
	err            *compat.Error
}

func (e *asyncSearch) Describe() string { return e.description }

// Options say how long to wait for a search, and how long to keep it.
type Options struct {
	Wait, KeepAlive time.Duration
	Keep            bool // even if it ends within Wait
}

// Submit starts a search, and answers once it has ended or the wait has.
func (s *Service) Submit(ctx context.Context, r searcher.Request, o Options) (*Reply, error) {
	r.Input.Body, r.Input.Params = slices.Clone(r.Input.Body), maps.Clone(r.Input.Params)
	if _, given := r.Input.Params["request_cache"]; !given {
		r.Input.Params["request_cache"] = "true"
	}
	if err := s.searches.Check(&r); err != nil {
		return nil, err
	}
	const longestSource = 1000
	e := &asyncSearch{
		id: base64.RawURLEncoding.EncodeToString([]byte(s.node.Self.ID + ":" + state.NewID())), user: transport.CallerOf(ctx).User,
		description: fmt.Sprintf("async_search{indices%v, source[%.*s]}", r.Indices.Names, longestSource, r.Input.Body),
		typedKeys:   r.Input.Params["typed_keys"] == "true", started: time.Now(), done: make(chan struct{}),
	}
	if err := s.start(ctx, e, &r, o.KeepAlive); err != nil {
		return nil, err
	}
	e.await(ctx, o.Wait)
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.ended.IsZero() || o.Keep {
		if err := s.register(e, int64(len(r.Input.Body))); err != nil {
			return nil, err
		}
		return e.reply(e.id, false)
	}
	s.remove(e)
	return e.reply("", false)
}

func (s *Service) start(ctx context.Context, e *asyncSearch, r *searcher.Request, keepAlive time.Duration) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.task, err = s.tasks.Go(ctx, "indices:data/read/search", e,
		func(t *tasks.Task) ([]byte, error) { return s.searches.Search(t.Context, nil, r) },
		func(t *tasks.Task, response []byte, err error) { s.finish(e, t, response, err) })
	if err == nil {
		e.expires, e.timer = e.started.Add(keepAlive), time.AfterFunc(keepAlive, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.remove(e)
		})
	}
	return err
}

// register lets a search be found by its id. The caller holds mu.
func (s *Service) register(e *asyncSearch, requestBytes int64) error {
	if !e.ended.IsZero() {
		requestBytes = 0
	}
	err := s.charge(e, requestBytes+int64(len(e.response)))
	if err != nil || time.Now().After(e.expires) {
		s.remove(e)
		return coordinate.GoError(err)
	}
	s.byID[e.id] = e
	return nil
}

// charge sets the bytes that a search holds, unless that passes a limit. The caller holds mu.
func (s *Service) charge(e *asyncSearch, bytes int64) *compat.Error {
	if most := settings.MaxAsyncResponse.Get(s.node.Master.Settings()); int64(len(e.response)) > most {
		return compat.IllegalArgument("Can't store an async search response larger than [%d] bytes. "+
			"This limit can be set by changing the [%s] setting.", most, settings.MaxAsyncResponse.Name)
	}
	pool := &s.node.Memory.AsyncResults
	e.account.Pool, e.account.Label = pool, "async search"
	err := e.account.Resize(int(bytes) + overheadBytes)
	if refusal, ok := errors.AsType[*memory.LimitError](err); ok && refusal.Pool != memory.TotalName {
		return compat.Rejected("async searches hold all of their [%s] on this node: delete some, or give them a shorter keep_alive",
			compat.FormatBytes(pool.Limit()))
	}
	return coordinate.WireError(err)
}

func (s *Service) finish(e *asyncSearch, t *tasks.Task, response []byte, err error) {
	var parsed summary
	if err == nil {
		err = json.Unmarshal(response, &parsed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(e.done)
	e.ended = time.Now()
	if err != nil && t.Context.Err() != nil {
		e.err = coordinate.WireError(context.Cause(t.Context))
	} else {
		e.err = coordinate.WireError(err)
		if err == nil {
			e.summary, e.response = parsed, slices.Clone(response) // the clone drops the spare capacity
		}
	}
	if s.byID[e.id] == e {
		if refusal := s.charge(e, int64(len(e.response))); refusal != nil {
			e.response, e.err = nil, refusal
		}
	}
}

// remove cancels a search and forgets it. The caller holds mu.
func (s *Service) remove(e *asyncSearch) {
	e.task.Cancel()
	e.timer.Stop()
	delete(s.byID, e.id)
	e.account.ReleaseAll()
}

func (e *asyncSearch) await(ctx context.Context, wait time.Duration) {
	select {
	case <-e.done:
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// Request asks for the response or the status of a submitted search, or deletes it.
type Request struct {
	ID              string
	Wait, KeepAlive time.Duration // a KeepAlive of 0 leaves the expiry as it is
	TypedKeys       bool
	Status, Delete  bool
}

// Send passes a request to the node that holds its search.
func (s *Service) Send(ctx context.Context, r *Request) (*Reply, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(r.ID)
	node, _, ok := strings.Cut(string(decoded), ":")
	if err != nil || !ok {
		return nil, compat.IllegalArgument("invalid id: [%s]", r.ID)
	} else if s.node.Master.State().Nodes.Get(node) == nil {
		return nil, notFound(r.ID)
	}
	return action.Call(ctx, s.node.Transport, node, r)
}

func notFound(id string) error {
	return compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "%s", id)
}

func (s *Service) serve(ctx context.Context, r *Request) (*Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.byID[r.ID]
	switch {
	case e == nil || e.user != transport.CallerOf(ctx).User:
		return nil, notFound(r.ID)
	case r.Delete:
		s.remove(e)
		return &Reply{http.StatusOK, []byte(`{"acknowledged":true}`)}, nil
	case r.KeepAlive > 0 && time.Now().Add(r.KeepAlive).After(e.expires):
		e.expires = time.Now().Add(r.KeepAlive)
		e.timer.Reset(r.KeepAlive)
	}
	s.mu.Unlock()
	e.await(ctx, r.Wait)
	s.mu.Lock()
	if !r.Status && r.TypedKeys != e.typedKeys && (e.summary.Aggregations != nil || e.summary.Suggestions != nil) {
		return nil, compat.IllegalArgument("[typed_keys] must be [%t], as it was when the search was submitted", e.typedKeys)
	}
	return e.reply(e.id, r.Status)
}
