package master

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

const retryInterval = 100 * time.Millisecond

var (
	commitAction  = transport.NewAction[commitRequest, versionMessage]("master/commit")
	versionAction = transport.NewAction[transport.None, versionMessage]("master/version")
	awaitAction   = transport.NewAction[versionMessage, transport.None]("master/await")

	errNotMaster = compat.Errorf(http.StatusServiceUnavailable, "not_master_exception", "the node is no longer the master")
)

type commitRequest struct {
	Command []byte `json:"-"`
}

func (r *commitRequest) Blobs() transport.Blobs { return transport.Blobs{"command": {&r.Command}} }

// versionMessage carries the version of a state between nodes, and the master's refusal of a
// command if there was one.
type versionMessage struct {
	Version uint64
	Refusal *compat.Error
}

// Submit commits a command from any node, and returns once this node has applied it. It retries
// across elections. If the command is refused, it returns the error with a state that shows the
// cause. If ctx ends, the command may still be committed.
func (s *Service) Submit(ctx context.Context, command state.Command) (*state.State, error) {
	r, err := s.send(ctx, command)
	if err != nil {
		return s.State(), err
	}
	return s.catchUp(ctx, r)
}

// Sync returns a state that holds every change committed before the call.
func (s *Service) Sync(ctx context.Context) (*state.State, error) {
	r, err := askMaster(ctx, s, versionAction, &transport.None{})
	if err != nil {
		return s.State(), err
	}
	return s.catchUp(ctx, r)
}

func (s *Service) send(ctx context.Context, command state.Command) (*versionMessage, error) {
	encoded, err := state.EncodeCommand(command)
	if err != nil {
		return nil, err
	}
	if !state.IsRoutine(command) {
		if err := s.checkOnOldestNode(ctx, encoded); err != nil {
			return nil, err
		}
	}
	return askMaster(ctx, s, commitAction, &commitRequest{Command: encoded})
}

func (s *Service) catchUp(ctx context.Context, r *versionMessage) (*state.State, error) {
	st, err := s.Await(ctx, func(st *state.State) bool { return st.Version >= r.Version })
	switch {
	case r.Refusal != nil:
		return st, r.Refusal
	case err != nil:
		return st, errNoMaster.CausedBy(err)
	}
	return st, nil
}

// askMaster calls the current leader, and retries until a node that still leads has answered.
func askMaster[Request any](
	ctx context.Context, s *Service, action transport.Action[Request, versionMessage], request *Request,
) (*versionMessage, error) {
	for {
		v, err := s.awaitPublished(ctx, func(v *publishedState) bool {
			return v.leadership.leaderID != "" && v.leadership.ctx.Err() == nil
		})
		if err != nil || ctx.Err() != nil {
			return nil, errNoMaster
		}
		attempt, cancel := v.leadership.within(ctx)
		r, err := action.Call(attempt, s.transport, v.leadership.leaderID, request)
		final := err == nil || attempt.Err() == nil && !transport.IsUnreachable(err) && !compat.IsType(err, errNotMaster.Type)
		if !final {
			sleep(attempt, retryInterval)
		}
		cancel()
		if final {
			return r, err
		}
	}
}

// within returns a context that also ends with the leadership, so that no call keeps waiting for a
// frozen master after another is elected.
func (r *leadership) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(r.ctx, cancel)
	return ctx, func() { detach(); cancel() }
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// awaitLeader waits until this node, as master, has applied all earlier commits. It returns
// errNotMaster if the node does not lead.
func (s *Service) awaitLeader(ctx context.Context) (*leader, error) {
	if l := s.published.Load().leadership.local; l != nil {
		select {
		case <-l.initialized:
			return l, nil
		case <-l.ctx.Done():
		case <-ctx.Done():
		}
	}
	return nil, errNotMaster
}

func (s *Service) handleCommit(ctx context.Context, request *commitRequest) (*versionMessage, error) {
	if _, err := s.awaitLeader(ctx); err != nil {
		return nil, err
	}
	entry, err := state.DecodeEntry(request.Command)
	if err != nil {
		return nil, err
	}
	defer s.pending.add(entry.Command)()
	result, err := s.raft.Commit(ctx, entry)
	if result.Refusal != nil {
		return &versionMessage{Version: result.Version, Refusal: compat.AsError(result.Refusal)}, nil
	}
	return &versionMessage{Version: result.Version}, masterError(err)
}

func (s *Service) handleVersion(ctx context.Context, _ *transport.None) (*versionMessage, error) {
	if _, err := s.awaitLeader(ctx); err != nil {
		return nil, err
	}
	return &versionMessage{Version: s.raft.State().Version}, masterError(s.raft.VerifyLeader(ctx))
}

func masterError(err error) error {
	if errors.Is(err, consensus.ErrNotLeader) {
		return errNotMaster
	}
	return err
}

// Acknowledged waits until each node of a state has applied it or has left the
// cluster, and reports whether that happened before ctx ended.
func (s *Service) Acknowledged(ctx context.Context, st *state.State) bool {
	var missing atomic.Bool
	var calls sync.WaitGroup
	for node := range st.Nodes.All() {
		calls.Go(func() {
			if !s.AcknowledgedBy(ctx, st, node) {
				missing.Store(true)
			}
		})
	}
	calls.Wait()
	return !missing.Load()
}

// AcknowledgedBy is Acknowledged for one node.
func (s *Service) AcknowledgedBy(ctx context.Context, st *state.State, node *state.Node) bool {
	for s.State().HasInstance(node) {
		if _, err := awaitAction.Call(ctx, s.transport, node.ID, &versionMessage{Version: st.Version}); err == nil {
			return true
		}
		if ctx.Err() != nil || s.ctx.Err() != nil {
			return false
		}
		sleep(ctx, retryInterval)
	}
	return true
}

func (s *Service) handleAwait(ctx context.Context, r *versionMessage) (*transport.None, error) {
	_, err := s.Await(ctx, func(st *state.State) bool { return st.Version >= r.Version })
	return nil, err
}
