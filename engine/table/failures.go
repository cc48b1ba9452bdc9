package table

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Origin is the part of a query that an expression was made from.
type Origin struct {
	Line, Column int
	Text         string
}

// Warning says why an expression gave null for some row. If such failures are fatal, it is the query's error.
type Warning struct {
	Origin
	Cause string
}

func (w *Warning) Error() string {
	return fmt.Sprintf("line %d:%d: evaluation of [%s] failed: %s", w.Line, w.Column, w.Text, w.Cause)
}

// ErrSeveralValues is the failure of a function that takes one value, and is given several.
var ErrSeveralValues = errors.New("single-value function encountered multi-value")

// MaxWarnings is how many different failures are recorded for each Origin.
const MaxWarnings = 20

// failures collects the warnings of a Run. It is safe for concurrent use.
type failures struct {
	fatal bool

	mu       sync.Mutex
	warnings []Warning
	causes   map[Origin][]string
}

func (f *failures) add(w Warning) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.causes[w.Origin]
	if len(known) == MaxWarnings || slices.Contains(known, w.Cause) {
		return
	}
	if f.causes == nil {
		f.causes = map[Origin][]string{}
	}
	f.causes[w.Origin] = append(known, w.Cause)
	f.warnings = append(f.warnings, w)
}

// reporter records the failures of one expression, for one worker. After the first few it costs next to nothing.
type reporter struct {
	failures *failures
	origin   Origin
	last     error
	reported int
}

func (w *worker) newReporter(origin Origin) reporter {
	return reporter{failures: w.failures, origin: origin}
}

func (r *reporter) fail(err error) {
	const longestCause = 500 // a cause may quote a value of any size
	if r.reported == MaxWarnings || errors.Is(err, r.last) {
		return
	}
	r.last = err
	r.reported++
	warning := Warning{Origin: r.origin, Cause: fmt.Sprintf("%.*s", longestCause, err)}
	if r.failures.fatal {
		check(&warning)
	}
	r.failures.add(warning)
}
