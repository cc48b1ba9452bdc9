package policy

import (
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// DefaultRollover is declared here, where its value can be checked.
var DefaultRollover = settings.Define(settings.Cluster, "cluster.lifecycle.default.rollover",
	"max_age=auto,max_primary_shard_size=50gb,min_docs=1,max_primary_shard_docs="+mostShardDocs, parseDefaultRollover, settings.Dynamic,
	"When the lifecycle of a data stream rolls it over. An age of auto is between an hour and 30 days, by its retention.")

// Retention is the lifecycle of a data stream: it is rolled over, and indices
// are deleted a period after that.
type Retention struct {
	Enabled bool   `json:"enabled"`
	Period  string `json:"data_retention,omitempty"` // empty means that indices are kept forever
}

// Merge reads a lifecycle on top of l, which may be nil. If the body has no retention period, that of l
// is kept. A body of null gives nil.
func (l *Retention) Merge(body []byte) (*Retention, error) {
	later := &Retention{Enabled: true}
	if l != nil {
		later.Period = l.Period
	}
	if parse.IsBlank(body) {
		return later, nil
	}
	err := parse.ReadStrict(body, func(r *parse.Reader) error {
		if r.Null() {
			later = nil
			return nil
		}
		return r.Options("lifecycle", parse.Options{
			parse.Var("enabled", r.Bool, &later.Enabled),
			parse.Func("data_retention", func() error { return later.readPeriod(r) }),
			parse.Func("downsampling", func() error { return compat.Unsupported("[downsampling] in a lifecycle") }),
		})
	})
	return later, err
}

func (l *Retention) readPeriod(r *parse.Reader) error {
	l.Period = ""
	if r.Null() {
		return nil
	} else if err := r.String(&l.Period); err != nil {
		return err
	}
	_, err := parseAge("data_retention", l.Period)
	return err
}

// IsEnabled reports whether the lifecycle is on. It returns false for a nil Retention.
func (l *Retention) IsEnabled() bool { return l != nil && l.Enabled }

// Outlived reports whether an index of some age has been kept for long enough.
func (l *Retention) Outlived(age time.Duration) bool {
	period, err := parseAge("data_retention", l.Period)
	return l.Enabled && err == nil && age >= time.Duration(period)
}

// Rollover returns the conditions under the cluster's settings.
func (l *Retention) Rollover(cluster settings.Values) Conditions {
	const day = 24 * time.Hour
	configured := DefaultRollover.Get(cluster)
	switch {
	case !configured.automatic:
		return configured.Conditions
	case l.Outlived(day):
		return configured.with("max_age", "1h")
	case l.Outlived(14 * day):
		return configured.with("max_age", "1d")
	case l.Outlived(90 * day):
		return configured.with("max_age", "7d")
	}
	return configured.with("max_age", "30d")
}

type defaultRollover struct {
	Conditions
	automatic bool // max_age follows the retention
}

func parseDefaultRollover(setting, text string) (d defaultRollover, err error) {
	bounded := false
	for _, pair := range compat.SplitList(text) {
		name, value, _ := strings.Cut(pair, "=")
		bounded = bounded || strings.HasPrefix(name, "max_")
		if pair == "max_age=auto" {
			d.automatic = true
			continue
		}
		c, err := newCondition(name, value)
		if err != nil {
			return d, err
		}
		d.Conditions = append(d.Conditions, c)
	}
	if !bounded {
		return d, settings.Invalid(setting, text, "must have a max_* condition")
	}
	return d, nil
}
