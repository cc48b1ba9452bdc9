package snapshot

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// storedPolicy is the body of a definition of state.SnapshotPolicies.
type storedPolicy struct {
	Policy   Policy    `json:"Policy"`
	Version  int64     `json:"Version"`
	Modified time.Time `json:"Modified"`
}

// next returns the first time after t at which the policy is to run, or the zero time.
func (p *storedPolicy) next(t time.Time) time.Time {
	schedule, err := settings.ParseSchedule("schedule", p.Policy.Schedule)
	if err != nil {
		return time.Time{}
	}
	return schedule.Next(p.Modified, latest(p.Modified, t))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// policyRuns is the body of a definition of state.SnapshotPolicyRuns, which has its policy's name.
type policyRuns struct {
	Scheduled   time.Time   `json:"Scheduled"` // when the schedule last started a snapshot
	Pending     []policyRun `json:"Pending"`   // snapshots that were started, and whose end is not yet recorded
	LastSuccess *Invocation `json:"LastSuccess"`
	LastFailure *Invocation `json:"LastFailure"`
	Stats       PolicyStats `json:"Stats"`
}

type policyRun struct {
	Repository string    `json:"Repository"`
	Snapshot   string    `json:"Snapshot"`
	Start      time.Time `json:"Start"`
}

// Invocation is how one of a policy's snapshots ended.
type Invocation struct {
	Snapshot string `json:"snapshot_name"`
	Start    int64  `json:"start_time,omitempty"`
	Time     int64  `json:"time"`
	Details  string `json:"details,omitempty"`
}

// PolicyStats counts what one policy has done.
type PolicyStats struct {
	Policy           string `json:"policy"`
	Taken            int64  `json:"snapshots_taken"`
	Failed           int64  `json:"snapshots_failed"`
	Deleted          int64  `json:"snapshots_deleted"`
	DeletionFailures int64  `json:"snapshot_deletion_failures"`
}

// schedulerStatus is the body of the one definition of state.SnapshotScheduler.
type schedulerStatus struct {
	Stopped bool      `json:"Stopped"`
	Started time.Time `json:"Started"` // what was due before this is not made up for

	RetentionScheduled time.Time `json:"RetentionScheduled"`
	RetentionRuns      int64     `json:"RetentionRuns"`
	RetentionFailures  int64     `json:"RetentionFailures"`
	RetentionMillis    int64     `json:"RetentionMillis"`
}

const schedulerName = "status"

// decoded returns the body of a definition, or the zero value if there is none.
func decoded[T any](d *state.Definition) (value T) {
	if d != nil {
		_ = json.Unmarshal(d.Body, &value) // this package wrote it
	}
	return value
}

func statusOf(st *state.State) schedulerStatus {
	return decoded[schedulerStatus](st.Definition(state.SnapshotScheduler, schedulerName))
}

// replacement returns the command that stores value, unless the definition has changed since st.
func replacement(st *state.State, kind state.Kind, name string, value any) (*state.Define, error) {
	body, err := json.Marshal(value)
	command := &state.Define{Definition: state.Definition{Kind: kind, Name: name, Body: body}, Create: true}
	if old := st.Definition(kind, name); old != nil {
		command.Replaces, command.Create = old.Body, false
	}
	return command, err
}

// edit changes the body of a definition. If another change gets in between, it starts again from that.
func edit[T any](
	ctx context.Context, s *Service, kind state.Kind, name string, t admin.Timeouts, change func(*state.State, *T) error,
) (admin.Acknowledged, error) {
	var before *state.Definition
	var refusal error
	for {
		current, err := s.committer.State(ctx, false, t.Master)
		if err != nil {
			return admin.Acknowledged{}, err
		}
		d := current.Definition(kind, name)
		if refusal != nil && d == before {
			return admin.Acknowledged{}, refusal
		}
		value := decoded[T](d)
		if err := change(current, &value); err != nil {
			return admin.Acknowledged{}, err
		}
		command, err := replacement(current, kind, name, value)
		if err != nil {
			return admin.Acknowledged{}, err
		}
		acknowledged, err := s.committer.Change(ctx, command, t)
		if !compat.IsType(err, "illegal_argument_exception") {
			return acknowledged, err
		}
		before, refusal = d, err
	}
}

func policyMissing(id string) error {
	return compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "snapshot lifecycle policy or policies [%s] not found", id)
}

// PutPolicy stores a policy. Storing the same one again changes neither its version nor its timing.
func (s *Service) PutPolicy(ctx context.Context, id string, p *Policy, t admin.Timeouts) (admin.Acknowledged, error) {
	now := time.Now()
	if err := p.check(id, settings.SnapshotMinimumInterval.Get(s.node.Master.Settings()), now); err != nil {
		return admin.Acknowledged{}, err
	}
	return edit(ctx, s, state.SnapshotPolicies, id, t, func(current *state.State, stored *storedPolicy) error {
		if current.Definition(state.Repositories, p.Repository) == nil {
			return compat.IllegalArgument("no such repository [%s]", p.Repository)
		}
		was, _ := json.Marshal(stored.Policy)
		is, err := json.Marshal(p)
		if !slices.Equal(was, is) {
			*stored = storedPolicy{Policy: *p, Version: stored.Version + 1, Modified: now}
		}
		return err
	})
}

// DeletePolicy removes a policy and its statistics. Its snapshots stay, and no longer expire.
func (s *Service) DeletePolicy(ctx context.Context, id string, t admin.Timeouts) (admin.Acknowledged, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return admin.Acknowledged{}, err
	}
	if current.Definition(state.SnapshotPolicies, id) == nil {
		return admin.Acknowledged{}, policyMissing(id)
	}
	if _, err := s.committer.Change(ctx, &state.Undefine{Kind: state.SnapshotPolicies, Names: []string{id}}, t); err != nil {
		return admin.Acknowledged{}, err
	}
	return s.committer.Change(ctx, &state.Undefine{Kind: state.SnapshotPolicyRuns, Names: []string{id}}, t)
}

// StopPolicies stops or restarts all schedules. Snapshots that are running go on.
func (s *Service) StopPolicies(ctx context.Context, stopped bool, t admin.Timeouts) (admin.Acknowledged, error) {
	return edit(ctx, s, state.SnapshotScheduler, schedulerName, t, func(_ *state.State, status *schedulerStatus) error {
		if status.Stopped && !stopped {
			status.Started = time.Now()
		}
		status.Stopped = stopped
		return nil
	})
}

// PoliciesStopped reports whether StopPolicies has stopped the schedules.
func PoliciesStopped(st *state.State) bool { return statusOf(st).Stopped }

// PolicyView is a policy as the API lists it. The dates in words are for ?human.
type PolicyView struct {
	Version        int64       `json:"version"`
	Modified       string      `json:"modified_date,omitempty"`
	ModifiedMillis int64       `json:"modified_date_millis"`
	Policy         Policy      `json:"policy"`
	LastSuccess    *Invocation `json:"last_success,omitempty"`
	LastFailure    *Invocation `json:"last_failure,omitempty"`
	Next           string      `json:"next_execution,omitempty"`
	NextMillis     int64       `json:"next_execution_millis"`
	InProgress     *inProgress `json:"in_progress,omitempty"`
	Stats          PolicyStats `json:"stats"`
}

type inProgress struct {
	Name        string `json:"name"`
	UUID        string `json:"uuid"`
	State       string `json:"state"`
	StartMillis int64  `json:"start_time_millis"`
}

// ViewPolicies returns the policies that names and patterns select, by id. An empty list selects all.
func ViewPolicies(st *state.State, expressions []string, human bool) (map[string]PolicyView, error) {
	views := map[string]PolicyView{}
	for d := range st.Definitions(state.SnapshotPolicies) {
		if !selects(expressions, d.Name) {
			continue
		}
		stored, runs := decoded[storedPolicy](d), runsOf(st, d.Name)
		view := PolicyView{
			Version: stored.Version, ModifiedMillis: millis(stored.Modified), Policy: stored.Policy, NextMillis: -1,
			LastSuccess: runs.LastSuccess, LastFailure: runs.LastFailure, InProgress: runs.inProgress(st), Stats: runs.Stats,
		}
		next := stored.next(time.Now())
		if !next.IsZero() {
			view.NextMillis = millis(next)
		}
		if human {
			view.Modified, view.Next = compat.FormatTime(stored.Modified), compat.FormatTime(time.UnixMilli(view.NextMillis))
		}
		views[d.Name] = view
	}
	if id := firstMissing(expressions, func(string) bool { return len(views) > 0 }); id != "" {
		return nil, policyMissing(id)
	}
	return views, nil
}

func runsOf(st *state.State, id string) policyRuns {
	runs := decoded[policyRuns](st.Definition(state.SnapshotPolicyRuns, id))
	runs.Stats.Policy = id
	return runs
}

// inProgress returns a pending snapshot that still holds its indices, or nil.
func (r *policyRuns) inProgress(st *state.State) *inProgress {
	for d := range st.Definitions(state.SnapshotHolds) {
		hold := decoded[state.SnapshotHold](d)
		for _, run := range r.Pending {
			if hold.Repository == run.Repository && hold.Snapshot == run.Snapshot {
				return &inProgress{Name: run.Snapshot, UUID: d.Name, State: "STARTED", StartMillis: millis(run.Start)}
			}
		}
	}
	return nil
}

// AllPolicyStats is the response to GET /_slm/stats.
type AllPolicyStats struct {
	RetentionRuns     int64         `json:"retention_runs"`
	RetentionFailures int64         `json:"retention_failed"`
	RetentionTimeouts int64         `json:"retention_timed_out"` // retention has no time limit
	RetentionTime     string        `json:"retention_deletion_time"`
	RetentionMillis   int64         `json:"retention_deletion_time_millis"`
	Taken             int64         `json:"total_snapshots_taken"`
	Failed            int64         `json:"total_snapshots_failed"`
	Deleted           int64         `json:"total_snapshots_deleted"`
	DeletionFailures  int64         `json:"total_snapshot_deletion_failures"`
	Policies          []PolicyStats `json:"policy_stats"`
}

// StatsOfPolicies sums up what the present policies have done.
func StatsOfPolicies(st *state.State) *AllPolicyStats {
	status := statusOf(st)
	all := &AllPolicyStats{
		RetentionRuns: status.RetentionRuns, RetentionFailures: status.RetentionFailures, RetentionMillis: status.RetentionMillis,
		RetentionTime: compat.FormatDuration(time.Duration(status.RetentionMillis) * time.Millisecond), Policies: []PolicyStats{},
	}
	for d := range st.Definitions(state.SnapshotPolicies) {
		one := runsOf(st, d.Name).Stats
		all.Policies = append(all.Policies, one)
		all.Taken += one.Taken
		all.Failed += one.Failed
		all.Deleted += one.Deleted
		all.DeletionFailures += one.DeletionFailures
	}
	return all
}
