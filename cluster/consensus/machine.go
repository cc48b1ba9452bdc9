package consensus

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
)

// machine is Raft's state machine.
type machine struct {
	config Config
	state  atomic.Pointer[state.State]
	halted error // once a command cannot be read, applying later ones would diverge

	restored, applied atomic.Int64
}

func newMachine(config Config) *machine {
	m := &machine{config: config}
	m.state.Store(new(state.State))
	return m
}

func (m *machine) Apply(entry *raft.Log) any {
	if m.halted != nil {
		return m.halted
	}
	command, err := state.DecodeCommand(entry.Data)
	if err != nil {
		m.halted = err
		m.config.OnFatal(err)
		return err
	}
	next, refusal := m.state.Load().Apply(entry.Index, command)
	m.state.Store(next)
	m.applied.Add(1)
	m.config.OnChange()
	return refusal
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) { return snapshot{m.state.Load()}, m.halted }

func (m *machine) Restore(source io.ReadCloser) error {
	data, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	restored, err := state.Decode(data)
	if err != nil {
		return err
	}
	m.state.Store(restored)
	m.restored.Add(1)
	m.config.OnChange()
	return nil
}

type snapshot struct{ state *state.State }

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	data, err := s.state.Encode()
	if err == nil {
		_, err = sink.Write(data)
	}
	if err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
