package painless

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
)

// The bounds on one run of a script.
const (
	// MaxLoops is Elasticsearch's limit on iterations.
	MaxLoops = 1_000_000
	// MaxSteps bounds time, however long a loop's body is. A step is an operator, or
	// an element that a method visits.
	MaxSteps = 30_000_000
	// MaxMemory bounds the bytes of the strings and collections made, garbage included.
	MaxMemory = 128 << 20
	// maxDepth bounds Go's stack, in nested closures: some thousands of calls.
	maxDepth = 40_000

	// unreserved is what a run may take before it asks its pool.
	unreserved = 256 << 10

	bytesPerStep = 64
	valueSize    = int(unsafe.Sizeof(Value{}))
	stackChunk   = 64
)

// Machine runs a Program, any number of times, on one goroutine.
type Machine struct {
	// Host is for the functions of the Context.
	Host any

	program *Program
	globals []Value // the frame of the main function, which starts with the context's variables
	locals  []Value
	stack   []Value // free slots, for frames and arguments
	reserve []Value // the stack as a run finds it
	result  Value   // of the last return
	at      int     // the offset in the source of what is running

	loops, steps, memory, depth int
	inputs                      int // bytes that the host holds for this run, which MaxMemory leaves out
	maxMemory                   int // in place of MaxMemory, unless it is 0
	account                     memory.Account
	work                        string // what the bounds are reported of, if not of a script

	// Strings are joined in these, and what has been written never changes. Short
	// ones have their own, so as not to come between a long one and its next piece.
	shortText, longText []byte
	indexed             [2]indexedString // the latest first
}

// NewMachine returns a Machine whose variables are all null.
func (p *Program) NewMachine(host any) *Machine {
	slots := make([]Value, p.main.slots+8)
	return &Machine{Host: host, program: p, globals: slots[:p.main.slots], reserve: slots[p.main.slots:]}
}

// Set gives a value to the context's variable at an index. It lasts through all later runs.
func (m *Machine) Set(index int, v Value) { m.globals[index] = v }

// Variable returns the value of the context's variable at an index.
func (m *Machine) Variable(index int) Value { return m.globals[index] }

// UsePool has the machine reserve what it takes. The pool may be nil, for no limit but MaxMemory.
// Run gives the memory back when it ends. After Try, the caller must call Release.
func (m *Machine) UsePool(pool *memory.Pool) { m.account.Pool, m.account.Label = pool, "script" }

// WorkOn names work that is no script, such as "pipeline", for the errors of its bounds. It follows UsePool.
func (m *Machine) WorkOn(work string) { m.work, m.account.Label = work, work }

func (m *Machine) exceed(bound int, unit string) {
	if m.work != "" {
		abort("illegal_argument_exception", "The %s took more than %d %s for one document.", m.work, bound, unit)
	}
	abort("painless_error", "The script took more than %d %s.", bound, unit)
}

// LimitMemory lowers MaxMemory for later runs. It is for places that have no pool to reserve from.
func (m *Machine) LimitMemory(bytes int) { m.maxMemory = min(max(bytes, unreserved), MaxMemory) }

// Release gives back all that the machine has reserved.
func (m *Machine) Release() { m.account.ReleaseAll() }

// Run returns the script's result, a script_exception, or its pool's refusal.
func (m *Machine) Run() (result Value, err error) {
	defer func() {
		m.Release()
		failure := recover()
		if failure == nil {
			return
		}
		cause := asException(failure).asError()
		err = cause
		if !compat.IsMemoryRefusal(cause) {
			err = scriptError("runtime error", m.program.language, m.program.source, m.at, cause)
		}
	}()
	m.locals, m.stack, m.result = m.globals, m.reserve, Null
	m.loops, m.steps, m.memory, m.inputs, m.depth = 0, 0, 0, 0, 0
	if m.program.main.body(m) != returned {
		return m.program.main.returns.zero(), nil
	}
	return m.result, nil
}

// Guard runs code outside a script that may throw, such as comparing or printing
// values, within the same bounds as a script.
func Guard(run func(m *Machine)) error {
	m := new(Machine)
	return m.Try(func() { run(m) })
}

// Try is Guard for one of several pieces of work that share their bounds.
func (m *Machine) Try(run func()) (err error) {
	defer func(depth int) {
		if failure := recover(); failure != nil {
			m.depth, err = depth, asException(failure).asError()
		}
	}(m.depth)
	run()
	return nil
}

// Allocated returns the bytes that the last run took.
func (m *Machine) Allocated() int { return m.memory }

// Steps returns the steps that the last run took.
func (m *Machine) Steps() int { return m.steps }

// Charge counts the last run of another machine as work of this one.
func (m *Machine) Charge(other *Machine) {
	m.steps, m.memory = m.steps+min(other.steps, MaxSteps/2), m.memory+min(other.memory, MaxMemory/2)
	m.Hold(other.inputs)
}

// Spend counts steps.
func (m *Machine) Spend(steps int) {
	m.steps += steps
	if m.steps > MaxSteps {
		m.exceed(MaxSteps, "steps")
	}
}

// Allocate counts bytes, before they are taken.
func (m *Machine) Allocate(bytes int) {
	m.memory += bytes
	if m.memory > unreserved {
		m.checkMemory()
	}
}

// Hold reserves the bytes of an input, such as a parsed source, before it is made.
func (m *Machine) Hold(bytes int) {
	m.inputs += bytes
	if m.inputs > unreserved {
		m.checkMemory()
	}
}

// Borrow holds bytes only while some work runs.
func (m *Machine) Borrow(bytes int, work func()) {
	defer func() { m.inputs -= bytes }()
	m.Hold(bytes)
	work()
}

func (m *Machine) checkMemory() {
	if limit := cmp.Or(m.maxMemory, MaxMemory); m.memory > limit {
		m.exceed(limit, "bytes of memory")
	}
	Raise(m.account.Ensure(m.memory + m.inputs))
}

func (m *Machine) iterate(steps int) {
	m.loops++
	if m.loops >= MaxLoops {
		abort("painless_error", "The maximum number of statements that can be executed in a loop has been reached.")
	}
	m.Spend(steps)
}

// descend is paired with m.depth -= levels. A catch restores the depth itself.
func (m *Machine) descend(levels int) {
	m.depth += levels
	if m.depth > maxDepth {
		abort("stack_overflow_error", "The %s's calls or values are nested too deeply.", cmp.Or(m.work, "script"))
	}
}

// push returns n slots, which are freed by restoring m.stack.
func (m *Machine) push(n int) []Value {
	if len(m.stack) < n {
		m.Allocate(max(n, stackChunk))
		m.stack = make([]Value, n+stackChunk)
		if m.depth == 0 {
			m.reserve = m.stack
		}
	}
	slots := m.stack[:n:n]
	m.stack = m.stack[n:]
	return slots
}

// join appends in place when a was the last string made, so that s += x is linear.
func (m *Machine) join(a, b string) string {
	const long = 256
	text := &m.shortText
	if len(a) >= long {
		text = &m.longText
	}
	start, room := len(*text)-len(a), cap(*text)-len(*text)
	if a == "" || start < 0 || unsafe.StringData(a) != &(*text)[start] || len(b) > room {
		if size := len(a) + len(b); size > room {
			m.Allocate(2*size + long)
			*text = make([]byte, 0, 2*size+long)
		}
		start, *text = len(*text), append(*text, a...)
	}
	*text = append(*text, b...)
	return unsafe.String(unsafe.SliceData((*text)[start:]), len(*text)-start)
}

type indexedString struct {
	text  string
	units []uint16
}

func (i *indexedString) is(s string) bool {
	return len(s) == len(i.text) && unsafe.StringData(s) == unsafe.StringData(i.text)
}

// units returns a string as Java indexes it. The last two are kept, for loops over charAt.
func (m *Machine) units(s string) []uint16 {
	latest := &m.indexed[0]
	if !latest.is(s) {
		m.indexed[0], m.indexed[1] = m.indexed[1], m.indexed[0]
		if !latest.is(s) {
			m.Spend(len(s) / 4)
			*latest = indexedString{s, appendUnits(slices.Grow(latest.units[:0], len(s)), s)}
		}
	}
	return latest.units
}
