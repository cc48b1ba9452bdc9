// Package lifecycle ages indices by their policies, or by the lifecycles of their data streams. The
// master does the work, one step of an index at a time.
//
// Each step is safe to repeat, and is recorded in the cluster state once it is done, so the next
// master simply continues. A step that removes an index carries a state.DeletePrecondition.
package lifecycle

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/snapshot"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/policy"
)

const (
	// scanPause is the least time between two scans, which bounds their cost while the state
	// changes constantly.
	scanPause = 50 * time.Millisecond
	// maxWorkers bounds how many indices are worked on at once, not counting force merges.
	maxWorkers = 8
)

var timeouts = admin.Timeouts{Master: 30 * time.Second, Ack: 30 * time.Second}

// Service runs lifecycles while its node is the master, and serves requests about them on any node.
//
// One goroutine scans the indices, and starts a worker for each that has a step to run. busy
// ensures that an index has at most one worker. The Service keeps no progress of its own: all of
// that is in the cluster state.
type Service struct {
	node      *cluster.Node
	admin     *admin.Services
	snapshots *snapshot.Service
	log       *slog.Logger

	stop    context.CancelFunc
	workers sync.WaitGroup
	wake    chan struct{}
	busy    sync.Map      // the UUIDs of the indices that have a worker
	working chan struct{} // holds a token for each step under way
	merging chan struct{} // holds a token for the one force merge that may run
}

// Start returns a Service that works until it is stopped.
func Start(node *cluster.Node, administration *admin.Services, snapshots *snapshot.Service, log *slog.Logger) *Service {
	ctx, stop := context.WithCancel(context.Background())
	s := &Service{
		node: node, admin: administration, snapshots: snapshots, log: log, stop: stop,
		wake: make(chan struct{}, 1), working: make(chan struct{}, maxWorkers), merging: make(chan struct{}, 1),
	}
	s.workers.Go(func() { s.run(ctx) })
	s.workers.Go(func() {
		var err error
		for seen := node.Master.State(); err == nil; s.requestScan() {
			seen, err = node.Master.Next(ctx, seen)
		}
	})
	return s
}

// Stop cancels the steps under way.
func (s *Service) Stop() { s.stop() }

// Wait returns once all steps have ended after Stop. A force merge ends only when its shard closes.
func (s *Service) Wait() { s.workers.Wait() }

func (s *Service) requestScan() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// run scans the indices after each change of the state. Steps that have to ask the shards, or that
// failed before, run only at the poll interval.
func (s *Service) run(ctx context.Context) {
	intervals := map[state.Manager]*settings.Setting[time.Duration]{
		state.ByPolicy: settings.PolicyInterval, state.ByRetention: settings.RetentionInterval,
	}
	polled := map[state.Manager]time.Time{}
	for ctx.Err() == nil {
		current := s.node.Master.State()
		polls := map[state.Manager]bool{}
		wait := 24 * time.Hour
		if current.Master == s.node.Self.ID {
			for manager, setting := range intervals {
				interval := setting.Get(s.node.Master.Settings())
				polls[manager] = time.Since(polled[manager]) >= interval
				if polls[manager] {
					polled[manager] = time.Now()
				}
				wait = min(wait, interval-time.Since(polled[manager]))
			}
			s.scan(ctx, current, polls)
		}
		select {
		case <-s.wake:
			time.Sleep(scanPause)
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (s *Service) scan(ctx context.Context, current *state.State, polls map[state.Manager]bool) {
	for index := range current.Indices.All() {
		manager := current.Manager(index)
		if index.IsProvisional() {
			// A provisional index was made by a policy.
			manager = state.ByPolicy
		}
		if manager == state.Unmanaged || manager == state.ByPolicy && current.PoliciesStopped ||
			index.Lifecycle.Failure != nil && !polls[manager] {
			continue
		}
		j := &job{Service: s, current: current, index: index, now: time.Now()}
		if next := j.next(); next.run != nil && (!next.polled || polls[manager]) {
			if _, busy := s.busy.LoadOrStore(index.UUID, true); !busy {
				s.workers.Go(func() { j.work(ctx) })
			}
		}
	}
}

// work waits for a free slot, and then runs the index's next step as of the latest state.
func (j *job) work(ctx context.Context) {
	scanned, tokens := j.current, j.working
	defer func() {
		j.busy.Delete(j.index.UUID)
		if j.node.Master.State() != scanned {
			j.requestScan()
		}
	}()
	if j.next().action == policy.ForceMerge {
		tokens = j.merging
	}
	select {
	case tokens <- struct{}{}:
		defer func() { <-tokens }()
	case <-ctx.Done():
		return
	}
	current, err := j.admin.Committer.State(ctx, false, timeouts.Master)
	index := current.Index(j.index.ID())
	if err != nil || index == nil || current.Master != j.node.Self.ID {
		return
	}
	j.current = current
	j.index = index
	j.now = time.Now()
	if next := j.next(); next.run != nil && (!current.PoliciesStopped || current.Manager(index) != state.ByPolicy) {
		j.recordOutcome(ctx, next.run(ctx))
	}
}
