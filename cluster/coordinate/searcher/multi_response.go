package searcher

import (
	"cmp"
	"sync"
	"time"

	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/engine/memory"
)

// multiResponse joins the entries of a multi-search in their order, although they finish in any.
//
// mu guards all fields. Only the entry whose index is turn adds to the buffer. One that
// finishes before its turn is kept while such entries hold less than a batch, and otherwise
// waits, as does one that wants to pass on a part. Searches start in order and hold no slot
// while they wait, so the one whose turn it is can always run.
type multiResponse struct {
	entries []multiEntry
	output  *memory.Output

	mu         sync.Mutex
	turned     sync.Cond // signalled when turn or err changes
	turn       int
	buffer     []byte
	took       phases.Took
	early      memory.Account // for the entries that are kept
	earlyBytes int
	err        error // of the response as a whole
}

// multiEntry is the Sink of its own output.
type multiEntry struct {
	response *multiResponse
	index    int
	output   memory.Output
	kept     []byte // the whole entry, if it has finished before its turn
}

func newMultiResponse(dst []byte, output *memory.Output, entries int, start time.Time) *multiResponse {
	m := &multiResponse{entries: make([]multiEntry, entries), output: output}
	m.turned.L = &m.mu
	m.early.Pool, m.early.Committed = output.Pool, true
	m.buffer = append(m.took.Append(append(dst, '{'), start), `,"responses":[`...)
	for i := range m.entries {
		e := &m.entries[i]
		e.response, e.index = m, i
		e.output.Pool, e.output.Label, e.output.Sink = output.Pool, "response", e
	}
	return m
}

func (m *multiResponse) failure() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// Write passes on a part of an entry that is too large to be held.
func (e *multiEntry) Write(part []byte) (int, error) {
	m := e.response
	m.mu.Lock()
	defer m.mu.Unlock()
	m.awaitTurn(e)
	m.append(part)
	return len(part), m.err
}

// finish takes the rest of an entry. An error fails the whole response.
func (e *multiEntry) finish(rest []byte, err error) {
	m := e.response
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.turned.Broadcast()
	m.err = cmp.Or(m.err, err)
	if m.turn != e.index && m.earlyBytes+len(rest) < m.output.Batch() {
		e.kept = rest
		m.earlyBytes += len(rest)
		_ = m.early.Ensure(m.earlyBytes) // The account is committed.
		return
	}
	m.awaitTurn(e)
	m.appendLast(rest)
	for m.turn < len(m.entries) && m.entries[m.turn].kept != nil {
		next := &m.entries[m.turn]
		m.appendLast(next.kept)
		m.earlyBytes -= len(next.kept)
		next.kept = nil
	}
}

func (m *multiResponse) awaitTurn(e *multiEntry) {
	for m.turn != e.index && m.err == nil {
		m.turned.Wait()
	}
}

func (m *multiResponse) append(part []byte) {
	if m.err == nil {
		m.buffer, m.err = m.took.Drain(append(m.buffer, part...), m.output)
	}
}

// appendLast ends the entry whose turn it is.
func (m *multiResponse) appendLast(part []byte) {
	m.append(part)
	m.turn++
	if m.turn < len(m.entries) {
		m.buffer = append(m.buffer, ',')
	}
}

// end returns the rest of the response, once all entries have finished.
func (m *multiResponse) end() ([]byte, error) {
	if m.err != nil {
		return nil, m.err
	}
	return m.took.Fill(append(m.buffer, "]}"...)), nil
}
