package master

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// While the nodes' feature levels differ, a command is first tried on one of the oldest nodes. That
// node knows what it cannot do, so there is no table of features to maintain.
var dryRunAction = transport.NewAction[dryRunRequest, dryRunResult]("master/rehearse")

// dryRunTimeout is how long one node has to answer before the next is asked.
const dryRunTimeout = 2 * time.Second

type dryRunRequest struct {
	StateVersion uint64
	Command      []byte
}

// dryRunResult is the result of state.DryRun on one node.
type dryRunResult struct {
	StateVersion uint64
	Objections   []string
	Refusal      *compat.Error
}

func (s *Service) handleDryRun(ctx context.Context, request *dryRunRequest) (*dryRunResult, error) {
	st, err := s.Await(ctx, func(st *state.State) bool { return st.Version >= request.StateVersion })
	if err != nil {
		return nil, err
	}
	return dryRun(st, request.Command), nil
}

func dryRun(st *state.State, command []byte) *dryRunResult {
	problems, refusal := st.DryRun(command)
	if refusal != nil {
		return &dryRunResult{StateVersion: st.Version, Refusal: compat.AsError(refusal)}
	}
	return &dryRunResult{StateVersion: st.Version, Objections: problems}
}

// checkOnOldestNode refuses a command that this node could apply, but a node of a lower feature
// level could not.
func (s *Service) checkOnOldestNode(ctx context.Context, command []byte) error {
	for attempt := 0; s.State().OldestNodes() != nil; attempt++ {
		st, err := s.Sync(ctx)
		if err != nil {
			return err
		}
		own := dryRun(st, command)
		oldest := st.OldestNodes()
		if own.Refusal != nil {
			// The refusal is final, because a newer master might accept the command.
			return own.Refusal
		}
		if oldest == nil || oldest[0].Level >= s.self.Level {
			return nil
		}
		node := oldest[attempt%len(oldest)]
		wait, cancel := context.WithTimeout(ctx, dryRunTimeout)
		theirs, err := dryRunAction.Call(wait, s.transport, node.ID, &dryRunRequest{StateVersion: st.Version, Command: command})
		cancel()
		if err != nil {
			// The node will either answer later or be removed from the cluster.
			sleep(ctx, retryInterval)
			continue
		}
		problem := theirs.firstObjectionNotIn(own)
		if problem == "" {
			return nil
		}
		if theirs.StateVersion == own.StateVersion {
			// If the versions differ, the problem may be due to another change, so the dry run is
			// repeated.
			return compat.IllegalArgument("node [%s] has feature level %d and must be upgraded before the cluster can do this: %s",
				node.Name, node.Level, problem)
		}
	}
	return nil
}

// firstObjectionNotIn returns a reason against the command that other does not also have, or "".
func (r *dryRunResult) firstObjectionNotIn(other *dryRunResult) string {
	if r.Refusal != nil {
		return r.Refusal.Reason
	}
	for _, problem := range r.Objections {
		if !slices.Contains(other.Objections, problem) {
			return problem
		}
	}
	return ""
}
