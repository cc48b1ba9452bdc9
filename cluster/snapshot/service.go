// Package snapshot copies indices into repositories, and restores them.
//
// Every request goes to the master, where the changes to one repository take
// turns. The primaries copy their own files. A snapshot is a job in the master's
// memory: if that is lost, the snapshot has failed, and nothing else is touched.
package snapshot

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// masterTimeout bounds the calls to Raft that no client waits for.
const masterTimeout = 30 * time.Second

// Service serves one node's part in snapshots. It is safe for concurrent use.
//
// Jobs exist only on the master, and are aborted when another node becomes master. Whoever writes
// to a repository holds its token in writeLocks. The order of locks is that token, then namesMu,
// then mu, which is never held during I/O.
type Service struct {
	node      *cluster.Node
	committer *admin.Committer
	repoPaths []string // path.repo

	writeLimiter, readLimiter shard.RateLimiter

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	// namesMu is held from looking up a snapshot's name until it is reserved, deleted or being
	// restored.
	namesMu sync.Mutex

	// runsMu is held from recording a policy's snapshot as pending until its job exists, so that it
	// is not taken for a lost one. It is taken before any other lock.
	runsMu   sync.Mutex
	expiring atomic.Bool // retention is under way

	identifyMu sync.Mutex // held while a folder gets its UUID

	mu         sync.Mutex               // guards the fields below, each job's record, and the start of background work
	jobs       map[string]*job          // by UUID
	writeLocks map[string]chan struct{} // by folder; holds a token while the folder has a writer

	deletions, cleanups int // under way
}

// New returns the node's Service, before the node starts.
func New(node *cluster.Node, committer *admin.Committer, values settings.Values) *Service {
	s := &Service{
		node: node, committer: committer, repoPaths: settings.PathRepo.Get(values),
		jobs: map[string]*job{}, writeLocks: map[string]chan struct{}{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	verifyAction.Handle(node.Transport, s.serveVerify)
	probeAction.Handle(node.Transport, s.serveProbe)
	createAction.Handle(node.Transport, s.serveCreate)
	cloneAction.Handle(node.Transport, s.serveClone)
	storeAction.Handle(node.Transport, s.serveStore)
	listAction.Handle(node.Transport, s.serveList)
	deleteAction.Handle(node.Transport, s.serveDelete)
	restoreAction.Handle(node.Transport, s.serveRestore)
	activityAction.Handle(node.Transport, s.serveActivity)
	executeAction.Handle(node.Transport, s.serveExecute)
	expireAction.Handle(node.Transport, s.serveExpire)
	node.Shards.HandleOrigin(state.Restored, s.restoreShard)
	node.Master.OnState(func(st *state.State) {
		if st.Master != "" && st.Master != node.Self.ID {
			s.abort(errors.New(interruptedReason), func(*repository.Snapshot) bool { return true })
		}
	})
	s.runInBackground(s.releaseAbandoned)
	s.runInBackground(s.schedule)
	return s
}

// Close ends the work that this node does as master.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.background.Wait()
}

// runInBackground runs work that outlives its request. The channel delivers its error.
func (s *Service) runInBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		done <- err
	} else {
		s.background.Go(func() { done <- work() })
	}
	return done
}

func await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func askMaster[Request, Response any](
	ctx context.Context, s *Service, action transport.Action[Request, Response], request *Request, t admin.Timeouts,
) (*Response, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return nil, err
	}
	return action.Call(ctx, s.node.Transport, current.Master, request)
}

// open opens a registered repository.
func (s *Service) open(name string) (*repository.Repository, error) {
	config, err := configOf(s.node.Master.State(), name)
	if err != nil {
		return nil, err
	}
	return repository.Open(config, s.repoPaths)
}

func (s *Service) openToWrite(ctx context.Context, name string) (*repository.Repository, error) {
	repo, err := s.open(name)
	if err != nil {
		return nil, err
	}
	switch {
	case repo.ReadOnly():
		err = errors.New("the repository is readonly")
	case repo.UUID == "":
		err = s.recordUUID(ctx, repo)
	default:
		err = repo.CheckGeneration(s.knownGeneration(repo))
	}
	if err != nil {
		_ = repo.Close()
		return nil, repo.Error(err)
	}
	return repo, nil
}

// write waits for the repository's write lock, claims the repository, and runs work. The Writer
// remains usable after ctx has ended.
func (s *Service) write(ctx context.Context, repo *repository.Repository, work func(*repository.Writer) error) error {
	turn := s.writeLock(repo.Folder())
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	w, err := s.takeOver(ctx, repo)
	if err != nil {
		return err
	}
	return work(w)
}

func (s *Service) writeLock(folder string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeLocks[folder] == nil {
		s.writeLocks[folder] = make(chan struct{}, 1)
	}
	return s.writeLocks[folder]
}

// Ref names a snapshot.
type Ref struct{ Repository, Snapshot string }

func (r Ref) errorf(status int, errorType, format string, args ...any) *compat.Error {
	return compat.Errorf(status, errorType, "[%s:%s] "+format, append([]any{r.Repository, r.Snapshot}, args...)...)
}

func (r Ref) missing() error {
	return r.errorf(http.StatusNotFound, "snapshot_missing_exception", "is missing")
}

// brokenNameRule returns what is wrong with the name of a repository or a snapshot, or "".
func brokenNameRule(name string) string {
	const maxLength = 255
	switch {
	case strings.ContainsAny(name, ` "*,/<>?\|#`) || strings.ContainsFunc(name, func(c rune) bool { return c < ' ' }):
		return `must not contain the following characters [' ','"','*',',','/','<','>','?','\','|','#']`
	case name == "" || name[0] == '_' || len(name) > maxLength:
		return "must not be empty, start with '_' or exceed 255 bytes"
	}
	return ""
}

// selects reports whether a list of names, patterns and -exclusions selects a name. An empty list
// selects all.
func selects(expressions []string, name string) bool {
	selected := len(expressions) == 0 || strings.HasPrefix(expressions[0], "-") && expressions[0] != name
	for _, expression := range expressions {
		if expression == "_all" || compat.Match(expression, name) {
			selected = true
		} else if excluded, is := strings.CutPrefix(expression, "-"); is && compat.Match(excluded, name) {
			selected = false
		}
	}
	return selected
}

// firstMissing returns a name that is spelt out in a list and does not exist, or "".
func firstMissing(expressions []string, exists func(name string) bool) string {
	for _, name := range expressions {
		if name != "_all" && !strings.HasPrefix(name, "-") && !compat.IsPattern(name) && !exists(name) {
			return name
		}
	}
	return ""
}
