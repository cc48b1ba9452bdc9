// Package perdoc runs scripts and computes runtime fields on the documents of a shard.
package perdoc

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// The contexts. Runtime fields have theirs in package script, as mappings need them.
var (
	Filter     = newContext("filter", "boolean")
	Score      = script.With(script.With(newContext("score", "double", "def explanation"), scoreFunctions), vectorFunctions())
	NumberSort = newContext("number_sort", "double")
	StringSort = newContext("string_sort", "def")
	Field      = newContext("field", "def")
	TermsSet   = newContext("terms_set", "Number")
	Aggregated = newContext("aggs", "def", "def _value")
	MetricMap  = newContext("aggs_map", "void", "Map state")
)

// Session holds what the scripts of one request on one shard share. It is safe for concurrent
// use once its fields are set.
//
// A script can fail where no error can be returned, as when another script reads a runtime
// field. So the session keeps the first failure, no script runs after it, and whoever ran the
// search must ask for Err.
type Session struct {
	Mapping *mapping.Mapping
	Reader  *search.Reader
	Store   script.Store
	Memory  *memory.Pool // pays for large runs, and its budget for field data; nil for no limit
	Index   string
	Tier    string
	Shard   int
	// Context, if not nil, is checked periodically, since a block of slow scripts can take long.
	Context context.Context
	// Deadline, if not zero, is checked at the same times. Once it has passed, the failure is ErrOutOfTime.
	Deadline time.Time
	// Clock is read when a script is not deterministic. Reading it marks the result as not cacheable.
	Clock *mapping.Clock

	unindexed *unindexed // the only document, if there is no Reader

	outer   *Session // that keeps this one's failure
	failure atomic.Pointer[error]

	forQuery bool // see ForQuery
	private  bool // it serves one reader of a query's source, and outer learns only that time is up
}

// On returns a session for other documents, which fails together with s.
func (s *Session) On(reader *search.Reader) *Session {
	return &Session{
		Mapping: s.Mapping, Reader: reader, Store: s.Store, Index: s.Index, Shard: s.Shard, Context: s.Context, Deadline: s.Deadline,
		Tier:  s.Tier,
		Clock: s.Clock, Memory: s.Memory, outer: s,
	}
}

// ForQuery returns a session for the sources of a query. Their readers return a script's
// failure and then forget it, because the search decides whether that document counts.
func (s *Session) ForQuery() *Session {
	inner := s.On(s.Reader)
	inner.forQuery = true
	return inner
}

// forReader returns the session in which one reader of a source runs its scripts.
func (s *Session) forReader() *Session {
	if !s.forQuery {
		return s
	}
	inner := s.On(s.Reader)
	inner.private = true
	return inner
}

// takeErr is Err for the reader of a source. A private session then starts afresh.
func (s *Session) takeErr() error {
	err := s.Err()
	if err != nil && s.private {
		s.failure.Store(nil)
	}
	return err
}

// Fail records an error, unless there has been one.
func (s *Session) Fail(err error) {
	if err != nil {
		if s.outer != nil && !s.private {
			s.outer.Fail(err)
		}
		s.failure.CompareAndSwap(nil, new(err)) // not &err, which would allocate on every call
	}
}

// ErrOutOfTime is the failure of a Session that has passed its Deadline.
var ErrOutOfTime = errors.New("the scripts ran past the search's timeout")

func (s *Session) checkTime() {
	if s.private {
		s.outer.checkTime()
		s.Fail(s.outer.Err())
		return
	}
	if s.Context != nil {
		s.Fail(context.Cause(s.Context))
	}
	if !s.Deadline.IsZero() && time.Until(s.Deadline) < 0 {
		s.Fail(ErrOutOfTime)
	}
}

// Err returns the first failure.
func (s *Session) Err() error {
	if s.failure.Load() == nil {
		return nil
	}
	return *s.failure.Load()
}

// Script is a compiled script in a Session.
type Script struct {
	*script.Compiled
	// Setup, if not nil, is given each Runner when it is opened.
	Setup func(*Runner)

	session *Session
}

// Compile compiles a script for one of the contexts for documents.
func (s *Session) Compile(source *script.Script, where *painless.Context) (*Script, error) {
	compiled, err := source.Compile(where, s.Store)
	if err != nil {
		return &Script{session: s}, err
	}
	if source.ID != "" || compiled.Varies() {
		s.Clock.Now()
	}
	compiled.Memory = s.Memory
	return &Script{Compiled: compiled, session: s}, nil
}

// Runner runs a script on documents of one leaf, on one goroutine.
type Runner struct {
	*painless.Machine
	*document
	Params *painless.Map // nil if the script does not use them
	// Scores, if not nil, gives _score for each document of the Reader.
	Scores func(doc uint32) float32

	program     *painless.Program
	usesScore   bool
	emit        func(m *painless.Machine, args []painless.Value)
	dates       *javatime.Format // of the field that it computes, if that is a date
	decayScales []cachedScale
	vectorCalls []*vectorCall
	unchecked   int // the steps since the session last looked at the time

	triedFormula bool
	formula      *painless.Formula // nil if the script is not a formula
}

// Open returns a Runner for a leaf.
func (s *Script) Open(leaf *search.Leaf) *Runner { return s.open(leaf, nil) }

// open is like Open, and also takes the runtime fields that are already being computed, to detect cycles.
func (s *Script) open(leaf *search.Leaf, chain []string) *Runner {
	r := &Runner{program: s.Program, usesScore: s.Uses("_score"), document: &document{session: s.session, leaf: leaf, chain: chain}}
	r.Machine = s.Program.NewMachine(r)
	r.UsePool(s.Memory)
	r.Set(script.DocVariable, painless.Ref(r.document))
	r.SetScore(0)
	if s.Uses("params") {
		r.Params = s.Params()
		r.Params.Missing = r.special
		r.Set(0, painless.Ref(r.Params))
	}
	if s.Setup != nil {
		s.Setup(r)
	}
	return r
}

// SetScore gives _score its value for the runs that follow.
func (r *Runner) SetScore(score float32) {
	r.Set(script.ScoreVariable, painless.Double(float64(score)))
}

// On runs the script on a document, numbered within the leaf. After a failure the result is null.
func (r *Runner) On(doc uint32) painless.Value {
	v, err := r.Try(doc)
	r.session.Fail(err)
	return v
}

// A Runner looks at the time after some dozens of quick runs, or after one slow run.
const (
	stepsBetweenChecks = 1 << 15
	leastStepsOfRun    = stepsBetweenChecks / 32
)

// Try is On, but leaves a failure to the caller.
func (r *Runner) Try(doc uint32) (painless.Value, error) {
	r.unchecked += leastStepsOfRun + r.Steps()
	if r.unchecked >= stepsBetweenChecks {
		r.unchecked = 0
		r.session.checkTime()
	}
	if r.session.failure.Load() != nil {
		return painless.Null, nil
	}
	r.doc = doc
	if r.Scores != nil {
		r.SetScore(max(r.Scores(r.leaf.Base+doc), 0))
	}
	return r.Run()
}

// Text returns a result as a string.
func (r *Runner) Text(v painless.Value) (text string) {
	if v.IsString() {
		return v.Text()
	}
	r.session.Fail(painless.Guard(func(m *painless.Machine) { text = m.ToString(v) }))
	return text
}

var defaultDates = sync.OnceValue(func() *javatime.Format { return javatime.MustCompile("strict_date_optional_time||epoch_millis") })

func (r *Runner) ParseDate(text string) int64 {
	t, err := cmp.Or(r.dates, defaultDates()).ParseTime(text, time.UTC)
	painless.Check(err)
	return t.UnixMilli()
}

func (r *Runner) Emit(m *painless.Machine, args []painless.Value) painless.Value {
	r.emit(m, args)
	return painless.Null
}
