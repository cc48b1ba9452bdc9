package master

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

var pendingAction = transport.NewAction[transport.None, []Pending]("master/pending")

// Pending is a command that was submitted to the master, which Raft has yet to commit.
type Pending struct {
	Order   int64
	Command string
	Waited  time.Duration

	since time.Time
}

// pendingCommands lists the commands that the master is committing, for _cluster/pending_tasks. It
// is safe for concurrent use: mu guards the other fields.
type pendingCommands struct {
	mu       sync.Mutex
	last     int64
	commands []Pending // the oldest first
}

func (b *pendingCommands) add(command state.Command) (remove func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last++
	order := b.last
	b.commands = append(b.commands, Pending{Order: order, Command: reflect.TypeOf(command).Elem().Name(), since: time.Now()})
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.commands = slices.DeleteFunc(b.commands, func(p Pending) bool { return p.Order == order })
	}
}

// Pending returns the commands that a node is committing. Only the master has any.
func (s *Service) Pending(ctx context.Context, nodeID string) ([]Pending, error) {
	commands, err := pendingAction.Call(ctx, s.transport, nodeID, &transport.None{})
	if err != nil {
		return nil, errNoMaster.CausedBy(err)
	}
	return *commands, nil
}

func (s *Service) handlePending(context.Context, *transport.None) (*[]Pending, error) {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	commands := slices.Clone(s.pending.commands)
	for i := range commands {
		commands[i].Waited = time.Since(commands[i].since)
	}
	return &commands, nil
}

// Applied returns how many whole states and single commands this process has taken from Raft.
func (s *Service) Applied() (states, commands int64) { return s.raft.Applied() }
