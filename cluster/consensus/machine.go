package consensus

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
)

// stateMachine applies Raft's entries to the cluster state. Raft calls it from one goroutine, which
// alone uses halted. Other goroutines only load the atomic fields.
type stateMachine struct {
	config Config
	state  atomic.Pointer[state.State]
	halted error // set once an entry cannot be followed, after which no later one may be

	restored, applied atomic.Int64
}

func newMachine(config Config) *stateMachine {
	m := &stateMachine{config: config}
	m.state.Store(new(state.State))
	return m
}

// Apply applies one entry. It returns an error if the entry had no effect.
func (m *stateMachine) Apply(stored *raft.Log) any {
	if m.halted != nil {
		return m.halted
	}
	next, err := m.follow(stored)
	if next == nil {
		m.halted = err
		m.config.OnFatal(err)
		return err
	}
	m.state.Store(next)
	m.applied.Add(1)
	m.config.OnChange()
	return err
}

func (m *stateMachine) follow(stored *raft.Log) (*state.State, error) {
	entry, err := state.DecodeEntry(stored.Data)
	if err != nil {
		return nil, fmt.Errorf("entry %d of the cluster's log: %w", stored.Index, err)
	}
	return m.state.Load().Follow(stored.Index, entry)
}

func (m *stateMachine) Snapshot() (raft.FSMSnapshot, error) {
	return stateSnapshot{m.state.Load()}, m.halted
}

func (m *stateMachine) Restore(source io.ReadCloser) error {
	data, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	restored, err := state.Decode(data)
	if err != nil {
		// The node stops, because the leader would otherwise resend the snapshot for ever.
		m.config.OnFatal(err)
		return err
	}
	m.state.Store(restored)
	m.restored.Add(1)
	m.config.OnChange()
	return nil
}

// stateSnapshot is Raft's FSMSnapshot. It needs no copy, because a State is immutable.
type stateSnapshot struct{ state *state.State }

func (s stateSnapshot) Persist(sink raft.SnapshotSink) error {
	data, err := s.state.Encode()
	if err == nil {
		_, err = sink.Write(data)
	}
	if err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (stateSnapshot) Release() {}
