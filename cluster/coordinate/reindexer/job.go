// Package reindexer runs _reindex, _update_by_query and _delete_by_query: each slice
// scrolls through a snapshot of its share, and writes it a batch at a time.
package reindexer

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/reindex"
	"github.com/taut-search/taut/dsl/script"
)

const (
	// AutoSlices asks for as many slices as the smallest source has shards.
	AutoSlices    = 0
	maxAutoSlices = 20
	// MaxSlices bounds the goroutines, and the batches in memory, of one request.
	MaxSlices = 1024
)

// Service makes jobs.
type Service struct {
	Node        *cluster.Node
	Settings    settings.Values // of the node
	AutoCreate  *admin.AutoCreateService
	Maintenance *admin.MaintenanceService
	Searches    *searcher.Service
	Writes      *write.Service
}

// Options are what the URL says.
type Options struct {
	Search       searcher.Request // without its body
	Slices       int
	PerSecond    float64 // or -1
	Refresh      bool
	Timeout      time.Duration
	ActiveShards *int
}

// Job is one request. It is a tasks.Throttled.
type Job struct {
	*Service
	*reindex.Request
	Options
	compiled *script.Compiled
	// compileErr fails the task and not the request, so that a client that does not wait still gets a task.
	compileErr error
	tls        *tls.Config // for a remote source
	workers    []*worker

	mu      sync.Mutex // guards PerSecond, touched, and what each worker counts
	touched map[string]bool
}

// NewJob refuses what would fail before any document is read.
func (s *Service) NewJob(ctx context.Context, q *reindex.Request, o Options) (j *Job, err error) {
	current, err := coordinate.CurrentState(ctx, s.Node.Master)
	if err != nil {
		return nil, err
	}
	j = &Job{Service: s, Request: q, Options: o, touched: map[string]bool{}}
	if q.Kind == reindex.Copy {
		j.Search.Indices.Names = q.Indices
	}
	if err := j.check(ctx, current); err != nil {
		return nil, err
	}
	if q.Remote != nil {
		if j.tls, err = RemoteTLS(s.Settings); err != nil {
			return nil, err
		}
	}
	if q.Script != nil {
		j.compiled, j.compileErr = q.Script.Compile(script.Update, current.Script)
		if j.compileErr == nil {
			j.compiled.Memory = &s.Node.Memory.WriteBatches
		}
	}
	for slice := range j.Slices {
		j.workers = append(j.workers, &worker{Job: j, slice: slice, wake: make(chan struct{}, 1)})
	}
	return j, nil
}

func (j *Job) check(ctx context.Context, current *state.State) error {
	_, hasQuery := j.Search.Input.Params["q"]
	if j.Remote != nil {
		return cmp.Or(j.Validate(j.Slices, false), allowRemote(j.Remote, settings.RemoteWhitelist.Get(j.Settings)))
	}
	if err := searcher.CheckBody(j.SearchBody(0, 1)); err != nil {
		return err
	}
	if err := j.Validate(j.Slices, hasQuery); err != nil {
		return err
	}
	if j.Kind == reindex.Delete && len(j.Search.Indices.Names) == 0 {
		return compat.ValidationFailed("use _all if you really want to delete from all existing indexes")
	}
	sources, err := j.Search.Indices.Resolve(ctx, current)
	if err != nil {
		return err
	}
	if target, _, _ := coordinate.LookupForWrite(current, j.Dest.Index); target != nil && slices.Contains(sources, target) {
		return compat.ValidationFailed("reindex cannot write into an index its reading from [" + target.Name + "]")
	}
	if dest, _ := coordinate.ResolveDates(j.Dest.Index, time.Now); j.Kind == reindex.Copy && !current.Has(dest) {
		if err := j.AutoCreate.CheckAutoCreate(current, dest); err != nil {
			return err
		}
	}
	if j.Slices == AutoSlices {
		j.Slices = maxAutoSlices
		for _, index := range sources {
			j.Slices = min(j.Slices, len(index.Shards))
		}
		if j.MaxDocs > 0 {
			j.Slices = int(min(int64(j.Slices), j.MaxDocs))
		}
	}
	return nil
}

// Action names the job among tasks.
func (j *Job) Action() string {
	return "indices:data/write/" + [...]string{
		reindex.Copy: "reindex", reindex.Update: "update/byquery", reindex.Delete: "delete/byquery",
	}[j.Kind]
}

func (j *Job) Describe() string {
	switch sources := j.Search.Indices.Names; {
	case j.Kind == reindex.Update:
		return fmt.Sprint("update-by-query ", sources)
	case j.Kind == reindex.Delete:
		return fmt.Sprint("delete-by-query ", sources)
	case j.Remote != nil:
		return fmt.Sprintf("reindex from [%s]%v to [%s]", j.Remote.URL.Host, sources, j.Dest.Index)
	default:
		return fmt.Sprintf("reindex from %v to [%s]", sources, j.Dest.Index)
	}
}

// Rethrottle takes effect at once, also on a slice that is waiting.
func (j *Job) Rethrottle(perSecond float64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.PerSecond = perSecond
	for _, w := range j.workers {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// Run returns the response and its status, which is that of the worst failure.
func (j *Job) Run(t *tasks.Task) (response []byte, status int, err error) {
	if j.compileErr != nil {
		return nil, 0, j.compileErr
	}
	start, errs := time.Now(), make([]error, len(j.workers))
	coordinate.AtMost(len(j.workers), len(j.workers), func(i int) { errs[i] = j.workers[i].run(t.Context) })
	if err := cmp.Or(errs...); err != nil && !t.Cancelled() {
		return nil, 0, cmp.Or(context.Cause(t.Context), err)
	}
	if j.Refresh && len(j.touched) > 0 {
		written := &coordinate.Selector{Names: slices.Collect(maps.Keys(j.touched)), IgnoreUnavailable: true}
		if _, err := j.Maintenance.Refresh(coordinate.AsCluster(context.WithoutCancel(t.Context)), written); err != nil {
			return nil, 0, err
		}
	}
	status = http.StatusOK
	for _, w := range j.workers {
		status = max(status, w.worstStatus)
	}
	response, err = j.response(time.Since(start), t.Cancelled())
	return response, status, err
}
