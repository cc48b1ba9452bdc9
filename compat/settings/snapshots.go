package settings

import (
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cron"
)

// Settings of snapshot policies.
var (
	SnapshotRetentionSchedule = Define(Cluster, "slm.retention_schedule", "0 30 1 * * ?", ParseSchedule, Dynamic,
		"When the snapshots that their policies no longer keep are deleted: a cron expression in UTC, or an interval.")
	SnapshotMinimumInterval = Define(Cluster, "slm.minimum_interval", "15m", DurationAtLeast(0), Dynamic,
		"The least time that a new snapshot policy may leave between two snapshots.")
)

// Schedule is a cron expression or an interval.
type Schedule struct {
	cron     *cron.Schedule
	interval time.Duration
}

// ParseSchedule is the Parser of a Schedule.
func ParseSchedule(name, text string) (Schedule, error) {
	if interval, err := compat.ParseDuration(name, text); err == nil && interval > 0 {
		return Schedule{interval: interval}, nil
	}
	expression, err := cron.Parse(text)
	if err != nil {
		return Schedule{}, compat.IllegalArgument("invalid %s [%s]: must be a valid cron expression or time unit: %v", name, text, err)
	}
	return Schedule{cron: expression}, nil
}

// Next returns the first scheduled time after t, or the zero time if there is none. Intervals
// count from an origin that is not after t.
func (s Schedule) Next(origin, t time.Time) time.Time {
	if s.cron != nil {
		return s.cron.Next(t)
	}
	return t.Add(s.interval - t.Sub(origin)%s.interval)
}
