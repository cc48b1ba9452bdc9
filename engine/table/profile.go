package table

import (
	"slices"
	"time"

	"github.com/taut-search/taut/engine/search"
)

// Profile says what one worker did.
type Profile struct {
	// Scan names the shard and the query that found its rows. It is empty for the last stages.
	Scan      string
	Started   time.Time
	Took      time.Duration
	Operators []OperatorProfile
}

// OperatorProfile is the part of a Profile for one stage. Its time leaves out that of the later ones.
type OperatorProfile struct {
	Stage         string
	Batches, Rows int // that it was given
	Took          time.Duration
}

// timedOperator measures an operator.
type timedOperator struct {
	operator
	worker  *worker
	profile OperatorProfile
}

// timed returns an operator that adds to the worker's profile, if it keeps one. The last stage is opened first.
func (w *worker) timed(s stage, o operator) operator {
	if !w.profiled {
		return o
	}
	t := &timedOperator{operator: o, worker: w, profile: OperatorProfile{Stage: s.String()}}
	w.timers = slices.Insert(w.timers, w.timersBefore, t)
	return t
}

func (t *timedOperator) push(b *batch) {
	t.profile.Batches++
	t.profile.Rows += b.rows
	t.measure(func() { t.operator.push(b) })
}

func (t *timedOperator) finish() { t.measure(t.operator.finish) }

func (t *timedOperator) measure(work func()) {
	started, before := time.Now(), t.worker.measured
	work()
	own := time.Since(started) - (t.worker.measured - before)
	t.profile.Took += own
	t.worker.measured += own
}

// describe notes what a scan asks of its index.
func (r *Run) describe(s *scan, q search.Query) {
	if r.options.Profile {
		s.description, s.started = s.shard.String()+" "+q.String(), time.Now()
	}
}

// addProfile adds a worker's profile to the report. The caller holds mu.
func (r *Run) addProfile(w *worker, scan string, started time.Time) {
	if !r.options.Profile {
		return
	}
	p := Profile{Scan: scan, Started: started, Took: time.Since(started)}
	for _, t := range w.timers {
		p.Operators = append(p.Operators, t.profile)
	}
	r.report.Profiles = append(r.report.Profiles, p)
}
