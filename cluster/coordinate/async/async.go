// Package async runs searches and ES|QL queries in the background. The node that took one keeps its
// response in memory and on disk, and its id names that node, so any other can ask for it.
package async

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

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
	// overheadBytes covers a job, its task and its timer.
	overheadBytes = 2 << 10
	// DefaultKeepAlive is how long a job is kept if its request does not say.
	DefaultKeepAlive = 5 * 24 * time.Hour
)

var action = transport.NewAction[Request, Reply]("async/visit")

// Service holds this node's jobs, and finds those of others.
//
// A job enters byID only if it outlasts the wait of its submission, or is to be kept.
// While it is there, it has a file, and its account pays for its request or its response.
// It leaves by remove,
// when it expires or is deleted. Its task may finish after that, and is then not charged.
type Service struct {
	node     *cluster.Node
	searches *searcher.Service
	tasks    *tasks.Service
	log      *slog.Logger

	mu   sync.Mutex // guards the fields below, and those of each job
	byID map[string]*job
}

// New returns the node's Service, with the jobs that it kept when it last ran, and has it answer other nodes.
func New(node *cluster.Node, searches *searcher.Service, running *tasks.Service, log *slog.Logger) *Service {
	s := &Service{node: node, searches: searches, tasks: running, log: log, byID: map[string]*job{}}
	s.restore()
	action.Handle(node.Transport, s.serve)
	return s
}

// Close forgets all jobs, and leaves their files.
func (s *Service) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.byID {
		s.forget(e)
	}
}

// Kind is what a job does. An id is found only by the requests for its own Kind.
type Kind uint8

// The kinds of jobs.
const (
	Search Kind = iota
	Query       // of ES|QL
)

// work is what the kinds of jobs do differently.
type work interface {
	// run returns the response. It should end early, with what it has, once stop is done.
	run(ctx, stop context.Context) ([]byte, error)
	// reply answers for a job, which has the given id if it is kept. The caller holds Service.mu.
	reply(e *job, id string, r *Request) (*Reply, error)
}

// job is one search or query, running or finished. The fields up to done never change.
// The others are guarded by Service.mu. done is closed once response or err is set.
type job struct {
	work
	kind                Kind
	action, description string // of its task
	requestBytes        int
	id, user            string
	started             time.Time
	stop                context.CancelFunc
	done                chan struct{}

	task           *tasks.Task // nil if the job is from an earlier run of the node
	timer          *time.Timer
	expires, ended time.Time
	account        memory.Account
	response       []byte
	err            *compat.Error
}

func (e *job) Describe() string { return e.description }

// longestSource bounds how much of a request describes its task.
const longestSource = 1000

// Options say how long to wait for a job, and how long to keep it.
type Options struct {
	Wait, KeepAlive time.Duration
	Keep            bool // even if it ends within Wait
}

// submit starts a job, and answers once it has ended or the wait has.
func (s *Service) submit(ctx context.Context, e *job, o Options) (*Reply, error) {
	e.id, e.user = base64.RawURLEncoding.EncodeToString([]byte(s.node.Self.ID+":"+state.NewID())), transport.CallerOf(ctx).User
	e.started, e.done = time.Now(), make(chan struct{})
	if err := s.start(ctx, e, o.KeepAlive); err != nil {
		return nil, err
	}
	e.await(ctx, o.Wait)
	s.mu.Lock()
	defer s.mu.Unlock()
	// A query that has failed answers with its error alone, so nobody would learn its id.
	if e.ended.IsZero() || o.Keep && (e.err == nil || e.kind != Query) {
		if err := s.register(e); err != nil {
			return nil, err
		}
		return e.reply(e, e.id, nil)
	}
	s.remove(e)
	return e.reply(e, "", nil)
}

func (s *Service) start(ctx context.Context, e *job, keepAlive time.Duration) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopped context.Context
	stopped, e.stop = context.WithCancel(context.Background())
	e.task, err = s.tasks.Go(ctx, e.action, e,
		func(t *tasks.Task) ([]byte, error) { return e.run(t.Context, stopped) },
		func(t *tasks.Task, response []byte, err error) { s.finish(e, t, response, err) })
	if err == nil {
		s.expireAt(e, e.started.Add(keepAlive))
	}
	return err
}

// expireAt sets a new job's expiry. The caller holds mu.
func (s *Service) expireAt(e *job, expires time.Time) {
	e.expires = expires
	e.timer = time.AfterFunc(time.Until(expires), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remove(e)
	})
}

// register lets a job be found by its id. The caller holds mu.
func (s *Service) register(e *job) error {
	requestBytes := int64(e.requestBytes)
	if !e.ended.IsZero() {
		requestBytes = 0
	}
	err := s.charge(e, requestBytes+int64(len(e.response)))
	if err != nil || time.Now().After(e.expires) {
		s.remove(e)
		return coordinate.GoError(err)
	}
	s.byID[e.id] = e
	s.save(e)
	return nil
}

// charge sets the bytes that a job holds, unless that passes a limit. The caller holds mu.
func (s *Service) charge(e *job, bytes int64) *compat.Error {
	if most := settings.MaxAsyncResponse.Get(s.node.Master.Settings()); int64(len(e.response)) > most {
		return compat.IllegalArgument("Can't store an async search response larger than [%d] bytes. "+
			"This limit can be set by changing the [%s] setting.", most, settings.MaxAsyncResponse.Name)
	}
	return s.reserve(e, bytes)
}

func (s *Service) reserve(e *job, bytes int64) *compat.Error {
	pool := &s.node.Memory.AsyncResults
	e.account.Pool, e.account.Label = pool, "async search"
	err := e.account.Resize(int(bytes) + overheadBytes)
	if refusal, ok := errors.AsType[*memory.LimitError](err); ok && refusal.Pool != memory.TotalName {
		return compat.Rejected("async searches hold all of their [%s] on this node: delete some, or give them a shorter keep_alive",
			compat.FormatBytes(pool.Limit()))
	}
	return coordinate.WireError(err)
}

func (s *Service) finish(e *job, t *tasks.Task, response []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(e.done)
	e.ended = time.Now()
	if err != nil && t.Context.Err() != nil {
		e.err = coordinate.WireError(context.Cause(t.Context))
	} else {
		e.err = coordinate.WireError(err)
		if err == nil {
			e.response = slices.Clone(response) // the clone drops the spare capacity
		}
	}
	if s.byID[e.id] == e {
		if refusal := s.charge(e, int64(len(e.response))); refusal != nil {
			e.response, e.err = nil, refusal
		}
		s.save(e)
	}
}

// remove cancels a job and forgets it for good. The caller holds mu.
func (s *Service) remove(e *job) {
	if e.task != nil {
		e.task.Cancel()
	}
	if s.byID[e.id] == e {
		s.deleteFile(e.id)
	}
	s.forget(e)
}

func (s *Service) forget(e *job) {
	e.timer.Stop()
	delete(s.byID, e.id)
	e.account.ReleaseAll()
}

func (e *job) await(ctx context.Context, wait time.Duration) {
	select {
	case <-e.done:
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// Request asks for the response or the status of a job, or stops or deletes it.
type Request struct {
	Kind            Kind `json:",omitempty"`
	ID              string
	Wait, KeepAlive time.Duration // a KeepAlive of 0 leaves the expiry as it is
	TypedKeys       bool
	Status, Delete  bool
	// Stop ends a query early, and waits for what it has found.
	Stop bool `json:",omitempty"`
	// AnyOwner lets the caller reach the job of another user.
	AnyOwner bool `json:",omitempty"`
}

// Send passes a request to the node that holds its job.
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
	case e == nil || time.Now().After(e.expires) || e.kind != r.Kind || e.user != transport.CallerOf(ctx).User && !r.AnyOwner:
		return nil, notFound(r.ID)
	case r.Delete:
		s.remove(e)
		return &Reply{Status: http.StatusOK, Body: []byte(`{"acknowledged":true}`)}, nil
	case r.Stop:
		e.stop()
		r.Wait = time.Until(e.expires)
	case r.KeepAlive > 0 && time.Now().Add(r.KeepAlive).After(e.expires):
		e.expires = time.Now().Add(r.KeepAlive)
		e.timer.Reset(r.KeepAlive)
		s.save(e)
	}
	s.mu.Unlock()
	e.await(ctx, r.Wait)
	s.mu.Lock()
	return e.reply(e, e.id, r)
}

// Reply is a response, and its HTTP status.
type Reply struct {
	Status int
	Body   []byte `json:"-"`
	// These are for a query, whose Body is still to be laid out.
	ID      string `json:",omitempty"`
	Running bool   `json:",omitempty"`
}

func (r *Reply) Blobs() transport.Blobs { return transport.Blobs{"body": {&r.Body}} }
