package snapshot

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// Policy says when to take snapshots, and how long to keep them.
type Policy struct {
	Name       string          `json:"name"` // of its snapshots, with date math
	Schedule   string          `json:"schedule"`
	Repository string          `json:"repository"`
	Config     json.RawMessage `json:"config,omitempty"` // the body of a request for a snapshot
	Retention  *Retention      `json:"retention,omitempty"`
}

// Retention says which of a policy's snapshots are deleted. The counts are of successful snapshots.
type Retention struct {
	ExpireAfter string `json:"expire_after,omitempty"`
	MinCount    int    `json:"min_count,omitempty"`
	MaxCount    int    `json:"max_count,omitempty"`
}

// ParsePolicy reads the body of a request to store a policy.
func ParsePolicy(body []byte) (*Policy, error) {
	p := new(Policy)
	return p, parse.Read(body, func(r *parse.Reader) error {
		return r.Options("snapshot_lifecycle", parse.Options{
			parse.Var("name", r.String, &p.Name),
			parse.Var("schedule", r.String, &p.Schedule),
			parse.Var("repository", r.String, &p.Repository),
			parse.Func("config", func() error {
				err := r.Raw((*[]byte)(&p.Config))
				p.Config = bytes.Clone(p.Config)
				return err
			}),
			parse.Func("retention", func() error {
				p.Retention = new(Retention)
				return p.Retention.read(r)
			}),
		})
	})
}

func (k *Retention) read(r *parse.Reader) error {
	count := func(key string, target *int) parse.Option {
		return r.AtLeast(key, 1, target, func() error {
			return compat.IllegalArgument("[%s] must be at least 1, but was: %d", key, *target)
		})
	}
	err := r.Options("snapshot_retention", parse.Options{
		r.StringFunc("expire_after", func(text string) error {
			k.ExpireAfter = text
			_, err := settings.DurationAtLeast(0)("expire_after", text)
			return err
		}),
		count("min_count", &k.MinCount),
		count("max_count", &k.MaxCount),
	})
	if err == nil && k.MaxCount > 0 && k.MinCount > k.MaxCount {
		return compat.IllegalArgument("minimum snapshot count %d cannot be larger than maximum snapshot count %d", k.MinCount, k.MaxCount)
	}
	return err
}

// Needs returns the cluster privileges of doing by hand what the policy does. Its author must hold them.
func (p *Policy) Needs() access.Privilege {
	if p.deletes() {
		return access.CreateSnapshots | access.Manage
	}
	return access.CreateSnapshots
}

func (p *Policy) deletes() bool { return p.Retention != nil && *p.Retention != Retention{} }

// check refuses a policy that could never run, or would run too often.
func (p *Policy) check(id string, minimum time.Duration, now time.Time) error {
	if rule := brokenNameRule(id); rule != "" {
		return compat.ValidationFailed("invalid policy id [" + id + "]: " + rule)
	}
	if p.Repository == "" {
		return compat.ValidationFailed("invalid repository name []: cannot be empty")
	}
	if _, err := p.request(id, now); err != nil {
		return err
	}
	schedule, err := settings.ParseSchedule("schedule", p.Schedule)
	if err != nil {
		return compat.ValidationFailed(compat.AsError(err).Reason)
	}
	first := schedule.Next(now, now)
	if first.IsZero() {
		return nil
	}
	if second := schedule.Next(now, first); !second.IsZero() && second.Sub(first) < minimum {
		return compat.IllegalArgument("invalid schedule [%s]: schedule would be too frequent, executing more than every [%s]",
			p.Schedule, compat.FormatDuration(minimum))
	}
	return nil
}

// request returns the request for one snapshot, which has a name of its own, and the policy's id in its metadata.
func (p *Policy) request(id string, now time.Time) (*Create, error) {
	name, invalid := coordinate.ResolveDates(p.Name, func() time.Time { return now })
	if invalid != nil {
		return nil, invalid
	}
	c := &Create{Ref: Ref{Repository: p.Repository, Snapshot: name + "-" + strings.ToLower(state.NewID())}}
	rule := cmp.Or(brokenNameRule(name), brokenNameRule(c.Snapshot))
	if strings.ToLower(name) != name {
		rule = "must be lowercase"
	}
	if rule != "" {
		return nil, compat.ValidationFailed("invalid snapshot name [" + p.Name + "]: " + rule)
	}
	if err := c.ParseBody(p.Config); err != nil {
		return nil, err
	}
	metadata := map[string]json.RawMessage{}
	if c.Metadata != nil {
		if err := json.Unmarshal(c.Metadata, &metadata); err != nil {
			return nil, err
		}
	}
	if metadata["policy"] != nil {
		return nil, compat.ValidationFailed("invalid configuration.metadata: field name [policy] is reserved and will be added " +
			"automatically")
	}
	metadata["policy"] = compat.AppendString(nil, id)
	var err error
	c.Metadata, err = json.Marshal(metadata)
	return c, err
}

// PolicyOf returns the id of the policy that took a snapshot, or "".
func PolicyOf(record *repository.Snapshot) string {
	var metadata map[string]json.RawMessage
	var id string
	if json.Unmarshal(record.Metadata, &metadata) == nil {
		_ = json.Unmarshal(metadata["policy"], &id) // a user's own metadata may have anything there
	}
	return id
}

// expired returns those of a policy's snapshots that are to be deleted. They must be in the order of their start.
func (k *Retention) expired(records []*repository.Snapshot, now time.Time) (expired []*repository.Snapshot) {
	maxAge, _ := compat.ParseDuration("expire_after", k.ExpireAfter) // read has checked it
	newerSuccesses := 0
	for _, record := range slices.Backward(records) {
		tooOld := k.ExpireAfter != "" && now.Sub(record.Start) > maxAge
		var doomed bool
		switch record.State {
		case repository.InProgress:
		case repository.Success:
			doomed = k.MaxCount > 0 && newerSuccesses >= k.MaxCount || tooOld && newerSuccesses >= k.MinCount
			newerSuccesses++
		default:
			doomed = tooOld || k.ExpireAfter == "" && newerSuccesses > 0
		}
		if doomed {
			expired = append(expired, record)
		}
	}
	return expired
}
