package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// The master runs the policies, and keeps nothing about them outside the cluster state. Before it
// starts a snapshot it records that as pending, with a command that Raft refuses if another
// master got there first. So no scheduled time gives two snapshots, the next master makes up for
// one that was missed, and it also records how those of its predecessor ended.

var (
	executeAction = transport.NewAction[executeRequest, Executed]("snapshot/execute_policy")
	expireAction  = transport.NewAction[transport.None, transport.None]("snapshot/expire")

	backgroundTimeouts = admin.Timeouts{Master: masterTimeout, Ack: masterTimeout}
)

const (
	// pendingPoll is how often the scheduler looks whether a pending snapshot has ended.
	pendingPoll = 200 * time.Millisecond
	// schedulerPoll bounds its sleep, as the clock may be set, and a step that failed must be tried again.
	schedulerPoll = 10 * time.Second
)

var errNotDue = errors.New("the schedule has changed, or another master has run it")

type executeRequest struct{ Policy string }

// Executed is the response to ExecutePolicy.
type Executed struct {
	Snapshot string `json:"snapshot_name"`
}

// ExecutePolicy starts one of a policy's snapshots now. The policy records how that ends, or fails to start.
func (s *Service) ExecutePolicy(ctx context.Context, id string, t admin.Timeouts) (*Executed, error) {
	return askMaster(ctx, s, executeAction, &executeRequest{Policy: id}, t)
}

func (s *Service) serveExecute(_ context.Context, request *executeRequest) (*Executed, error) {
	name, err := s.startRun(request.Policy, false)
	return &Executed{Snapshot: name}, err
}

// ExecuteRetention starts to delete the snapshots that their policies no longer keep.
func (s *Service) ExecuteRetention(ctx context.Context, t admin.Timeouts) (admin.Acknowledged, error) {
	_, err := askMaster(ctx, s, expireAction, new(transport.None), t)
	return admin.Acknowledged{Acknowledged: true}, err
}

func (s *Service) serveExpire(context.Context, *transport.None) (*transport.None, error) {
	s.runInBackground(s.expireAll)
	return nil, nil
}

// schedule runs until the Service closes. It wakes when something is due, or the state changes.
func (s *Service) schedule() error {
	for s.ctx.Err() == nil {
		current, err := s.node.Master.Await(s.ctx, func(st *state.State) bool {
			return st.Master == s.node.Self.ID && hasAny(st, state.SnapshotPolicies)
		})
		if err != nil {
			return err
		}
		sleep, cancel := context.WithTimeout(s.ctx, s.runDue(current))
		if _, err := s.node.Master.Next(sleep, current); err == nil {
			time.Sleep(retryInterval) // which bounds the cost of a state that changes constantly
		}
		cancel()
	}
	return s.ctx.Err()
}

// runDue does what is due, and returns how long nothing more will be.
func (s *Service) runDue(current *state.State) (wait time.Duration) {
	wait = schedulerPoll
	isDue := func(at time.Time) bool {
		if left := time.Until(at); left > 0 {
			wait = min(wait, left)
		}
		return hasCome(at)
	}
	for d := range current.Definitions(state.SnapshotPolicies) {
		runs := runsOf(current, d.Name)
		for _, run := range runs.Pending {
			wait = min(wait, pendingPoll)
			s.settle(d.Name, run)
		}
		if isDue(dueTime(current, d, &runs)) {
			_, _ = s.startRun(d.Name, true) // if it cannot even be recorded, it stays due
		}
	}
	if isDue(s.retentionTime(current, statusOf(current))) && s.claimRetention() == nil {
		s.runInBackground(s.expireAll)
	}
	return wait
}

func hasCome(at time.Time) bool { return !at.IsZero() && !at.After(time.Now()) }

// dueTime returns when a policy's next scheduled snapshot is due, or the zero time.
func dueTime(st *state.State, policy *state.Definition, runs *policyRuns) time.Time {
	status, stored := statusOf(st), decoded[storedPolicy](policy)
	if status.Stopped {
		return time.Time{}
	}
	return stored.next(latest(runs.Scheduled, status.Started))
}

// editRuns changes the record of a policy that still exists.
func (s *Service) editRuns(id string, change func(st *state.State, policy *state.Definition, runs *policyRuns) error) error {
	_, err := edit(s.ctx, s, state.SnapshotPolicyRuns, id, backgroundTimeouts, func(st *state.State, runs *policyRuns) error {
		policy := st.Definition(state.SnapshotPolicies, id)
		switch {
		case policy == nil:
			return policyMissing(id)
		case st.Master != s.node.Self.ID:
			return compat.IllegalState("this node is no longer the master")
		}
		return change(st, policy, runs)
	})
	return err
}

// startRun records a snapshot of a policy as pending, starts it, and returns its name.
func (s *Service) startRun(id string, scheduled bool) (string, error) {
	s.runsMu.Lock()
	defer s.runsMu.Unlock()
	var request *Create
	var run policyRun
	err := s.editRuns(id, func(st *state.State, policy *state.Definition, runs *policyRuns) (err error) {
		now, stored := time.Now(), decoded[storedPolicy](policy)
		if scheduled {
			if !hasCome(dueTime(st, policy, runs)) {
				return errNotDue
			}
			runs.Scheduled = now
		}
		if request, err = stored.Policy.request(id, now); err != nil {
			return err
		}
		run = policyRun{Repository: request.Repository, Snapshot: request.Snapshot, Start: now}
		runs.Pending = append(runs.Pending, run)
		return nil
	})
	if err != nil {
		return "", err
	}
	if _, err := s.serveCreate(s.ctx, request); err != nil {
		s.recordEnd(id, run, time.Now(), err)
	}
	return run.Snapshot, nil
}

// settle records how a pending snapshot ended, unless it is still running.
func (s *Service) settle(id string, run policyRun) {
	s.runsMu.Lock()
	defer s.runsMu.Unlock()
	if named(s.running(run.Repository), run.Snapshot) != nil {
		return
	}
	found, err := s.serveList(s.ctx, &Query{Repositories: []string{run.Repository}})
	end := time.Now()
	if err == nil {
		switch record := named(*found, run.Snapshot); {
		case record == nil:
			err = errors.New("the snapshot was deleted, or its master was lost before it began")
		case record.State == repository.Success:
			end = record.End
		default:
			shards := countShards(record)
			err = fmt.Errorf("the snapshot is %s, as %d of %d shards failed. %s", record.State, shards.Failed, shards.Total, record.Reason)
		}
	}
	s.recordEnd(id, run, end, err)
}

// recordEnd counts a pending snapshot once. If it fails, the snapshot stays pending, and is settled later.
func (s *Service) recordEnd(id string, run policyRun, end time.Time, failure error) {
	_ = s.editRuns(id, func(_ *state.State, _ *state.Definition, runs *policyRuns) error {
		i := slices.IndexFunc(runs.Pending, func(other policyRun) bool { return other.Snapshot == run.Snapshot })
		if i < 0 {
			return errNotDue
		}
		runs.Pending = slices.Delete(runs.Pending, i, i+1)
		if failure == nil {
			runs.LastSuccess = &Invocation{Snapshot: run.Snapshot, Start: millis(run.Start), Time: millis(end)}
			runs.Stats.Taken++
		} else {
			runs.LastFailure = &Invocation{Snapshot: run.Snapshot, Time: millis(end), Details: failure.Error()}
			runs.Stats.Failed++
		}
		return nil
	})
}

// retentionTime returns when retention is next due, or the zero time. Until it has run, its
// schedule counts from the oldest policy.
func (s *Service) retentionTime(st *state.State, status schedulerStatus) time.Time {
	if status.Stopped {
		return time.Time{}
	}
	oldest := time.Now()
	for d := range st.Definitions(state.SnapshotPolicies) {
		if modified := decoded[storedPolicy](d).Modified; modified.Before(oldest) {
			oldest = modified
		}
	}
	since := latest(oldest, status.Started, status.RetentionScheduled)
	return settings.SnapshotRetentionSchedule.Get(s.node.Master.Settings()).Next(since, since)
}

func (s *Service) editStatus(change func(*state.State, *schedulerStatus) error) error {
	_, err := edit(s.ctx, s, state.SnapshotScheduler, schedulerName, backgroundTimeouts, change)
	return err
}

func (s *Service) claimRetention() error {
	return s.editStatus(func(st *state.State, status *schedulerStatus) error {
		if !hasCome(s.retentionTime(st, *status)) {
			return errNotDue
		}
		status.RetentionScheduled = time.Now()
		return nil
	})
}

// expireAll applies each policy's retention, unless that is under way already.
func (s *Service) expireAll() error {
	if !s.expiring.CompareAndSwap(false, true) {
		return nil
	}
	defer s.expiring.Store(false)
	start := time.Now()
	var failure error
	for d := range s.node.Master.State().Definitions(state.SnapshotPolicies) {
		failure = errors.Join(failure, s.expire(d))
	}
	return s.editStatus(func(_ *state.State, status *schedulerStatus) error {
		status.RetentionRuns++
		status.RetentionMillis += time.Since(start).Milliseconds()
		if failure != nil {
			status.RetentionFailures++
		}
		return nil
	})
}

// expire deletes what one policy no longer keeps. It stops if the policy changes meanwhile.
func (s *Service) expire(d *state.Definition) error {
	policy := decoded[storedPolicy](d).Policy
	if !policy.deletes() {
		return nil
	}
	found, err := s.serveList(s.ctx, &Query{Repositories: []string{policy.Repository}})
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(*found, func(record *repository.Snapshot) bool { return PolicyOf(record) != d.Name })
	slices.SortStableFunc(own, func(a, b *repository.Snapshot) int { return a.Start.Compare(b.Start) })
	unchanged := func(st *state.State) error {
		if st.Definition(state.SnapshotPolicies, d.Name) != d {
			return errors.New("the policy has changed")
		}
		return nil
	}
	var deleted, failed int64
	for _, record := range slices.Backward(policy.Retention.expired(own, time.Now())) {
		request := &deleteRequest{Repository: policy.Repository, Snapshots: []string{record.Name}, Wait: true}
		if _, err := s.deleteIf(s.ctx, request, unchanged); err == nil {
			deleted++
		} else {
			failed++
		}
	}
	if deleted+failed == 0 {
		return nil
	}
	return s.editRuns(d.Name, func(_ *state.State, _ *state.Definition, runs *policyRuns) error {
		runs.Stats.Deleted += deleted
		runs.Stats.DeletionFailures += failed
		return nil
	})
}
