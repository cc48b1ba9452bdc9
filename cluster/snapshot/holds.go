package snapshot

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
)

// hold keeps the indices of a snapshot from being deleted or closed. The job must already be
// registered, or releaseAbandoned would end the hold.
func (s *Service) hold(ctx context.Context, record *repository.Snapshot) error {
	command := &state.HoldIndices{UUID: record.UUID, Hold: state.SnapshotHold{Repository: record.Repository, Snapshot: record.Name}}
	for _, entry := range record.Indices {
		command.Hold.Indices = append(command.Hold.Indices, state.IndexID{Name: entry.Name, UUID: entry.UUID})
	}
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	_, err := s.node.Master.Submit(ctx, command)
	return err
}

// release ends the hold of a snapshot, if it has one. If that fails, releaseAbandoned tries again.
func (s *Service) release(uuid string) {
	if s.node.Master.State().Definition(state.SnapshotHolds, uuid) == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, masterTimeout)
	defer cancel()
	_, _ = s.node.Master.Submit(ctx, &state.Undefine{Kind: state.SnapshotHolds, Names: []string{uuid}})
}

// releaseAbandoned runs until the Service closes. While this node is the master, it ends
// each hold that has no job here, such as those of a master that has died.
func (s *Service) releaseAbandoned() error {
	for {
		current, err := s.node.Master.Await(s.ctx, func(st *state.State) bool {
			return st.Master == s.node.Self.ID && hasAny(st, state.SnapshotHolds)
		})
		if err != nil {
			return err
		}
		for d := range current.Definitions(state.SnapshotHolds) {
			if !s.isRunning(d.Name) {
				s.release(d.Name)
			}
		}
		select {
		case <-time.After(retryInterval):
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func hasAny(st *state.State, kind state.Kind) bool {
	for range st.Definitions(kind) {
		return true
	}
	return false
}

func (s *Service) isRunning(uuid string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[uuid] != nil
}
