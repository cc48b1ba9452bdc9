package master

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// While the nodes' feature levels differ, a command is first tried on one of the oldest.
// That node knows best what it cannot do, so no table of features has to be kept.
var dryRunAction = transport.NewAction[dryRunRequest, dryRunResult]("master/rehearse")

// dryRunTimeout is how long one node gets, before the next is asked.
const dryRunTimeout = 2 * time.Second

type dryRunRequest struct {
	StateVersion uint64
	Command      []byte
}

// dryRunResult is what state.Rehearse found.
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
	objections, refusal := st.DryRun(command)
	if refusal != nil {
		return &dryRunResult{StateVersion: st.Version, Refusal: compat.AsError(refusal)}
	}
	return &dryRunResult{StateVersion: st.Version, Objections: objections}
}

// checkOnOldestNode refuses a command that this node could follow, and an older one could not.
func (s *Service) checkOnOldestNode(ctx context.Context, command []byte) error {
	for attempt := 0; s.State().OldestNodes() != nil; attempt++ {
		st, err := s.Sync(ctx)
		if err != nil {
			return err
		}
		own := dryRun(st, command)
		oldest := st.OldestNodes()
		if own.Refusal != nil {
			return own.Refusal // a newer master might accept it
		}
		if oldest == nil || oldest[0].Level >= s.self.Level {
			return nil
		}
		node := oldest[attempt%len(oldest)]
		wait, cancel := context.WithTimeout(ctx, dryRunTimeout)
		theirs, err := dryRunAction.Call(wait, s.transport, node.ID, &dryRunRequest{StateVersion: st.Version, Command: command})
		cancel()
		if err != nil {
			sleep(ctx, retryInterval) // the node will answer, or be removed
			continue
		}
		objection := theirs.firstObjectionNotIn(own)
		if objection == "" {
			return nil
		}
		if theirs.StateVersion == own.StateVersion { // else it may be about another change that came between
			return compat.IllegalArgument("node [%s] has feature level %d and must be upgraded before the cluster can do this: %s",
				node.Name, node.Level, objection)
		}
	}
	return nil
}

// firstObjectionNotIn returns an objection that other does not share, or "".
func (r *dryRunResult) firstObjectionNotIn(other *dryRunResult) string {
	if r.Refusal != nil {
		return r.Refusal.Reason
	}
	for _, objection := range r.Objections {
		if !slices.Contains(other.Objections, objection) {
			return objection
		}
	}
	return ""
}
