// Package lifecycle ages indices by their policies, or by the lifecycles of their
// data streams. The master does the work, one step of an index at a time.
//
// Each step may be repeated, and is recorded in the cluster state once it is
// done, so the next master simply carries on. A step that removes an index bears
// a state.Warrant.
package lifecycle

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/policy"
)

const (
	// scanPause keeps a cluster whose state changes all the time from being surveyed all the time.
	scanPause = 50 * time.Millisecond
	// maxWorkers bounds the indices that are worked on at once, beside those that wait to merge.
	maxWorkers = 8
)

var timeouts = admin.Timeouts{Master: 30 * time.Second, Ack: 30 * time.Second}

// Service runs lifecycles while its node is the master, and serves requests about them on any.
type Service struct {
	node  *cluster.Node
	admin *admin.Services
	log   *slog.Logger

	stop    context.CancelFunc
	workers sync.WaitGroup
	wake    chan struct{}
	busy    sync.Map      // the UUIDs of the indices that have a worker
	working chan struct{} // holds a token for each step under way
	merging chan struct{} // and for the one force merge
}

// Start returns a Service that works until it is stopped.
func Start(node *cluster.Node, administration *admin.Services, log *slog.Logger) *Service {
	ctx, stop := context.WithCancel(context.Background())
	s := &Service{
		node: node, admin: administration, log: log, stop: stop,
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

// Wait returns once they have ended, which a force merge does only when its shard closes.
func (s *Service) Wait() { s.workers.Wait() }

func (s *Service) requestScan() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// run surveys the indices after each change of the state. What needs asking the
// shards, or has failed before, is left for a poll.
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
			manager = state.ByPolicy // which made it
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

// work takes the index's next step, as of the state in which its turn has come.
func (j *job) work(ctx context.Context) {
	surveyed, tokens := j.current, j.working
	defer func() {
		j.busy.Delete(j.index.UUID)
		if j.node.Master.State() != surveyed {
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
