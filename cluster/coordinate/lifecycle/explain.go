package lifecycle

import (
	"cmp"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// Explanation is where an index stands in its policy.
type Explanation struct {
	Index   string `json:"index"`
	Managed bool   `json:"managed"`

	Policy        string          `json:"policy,omitempty"`
	Created       int64           `json:"index_creation_date_millis,omitempty"`
	SinceCreation string          `json:"time_since_index_creation,omitempty"`
	Date          *int64          `json:"lifecycle_date_millis,omitempty"`
	Age           string          `json:"age,omitempty"`
	Phase         string          `json:"phase,omitempty"`
	PhaseAt       int64           `json:"phase_time_millis,omitempty"`
	Action        string          `json:"action,omitempty"`
	ActionAt      int64           `json:"action_time_millis,omitempty"`
	Step          string          `json:"step,omitempty"`
	StepAt        int64           `json:"step_time_millis,omitempty"`
	FailedStep    string          `json:"failed_step,omitempty"`
	Retryable     bool            `json:"is_auto_retryable_error,omitempty"`
	Retries       int             `json:"failed_step_retry_count,omitempty"`
	Failure       json.RawMessage `json:"step_info,omitempty"`
	Execution     *execution      `json:"phase_execution,omitempty"`
	Skip          *bool           `json:"skip,omitempty"`
}

type execution struct {
	Policy     string          `json:"policy"`
	Definition json.RawMessage `json:"phase_definition,omitempty"`
	Version    int64           `json:"version"`
	Modified   int64           `json:"modified_date_in_millis"`
}

// Explain says where an index stands in its policy.
func (s *Service) Explain(current *state.State, index *state.Index) Explanation {
	if current.Manager(index) != state.ByPolicy {
		return Explanation{Index: index.Name}
	}
	j := &job{Service: s, current: current, index: index, now: time.Now()}
	progress := index.Lifecycle
	next := j.next()
	date := index.AgeOrigin()
	stepAt := cmp.Or(progress.StepAt, index.Created()).UnixMilli()
	e := Explanation{
		Index: index.Name, Managed: true, Policy: j.policyName(), Skip: new(false),
		Created: index.Created().UnixMilli(), SinceCreation: j.since(index.Created()), Date: new(date.UnixMilli()), Age: j.since(date),
		Phase: cmp.Or(progress.Phase, "new"), PhaseAt: cmp.Or(progress.PhaseAt, index.Created()).UnixMilli(),
		Action: next.action, ActionAt: stepAt, Step: next.name, StepAt: stepAt,
	}
	if failure := j.failure(next); failure != nil {
		e.Step = "ERROR"
		e.FailedStep = next.name
		e.Retryable = true
		e.Retries = progress.Retries
		e.Failure = failure.AppendJSON(nil)
	}
	if p := current.Policy(e.Policy); p != nil {
		e.Execution = &execution{Policy: p.Name, Version: p.Version, Modified: p.Modified.UnixMilli()}
		if phase := p.Phase(progress.Phase); phase != nil {
			e.Execution.Definition = mustMarshal(phase)
		}
	}
	return e
}

func (j *job) since(then time.Time) string { return compat.FormatDuration(max(0, j.now.Sub(then))) }

// RetentionExplanation is where an index stands in its data stream's lifecycle.
type RetentionExplanation struct {
	Index   string `json:"index"`
	Managed bool   `json:"managed_by_lifecycle"`

	Created       int64                `json:"index_creation_date_millis,omitempty"`
	SinceCreation string               `json:"time_since_index_creation,omitempty"`
	RolledOver    int64                `json:"rollover_date_millis,omitempty"`
	SinceRollover string               `json:"time_since_rollover,omitempty"`
	Age           string               `json:"generation_time,omitempty"`
	Lifecycle     *admin.RetentionView `json:"lifecycle,omitempty"`
	Failure       string               `json:"error,omitempty"`
}

// ExplainRetention says where an index stands in its data stream's lifecycle.
func (s *Service) ExplainRetention(current *state.State, index *state.Index, defaults bool) RetentionExplanation {
	e := RetentionExplanation{Index: index.Name, Managed: current.Manager(index) == state.ByRetention}
	if !e.Managed {
		return e
	}
	j := &job{Service: s, current: current, index: index, now: time.Now()}
	e.Created = index.Created().UnixMilli()
	e.SinceCreation = j.since(index.Created())
	e.Lifecycle = s.admin.Streams.ViewRetention(current.RetentionOf(index), defaults)
	if at := index.RolledOverAt(); !at.IsZero() {
		e.RolledOver = at.UnixMilli()
		e.SinceRollover = j.since(at)
	}
	if !current.IsStreamWriteIndex(index) {
		e.Age = j.since(index.AgeOrigin())
	}
	if failure := j.failure(j.next()); failure != nil {
		e.Failure = string(failure.AppendJSON(nil))
	}
	return e
}
