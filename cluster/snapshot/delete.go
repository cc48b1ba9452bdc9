package snapshot

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

var deleteAction = transport.NewAction[deleteRequest, repository.FileTotals]("snapshot/delete")

type deleteRequest struct {
	Repository string
	Snapshots  []string // empty for a clean-up
	Wait       bool
}

// Delete removes snapshots, and the files that no other needs. It aborts those that are running.
func (s *Service) Delete(ctx context.Context, name string, snapshots []string, wait bool, t admin.Timeouts) (admin.Acknowledged, error) {
	_, err := askMaster(ctx, s, deleteAction, &deleteRequest{name, snapshots, wait}, t)
	return admin.Acknowledged{Acknowledged: true}, err
}

// Cleaned is the response to CleanUp.
type Cleaned struct {
	Results struct {
		Bytes int64 `json:"deleted_bytes"`
		Blobs int   `json:"deleted_blobs"`
	} `json:"results"`
}

// CleanUp removes what failed snapshots and interrupted deletions have left.
func (s *Service) CleanUp(ctx context.Context, name string, t admin.Timeouts) (c Cleaned, err error) {
	removed, err := askMaster(ctx, s, deleteAction, &deleteRequest{Repository: name, Wait: true}, t)
	if err == nil {
		c.Results.Bytes, c.Results.Blobs = removed.Bytes, removed.Files
	}
	return c, err
}

func (s *Service) serveDelete(ctx context.Context, request *deleteRequest) (*repository.FileTotals, error) {
	return s.deleteIf(ctx, request, func(*state.State) error { return nil })
}

// deleteIf asks stillWanted once it is the deletion's turn, with a state that Raft has just confirmed.
func (s *Service) deleteIf(
	ctx context.Context, request *deleteRequest, stillWanted func(*state.State) error,
) (*repository.FileTotals, error) {
	repo, err := s.openToWrite(ctx, request.Repository)
	if err != nil {
		return nil, err
	}
	toDelete, err := s.snapshotsToDelete(repo, request.Snapshots)
	if err != nil {
		_ = repo.Close()
		return nil, err
	}
	s.abort(errors.New("the snapshot was aborted by deletion"), func(record *repository.Snapshot) bool {
		return slices.ContainsFunc(toDelete, func(d *repository.Snapshot) bool { return d.UUID == record.UUID })
	})
	removed := new(repository.FileTotals)
	underWay := &s.deletions
	if len(request.Snapshots) == 0 {
		underWay = &s.cleanups
	}
	done := s.runInBackground(func() error {
		s.update(func() { *underWay++ })
		defer s.update(func() { *underWay-- })
		defer repo.Close()
		return s.write(s.ctx, repo, func(w *repository.Writer) (err error) {
			if err := stillWanted(s.node.Master.State()); err != nil {
				return err
			}
			if err = s.removeRecords(w, toDelete); err == nil {
				*removed, err = w.Sweep()
			}
			return err
		})
	})
	if !request.Wait {
		return new(repository.FileTotals), nil
	}
	return removed, await(ctx, done)
}

func (s *Service) snapshotsToDelete(repo *repository.Repository, expressions []string) ([]*repository.Snapshot, error) {
	all, err := s.snapshotsIn(repo)
	if err != nil {
		return nil, err
	}
	// A deletion takes only names and patterns. _all and exclusions have no special meaning here.
	for _, name := range expressions {
		if !compat.IsPattern(name) && named(all, name) == nil {
			return nil, Ref{repo.Name, name}.missing()
		}
	}
	toDelete := slices.DeleteFunc(all, func(record *repository.Snapshot) bool { return !compat.MatchAny(expressions, record.Name) })
	return toDelete, s.checkUnused(toDelete)
}

func (s *Service) removeRecords(w *repository.Writer, toDelete []*repository.Snapshot) error {
	s.namesMu.Lock()
	defer s.namesMu.Unlock()
	err := s.checkUnused(toDelete)
	for i := 0; err == nil && i < len(toDelete); i++ {
		err = w.Delete(toDelete[i])
	}
	return err
}

// checkUnused refuses snapshots that are being restored.
func (s *Service) checkUnused(toDelete []*repository.Snapshot) error {
	for ix := range s.node.Master.State().Indices.All() {
		if !ix.IsRecoveringFromOrigin() || ix.Origin.Kind != state.Restored || !isRestoring(ix) {
			continue
		}
		from, err := originOf(ix)
		if err != nil {
			return err
		}
		for _, record := range toDelete {
			if record.UUID == from.SnapshotUUID {
				return Ref{record.Repository, record.Name}.errorf(http.StatusServiceUnavailable, "concurrent_snapshot_execution_exception",
					"cannot delete snapshot during a restore in progress of [%s]", ix.Name)
			}
		}
	}
	return nil
}
